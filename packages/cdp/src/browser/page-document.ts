import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Protocol } from 'puppeteer-core';
import type { PageApi } from '../in-page/isolated-world/page-api.ts';
import type { ReadOptions } from '../in-page/protocol.ts';
import { ignore, type CDPSession } from './connection.ts';

export const WORLD_NAME = 'wheelhouse';

let scripts: { isolated: string; main: string } | undefined;

export function pageScripts(): { isolated: string; main: string } {
  const read = (name: string) => readFileSync(createRequire(import.meta.url).resolve(`#assets/${name}`), 'utf8');
  return (scripts ??= { isolated: read('isolated-world.js'), main: read('main-world.js') });
}

/** The document went away while it was being asked something. */
export class DocumentGone extends Error {
  constructor() {
    super('The page changed while it was being used. Use browser_Inspect to see it now.');
  }
}

// One string crosses the protocol much faster than the same data as an object.
const CALL = 'async function (...args) { return JSON.stringify(await wheelhouse(...args)); }';
const CALL_FOR_HANDLE = 'function (...args) { return wheelhouse(...args); }';

type Answer<Method extends keyof PageApi> = Awaited<ReturnType<PageApi[Method]>>;

/** One document in one frame, reached through its isolated world. */
export class PageDocument {
  static #count = 0;
  readonly serial = ++PageDocument.#count;
  gone = false;
  /** The id of this frame's element, in the parent document that was told of it. */
  owner: { parent: PageDocument; id: number } | undefined;
  /** A call has outlived its deadline, so a frame that hangs delays one action and not all. */
  overdue = false;
  /** How it was last read for an outline, which for a frame depends on its parent. */
  lastRead: ReadOptions | undefined;

  constructor(
    readonly session: CDPSession,
    readonly frameId: string,
    readonly contextId: number,
  ) {}

  async call<Method extends keyof PageApi>(
    method: Method,
    ...args: Parameters<PageApi[Method]>
  ): Promise<Answer<Method>> {
    return parse<Answer<Method>>(
      await this.#invoke(
        CALL,
        [method, ...args].map((value) => ({ value })),
      ),
    );
  }

  /** Calls a method whose first argument is a node that the browser has named. */
  async callWithNode<Method extends 'adoptFrame' | 'idOf' | 'rememberShadowRoot'>(
    method: Method,
    backendNodeId: number,
    ...rest: string[]
  ): Promise<Answer<Method>> {
    const { object } = await this.session.send('DOM.resolveNode', {
      backendNodeId,
      executionContextId: this.contextId,
    });
    const others = rest.map((value) => ({ value }));
    const invoke = (objectId: string) => this.#invoke(CALL, [{ value: method }, { objectId }, ...others]);
    return parse<Answer<Method>>(await this.#using(object.objectId, invoke));
  }

  /** Lends a handle to an element, for the browser's own commands. */
  async withHandle<T>(id: number, use: (objectId: string) => Promise<T>): Promise<T> {
    return this.#using((await this.#invoke(CALL_FOR_HANDLE, [{ value: 'elementOf' }, { value: id }])).objectId, use);
  }

  async #using<T>(objectId: string | undefined, use: (objectId: string) => Promise<T>): Promise<T> {
    if (!objectId) throw new DocumentGone();
    try {
      return await use(objectId);
    } finally {
      this.session.send('Runtime.releaseObject', { objectId }).catch(ignore);
    }
  }

  async #invoke(
    functionDeclaration: string,
    args: Protocol.Runtime.CallArgument[],
  ): Promise<Protocol.Runtime.RemoteObject> {
    // Another process may have given a new document the same context id.
    if (this.gone) throw new DocumentGone();
    const { result, exceptionDetails } = await this.session
      .send('Runtime.callFunctionOn', {
        functionDeclaration,
        arguments: args,
        executionContextId: this.contextId,
        awaitPromise: true,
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

function parse<T>({ value }: Protocol.Runtime.RemoteObject): T {
  return (typeof value === 'string' ? JSON.parse(value) : undefined) as T;
}
