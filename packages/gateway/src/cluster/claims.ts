import { createHash } from 'node:crypto';
import type { SessionInvitation } from '@wheelhouse/base';
import type { RemoteBrowserEngine } from '@wheelhouse/server';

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
export class Claims {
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
