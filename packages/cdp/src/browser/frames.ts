import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { ignore } from '@wheelhouse/base';
import { BINDING, type PageApi, type PageReport, type ReadOptions } from '@wheelhouse/page';
import type { Protocol } from 'puppeteer-core';
import type { CDPSession } from './connection.ts';

const WORLD_NAME = 'wheelhouse';

let scripts: { isolated: string; main: string } | undefined;

function pageScripts(): { isolated: string; main: string } {
  const read = (name: string) => readFileSync(createRequire(import.meta.url).resolve(`#assets/${name}`), 'utf8');
  return (scripts ??= { isolated: read('isolated-world.js'), main: read('main-world.js') });
}

/** The document went away while it was being asked something. */
export class DocumentGone extends Error {
  constructor() {
    super('The page changed while it was being used. Look at it again.');
  }
}

// One string crosses the protocol much faster than the same data as an object.
const CALL = 'async function (...args) { return JSON.stringify(await wheelhouse(...args)); }';
const CALL_FOR_HANDLE = 'function (...args) { return wheelhouse(...args); }';

const byValue = (...values: unknown[]) => values.map((value) => ({ value }));

/** A node as our script in the page knows it, or as the browser does. */
export type NodeID = number | { backendNodeId: number };

type Reply<Method extends keyof PageApi> = Awaited<ReturnType<PageApi[Method]>>;

/** One document in one frame, reached through its isolated world. */
export class PageDocument {
  static #count = 0;
  readonly serial = ++PageDocument.#count;
  gone = false;
  /** The id of this frame's element, in the parent document that was told of it. */
  owner: { parent: PageDocument; id: number } | undefined;
  /** Set when a call times out, so that a hung frame delays one action and not every one. */
  overdue = false;
  /** How it was last read for an outline, which for a frame depends on its parent. */
  lastRead: ReadOptions | undefined;
  /** When the agent last clicked or typed in its tab. */
  inputAt = -Infinity;

  constructor(
    readonly session: CDPSession,
    readonly frameId: string,
    readonly contextId: number,
  ) {}

  call<Method extends keyof PageApi>(method: Method, ...args: Parameters<PageApi[Method]>): Promise<Reply<Method>> {
    return this.#callForValue(byValue(method, ...args));
  }

  /** Calls a method whose first argument is a node that the browser has named. */
  callWithNode<Method extends 'adoptFrame' | 'rememberShadowRoot' | 'acceptOf' | 'cancelChooser'>(
    method: Method,
    backendNodeId: number,
    ...rest: string[]
  ): Promise<Reply<Method>> {
    const call = (objectId: string) =>
      this.#callForValue<Reply<Method>>([{ value: method }, { objectId }, ...byValue(...rest)]);
    return this.withHandle({ backendNodeId }, call);
  }

  /** Lends a handle to a node, for the browser's own commands. */
  async withHandle<T>(node: NodeID, use: (objectId: string) => Promise<T>): Promise<T> {
    const { objectId } =
      typeof node === 'number'
        ? await this.#invoke(CALL_FOR_HANDLE, byValue('elementOf', node))
        : (await this.session.send('DOM.resolveNode', { ...node, executionContextId: this.contextId })).object;
    if (!objectId) throw new DocumentGone();
    return use(objectId).finally(() => void this.session.send('Runtime.releaseObject', { objectId }).catch(ignore));
  }

  /** No script can open a closed shadow root, but the browser can. Says whether the element had one. */
  openShadowRoot(id: number): Promise<boolean> {
    return this.withHandle(id, async (objectId) => {
      const { node } = await this.session.send('DOM.describeNode', { objectId, depth: 0 });
      const root = node.shadowRoots?.find(({ shadowRootType }) => shadowRootType === 'closed');
      if (root) await this.callWithNode('rememberShadowRoot', root.backendNodeId);
      return root !== undefined;
    }).catch(() => false);
  }

  async emptyClipboard(): Promise<void> {
    await this.#invoke(CALL, byValue('emptyClipboard'), true);
  }

  async #callForValue<T>(args: Protocol.Runtime.CallArgument[]): Promise<T> {
    const json: unknown = (await this.#invoke(CALL, args)).value;
    return (typeof json === 'string' ? JSON.parse(json) : undefined) as T;
  }

  async #invoke(
    functionDeclaration: string,
    args: Protocol.Runtime.CallArgument[],
    userGesture?: boolean,
  ): Promise<Protocol.Runtime.RemoteObject> {
    // Another process may have given a new document the same context id.
    if (this.gone) throw new DocumentGone();
    const { result, exceptionDetails } = await this.session
      .send('Runtime.callFunctionOn', {
        functionDeclaration,
        arguments: args,
        executionContextId: this.contextId,
        awaitPromise: true,
        userGesture,
      })
      .catch(() => Promise.reject(new DocumentGone()));
    this.overdue = false;
    if (this.gone) throw new DocumentGone();
    if (exceptionDetails)
      throw new Error(
        `Wheelhouse failed inside the page: ${exceptionDetails.exception?.description ?? exceptionDetails.text}`,
      );
    return result;
  }
}

type Script = Protocol.Page.AddScriptToEvaluateOnNewDocumentResponse;

interface Frame {
  parentId?: string;
  /** The security origin, which a blank frame takes from whoever made it. */
  origin?: string;
  document?: PageDocument;
}

export const AUTO_ATTACH = { autoAttach: true, waitForDebuggerOnStart: true, flatten: true };

/** One tab's frames and their documents, in whichever processes they run. */
export class Frames {
  readonly #frames = new Map<string, Frame>();
  /** Each process, with the id of the extra script that its new documents run. */
  readonly #sessions = new Map<CDPSession, Promise<Script | undefined> | undefined>();
  #script: string | undefined;

  constructor(
    private readonly mainId: string,
    private readonly onChange: () => void,
    private readonly onReport: (report: PageReport, document: PageDocument) => void,
  ) {}

  get main(): PageDocument | undefined {
    return this.documentOf(this.mainId);
  }

  get documents(): PageDocument[] {
    return [...this.#frames.values()].flatMap((frame) => frame.document ?? []);
  }

  has(frameId: string): boolean {
    return this.#frames.has(frameId);
  }

  documentOf(frameId: string): PageDocument | undefined {
    return this.#frames.get(frameId)?.document;
  }

  originOf(frameId: string): string | undefined {
    const frame = this.#frames.get(frameId);
    return frame?.origin ?? (frame?.parentId ? this.originOf(frame.parentId) : undefined);
  }

  parentOf(document: PageDocument): PageDocument | undefined {
    return this.documentOf(this.#frames.get(document.frameId)?.parentId ?? '');
  }

  /** Tells a frame's parent which of its elements holds it, once. */
  async ownerOf(document: PageDocument): Promise<PageDocument['owner']> {
    const parent = this.parentOf(document);
    if (!parent || document.owner?.parent === parent) return parent && document.owner;
    const { backendNodeId } = await parent.session.send('DOM.getFrameOwner', { frameId: document.frameId });
    return (document.owner = { parent, id: await parent.callWithNode('adoptFrame', backendNodeId, document.frameId) });
  }

  /** The document in one of a parent's frame elements. */
  async childIn(parent: PageDocument, id: number): Promise<PageDocument | undefined> {
    for (const child of this.documents.filter((other) => this.parentOf(other) === parent))
      if ((await this.ownerOf(child))?.id === id) return child;
    return undefined;
  }

  /** Chrome draws no frame of another site that is hidden or scrolled away. */
  async isInSight(document: PageDocument): Promise<boolean> {
    const owner = await this.ownerOf(document);
    if (!owner) return document === this.main;
    return (await this.isInSight(owner.parent)) && (await owner.parent.call('isInSight', owner.id)) === true;
  }

  /** Follows the frames of one process. The commands are sent at once, ahead of whatever resumes it. */
  watch(session: CDPSession): Promise<unknown> {
    const isIn = (known: PageDocument, contextId: number) => known.session === session && known.contextId === contextId;
    session.on('Page.frameAttached', ({ frameId, parentFrameId }) => (this.#frame(frameId).parentId = parentFrameId));
    session.on('Page.frameDetached', ({ frameId, reason }) => reason === 'remove' && this.#remove(frameId));
    session.on('Runtime.executionContextCreated', ({ context: { id, name, origin, auxData } }) => {
      const { frameId, isDefault } = (auxData ?? {}) as { frameId?: string; isDefault?: boolean };
      if (!frameId) return;
      const frame = this.#frame(frameId);
      if (isDefault) frame.origin = origin;
      if (name === WORLD_NAME) this.#enter(new PageDocument(session, frameId, id));
    });
    // A popup's first real page reuses the context of its blank page, but must count as a new document.
    session.on('Page.frameNavigated', ({ frame: { id } }) => {
      const kept = this.documentOf(id);
      if (kept?.session === session) this.#enter(new PageDocument(session, id, kept.contextId));
    });
    session.on('Runtime.executionContextDestroyed', ({ executionContextId }) =>
      this.#forgetWhere((known) => isIn(known, executionContextId)),
    );
    session.on('Runtime.bindingCalled', ({ name, payload, executionContextId }) => {
      const document = this.documents.find((known) => isIn(known, executionContextId));
      if (name === BINDING && document) this.onReport(JSON.parse(payload) as PageReport, document);
    });
    session.on('Runtime.executionContextsCleared', () => this.#forgetWhere((known) => known.session === session));
    session.on('Target.detachedFromTarget', () => this.#forgetWhere((document) => document.session.detached));
    const { isolated, main } = pageScripts();
    return Promise.all([
      session.send('Page.enable'),
      session.send('Runtime.enable'),
      session.send('Runtime.addBinding', { name: BINDING, executionContextName: WORLD_NAME }),
      // In this order, since the first script leaves something for the second.
      session.send('Page.addScriptToEvaluateOnNewDocument', { source: main, runImmediately: true }),
      session.send('Page.addScriptToEvaluateOnNewDocument', {
        source: isolated,
        worldName: WORLD_NAME,
        runImmediately: true,
      }),
      this.#install(session),
      // Chrome holds a page's workers back whether or not the filter lets them be attached.
      session.send('Target.setAutoAttach', { ...AUTO_ATTACH, filter: [{ type: 'service_worker', exclude: true }, {}] }),
    ]).catch(ignore);
  }

  /** Runs it in our world of each new document, before any of the page's own. It replaces the last one. */
  runInNewDocuments(source: string | undefined): void {
    this.#script = source;
    for (const session of this.#sessions.keys()) {
      if (session.detached) this.#sessions.delete(session);
      else void this.#install(session);
    }
  }

  close(): void {
    this.#forgetWhere(() => true);
  }

  #install(session: CDPSession): Promise<unknown> | undefined {
    const source = this.#script;
    const adding = source && session.send('Page.addScriptToEvaluateOnNewDocument', { source, worldName: WORLD_NAME });
    const remove = (script?: Script) => script && session.send('Page.removeScriptToEvaluateOnNewDocument', script);
    this.#sessions.get(session)?.then(remove).catch(ignore);
    const added = adding ? adding.catch(ignore) : undefined;
    this.#sessions.set(session, added);
    return added;
  }

  #enter(document: PageDocument): void {
    const frame = this.#frame(document.frameId);
    if (frame.document) frame.document.gone = true;
    frame.document = document;
    this.onChange();
  }

  #frame(frameId: string): Frame {
    const frame = this.#frames.get(frameId) ?? {};
    this.#frames.set(frameId, frame);
    return frame;
  }

  /** Chrome sends no `frameDetached` for the frames of a page that is replaced by one in another process. */
  dropChildrenOf(frameId: string): void {
    for (const [id, frame] of this.#frames) if (frame.parentId === frameId) this.#remove(id);
  }

  #remove(frameId: string): void {
    this.dropChildrenOf(frameId);
    const document = this.documentOf(frameId);
    if (document) document.gone = true;
    this.#frames.delete(frameId);
    this.onChange();
  }

  #forgetWhere(matches: (document: PageDocument) => boolean): void {
    for (const frame of this.#frames.values()) {
      if (!frame.document || !matches(frame.document)) continue;
      frame.document.gone = true;
      frame.document = undefined;
    }
    this.onChange();
  }
}
