import type { Secrets } from '../secrets/secrets.ts';
import type { DriverEvent } from '../session/events.ts';
import type { BrowserOptions, HostOptions, StoredProfile } from '../session/options.ts';
import type { IRemoteBrowserDriverSession } from '../session/session.ts';
import {
  requireFeature,
  type RemoteBrowserControlMode,
  type RemoteBrowserFeature,
  type RemoteBrowserFeatures,
} from '../browser/features.ts';
import type { RemoteBrowserProvider } from './provider-rows.ts';

export interface RemoteBrowserProviderContext {
  SessionID: string;
  ProviderName: string;
  ProviderType: RemoteBrowserProvider['ProviderType'];
  Features: RemoteBrowserFeatures;
  ControlMode: RemoteBrowserControlMode;
  Configuration: Record<string, unknown>;
  ContextUser?: unknown;
  Options: BrowserOptions;
  /** Fills in labels at the last moment, and learns of any other text that must not leave the session. */
  Secrets: Secrets;
  /** What the driver of this session's lost browser left for this one. */
  Carryover?: unknown;
  /** Tells the session's event stream what the browser did. */
  Report(event: DriverEvent): void;
}

/** A driver: acquires one browser for one session, and releases it. Register it with `RegisterClass`. */
export abstract class BaseRemoteBrowserProvider {
  /** The engine sets this before it calls `Connect`. */
  Context: RemoteBrowserProviderContext | undefined;
  /** For a browser that could outlive this process: what `ReleaseAbandoned` needs to find it. It holds no key. */
  Receipt: string | undefined;

  /** Does ahead of `Connect` whatever does not depend on the session, for a warm spare. */
  Prepare(_configuration: Record<string, unknown>): Promise<void> {
    return Promise.resolve();
  }

  abstract Connect(context: RemoteBrowserProviderContext): Promise<IRemoteBrowserDriverSession>;

  /** Called exactly once, also when `Connect` failed or was never called. */
  abstract Disconnect(): Promise<void>;

  /** Releases the browser of a process that died. It needs no session. */
  ReleaseAbandoned?(receipt: string, configuration: Record<string, unknown>): Promise<void>;

  /** For a driver with `PersistentContext`. Neither needs a session. */
  ListProfiles?(options: HostOptions): Promise<StoredProfile[]>;
  DeleteProfile?(name: string, options: HostOptions): Promise<void>;

  /** The second layer of the capability gate; the engine's own check is the first. */
  protected RequireFeature(feature: RemoteBrowserFeature): void {
    requireFeature(this.Context?.Features ?? {}, feature, this.Context?.ProviderName ?? this.constructor.name);
  }
}
