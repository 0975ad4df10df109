import {
  DEFAULT_PROVIDER_NAME,
  WheelhouseError,
  messageOf,
  type OperationInput,
  type OperationName,
  type SessionInvitation,
} from '@wheelhouse/base';
import { partsOf, type RemoteBrowserEngine, type RemoteBrowserSessionHandle } from '@wheelhouse/server';
import { requirePermission } from '../access/permissions.ts';
import type { Caller, Tokens } from '../access/tokens.ts';
import { CallMemory } from '../calls/call-memory.ts';
import type { KeptDownloads } from './kept-downloads.ts';
import type { Recordings } from './recordings.ts';
import { ServedSession } from './served-session.ts';

/** Finds the engine's sessions by id, and forgets each when it ends. */
export class SessionDirectory {
  /** Calls that belong to no session. */
  readonly calls = new CallMemory();
  draining = false;
  /** Each hears of a session once, when it is first served. */
  readonly watchers = new Set<(handle: RemoteBrowserSessionHandle) => void>();
  /** Set by a cluster, which knows what became of other nodes. */
  whyEnded: ((sessionID: string) => string | undefined) | undefined;
  readonly #served = new Map<string, { session: ServedSession; unsubscribe: () => void }>();

  constructor(
    readonly engine: RemoteBrowserEngine,
    readonly keptDownloads: KeptDownloads,
    readonly recordings: Recordings,
    private readonly tokens: Tokens,
    /** The address in links, which is known once the server listens. */
    private readonly url: () => string,
  ) {}

  async create(input: OperationInput<'createSession'>): Promise<SessionInvitation> {
    if (this.draining && !(input.AgentSessionID && this.engine.GetSessionForAgentSession(input.AgentSessionID))) {
      throw new WheelhouseError(
        'unavailable',
        'This server is shutting down, and takes no new session. Try again shortly.',
      );
    }
    const handle = await this.engine.StartSession({ ProviderName: DEFAULT_PROVIDER_NAME, ...input });
    return this.get(handle.SessionID).invitation();
  }

  /** Throws unless the caller may make this call. The session hears of its own people's calls, refused or not. */
  admit(caller: Caller, name: OperationName, sessionID: string | undefined): void {
    const isOwn = sessionID !== undefined && (caller.sessionID ?? sessionID) === sessionID;
    const handle = isOwn ? this.engine.GetSession(sessionID) : undefined;
    if (handle) this.get(handle.SessionID).guests.admit(caller);
    try {
      requirePermission(caller, name, sessionID);
    } catch (error) {
      if (handle) partsOf(handle).session.recordRefusal(name, messageOf(error), caller.identity);
      throw error;
    }
    if (handle) partsOf(handle).session.hearFrom(caller.identity);
  }

  get(sessionID: string): ServedSession {
    const handle = this.engine.GetSession(sessionID);
    if (!handle) {
      const why = this.whyEnded?.(sessionID);
      const what = why ? `This session has ended. ${why}` : 'This session has ended, or never existed.';
      throw new WheelhouseError('not-found', `${what} Start a new one.`);
    }
    const known = this.#served.get(sessionID);
    if (known) return known.session;
    const session = new ServedSession(handle, this.engine, this.tokens, this.url());
    const unsubscribe = handle.Events.Subscribe((event) => {
      if (event.Type !== 'ended') return;
      this.#forget(sessionID);
      this.keptDownloads.keep(sessionID, handle.Downloads);
    });
    this.#served.set(sessionID, { session, unsubscribe });
    for (const watcher of this.watchers) watcher(handle);
    return session;
  }

  async close(): Promise<void> {
    for (const sessionID of this.#served.keys()) this.#forget(sessionID);
    await Promise.all([this.keptDownloads.close(), this.recordings.close()]);
  }

  #forget(sessionID: string): void {
    const served = this.#served.get(sessionID);
    served?.unsubscribe();
    served?.session.channel.Dispose();
    this.#served.delete(sessionID);
  }
}
