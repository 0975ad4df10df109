import { createHash, createHmac, scryptSync, timingSafeEqual } from 'node:crypto';
import { WheelhouseError, sessionRoleSchema, type Identity } from '@wheelhouse/base';
import { SignJWT, jwtVerify } from 'jose';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';

export interface Caller {
  identity: Identity;
  /** The only session for which the token is valid. Absent for the admin. */
  sessionID?: string;
  /** Only on a shared link's token, which each person trades for one of their own. Revoking the link increments it. */
  linkVersion?: number;
  /** Only on a shared link's token: the person who fetched it, with whose removal it ends. */
  issuer?: string;
  /** How often the earlier tokens of its issuer, or else of its person, had been replaced when it was made. */
  generation?: number;
  /** Only on `createSession`'s facilitator token, which is in no link. */
  isHost?: boolean;
  /** In milliseconds since the epoch. */
  expiresAt?: number;
}

export const ADMIN: Caller = { identity: { ParticipantID: 'admin', Name: 'Admin', Role: 'Admin' } };

/** The person who answers for a token that this caller hands out. A link is nobody, and passes on its own issuer. */
export const issuerOf = ({ identity, linkVersion, issuer }: Caller): string | undefined =>
  linkVersion === undefined && identity.Role !== 'Admin' ? identity.ParticipantID : issuer;

export const HOST = 'host';

/** Tells apart those who invite people. All of a role's links share an id, so a link goes by its issuer too. */
export const inviterOf = ({ identity, issuer, isHost }: Caller): string =>
  isHost || identity.Role === 'Admin' ? HOST : `${identity.ParticipantID} ${issuer}`;

const claimsSchema = z.object({
  v: z.literal(1),
  aud: z.string(),
  sub: z.string(),
  name: z.string(),
  role: sessionRoleSchema,
  ext: z.string().optional(),
  guest: z.boolean().optional(),
  ed: z.int().optional(),
  by: z.string().optional(),
  gen: z.int().optional(),
  host: z.boolean().optional(),
  until: z.number().optional(),
});

const digest = (text: string) => createHash('sha256').update(text).digest();

/** Takes the same time wherever the two differ. */
export const isSameToken = (given: string | undefined, known: string): boolean =>
  timingSafeEqual(digest(given ?? ''), digest(known));

export const bearerOf = (authorization = ''): string | undefined => /^\s*bearer\s+(.+?)\s*$/i.exec(authorization)?.[1];

/** Signs and checks tokens. They name their session, so they are worth nothing once it has ended. */
export class Tokens {
  readonly #adminDigest: Buffer;
  readonly #key: Uint8Array;
  readonly #verified = new LRUCache<string, Caller>({ max: 10_000 });

  constructor(adminToken: string) {
    if (!/^[\x21-\x7e]+$/.test(adminToken)) {
      throw new WheelhouseError(
        'bad-input',
        'The admin token must be printable ASCII without spaces. Set WHEELHOUSE_TOKEN.',
      );
    }
    this.#adminDigest = digest(adminToken);
    // A slow derivation, so that a viewer's token is no cheap way to guess the admin's.
    this.#key = scryptSync(adminToken, 'wheelhouse session tokens', 32);
  }

  sign({
    identity,
    sessionID,
    linkVersion: ed,
    issuer: by,
    generation: gen,
    isHost: host,
    expiresAt: until,
  }: Caller & { sessionID: string }): Promise<string> {
    const { ParticipantID: sub, Name: name, Role: role, ExternalID: ext, Guest: guest } = identity;
    return new SignJWT({ v: 1, aud: sessionID, sub, name, role, ext, guest, ed, by, gen, host, until })
      .setProtectedHeader({ alg: 'HS256' })
      .sign(this.#key);
  }

  cdpKeyFor(sessionID: string): string {
    return createHmac('sha256', this.#key).update(`cdp ${sessionID}`).digest('base64url');
  }

  isCdpKey(token: string | undefined, sessionID: string): boolean {
    return isSameToken(token, this.cdpKeyFor(sessionID));
  }

  async verify(token: string | undefined): Promise<Caller> {
    if (!token) throw new WheelhouseError('unauthenticated', 'No token was given. Send "Authorization: Bearer TOKEN".');
    if (timingSafeEqual(digest(token), this.#adminDigest)) return ADMIN;
    const caller = this.#verified.get(token) ?? (await this.#read(token));
    this.#verified.set(token, caller);
    return caller;
  }

  async #read(token: string): Promise<Caller> {
    try {
      const { payload } = await jwtVerify(token, this.#key, { algorithms: ['HS256'] });
      const { aud, sub, name, role, ext, guest, ed, by, gen, host, until } = claimsSchema.parse(payload);
      return {
        sessionID: aud,
        linkVersion: ed,
        issuer: by,
        generation: gen,
        isHost: host,
        expiresAt: until,
        identity: { ParticipantID: sub, Name: name, Role: role, ExternalID: ext, Guest: guest },
      };
    } catch (error) {
      const message = "This token is not valid on this server. Use the admin token, or one of the session's own.";
      throw new WheelhouseError('unauthenticated', message, { cause: error });
    }
  }
}
