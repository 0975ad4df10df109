import { createHash, randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { WheelhouseError, ignore, type SessionInvitation } from '@wheelhouse/base';
import type { RemoteBrowserEngine } from '@wheelhouse/server';
import type { FastifyBaseLogger } from 'fastify';
import { LRUCache } from 'lru-cache';
import type { SessionRegistry } from '../sessions/session-registry.ts';
import type { ClusterDirectory, NodeReport } from './directory.ts';
import { PeerList, type Peer } from './peers.ts';

const RENEWALS_PER_LEASE = 5;
/** The first two groups of a UUID. */
const NODE_ID_LENGTH = 13;

/** A session's id begins with its node's, so it has one owner for life, and any node can tell which. */
export const nodeOf = (sessionID: string): string => sessionID.slice(0, NODE_ID_LENGTH);

/** Keeps this node's lease, follows who else is in the cluster, and clears up after those that die. */
export class Membership {
  id = nodeOf(randomUUID());
  /** Whether the last renewal succeeded. */
  connected = false;
  /** Counts the sessions of nodes that this one found dead. */
  sessionsLost = 0;
  readonly peerList: PeerList;
  readonly claims: Claims;
  readonly #gone = new LRUCache<string, string>({ max: 10_000 });
  readonly #checks = new Set<Promise<void>>();
  #url = '';
  #edition = '';
  #timer: NodeJS.Timeout | undefined;
  #current: Promise<void> | undefined;
  #next: Promise<void> | undefined;

  constructor(
    readonly directory: ClusterDirectory,
    private readonly sessions: SessionRegistry,
    private readonly log: FastifyBaseLogger,
  ) {
    this.peerList = new PeerList(sessions.engine.ReservedPorts);
    this.claims = new Claims(sessions.engine);
    sessions.engine.SessionIDPrefix = this.id;
    sessions.whyEnded = (sessionID) => this.#gone.get(nodeOf(sessionID));
  }

  get joined(): boolean {
    return this.#timer !== undefined;
  }

  async join(url: string): Promise<void> {
    this.#url = url;
    await this.#renew();
    this.connected = true;
    this.#timer = setInterval(() => void this.renew(), this.directory.leaseMs / RENEWALS_PER_LEASE);
    this.log.info({ NodeID: this.id, url }, 'This node joined the cluster.');
  }

  /** Writes this node's current state to the directory. Callers that come during one renewal share the next. */
  renew(): Promise<void> {
    return (this.#next ??= Promise.resolve(this.#current).then(async () => {
      [this.#current, this.#next] = [this.#next, undefined];
      if (!this.joined) return;
      try {
        await this.#renew();
        if (!this.connected) this.log.warn('Redis is back.');
        this.connected = true;
      } catch (err) {
        if (this.connected) this.log.warn({ err }, 'The lease was not renewed. Running sessions go on.');
        this.connected = false;
      }
    }));
  }

  /** Undefined if that is this node, or no node. Throws if only Redis could tell, and it is away. */
  async locate(node: string): Promise<Peer | undefined> {
    const known = this.peerList.get(node);
    if (known || node === this.id || this.#gone.has(node) || !/^[\da-f]{8}-[\da-f]{4}$/.test(node)) return known;
    const [finding, reason] = await this.directory.find(this.id, node);
    if (reason) this.#gone.set(node, reason);
    if (finding === 'renew') await this.renew();
    return this.peerList.get(node);
  }

  async leave(): Promise<void> {
    const wasMember = this.joined;
    clearInterval(this.#timer);
    this.#timer = undefined;
    await this.renew();
    this.peerList.replace([]);
    await Promise.all(this.#checks);
    // Without Redis, the others find out when the lease ends.
    if (wasMember) await this.directory.remove(this.id, this.id, 'Its node was shut down.').catch(ignore);
    this.sessions.engine.SessionIDPrefix = '';
    this.directory.close();
  }

  async #renew(remembered?: NodeReport['remembered']): Promise<void> {
    const { engine, tokens, draining } = this.sessions;
    const renewal = await this.directory.renew(this.id, {
      record: { Url: this.#url, Machine: hostname(), Ports: this.peerList.ownPorts },
      token: tokens.cdpKeyFor('cluster'),
      room: draining ? undefined : engine.Room,
      holdings: engine.HeldBrowsers,
      ...this.claims.report(),
      edition: this.#edition,
      remembered,
    });
    switch (renewal[0]) {
      case 'foreign':
        throw new WheelhouseError(
          'refused',
          'The nodes on this Redis have another admin token. Give every node the same WHEELHOUSE_TOKEN, or use another Redis database.',
        );
      case 'forgotten':
        return this.#renew(this.peerList.peers.map(({ id, record }) => [id, record]));
      case 'gone':
        await this.#rejoin(renewal[1]);
        return this.#renew();
      case 'renewed': {
        const [, silent, edition, nodes] = renewal;
        this.#edition = edition;
        if (nodes) this.peerList.replace(nodes.filter(([id]) => id !== this.id));
        for (const peer of silent.flatMap((id) => this.peerList.get(id) ?? [])) {
          const check = this.#checkOn(peer)
            .catch((err: unknown) => this.log.warn({ err, NodeID: peer.id }, 'A silent node was not removed.'))
            .finally(() => this.#checks.delete(check));
          this.#checks.add(check);
        }
      }
    }
  }

  /** The others took this node for dead and reported its sessions lost, so they must not live on. */
  async #rejoin(reason: string): Promise<void> {
    const { engine } = this.sessions;
    const owned = engine.HeldBrowsers;
    this.log.error({ NodeID: this.id }, 'The cluster took this node for dead. It ends its sessions and joins anew.');
    this.#gone.set(this.id, reason);
    engine.SessionIDPrefix = this.id = nodeOf(randomUUID());
    await Promise.all(owned.map(({ SessionID }) => engine.EndSession(SessionID, reason)));
  }

  /** Probes a node whose lease has run out. One that has only lost Redis still answers, and keeps its sessions. */
  async #checkOn(peer: Peer): Promise<void> {
    const answer = await peer.call<{ NodeID?: string }>('/livez', this.directory.leaseMs).catch(ignore);
    if (answer?.NodeID === peer.id || !this.joined) return;
    const reason = `Its node stopped answering, and every session on it was lost at ${new Date().toISOString()}.`;
    const holdings = await this.directory.remove(this.id, peer.id, reason);
    if (!holdings) return;
    this.log.error({ NodeID: peer.id, ...peer.record }, 'A node stopped answering, and was removed.');
    this.sessionsLost += holdings.length;
    const releases = holdings.map((holding) => {
      const log = this.log.child({ SessionID: holding.SessionID, NodeID: peer.id });
      log.error('A session was lost with its node.');
      return this.sessions.engine
        .ReleaseAbandoned(holding)
        .catch((err: unknown) =>
          log.error({ err }, 'Its browser was not released, and may be billed until it expires.'),
        );
    });
    await Promise.all([...releases, this.renew()]);
  }
}

interface Claim {
  callers: number;
  starting: number;
  sessionID?: string;
}

/** The name under which one session is unique in the cluster, if its creator gave it one. */
export function claimOf(agentSessionID: string | undefined, callID: string | undefined): string | undefined {
  const name = agentSessionID === undefined ? callID && `call ${callID}` : `agent ${agentSessionID}`;
  return name && createHash('sha256').update(name).digest('base64url');
}

/** The claims of this node. Each is held while its session starts and runs. */
class Claims {
  readonly #claims = new Map<string, Claim>();

  constructor(private readonly engine: RemoteBrowserEngine) {}

  holds(name: string): boolean {
    const { starting = 0, sessionID = '' } = this.#claims.get(name) ?? {};
    return starting > 0 || this.engine.GetSession(sessionID) !== undefined;
  }

  /** Runs `start` if the claim is held, or `acquire` gets it. */
  async under(
    name: string,
    acquire: () => Promise<boolean>,
    start: () => Promise<SessionInvitation>,
  ): Promise<SessionInvitation | undefined> {
    const claim = this.#claims.get(name) ?? { callers: 0, starting: 0 };
    this.#claims.set(name, claim);
    claim.callers++;
    try {
      if (!this.holds(name) && !(await acquire())) return undefined;
      claim.starting++;
      try {
        const invitation = await start();
        claim.sessionID = invitation.SessionID;
        return invitation;
      } finally {
        claim.starting--;
      }
    } finally {
      claim.callers--;
    }
  }

  /** Forgets what it reports as dropped. A claim that is being asked for is in neither list. */
  report(): { held: string[]; dropped: string[] } {
    const held = [...this.#claims.keys()].filter((name) => this.holds(name));
    const dropped = [...this.#claims].flatMap(([name, { callers }]) => (callers > 0 || this.holds(name) ? [] : name));
    for (const name of dropped) this.#claims.delete(name);
    return { held, dropped };
  }
}
