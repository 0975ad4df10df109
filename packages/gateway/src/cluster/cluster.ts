import type { AddressInfo } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import {
  callIDSchema,
  operations,
  parseInput,
  type OperationInput,
  type SessionInvitation,
  type SessionState,
} from '@wheelhouse/base';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import type { Tokens } from '../access/tokens.ts';
import { dispatch } from '../calls/dispatch.ts';
import { httpUrl } from '../http/http-url.ts';
import { admitting, type SessionRoute } from '../http/operation-routes.ts';
import type { SessionDirectory } from '../sessions/session-directory.ts';
import type { ClusterOptions } from './cluster-options.ts';
import { Directory } from './directory.ts';
import { FORWARDED, forward } from './forwarding.ts';
import { Membership, nodeOf } from './membership.ts';
import { NodeUnreachable } from './peer.ts';
import { NODE_SESSIONS_PATH, Placement, type SessionOrder } from './placement.ts';

const DEFAULT_LEASE_MS = 5000;
const DRAIN_POLL_MS = 50;

const orderSchema = z.object({ Input: z.unknown(), CallID: callIDSchema.optional() });

interface ClusterServices {
  sessions: SessionDirectory;
  tokens: Tokens;
  adminToken: string;
}

/** Makes a gateway one node of several. Construct it before the routes are added, and `join` once it listens. */
export class Cluster {
  readonly membership: Membership;
  callsForwarded = 0;
  readonly #placement: Placement;
  /** Forwarded calls and sockets whose client could not resume them through another node. */
  #unfinished = 0;

  constructor(
    private readonly app: FastifyInstance,
    private readonly services: ClusterServices,
    private readonly options: ClusterOptions,
  ) {
    const { sessions, tokens, adminToken } = services;
    const directory = new Directory(options.redisUrl, options.leaseMs ?? DEFAULT_LEASE_MS);
    this.membership = new Membership(directory, sessions, tokens.cdpKeyFor('cluster'), app.log);
    const start = async ({ Input, CallID }: SessionOrder) => {
      const context = { caller: await tokens.verify(adminToken), sessions, sessionID: '' };
      return (await dispatch('createSession', Input, context, CallID)) as SessionInvitation;
    };
    this.#placement = new Placement(this.membership, sessions, start, adminToken);

    app.addHook<SessionRoute>('onRequest', (request, reply) => this.#route(request, reply));
    app.addHook('preHandler', (request, reply) => this.#answerForAll(request, reply));
    // Its forwarded sockets would keep the server from closing.
    app.addHook('preClose', async () => this.membership.roster.peers.forEach((peer) => peer.close()));
    const onRequest = admitting('createSession', tokens, sessions);
    app.get<SessionRoute>(NODE_SESSIONS_PATH, { onRequest }, () => this.#ownSessions());
    app.post<SessionRoute>(NODE_SESSIONS_PATH, { onRequest }, async ({ body }) => ({
      Invitation: await this.#placement.accept(parseInput(orderSchema, body, 'order')),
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

  /** Whether another node passed this call on, and so counts it. */
  wasForwarded({ headers }: FastifyRequest): boolean {
    return FORWARDED in headers;
  }

  leave(): Promise<void> {
    return this.membership.leave();
  }

  async #route(request: FastifyRequest<SessionRoute>, reply: FastifyReply): Promise<void> {
    const { SessionID } = request.params;
    const route = request.routeOptions.url ?? '';
    if (SessionID === undefined || !route.startsWith('/v1/')) return;
    const owner = await this.membership.locate(nodeOf(SessionID));
    if (!owner) return;
    // This node has taken over the address of one that has yet to be found dead.
    if (this.wasForwarded(request)) throw new NodeUnreachable();
    this.callsForwarded++;
    // So that the caller's next call goes through the load balancer again.
    if (this.services.sessions.draining) reply.raw.shouldKeepAlive = false;
    const resumes = route.endsWith('/ws') || (route.endsWith('/mcp') && request.method === 'GET');
    if (!resumes) this.#awaitWhenDraining(reply);
    await forward(request, reply, owner);
  }

  /** Two of the table's operations concern every node. Their callers have been admitted by now. */
  async #answerForAll(request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
    const is = (name: 'createSession' | 'listSessions') =>
      request.routeOptions.url === operations[name].Http?.Path && request.method === operations[name].Http?.Method;
    if (is('listSessions')) return reply.send(await this.#allSessions());
    if (!is('createSession')) return undefined;
    this.#awaitWhenDraining(reply);
    const CallID = parseInput(callIDSchema.optional(), request.headers['idempotency-key'], 'Idempotency-Key');
    const invitation = await this.#placement.place({ Input: request.body ?? {}, CallID });
    return reply.code(201).send(invitation);
  }

  #awaitWhenDraining({ raw }: FastifyReply): void {
    if (raw.destroyed) return;
    this.#unfinished++;
    raw.once('close', () => this.#unfinished--);
  }

  #ownSessions(): SessionState[] {
    return this.services.sessions.engine.ActiveSessions.map((handle) => handle.State);
  }

  async #allSessions(): Promise<SessionState[]> {
    const { membership } = this;
    await membership.renew();
    const others = membership.roster.peers.map((peer) =>
      peer.call<SessionState[]>(NODE_SESSIONS_PATH, membership.directory.leaseMs, this.services.adminToken).then(
        (states) => states.filter(({ SessionID }) => nodeOf(SessionID) === peer.id),
        (err: unknown) => {
          this.app.log.warn({ err, NodeID: peer.id }, "A node's sessions are missing from the list.");
          return [];
        },
      ),
    );
    return [...this.#ownSessions(), ...(await Promise.all(others)).flat()].sort((a, b) => a.StartedAt - b.StartedAt);
  }
}
