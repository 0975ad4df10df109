import {
  WheelhouseError,
  type BaseRemoteBrowserProvider,
  type BrowserOptions,
  type ScreencastSink,
  type SessionOptions,
} from '@wheelhouse/base';
import { AuditWriter } from '../audit/audit-log.ts';
import { GatedSession, type SessionOwner } from './gated-session.ts';
import { LastingBrowser } from './lasting-browser.ts';
import { SessionCore, type SessionSettings } from './session-core.ts';
import { RemoteBrowserSessionHandle, type SessionIdentity } from './session-handle.ts';

export interface SessionPlan extends SessionSettings {
  identity: SessionIdentity;
  /** Called once the options have been accepted, so that a refusal does not use up the warm spare. */
  takeDriver: () => BaseRemoteBrowserProvider;
  maxRelaunches: number;
  configuration: Record<string, unknown>;
  options: BrowserOptions & SessionOptions;
  auditDir: string | undefined;
  addresses: Omit<SessionOwner, 'end'>;
}

/** Owns a session from its launch to the release of its browser. */
export class LiveSession {
  readonly id: string;
  readonly started: Promise<RemoteBrowserSessionHandle>;
  readonly released: Promise<void>;
  ending = false;

  readonly #core: SessionCore;
  readonly #gate: GatedSession;
  readonly #browser: LastingBrowser;
  #beginRelease: () => void = () => undefined;
  #handle: RemoteBrowserSessionHandle | undefined;

  constructor(plan: SessionPlan) {
    const { identity, provider, mode, takeDriver, maxRelaunches, auditDir, onError } = plan;
    const { ContextUser, ...known } = identity;
    const { Context: _values, ...Options } = plan.options;
    const end = (reason: string) => void this.end(reason);
    this.id = identity.SessionID;
    this.#core = new SessionCore(plan);
    const about = { ...known, ProviderName: provider.Name, ControlMode: mode };
    const audit = auditDir ? new AuditWriter(auditDir, about, { onError, onFull: end }) : undefined;
    if (audit) this.#core.events.Subscribe((event) => audit.record(event));
    const context = {
      SessionID: this.id,
      ProviderName: provider.Name,
      ProviderType: provider.ProviderType,
      Features: provider.SupportedFeaturesObject,
      ControlMode: mode,
      Configuration: plan.configuration,
      ContextUser,
      Options,
      Secrets: this.#core.secrets,
    };
    this.released = new Promise<void>((resolve) => (this.#beginRelease = resolve)).then(async () => {
      await this.stopScreencast().catch(onError);
      await this.#browser.Close();
    });
    this.#browser = new LastingBrowser(this.#core, { context, takeDriver, maxRelaunches, onGone: end });
    this.#gate = new GatedSession(this.#browser, this.#core, {
      ...plan.addresses,
      end: () => this.end('It was closed.'),
    });
    this.started = this.#start(identity, Options.StartUrl).catch(async (error: unknown) => {
      await this.end('It failed to start.');
      throw error;
    });
  }

  /** Defined from when the session has started until it begins to end. */
  get handle(): RemoteBrowserSessionHandle | undefined {
    return this.ending ? undefined : this.#handle;
  }

  stopScreencast(sink?: ScreencastSink): Promise<void> {
    return this.#gate.StopScreencast(sink);
  }

  end(reason: string): Promise<void> {
    if (!this.ending) {
      this.ending = true;
      this.#core.arbiter.close(reason);
      this.#core.events.Publish({ Type: 'ended', Reason: reason });
      this.#beginRelease();
    }
    return this.released;
  }

  async #start(identity: SessionIdentity, startUrl: string | undefined): Promise<RemoteBrowserSessionHandle> {
    await this.#browser.connected;
    if (startUrl) {
      const opened = await this.#gate.Navigate(startUrl);
      if (!opened.Success) throw new WheelhouseError('bad-input', `StartUrl did not open. ${opened.Detail ?? ''}`);
    }
    this.#core.arbiter.lifetime.throwIfAborted();
    return (this.#handle = new RemoteBrowserSessionHandle(
      identity,
      () => this.#browser.driver,
      this.#core,
      this.#gate,
    ));
  }
}
