import { WheelhouseError, rateLimit, type Role } from '@wheelhouse/base';
import type { TokenBucket } from 'limiter';
import { LRUCache } from 'lru-cache';
import type { Caller } from './tokens.ts';

const MAX_CONNECTIONS = 1000;
const MAX_IDENTITIES = 10_000;
const CALLS_PER_SECOND = 1000;
const CALL_BURST = 5000;

interface Connection {
  caller: Caller;
  onLost(reason: WheelhouseError): void;
}

/** Which of one session's tokens still count, and how hard each may be used. */
export class GuestList {
  readonly #removed = new Set<string>();
  readonly #editions = new Map<Role, number>();
  readonly #connections = new Set<Connection>();
  readonly #allowances = new LRUCache<string, TokenBucket>({ max: MAX_IDENTITIES });
  #identities = 0;

  /** Counts the times that a role's link has been revoked. */
  editionOf(role: Role): number {
    return this.#editions.get(role) ?? 0;
  }

  /** Throws unless the caller may make one more call. */
  admit(caller: Caller): void {
    const refusal = this.#refusalOf(caller);
    if (refusal) throw refusal;
    const id = caller.identity.ParticipantID;
    const allowance = this.#allowances.get(id) ?? rateLimit(CALL_BURST, CALLS_PER_SECOND);
    this.#allowances.set(id, allowance);
    if (!allowance.tryRemoveTokens(1))
      throw new WheelhouseError('too-many', `A token may make ${CALLS_PER_SECOND} calls a second. Slow down.`);
  }

  /** Tells a connection when its token ceases to count. Returns the function to call when it closes. */
  watch(caller: Caller, onLost: Connection['onLost']): () => void {
    if (this.#connections.size >= MAX_CONNECTIONS) {
      throw new WheelhouseError(
        'too-many',
        `This session has ${MAX_CONNECTIONS} connections. Try again when one has closed.`,
      );
    }
    const connection = { caller, onLost };
    this.#connections.add(connection);
    const expiry =
      caller.expiresAt === undefined ? undefined : setTimeout(() => onLost(expired()), caller.expiresAt - Date.now());
    return () => {
      clearTimeout(expiry);
      this.#connections.delete(connection);
    };
  }

  countNewIdentity(): void {
    if (++this.#identities <= MAX_IDENTITIES) return;
    throw new WheelhouseError(
      'too-many',
      `${MAX_IDENTITIES} people have been admitted to this session. Start another.`,
    );
  }

  remove(participantID: string): void {
    if (participantID === 'admin') throw new WheelhouseError('forbidden', 'The admin cannot be removed.');
    this.countNewIdentity();
    this.#removed.add(participantID);
    this.#dismiss();
  }

  revokeLink(role: Role): void {
    this.#editions.set(role, this.editionOf(role) + 1);
    this.#removed.delete(role.toLowerCase());
    this.#dismiss();
  }

  #dismiss(): void {
    for (const connection of this.#connections) {
      const refusal = this.#refusalOf(connection.caller);
      if (refusal) connection.onLost(refusal);
    }
  }

  #refusalOf({ identity, edition, expiresAt = Infinity }: Caller): WheelhouseError | undefined {
    if (Date.now() >= expiresAt) return expired();
    if (this.#removed.has(identity.ParticipantID))
      return new WheelhouseError('unauthenticated', 'A facilitator has removed you from this session.');
    if (edition === undefined || edition === this.editionOf(identity.Role)) return undefined;
    return new WheelhouseError('unauthenticated', 'This link has been revoked. Ask the facilitator for the new one.');
  }
}

const expired = (): WheelhouseError =>
  new WheelhouseError('unauthenticated', 'This token has expired. Ask the facilitator for a new one.');
