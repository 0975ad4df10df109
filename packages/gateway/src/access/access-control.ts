import { WheelhouseError, operations, rateLimit, roleMay, type OperationName, type Role } from '@wheelhouse/base';
import type { TokenBucket } from 'limiter';
import { LRUCache } from 'lru-cache';
import type { Caller } from './tokens.ts';

/** Throws unless the caller's role allows the operation, and its token is for this session. */
export function requirePermission(caller: Caller, name: OperationName, sessionID: string | undefined): void {
  if (sessionID !== undefined && caller.sessionID !== undefined && caller.sessionID !== sessionID) {
    throw new WheelhouseError('forbidden', "This token belongs to another session. Use one of this session's tokens.");
  }
  const { Role } = caller.identity;
  const { Roles } = operations[name];
  if (roleMay(Role, Roles)) return;
  const needed = [...Roles, 'Admin'].join(' or ');
  throw new WheelhouseError('forbidden', `The ${Role} role may not call ${name}. Use a token of the role ${needed}.`);
}

const MAX_CONNECTIONS = 1000;
const MAX_IDENTITIES = 10_000;
const CALLS_PER_SECOND = 1000;
const CALL_BURST = 5000;

interface Connection {
  caller: Caller;
  onLost(reason: WheelhouseError): void;
}

/** One session's revoked tokens and links, and its limits on calls, connections and identities. */
export class AccessControl {
  readonly #removed = new Set<string>();
  readonly #linkVersions = new Map<Role, number>();
  readonly #connections = new Set<Connection>();
  readonly #rateLimits = new LRUCache<string, TokenBucket>({ max: MAX_IDENTITIES });
  #identities = 0;

  /** Counts the times that a role's link has been revoked. */
  linkVersionOf(role: Role): number {
    return this.#linkVersions.get(role) ?? 0;
  }

  /** Throws unless the caller may make one more call. */
  admit(caller: Caller): void {
    const refusal = this.#refusalOf(caller);
    if (refusal) throw refusal;
    const id = caller.identity.ParticipantID;
    const limit = this.#rateLimits.get(id) ?? rateLimit(CALL_BURST, CALLS_PER_SECOND);
    this.#rateLimits.set(id, limit);
    if (!limit.tryRemoveTokens(1))
      throw new WheelhouseError('too-many', `A token may make ${CALLS_PER_SECOND} calls a second. Slow down.`);
  }

  /** Tells a connection when its token expires or is revoked. Returns the function to call when it closes. */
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
    this.#dropRevoked();
  }

  revokeLink(role: Role): void {
    this.#linkVersions.set(role, this.linkVersionOf(role) + 1);
    this.#removed.delete(role.toLowerCase());
    this.#dropRevoked();
  }

  #dropRevoked(): void {
    for (const connection of this.#connections) {
      const refusal = this.#refusalOf(connection.caller);
      if (refusal) connection.onLost(refusal);
    }
  }

  #refusalOf({ identity, linkVersion, expiresAt = Infinity }: Caller): WheelhouseError | undefined {
    if (Date.now() >= expiresAt) return expired();
    if (this.#removed.has(identity.ParticipantID))
      return new WheelhouseError('unauthenticated', 'A facilitator has removed you from this session.');
    if (linkVersion === undefined || linkVersion === this.linkVersionOf(identity.Role)) return undefined;
    return new WheelhouseError('unauthenticated', 'This link has been revoked. Ask the facilitator for the new one.');
  }
}

const expired = (): WheelhouseError =>
  new WheelhouseError('unauthenticated', 'This token has expired. Ask the facilitator for a new one.');
