import { WheelhouseError, callIDSchema, parseOperationInput, type SessionInvitation } from '@wheelhouse/base';
import { z } from 'zod';
import { ADMIN } from '../access/tokens.ts';
import { dispatch } from '../calls/dispatch.ts';
import type { SessionRegistry } from '../sessions/session-registry.ts';
import { claimOf, type Membership } from './membership.ts';
import { NodeUnreachable } from './peers.ts';

/** The directory's figures are up to a second old, so a few nodes are asked before all count as full. */
const MAX_NODES_ASKED = 8;
const START_TIMEOUT_MS = 300_000;

export const NODE_SESSIONS_PATH = '/cluster/sessions';

export const placementRequestSchema = z.object({ Input: z.unknown(), CallID: callIDSchema.optional() });
type PlacementRequest = z.infer<typeof placementRequestSchema>;

const claimFor = ({ Input, CallID }: PlacementRequest) =>
  claimOf(parseOperationInput('createSession', Input).AgentSessionID, CallID);

/** Decides where a session starts. The directory proposes a node, and the node itself accepts or declines. */
export class Placement {
  constructor(
    private readonly membership: Membership,
    private readonly sessions: SessionRegistry,
    private readonly adminToken: string,
  ) {}

  async place(order: PlacementRequest): Promise<SessionInvitation> {
    const claim = claimFor(order);
    const tried = new Set<string>();
    let declined = false;
    for (let asked = 0; asked < MAX_NODES_ASKED; asked++) {
      const [how, node] = (await this.#choose(claim, tried)) ?? [];
      if (node === undefined) break;
      tried.add(node);
      try {
        const invitation = await this.#offer(node, order);
        if (invitation) return invitation;
        declined ||= how === 'chosen';
      } catch (error) {
        if (!(error instanceof NodeUnreachable && error.neverSent && how === 'chosen')) throw error;
      }
    }
    throw declined
      ? new WheelhouseError('too-many', 'Every node is full. End a session, add a node, or raise MaxSessions.')
      : new WheelhouseError(
          'unavailable',
          'The nodes that could take this session are shutting down or not answering. Try again shortly.',
        );
  }

  /** Starts the session on this node. Undefined if it has no room, or another node has the claim. */
  async accept(order: PlacementRequest): Promise<SessionInvitation | undefined> {
    const { membership, sessions } = this;
    const claim = claimFor(order);
    const context = { caller: ADMIN, sessions, sessionID: '' };
    const start = () => dispatch('createSession', order.Input, context, order.CallID);
    try {
      if (claim !== undefined) return await membership.claims.under(claim, () => this.#acquire(claim), start);
      return sessions.draining ? undefined : await start();
    } catch (error) {
      if (error instanceof WheelhouseError && error.Code === 'too-many' && sessions.engine.Room <= 0) return undefined;
      throw error;
    } finally {
      // So that the caller's next call finds the directory up to date.
      if (membership.connected) await membership.renew();
    }
  }

  async #acquire(claim: string): Promise<boolean> {
    const answer = await this.membership.directory.claim(this.membership.id, claim);
    if (answer !== 'rebuilding') return answer === 'granted' && !this.sessions.draining;
    throw new WheelhouseError('unavailable', "The cluster's directory is being rebuilt. Try again shortly.");
  }

  async #choose(claim: string | undefined, tried: Set<string>): Promise<readonly [string, string] | undefined> {
    const { id, claims, directory, peerList } = this.membership;
    if (claim !== undefined && claims.holds(claim)) return ['claimed', id];
    const choice = await directory.choose(claim, tried).catch((error: unknown) => {
      // Only Redis can say that no other node has the claim.
      if (claim !== undefined) throw error;
    });
    if (choice) return choice;
    // A directory that is away or empty knows nobody's room.
    const known = [...(this.sessions.draining ? [] : [id]), ...peerList.peers.map((peer) => peer.id)];
    const next = choice === null && tried.size > 0 ? undefined : known.find((node) => !tried.has(node));
    return next === undefined ? undefined : ['chosen', next];
  }

  async #offer(node: string, order: PlacementRequest): Promise<SessionInvitation | undefined> {
    if (node === this.membership.id) return this.accept(order);
    const peer = await this.membership.locate(node);
    type Reply = { Invitation?: SessionInvitation };
    return (await peer?.call<Reply>(NODE_SESSIONS_PATH, START_TIMEOUT_MS, this.adminToken, order))?.Invitation;
  }
}
