import {
  DEFAULT_PROVIDER_NAME,
  WheelhouseError,
  linkFor,
  messageOf,
  personOf,
  type Identity,
  type OperationInput,
  type OperationName,
  type OperationOutput,
  type SessionInvitation,
  type SessionRole,
  type SessionState,
} from '@wheelhouse/base';
import type { ScreenSource } from '@wheelhouse/media';
import {
  RemoteBrowserChannel,
  partsOf,
  type RemoteBrowserEngine,
  type RemoteBrowserSessionHandle,
} from '@wheelhouse/server';
import { AccessControl, requirePermission } from '../access/access-control.ts';
import { ADMIN, issuerOf, type Caller, type Tokens } from '../access/tokens.ts';
import { IdempotencyCache } from './idempotency-cache.ts';
import type { KeptDownloads, Recordings } from './stored-files.ts';

/** What the gateway adds to one of the engine's sessions: its tools, its tokens and the replies kept for retries. */
export class ServedSession {
  readonly channel: RemoteBrowserChannel;
  readonly calls = new IdempotencyCache();
  /** Separate from `calls`, so that mouse moves do not evict the replies of other calls. */
  readonly inputs = new IdempotencyCache();
  readonly access = new AccessControl();
  #unnamed = 0;

  constructor(
    readonly handle: RemoteBrowserSessionHandle,
    private readonly engine: RemoteBrowserEngine,
    private readonly tokens: Tokens,
    private readonly url: string,
  ) {
    this.channel = new RemoteBrowserChannel({ Session: handle.Session, Features: handle.Features });
  }

  /** The screen that everyone shares, or one of their own for the person to whom the page is private. */
  screenFor({ ParticipantID }: Identity): ScreenSource {
    const { engine, handle } = this;
    const isOwn = handle.State.PrivateTo?.ParticipantID === ParticipantID;
    return {
      id: isOwn ? `${handle.SessionID} ${ParticipantID}` : handle.SessionID,
      start: (sink, options) =>
        engine.PipeScreencastToTrack(handle.SessionID, sink, {
          ...options,
          ParticipantID: isOwn ? ParticipantID : undefined,
        }),
      stop: (sink) => engine.StopScreencast(handle.SessionID, sink),
    };
  }

  /** Its tokens end when the caller's own does. */
  async invitation(caller = ADMIN): Promise<SessionInvitation> {
    const forRole = (Role: SessionRole, isHost?: true) =>
      this.sign({
        identity: { ParticipantID: Role.toLowerCase(), Name: Role, Role },
        linkVersion: this.access.linkVersionOf(Role),
        issuer: issuerOf(caller),
        generation: caller.generation,
        isHost,
        expiresAt: caller.expiresAt,
      });
    const [Agent, Facilitator, Participant, Viewer, host] = await Promise.all([
      forRole('Agent'),
      forRole('Facilitator'),
      forRole('Participant'),
      forRole('Viewer'),
      caller === ADMIN ? forRole('Facilitator', true) : undefined,
    ]);
    return {
      SessionID: this.handle.SessionID,
      Tokens: { Agent, Facilitator: host ?? Facilitator, Participant, Viewer },
      Links: { Facilitator: this.link(Facilitator), Participant: this.link(Participant), Viewer: this.link(Viewer) },
    };
  }

  sign(caller: Caller): Promise<string> {
    return this.tokens.sign({ ...caller, sessionID: this.handle.SessionID });
  }

  link(token: string): string {
    return linkFor({ url: this.url, sessionID: this.handle.SessionID, token });
  }

  async invite(
    caller: Caller,
    { ExpiresInSeconds = Infinity, ...person }: OperationInput<'addParticipant'>,
  ): Promise<OperationOutput<'addParticipant'>> {
    const { session } = partsOf(this.handle);
    const { id: ParticipantID, generation, removed } = this.access.invite(caller, person.Role, person.ExternalID);
    for (const id of removed) session.removePerson(id, caller.identity);
    if (person.Role === 'Viewer') session.unseat(ParticipantID, caller.identity);
    const identity = session.names.set({ ...person, ParticipantID });
    if (person.ExternalID) session.events.publish({ Type: 'invited', Person: identity, By: personOf(caller.identity) });
    const expiry = Math.min(Date.now() + ExpiresInSeconds * 1000, caller.expiresAt ?? Infinity);
    const Token = await this.sign({ identity, generation, expiresAt: expiry < Infinity ? expiry : undefined });
    return { ParticipantID, Token, Link: this.link(Token) };
  }

  async join(caller: Caller, name: string | undefined): Promise<OperationOutput<'join'>> {
    const identity = this.#identityFor(caller, name);
    const generation = identity.Guest ? undefined : caller.generation;
    return { ...identity, Token: await this.sign({ identity, generation, expiresAt: caller.expiresAt }) };
  }

  #identityFor(caller: Caller, name: string | undefined): Identity {
    const { identity, linkVersion } = caller;
    const { names } = partsOf(this.handle).session;
    const Role = identity.Role === 'Admin' ? 'Facilitator' : identity.Role;
    if (linkVersion !== undefined || identity.Role === 'Admin') {
      const ParticipantID = this.access.addPerson(caller, linkVersion === undefined ? 'invited' : 'guest');
      const Name = name ?? `${Role === 'Facilitator' ? Role : 'Guest'} ${++this.#unnamed}`;
      return names.set({ ParticipantID, Name, Role, Guest: true });
    }
    if (name === undefined || names.answersTo({ ...identity, Name: name })) return identity;
    if (identity.Guest) return names.set({ ...identity, Name: name });
    throw new WheelhouseError(
      'forbidden',
      `This token was made for ${identity.Name}. Ask the facilitator for one in another name.`,
    );
  }
}

/** Finds the engine's sessions by id, and forgets each when it ends. */
export class SessionRegistry {
  /** Calls that belong to no session. */
  readonly calls = new IdempotencyCache();
  draining = false;
  /** Each is called once for a session, when the gateway first serves it. */
  readonly watchers = new Set<(handle: RemoteBrowserSessionHandle) => void>();
  /** Set by a cluster, which knows what became of other nodes. */
  whyEnded: ((sessionID: string) => string | undefined) | undefined;
  readonly #served = new Map<string, { session: ServedSession; unsubscribe: () => void }>();

  constructor(
    readonly engine: RemoteBrowserEngine,
    readonly keptDownloads: KeptDownloads,
    readonly recordings: Recordings,
    readonly tokens: Tokens,
    /** The address in links, which is known once the server listens. */
    readonly url: () => string,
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

  get states(): SessionState[] {
    return this.engine.ActiveSessions.map((handle) => handle.State);
  }

  async authorize(token: string | undefined, name: OperationName, sessionID: string | undefined): Promise<Caller> {
    const caller = await this.tokens.verify(token);
    this.admit(caller, name, sessionID);
    return this.named(caller);
  }

  /** The caller under the name that they have now. A token holds the one that they had when it was made. */
  named(caller: Caller): Caller {
    const handle = caller.sessionID === undefined ? undefined : this.engine.GetSession(caller.sessionID);
    return handle ? { ...caller, identity: partsOf(handle).session.names.current(caller.identity) } : caller;
  }

  /** Throws unless the caller may make this call. A call with the session's own token counts as activity, or is logged as refused. */
  admit(caller: Caller, name: OperationName, sessionID: string | undefined): void {
    const isOwn = sessionID !== undefined && (caller.sessionID ?? sessionID) === sessionID;
    const handle = isOwn ? this.engine.GetSession(sessionID) : undefined;
    const access = handle && this.get(handle.SessionID).access;
    access?.admit(caller);
    try {
      requirePermission(caller, name, sessionID);
    } catch (error) {
      if (handle && access?.allowances.mayBeLogged(caller.identity))
        partsOf(handle).session.recordRefusal(name, messageOf(error), caller.identity);
      throw error;
    }
    if (handle) partsOf(handle).session.hearFrom(caller.identity);
  }

  get(sessionID: string): ServedSession {
    const handle = this.engine.GetSession(sessionID);
    if (!handle) {
      const why = this.whyEnded?.(sessionID);
      const what = why ? `This session has ended. ${why}` : 'This session has ended, or never existed.';
      throw new WheelhouseError('not-found', `${what} Start a new one.`, { forPeople: 'This session has ended.' });
    }
    const known = this.#served.get(sessionID);
    if (known) return known.session;
    const session = new ServedSession(handle, this.engine, this.tokens, this.url());
    const unsubscribe = handle.Events.Subscribe((event) => {
      session.access.allowances.charge(event);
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
