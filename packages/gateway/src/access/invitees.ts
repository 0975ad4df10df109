import { WheelhouseError, type SessionRole } from '@wheelhouse/base';
import { HOST, inviterOf, type Caller } from './tokens.ts';

interface Invitee {
  ParticipantID: string;
  Role: SessionRole;
  inviter: string;
}

/**
 * The people who have an `ExternalID`. Whoever gets a person's token can be them, in their private turn too, so only
 * their own inviter and the host get another.
 */
export class Invitees {
  readonly #known = new Map<string, Invitee>();

  /** `isAsBefore` is false if their earlier tokens are of another role, or have passed through other hands. */
  find(caller: Caller, externalID: string, role: SessionRole): { id: string; isAsBefore: boolean } | undefined {
    const known = this.#known.get(externalID);
    if (!known) return undefined;
    const inviter = inviterOf(caller);
    if (inviter !== known.inviter && inviter !== HOST) {
      throw new WheelhouseError(
        'forbidden',
        "Somebody else invited the person with this ExternalID. Invite them again with that token, the admin's, or createSession's Tokens.Facilitator.",
      );
    }
    return { id: known.ParticipantID, isAsBefore: inviter === known.inviter && role === known.Role };
  }

  keep(caller: Caller, externalID: string, Role: SessionRole, ParticipantID: string): void {
    this.#known.set(externalID, { ParticipantID, Role, inviter: inviterOf(caller) });
  }
}
