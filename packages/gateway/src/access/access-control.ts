import { randomUUID } from 'node:crypto';
import {
  WheelhouseError,
  operations,
  rateLimit,
  roleMay,
  sessionRoleSchema,
  type OperationName,
  type Role,
  type SessionRole,
} from '@wheelhouse/base';
import type { TokenBucket } from 'limiter';
import { LRUCache } from 'lru-cache';
import { Allowances } from './allowances.ts';
import { Invitees } from './invitees.ts';
import { issuerOf, type Caller } from './tokens.ts';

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

const MAX_RATE_LIMITS = 10_000;
const CALLS_PER_SECOND = 1000;
const CALL_BURST = 5000;

interface Connection {
  caller: Caller;
  onLost(reason: WheelhouseError): void;
}

/** One session's people, its revoked tokens and links, and its limits. */
export class AccessControl {
  readonly allowances = new Allowances();
  /** Everyone who has been given a token, with whoever let them in. Each comes after that person. */
  readonly #issuers = new Map<string, string | undefined>(
    sessionRoleSchema.options.map((role) => [role.toLowerCase(), undefined]),
  );
  readonly #removed = new Set<string>();
  readonly #invitees = new Invitees();
  readonly #generations = new Map<string, number>();
  readonly #linkVersions = new Map<Role, number>();
  readonly #connections = new Set<Connection>();
  readonly #rateLimits = new LRUCache<string, TokenBucket>({ max: MAX_RATE_LIMITS });

  /** Counts the times that a role's link has been revoked. */
  linkVersionOf(role: Role): number {
    return this.#linkVersions.get(role) ?? 0;
  }

  /** Throws unless the caller may make one more call. */
  admit(caller: Caller): void {
    this.#requireValid(caller);
    const id = caller.identity.ParticipantID;
    const limit = this.#rateLimits.get(id) ?? rateLimit(CALL_BURST, CALLS_PER_SECOND);
    this.#rateLimits.set(id, limit);
    if (!limit.tryRemoveTokens(1))
      throw new WheelhouseError('too-many', `A token may make ${CALLS_PER_SECOND} calls a second. Slow down.`);
  }

  /** Throws unless the caller may change something now. Its token may have been voided while its body was on the way. */
  admitChange(caller: Caller, name: OperationName): void {
    this.#requireValid(caller);
    this.allowances.spend(caller.identity, name);
  }

  /** Tells a connection when its token expires or is revoked. Returns the function to call when it closes. */
  watch(caller: Caller, onLost: Connection['onLost']): () => void {
    const disconnect = this.allowances.connect(caller.identity);
    const connection = { caller, onLost };
    this.#connections.add(connection);
    const expiry =
      caller.expiresAt === undefined ? undefined : setTimeout(() => onLost(expired()), caller.expiresAt - Date.now());
    return () => {
      clearTimeout(expiry);
      this.#connections.delete(connection);
      disconnect();
    };
  }

  /** Gives the id of a person whom the caller invites, or who has come by the caller's link. */
  addPerson(caller: Caller, how: 'invited' | 'guest'): string {
    const id = randomUUID();
    if (how === 'guest') this.allowances.addGuest(caller.identity, id);
    else this.allowances.addInvitation(caller.identity);
    this.#issuers.set(id, issuerOf(caller));
    return id;
  }

  /**
   * Finds or adds the person whom the caller invites. If they were removed, or their role or inviter changes, their
   * earlier tokens stay void or become so, and `removed` are those whom they had let in.
   */
  invite(
    caller: Caller,
    role: SessionRole,
    externalID?: string,
  ): { id: string; generation?: number; removed: string[] } {
    if (externalID === undefined) return { id: this.addPerson(caller, 'invited'), removed: [] };
    const known = this.#invitees.find(caller, externalID, role);
    const id = known?.id ?? this.addPerson(caller, 'invited');
    this.#invitees.keep(caller, externalID, role, id);
    const startsAfresh = known && (!known.isAsBefore || this.#removed.has(id));
    if (startsAfresh) {
      this.#generations.set(id, (this.#generations.get(id) ?? 0) + 1);
      this.#issuers.set(id, issuerOf(caller));
      this.#removed.delete(id);
    }
    const removed = startsAfresh ? this.#removeGuestsOf(id) : [];
    return { id, generation: this.#generations.get(id), removed };
  }

  /** Also removes everyone whom they let in, since any of those could be the same person. Returns all their ids. */
  remove(participantID: string): string[] {
    if (participantID === 'admin') throw new WheelhouseError('forbidden', 'The admin cannot be removed.');
    if (this.#issuers.has(participantID)) this.#removed.add(participantID);
    return [participantID, ...this.#removeGuestsOf(participantID)];
  }

  revokeLink(role: Role): void {
    this.#linkVersions.set(role, this.linkVersionOf(role) + 1);
    this.#removed.delete(role.toLowerCase());
    this.allowances.renewLink(role);
    this.#dropRevoked();
  }

  #removeGuestsOf(participantID: string): string[] {
    const ids = new Set([participantID]);
    for (const [id, issuer] of this.#issuers) {
      if (issuer === undefined || !ids.has(issuer) || this.#removed.has(id)) continue;
      ids.add(id);
      this.#removed.add(id);
    }
    this.#dropRevoked();
    return [...ids].slice(1);
  }

  #dropRevoked(): void {
    for (const connection of this.#connections) {
      const refusal = this.#refusalOf(connection.caller);
      if (refusal) connection.onLost(refusal);
    }
  }

  #requireValid(caller: Caller): void {
    const refusal = this.#refusalOf(caller);
    if (refusal) throw refusal;
  }

  #refusalOf({ identity, linkVersion, issuer, generation, expiresAt = Infinity }: Caller): WheelhouseError | undefined {
    if (Date.now() >= expiresAt) return expired();
    if (this.#removed.has(identity.ParticipantID))
      return new WheelhouseError('unauthenticated', 'A facilitator has removed you from this session.', {
        forPeople: true,
      });
    const isCurrent =
      (linkVersion === undefined || linkVersion === this.linkVersionOf(identity.Role)) &&
      generation === this.#generations.get(issuer ?? identity.ParticipantID);
    if (isCurrent && !(issuer && this.#removed.has(issuer))) return undefined;
    return new WheelhouseError('unauthenticated', 'This link has been revoked. Ask the facilitator for the new one.', {
      forPeople: 'This link has been replaced. Ask whoever invited you for the new one.',
    });
  }
}

const expired = (): WheelhouseError =>
  new WheelhouseError('unauthenticated', 'This token has expired. Ask the facilitator for a new one.', {
    forPeople: 'Your link has expired. Ask whoever invited you for a new one.',
  });
