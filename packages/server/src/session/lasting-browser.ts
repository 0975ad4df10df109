import {
  WheelhouseError,
  messageOf,
  type BaseRemoteBrowserProvider,
  type CdpGate,
  type CdpPeer,
  type DriverEvent,
  type IRemoteBrowserDriverSession,
  type NativeTaskOptions,
  type RemoteBrowserAction,
  type RemoteBrowserActionResult,
  type RemoteBrowserHumanInput,
  type RemoteBrowserProviderContext,
  type ScreencastOptions,
  type ScreencastSink,
  type Turn,
} from '@wheelhouse/base';
import type { SessionCore } from './session-core.ts';

export interface BrowserSupply {
  context: Omit<RemoteBrowserProviderContext, 'Report'>;
  takeDriver(): BaseRemoteBrowserProvider;
  maxRelaunches: number;
  /** No other browser will come. */
  onGone(reason: string): void;
}

/** One driver and its browser. `lost` aborts when that has gone. */
interface Life {
  driver: BaseRemoteBrowserProvider;
  connected: Promise<IRemoteBrowserDriverSession>;
  session?: IRemoteBrowserDriverSession;
  lost: AbortController;
  released?: Promise<void>;
}

/** A session's browser, which is replaced when it is lost. Each one is released exactly once, on every path. */
export class LastingBrowser implements IRemoteBrowserDriverSession {
  #life: Life;
  /** Calls wait for this. */
  #ready: Promise<unknown>;
  #relaunches = 0;
  #relaunching = false;
  #lastUrl = 'about:blank';
  #turn: Turn | undefined;
  #screencast: [ScreencastSink, ScreencastOptions | undefined] | undefined;

  constructor(
    private readonly core: SessionCore,
    private readonly supply: BrowserSupply,
  ) {
    this.#life = this.#launch();
    this.#ready = this.#life.connected;
  }

  get driver(): BaseRemoteBrowserProvider {
    return this.#life.driver;
  }

  get connected(): Promise<unknown> {
    return this.#life.connected;
  }

  get Limits(): readonly string[] | undefined {
    return this.#life.session?.Limits;
  }

  /** An action that was under way when the browser was lost is never repeated. */
  async ExecuteAction(action: RemoteBrowserAction, turn: Turn): Promise<RemoteBrowserActionResult> {
    const { session, lost } = await this.#current();
    turn.Signal.throwIfAborted();
    const own = new AbortController();
    const follow = ({ target }: Event) => own.abort((target as AbortSignal).reason);
    for (const signal of [turn.Signal, lost]) signal.addEventListener('abort', follow);
    try {
      const result = await session.ExecuteAction(action, { Holder: turn.Holder, Signal: own.signal });
      if (!lost.aborted) return result;
    } catch (error) {
      if (!lost.aborted) throw error;
    } finally {
      for (const signal of [turn.Signal, lost]) signal.removeEventListener('abort', follow);
    }
    const Detail = `${messageOf(lost.reason)} Whether this took effect is unknown, and it is not repeated. Use browser_Inspect to see the page in its replacement.`;
    return { Success: false, CurrentUrl: this.#lastUrl, Detail, Fault: 'crashed' };
  }

  async InvokeNativeAIControl(
    intent: string,
    turn: Turn,
    options?: NativeTaskOptions,
  ): Promise<RemoteBrowserActionResult> {
    const { session, lost } = await this.#current();
    return session.InvokeNativeAIControl(intent, { ...turn, Signal: AbortSignal.any([turn.Signal, lost]) }, options);
  }

  /** Input meant for a page that has gone is dropped. */
  RouteHumanInput(input: RemoteBrowserHumanInput, turn: Turn): void {
    this.#live?.RouteHumanInput(input, turn);
  }

  async InputDelivered(): Promise<void> {
    await this.#live?.InputDelivered?.();
  }

  BeginTurn(turn: Turn): void {
    this.#turn = turn;
    this.#live?.BeginTurn?.(turn);
  }

  async OpenCdp(client: CdpPeer, gate: CdpGate): Promise<CdpPeer> {
    const { session } = await this.#current();
    if (!session.OpenCdp) throw this.core.unsupported('RawCdpControl', 'Its driver cannot relay CDP.');
    return session.OpenCdp(client, gate);
  }

  GetCurrentUrl(): string {
    return this.#live?.GetCurrentUrl() ?? this.#lastUrl;
  }

  CaptureScreenshot(): Promise<string> {
    return this.#read((session) => session.CaptureScreenshot());
  }

  GetSelectionText(): Promise<string> {
    return this.#read((session) => session.GetSelectionText());
  }

  GetLiveViewUrl(): Promise<string> {
    return this.#read((session) => session.GetLiveViewUrl());
  }

  GetCdpEndpoint(): string {
    throw this.core.unsupported('RawCdpControl', "A driver's own endpoint is never given out.");
  }

  async StartScreencast(sink: ScreencastSink, options?: ScreencastOptions): Promise<void> {
    this.#screencast = [sink, options];
    await this.#live?.StartScreencast(sink, options);
  }

  async StopScreencast(): Promise<void> {
    this.#screencast = undefined;
    await this.#live?.StopScreencast();
  }

  /** Call once the arbiter has closed, after which no browser is launched. */
  Close(): Promise<void> {
    return this.#release(this.#life);
  }

  get #live(): IRemoteBrowserDriverSession | undefined {
    return this.#life.lost.signal.aborted ? undefined : this.#life.session;
  }

  async #current(): Promise<{ session: IRemoteBrowserDriverSession; lost: AbortSignal }> {
    for (let awaited; awaited !== this.#ready;) await (awaited = this.#ready);
    const session = this.#live;
    if (!session) throw this.#life.lost.signal.reason;
    return { session, lost: this.#life.lost.signal };
  }

  async #read<T>(read: (session: IRemoteBrowserDriverSession) => Promise<T>): Promise<T> {
    const { session, lost } = await this.#current();
    return read(session).catch((error: unknown) => Promise.reject((lost.aborted ? lost.reason : error) as Error));
  }

  #launch(Carryover?: unknown): Life {
    const { core, supply } = this;
    const driver = supply.takeDriver();
    const lost = new AbortController();
    const Report = (event: DriverEvent) => {
      if (lost.signal.aborted) return;
      if (event.Type === 'lost') this.#lose(life, event.Reason, event.Carryover);
      else if (!(this.#relaunching && event.Type === 'page' && event.Url === 'about:blank')) core.record(event);
    };
    driver.Context = {
      ...supply.context,
      Options: { ...supply.context.Options, Viewport: core.viewport },
      Carryover,
      Report,
    };
    const connect = async (context: RemoteBrowserProviderContext) => {
      const session = await driver.Connect(context);
      return (life.session = session);
    };
    const life: Life = { driver, lost, connected: connect(driver.Context) };
    return life;
  }

  #lose(life: Life, Reason: string, carryover: unknown): void {
    const { core, supply } = this;
    const wasUp = life.session !== undefined;
    this.#lastUrl = life.session?.GetCurrentUrl() ?? this.#lastUrl;
    life.lost.abort(new WheelhouseError('unavailable', Reason));
    if (!wasUp || ++this.#relaunches > supply.maxRelaunches) return supply.onGone(Reason);
    core.events.Publish({ Type: 'relaunch', State: 'starting', Reason });
    core.record({ Type: 'dialog', Dialog: null });
    core.record({ Type: 'prompt', Prompt: null });
    this.#ready = this.#relaunch(life, this.#lastUrl, carryover).then(
      () => core.events.Publish({ Type: 'relaunch', State: 'ready', Reason }),
      (error: unknown) => supply.onGone(`${Reason} Starting another failed: ${messageOf(error)}`),
    );
  }

  async #relaunch(earlier: Life, url: string, carryover: unknown): Promise<void> {
    const { lifetime } = this.core.arbiter;
    this.#relaunching = true;
    await this.#release(earlier);
    lifetime.throwIfAborted();
    const life = (this.#life = this.#launch(carryover));
    const session = await life.connected;
    if (this.#screencast) await session.StartScreencast(...this.#screencast);
    // Nobody's turn: it puts back what was there, whoever is driving.
    const restore = session.ExecuteAction(
      { Kind: 'navigate', Url: url },
      { Holder: 'Agent', Signal: AbortSignal.any([lifetime, life.lost.signal]) },
    );
    await this.core.asAgent(() => restore).catch(() => undefined);
    this.#relaunching = life.lost.signal.aborted;
    if (this.#turn) session.BeginTurn?.(this.#turn);
  }

  #release(life: Life): Promise<void> {
    const release = async () => {
      // Whoever waited for it has been told of a failure to connect.
      const session = await life.connected.catch(() => undefined);
      for (const step of [() => session?.Close(), () => life.driver.Disconnect()]) {
        try {
          await step();
        } catch (error) {
          this.core.onError(error);
        }
      }
    };
    return (life.released ??= release());
  }
}
