import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { setImmediate } from 'node:timers/promises';
import {
  DEFAULT_PROVIDER_NAME,
  ignore,
  linkFor,
  messageOf,
  withCleanup,
  type Identity,
  type ServerToolDefinition,
  type ServerToolResult,
  type ToolCallOptions,
  type ToolChannel,
} from '@wheelhouse/base';
import type { Gateway } from '@wheelhouse/gateway';
import type { Tokens } from '@wheelhouse/gateway/tokens';
import type { MediaServer, ScreenSource } from '@wheelhouse/media';
import { RemoteBrowserChannel, type ConfigFile, type RemoteBrowserEngine } from '@wheelhouse/server';
import { ensureChrome } from '@wheelhouse/setup';
import { consoleDir, createEngine, stopRequested } from '../wiring.ts';

/** Standard output carries only the protocol. */
export async function mcp(settings: ConfigFile, { headed, profile }: BrowserChoice): Promise<void> {
  const stopped = stopRequested();
  await withCleanup(async (defer) => {
    const engine = createEngine(settings, { AllowLoopbackOnPurpose: true, OnError: console.error });
    const browser = new OwnBrowser(engine, settings, { headed, profile });
    defer(() => browser.close());
    // No window must appear, nor a profile be taken, merely because an editor has started its MCP servers.
    if (!headed && !profile) await browser.prepare();
    const { serveMcpOnStdio } = await import('@wheelhouse/gateway/mcp-stdio');
    const server = serveMcpOnStdio(browser, console.error);
    defer(() => server.close());
    await Promise.race([stopped, once(process.stdin, 'end')]);
  });
}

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
    this.#start().catch(ignore);
    await setImmediate();
  }

  GetServerToolDefinitions(): ServerToolDefinition[] {
    return new RemoteBrowserChannel().GetServerToolDefinitions();
  }

  async ExecuteServerTool(name: string, args?: unknown, options?: ToolCallOptions): Promise<ServerToolResult> {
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
    link.catch(ignore);
    const { SessionID, Session, Features } = await starting;
    return { sessionID: SessionID, channel: new RemoteBrowserChannel({ Session, Features }), link };
  }
}

const HOST = '127.0.0.1';
const FACILITATOR: Identity = { ParticipantID: 'facilitator', Name: 'Facilitator', Role: 'Facilitator' };

/**
 * A console on a free loopback port, for the one developer whose browser it is. Its link is seldom opened, and a
 * gateway takes as long to load as Chrome to start. So only the port is taken at first: the gateway starts behind it
 * with the first connection, and video with the first viewer.
 */
export class PrivateConsole {
  readonly #adminToken = randomBytes(24).toString('base64url');
  readonly #proxy = createServer({ noDelay: true }, (socket) => void this.#forward(socket));
  readonly #sockets = new Set<Socket>();
  #opened: Promise<Tokens> | undefined;
  #gateway: Promise<Gateway> | undefined;
  #media: Promise<MediaServer> | undefined;

  constructor(private readonly engine: RemoteBrowserEngine) {}

  async facilitatorLink(starting: Promise<string>): Promise<string> {
    const [tokens, sessionID] = await Promise.all([(this.#opened ??= this.#open()), starting]);
    const token = await tokens.sign({ identity: FACILITATOR, sessionID, linkVersion: 0 });
    return linkFor({ url: this.#url, sessionID, token });
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.#opened]);
    this.#proxy.close();
    for (const part of await Promise.allSettled([this.#gateway, this.#media])) {
      if (part.status === 'fulfilled') await part.value?.close();
    }
    for (const socket of this.#sockets) socket.destroy();
  }

  get #port(): number {
    return (this.#proxy.address() as AddressInfo).port;
  }

  get #url(): string {
    return `http://${HOST}:${this.#port}`;
  }

  async #open(): Promise<Tokens> {
    // Chrome is spawned first, and starts while this loads.
    await setImmediate();
    await once(this.#proxy.listen(0, HOST), 'listening');
    this.engine.ReservedPorts.add(this.#port);
    const { Tokens } = await import('@wheelhouse/gateway/tokens');
    return new Tokens(this.#adminToken);
  }

  async #forward(socket: Socket): Promise<void> {
    this.#sockets.add(socket);
    socket.on('error', () => socket.destroy()).on('close', () => this.#sockets.delete(socket));
    const gateway = await (this.#gateway ??= this.#startGateway()).catch(console.error);
    if (!gateway) return void socket.destroy();
    const upstream = connect({ host: HOST, port: gateway.port, noDelay: true });
    // Either side may hang up at any time.
    await Promise.allSettled([pipeline(socket, upstream), pipeline(upstream, socket)]);
  }

  async #startGateway(): Promise<Gateway> {
    const publicUrl = this.#url;
    const { startGateway } = await import('@wheelhouse/gateway');
    const openViewer = async (source: ScreenSource) => (await (this.#media ??= this.#loadMedia())).openViewer(source);
    const adminToken = this.#adminToken;
    return startGateway({
      engine: this.engine,
      media: { openViewer },
      adminToken,
      publicUrl,
      consoleDir: consoleDir(),
    });
  }

  async #loadMedia(): Promise<MediaServer> {
    const { MediaServer } = await import('@wheelhouse/media');
    return new MediaServer({ listenIp: HOST, reservedPorts: this.engine.ReservedPorts, onError: console.error });
  }
}
