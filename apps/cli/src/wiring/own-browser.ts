import { setImmediate } from 'node:timers/promises';
import {
  DEFAULT_PROVIDER_NAME,
  messageOf,
  type CallOptions,
  type ServerToolDefinition,
  type ServerToolResult,
  type ToolChannel,
} from '@wheelhouse/base';
import { RemoteBrowserChannel, type ConfigFile, type RemoteBrowserEngine } from '@wheelhouse/server';
import { ensureChrome } from '@wheelhouse/setup';
import { PrivateConsole } from './private-console.ts';

export interface BrowserChoice {
  headed?: boolean;
  profile?: string;
}

interface Started {
  sessionID: string;
  channel: RemoteBrowserChannel;
  link: Promise<string>;
}

/** The tools of a browser that is started when it is needed, and again after it has ended. */
export class OwnBrowser implements ToolChannel {
  readonly #console: PrivateConsole;
  #started: Promise<Started> | undefined;
  #announced: Started | undefined;

  constructor(
    private readonly engine: RemoteBrowserEngine,
    private readonly settings: ConfigFile,
    private readonly choice: BrowserChoice,
  ) {
    this.#console = new PrivateConsole(engine);
  }

  /** Resolves once Chrome's process is on its way. The first call reports a failure to start. */
  async prepare(): Promise<void> {
    this.#start().catch(() => undefined);
    await setImmediate();
  }

  GetServerToolDefinitions(): ServerToolDefinition[] {
    return new RemoteBrowserChannel().GetServerToolDefinitions();
  }

  async ExecuteServerTool(name: string, args?: unknown, options?: CallOptions): Promise<ServerToolResult> {
    try {
      const started = await this.#live();
      const earlier = this.#announced;
      this.#announced = started;
      if (started !== earlier) {
        const restarted = earlier ? 'The earlier browser ended, so this is a new one. ' : '';
        started.channel.AddNote(`${restarted}The user can watch, and take over, at ${await started.link}`);
      }
      return await started.channel.ExecuteServerTool(name, args, options);
    } catch (error) {
      return { Success: false, Output: messageOf(error) };
    }
  }

  async close(): Promise<void> {
    await this.engine.Close();
    await this.#console.close();
  }

  async #live(): Promise<Started> {
    const starting = this.#started ?? this.#start();
    const started = await starting;
    if (this.engine.GetSession(started.sessionID)) return started;
    return this.#started && this.#started !== starting ? this.#started : this.#start();
  }

  #start(): Promise<Started> {
    return (this.#started = this.#launch().catch((error: unknown) => {
      this.#started = undefined;
      throw error;
    }));
  }

  async #launch(): Promise<Started> {
    await ensureChrome(this.settings.Chrome);
    const starting = this.engine.StartSession({
      ProviderName: DEFAULT_PROVIDER_NAME,
      Profile: this.choice.profile,
      Configuration: this.choice.headed ? { Headed: true } : undefined,
    });
    const link = this.#console.facilitatorLink(starting.then(({ SessionID }) => SessionID));
    link.catch(() => undefined);
    const { SessionID, Session, Features } = await starting;
    return { sessionID: SessionID, channel: new RemoteBrowserChannel({ Session, Features }), link };
  }
}
