import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { ignore } from '@wheelhouse/base';
import { HOLDER_BINDING, HOLDER_WORLD, type HolderApi, type Report } from '@wheelhouse/page';
import type { Protocol } from 'puppeteer-core';
import type { CDPSession } from '../browser/connection.ts';
import type { PageDocument } from '../browser/frames.ts';

const CALL = 'function (method, ...args) { return holder[method](...args); }';

let script: string | undefined;
const holderScript = () =>
  (script ??= readFileSync(createRequire(import.meta.url).resolve('#assets/holder-world.js'), 'utf8'));

type NodeMethod = 'enterShadowRoot' | 'acceptOf' | 'cancelChooser';

/** The script that serves a person's turn, in those documents that it is given, until `signal` aborts. */
export class HolderWorld {
  /** A document's context is known from the moment that its script is on the way. */
  readonly #contexts = new Map<PageDocument, number | undefined>();
  readonly #listeners = new Map<CDPSession, (event: Protocol.Runtime.BindingCalledEvent) => void>();

  constructor(
    private readonly onReport: (report: Exclude<Report, { kind: 'host' }>, document: PageDocument) => void,
    private readonly signal: AbortSignal,
  ) {
    signal.addEventListener('abort', () => this.#leave());
  }

  /** Returns a promise if any document is new. */
  enter(documents: PageDocument[]): Promise<unknown> | undefined {
    for (const known of this.#contexts.keys()) if (known.gone) this.#contexts.delete(known);
    const fresh = documents.filter((document) => !this.#contexts.has(document));
    return fresh.length > 0 ? Promise.all(fresh.map((document) => this.#install(document).catch(ignore))) : undefined;
  }

  /** Undefined if the document has gone. */
  async call<Method extends 'answer' | 'offerPaste' | 'stop'>(
    document: PageDocument,
    method: Method,
    ...args: Parameters<HolderApi[Method]>
  ): Promise<ReturnType<HolderApi[Method]> | undefined> {
    const values = args.map((value) => ({ value }));
    return (await this.#invoke(document, method, values))?.value as ReturnType<HolderApi[Method]> | undefined;
  }

  async emptyClipboard(document: PageDocument): Promise<void> {
    await this.#invoke(document, 'emptyClipboard', [], true);
  }

  async callWithNode<Method extends NodeMethod>(
    document: PageDocument,
    method: Method,
    backendNodeId: number,
  ): Promise<ReturnType<HolderApi[Method]> | undefined> {
    const { session } = document;
    const place = { backendNodeId, executionContextId: this.#contexts.get(document) };
    const objectId = (await session.send('DOM.resolveNode', place).catch(ignore))?.object.objectId;
    if (!objectId) return undefined;
    const result = await this.#invoke(document, method, [{ objectId }]);
    session.send('Runtime.releaseObject', { objectId }).catch(ignore);
    return result?.value as ReturnType<HolderApi[Method]> | undefined;
  }

  async #install(document: PageDocument): Promise<void> {
    const { session, frameId } = document;
    this.#contexts.set(document, undefined);
    this.#listen(session);
    const [{ executionContextId: contextId }] = await Promise.all([
      session.send('Page.createIsolatedWorld', { frameId, worldName: HOLDER_WORLD }),
      session.send('Runtime.addBinding', { name: HOLDER_BINDING, executionContextName: HOLDER_WORLD }),
    ]);
    if (this.signal.aborted || document.gone) return;
    this.#contexts.set(document, contextId);
    await session.send('Runtime.evaluate', { expression: holderScript(), contextId });
  }

  #listen(session: CDPSession): void {
    if (this.#listeners.has(session)) return;
    const listener = ({ name, payload, executionContextId }: Protocol.Runtime.BindingCalledEvent) => {
      const [document] =
        [...this.#contexts].findLast(([known, id]) => known.session === session && id === executionContextId) ?? [];
      if (name !== HOLDER_BINDING || !document) return;
      const report = JSON.parse(payload) as Report;
      if (report.kind === 'host') this.#openShadowRoot(document, report.id).catch(ignore);
      else this.onReport(report, document);
    };
    this.#listeners.set(session, listener);
    session.on('Runtime.bindingCalled', listener);
  }

  /** No script can open a closed root, but the browser can. */
  async #openShadowRoot(document: PageDocument, id: number): Promise<void> {
    const objectId = (await this.#invoke(document, 'elementOf', [{ value: id }]))?.objectId;
    if (!objectId) return;
    const { node } = await document.session.send('DOM.describeNode', { objectId });
    document.session.send('Runtime.releaseObject', { objectId }).catch(ignore);
    const root = node.shadowRoots?.find(({ shadowRootType }) => shadowRootType === 'closed');
    if (root) await this.callWithNode(document, 'enterShadowRoot', root.backendNodeId);
  }

  async #invoke(
    document: PageDocument,
    method: keyof HolderApi,
    args: Protocol.Runtime.CallArgument[],
    userGesture = false,
  ): Promise<Protocol.Runtime.RemoteObject | undefined> {
    const executionContextId = this.#contexts.get(document);
    if (executionContextId === undefined || document.gone) return undefined;
    const call = { functionDeclaration: CALL, arguments: [{ value: method }, ...args], executionContextId };
    const reply = await document.session.send('Runtime.callFunctionOn', { ...call, userGesture }).catch(ignore);
    return reply?.exceptionDetails ? undefined : reply?.result;
  }

  /** Keys that were sent just before the end may not have landed yet, and one may complete a password. */
  #leave(): void {
    const stopped = [...this.#contexts.keys()].map((document) => this.call(document, 'stop'));
    void Promise.all(stopped).then(() => {
      for (const [session, listener] of this.#listeners) session.off('Runtime.bindingCalled', listener);
    });
  }
}
