import type { AddressInfo } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import {
  operations,
  parseInput,
  type OperationInput,
  type SessionInvitation,
  type SessionState,
} from '@wheelhouse/base';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { httpUrl } from '../http/app.ts';
import { authorizing, idempotencyKeyOf, type SessionRoute } from '../http/routes.ts';
import type { SessionRegistry } from '../sessions/session-registry.ts';
import { ClusterDirectory } from './directory.ts';
import { Membership, nodeOf } from './membership.ts';
import { FORWARDED, NodeUnreachable, forward } from './peers.ts';
import { NODE_SESSIONS_PATH, Placement, placementRequestSchema } from './placement.ts';

export interface ClusterOptions {
  /** Of Redis or Valkey, such as `redis://redis:6379`. Every node needs the same, and the same admin token. */
  redisUrl: string;
  /** Where the other nodes reach this one. Default: where it listens, or else the address by which it reaches Redis. */
  nodeUrl?: string;
  /** How long a node may be silent before the others check on it. Default: 5 s. */
  leaseMs?: number;
}

const DEFAULT_LEASE_MS = 5000;
const DRAIN_POLL_MS = 50;

/** Makes a gateway one node of several. Construct it before the routes are added, and `join` once it listens. */
export class Cluster {
  readonly membership: Membership;
  callsForwarded = 0;
  readonly #placement: Placement;
  /** Forwarded calls and sockets whose client could not resume them through another node. */
  #unfinished = 0;

  constructor(
    private readonly app: FastifyInstance,
    private readonly sessions: SessionRegistry,
    private readonly adminToken: string,
    private readonly options: ClusterOptions,
  ) {
    const directory = new ClusterDirectory(options.redisUrl, options.leaseMs ?? DEFAULT_LEASE_MS);
    this.membership = new Membership(directory, sessions, app.log);
    this.#placement = new Placement(this.membership, sessions, adminToken);

    app.addHook<SessionRoute>('onRequest', (request, reply) => this.#route(request, reply));
    app.addHook('preHandler', (request, reply) => this.#answerForAll(request, reply));
    // Its forwarded sockets would keep the server from closing.
    app.addHook('preClose', async () => this.membership.peerList.peers.forEach((peer) => peer.close()));
    const onRequest = authorizing('createSession', sessions);
    app.get<SessionRoute>(NODE_SESSIONS_PATH, { onRequest }, () => sessions.states);
    app.post<SessionRoute>(NODE_SESSIONS_PATH, { onRequest }, async ({ body }) => ({
      Invitation: await this.#placement.accept(parseInput(placementRequestSchema, body, 'order')),
    }));
  }

  async join({ address, port }: AddressInfo): Promise<void> {
    const towardsRedis = await this.membership.directory.connect();
    await this.membership.join(this.options.nodeUrl ?? httpUrl(address, port, towardsRedis));
  }

  create(Input: OperationInput<'createSession'>): Promise<SessionInvitation> {
    return this.#placement.place({ Input });
  }

  /** Waits for this node's own sessions, and then for the calls that it is passing on. */
  async drain(ownSessions: Promise<void>, deadlineMs: number): Promise<void> {
    const deadline = Date.now() + deadlineMs;
    await Promise.all([this.membership.renew(), ownSessions]);
    while (this.#unfinished > 0 && Date.now() < deadline) await setTimeout(DRAIN_POLL_MS);
  }

  /** Whether another node passed this call on, and so counts it in its own metrics. */
  wasForwarded({ headers }: FastifyRequest): boolean {
    return FORWARDED in headers;
  }

  async #route(request: FastifyRequest<SessionRoute>, reply: FastifyReply): Promise<void> {
    const { SessionID } = request.params;
    const route = request.routeOptions.url ?? '';
    if (SessionID === undefined || !route.startsWith('/v1/')) return;
    const owner = await this.membership.locate(nodeOf(SessionID));
    if (!owner) return;
    // Forwarded here, but not ours: this node now has the address of a dead one that the others still list.
    if (this.wasForwarded(request)) throw new NodeUnreachable();
    this.callsForwarded++;
    // So that the caller's next call goes through the load balancer again.
    if (this.sessions.draining) reply.raw.shouldKeepAlive = false;
    const resumes = route.endsWith('/ws') || (route.endsWith('/mcp') && request.method === 'GET');
    if (!resumes) this.#awaitWhenDraining(reply);
    await forward(request, reply, owner);
  }

  /** Listing and creating sessions concern every node. Their callers have been authorized by now. */
  async #answerForAll(request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
    const is = (name: 'createSession' | 'listSessions') =>
      request.routeOptions.url === operations[name].Http?.Path && request.method === operations[name].Http?.Method;
    if (is('listSessions')) return reply.send(await this.#allSessions());
    if (!is('createSession')) return undefined;
    this.#awaitWhenDraining(reply);
    const invitation = await this.#placement.place({ Input: request.body ?? {}, CallID: idempotencyKeyOf(request) });
    return reply.code(201).send(invitation);
  }

  #awaitWhenDraining({ raw }: FastifyReply): void {
    if (raw.destroyed) return;
    this.#unfinished++;
    raw.once('close', () => this.#unfinished--);
  }

  async #allSessions(): Promise<SessionState[]> {
    const { membership } = this;
    await membership.renew();
    const others = membership.peerList.peers.map((peer) =>
      peer.call<SessionState[]>(NODE_SESSIONS_PATH, membership.directory.leaseMs, this.adminToken).then(
        (states) => states.filter(({ SessionID }) => nodeOf(SessionID) === peer.id),
        (err: unknown) => {
          this.app.log.warn({ err, NodeID: peer.id }, "A node's sessions are missing from the list.");
          return [];
        },
      ),
    );
    return [...this.sessions.states, ...(await Promise.all(others)).flat()].sort((a, b) => a.StartedAt - b.StartedAt);
  }
}
