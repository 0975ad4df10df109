import { WheelhouseError, requireFeature, type CdpPeer } from '@wheelhouse/base';
import type { LastingBrowser } from './lasting-browser.ts';
import type { SessionCore } from './session-core.ts';

const MAX_CDP_CLIENTS = 16;

/** Raw CDP can read anything, so it is only for a session with nothing to hide. */
export class GatedCdp {
  #clients = 0;

  constructor(
    private readonly browser: LastingBrowser,
    private readonly core: SessionCore,
  ) {}

  /** Throws unless a client may connect now. */
  requireAvailable(): void {
    const { provider } = this.core;
    requireFeature(provider.SupportedFeaturesObject, 'RawCdpControl', provider.Name);
    const obstacle = this.#obstacle();
    if (obstacle) throw new WheelhouseError('refused', obstacle);
    if (this.#clients >= MAX_CDP_CLIENTS)
      throw new WheelhouseError('too-many', `${MAX_CDP_CLIENTS} CDP clients are connected. Close one.`);
  }

  async open(client: CdpPeer): Promise<CdpPeer> {
    const { core, browser } = this;
    this.requireAvailable();
    const record = (Summary: string) =>
      core.events.Publish({ Type: 'tool', Name: 'cdp', Success: true, Summary, DurationMs: 0 });
    const guard = () => {
      const obstacle = this.#obstacle();
      if (obstacle) relay.Close(obstacle);
    };
    const relay = await browser.OpenCdp(
      {
        Send: (message) => client.Send(message),
        Close: (reason) => {
          this.#clients--;
          unsubscribe();
          record(`A CDP client disconnected. ${reason}`);
          client.Close(reason);
        },
      },
      {
        Turn: () => ({ Holder: 'Agent', Signal: core.arbiter.agentSignal() }),
        OnRefused: (method, reason) => core.recordRefusal(method, reason),
      },
    );
    this.#clients++;
    const unsubscribe = core.events.Subscribe(guard);
    record('A CDP client connected.');
    guard();
    return {
      Send(message) {
        core.noteActivity();
        relay.Send(message);
      },
      Close: (reason) => relay.Close(reason),
    };
  }

  #obstacle(): string | undefined {
    const { arbiter, secrets } = this.core;
    if (arbiter.lifetime.aborted) return 'The session has ended.';
    if (secrets.Labels.length > 0)
      return 'This session holds Context, which raw CDP could read. Use the tools, or another session.';
    return arbiter.floor.PrivateTo ? 'A person has made the page private. Connect again once it is shown.' : undefined;
  }
}
