import { WheelhouseError, type CdpPeer } from '@wheelhouse/base';
import type { Session } from './session.ts';

const MAX_CDP_CLIENTS = 16;

/** Raw CDP can read anything, so it is only for a session with nothing to hide. */
export class CdpClients {
  #clients = 0;

  constructor(private readonly session: Session) {}

  /** Throws unless a client may connect now. */
  requireAvailable(): void {
    this.session.require('RawCdpControl');
    const obstacle = this.#obstacle();
    if (obstacle) throw new WheelhouseError('refused', obstacle);
    if (this.#clients >= MAX_CDP_CLIENTS)
      throw new WheelhouseError('too-many', `${MAX_CDP_CLIENTS} CDP clients are connected. Close one.`);
  }

  async open(client: CdpPeer): Promise<CdpPeer> {
    const { session } = this;
    const { browser } = await session.supervisor.current();
    this.requireAvailable();
    if (!browser.OpenCdp) throw session.unsupported('RawCdpControl', 'Its driver cannot relay CDP.');
    const record = (Summary: string) =>
      session.events.publish({ Type: 'tool', Name: 'cdp', Success: true, Summary, DurationMs: 0 });
    const guard = () => {
      const obstacle = this.#obstacle();
      if (obstacle) relay.Close(obstacle);
    };
    let unfollow: (() => void) | undefined;
    const relay = await browser.OpenCdp(
      {
        Send: (message) => client.Send(message),
        Close: (reason) => {
          this.#clients--;
          unsubscribe();
          unfollow?.();
          record(`A CDP client disconnected. ${reason}`);
          client.Close(reason);
        },
      },
      {
        Turn: () => {
          const refusal = session.approvals.whyOnlyReading;
          return { Holder: 'Agent', Signal: refusal ? AbortSignal.abort(refusal) : session.arbiter.agentSignal() };
        },
        Follow: (listener) => (unfollow = session.approvals.subscribe(listener)),
        OnRefused: (method, reason) => session.recordRefusal(method, reason),
      },
    );
    this.#clients++;
    const unsubscribe = session.events.subscribe(guard);
    record('A CDP client connected.');
    guard();
    return {
      Send(message) {
        session.noteActivity();
        relay.Send(message);
      },
      Close: (reason) => relay.Close(reason),
    };
  }

  #obstacle(): string | undefined {
    const { arbiter, secrets } = this.session;
    if (arbiter.lifetime.aborted) return 'The session has ended.';
    if (secrets.Labels.length > 0)
      return 'This session holds Context, which raw CDP could read. Use the tools, or another session.';
    return arbiter.floor.PrivateTo ? 'A person has made the page private. Connect again once it is shown.' : undefined;
  }
}
