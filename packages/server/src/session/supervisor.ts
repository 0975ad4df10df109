import {
  WheelhouseError,
  ignore,
  messageOf,
  type BaseRemoteBrowserProvider,
  type DriverEvent,
  type IRemoteBrowserDriverSession,
  type RemoteBrowserProviderContext,
} from '@wheelhouse/base';

export interface SupervisorOptions {
  /** Without `Report`, and with the viewport as it is now. */
  context(): Omit<RemoteBrowserProviderContext, 'Report'>;
  takeDriver(): BaseRemoteBrowserProvider;
  maxRelaunches: number;
  /** Once it aborts, no browser is launched. */
  lifetime: AbortSignal;
  onEvent(event: Exclude<DriverEvent, { Type: 'lost' }>): void;
  onRelaunch(state: 'starting' | 'ready', reason: string): void;
  /** Brings a replacement to where the lost browser was. */
  restore(browser: RunningBrowser, url: string): Promise<void>;
  /** No other browser will come. */
  onGone(reason: string): void;
  onError: (error: unknown) => void;
}

export interface RunningBrowser {
  browser: IRemoteBrowserDriverSession;
  /** Aborts when it has gone. */
  lost: AbortSignal;
}

interface Launch {
  driver: BaseRemoteBrowserProvider;
  connected: Promise<IRemoteBrowserDriverSession>;
  browser?: IRemoteBrowserDriverSession;
  lost: AbortController;
  released?: Promise<void>;
}

/** Keeps a browser running for a session, and replaces one that is lost. Each is released exactly once, on every path. */
export class BrowserSupervisor {
  #launch: Launch;
  #ready: Promise<unknown>;
  #relaunches = 0;
  #relaunching = false;
  #lastUrl = 'about:blank';

  constructor(private readonly options: SupervisorOptions) {
    this.#launch = this.#start();
    this.#ready = this.#launch.connected;
  }

  get driver(): BaseRemoteBrowserProvider {
    return this.#launch.driver;
  }

  /** Undefined between a loss and its replacement. */
  get browser(): IRemoteBrowserDriverSession | undefined {
    return this.#launch.lost.signal.aborted ? undefined : this.#launch.browser;
  }

  get url(): string {
    return this.browser?.GetCurrentUrl() ?? this.#lastUrl;
  }

  /** Waits out a launch or a replacement. */
  async current(): Promise<RunningBrowser> {
    for (let awaited; awaited !== this.#ready;) await (awaited = this.#ready);
    const { browser } = this;
    if (!browser) throw this.#launch.lost.signal.reason;
    return { browser, lost: this.#launch.lost.signal };
  }

  close(): Promise<void> {
    return this.#release(this.#launch);
  }

  #start(Carryover?: unknown): Launch {
    const { options } = this;
    const driver = options.takeDriver();
    const lost = new AbortController();
    const Report = (event: DriverEvent) => {
      if (lost.signal.aborted) return;
      if (event.Type === 'lost') this.#lose(launch, event.Reason, event.Carryover);
      else if (!(this.#relaunching && event.Type === 'page' && event.Url === 'about:blank')) options.onEvent(event);
    };
    const context = (driver.Context = { ...options.context(), Carryover, Report });
    const connect = async () => {
      const browser = await driver.Connect(context);
      return (launch.browser = browser);
    };
    const launch: Launch = { driver, lost, connected: connect() };
    return launch;
  }

  #lose(launch: Launch, reason: string, carryover: unknown): void {
    const { options } = this;
    this.#lastUrl = this.url;
    launch.lost.abort(new WheelhouseError('unavailable', reason));
    if (!launch.browser || ++this.#relaunches > options.maxRelaunches) return options.onGone(reason);
    options.onRelaunch('starting', reason);
    this.#ready = this.#replace(launch, carryover).then(
      () => options.onRelaunch('ready', reason),
      (error: unknown) => options.onGone(`${reason} Starting another failed: ${messageOf(error)}`),
    );
  }

  async #replace(earlier: Launch, carryover: unknown): Promise<void> {
    this.#relaunching = true;
    await this.#release(earlier);
    this.options.lifetime.throwIfAborted();
    const { connected, lost } = (this.#launch = this.#start(carryover));
    await this.options.restore({ browser: await connected, lost: lost.signal }, this.#lastUrl);
    this.#relaunching = lost.signal.aborted;
  }

  #release(launch: Launch): Promise<void> {
    const { onError } = this.options;
    // Whoever waited for it has been told of a failure to connect.
    return (launch.released ??= launch.connected
      .then((browser) => browser.Close(), ignore)
      .catch(onError)
      .then(() => launch.driver.Disconnect())
      .catch(onError));
  }
}
