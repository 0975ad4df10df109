import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { setImmediate } from 'node:timers/promises';
import { linkFor, type Identity } from '@wheelhouse/base';
import type { Gateway } from '@wheelhouse/gateway';
import type { Tokens } from '@wheelhouse/gateway/tokens';
import type { MediaServer, ScreenSource } from '@wheelhouse/media';
import type { RemoteBrowserEngine } from '@wheelhouse/server';
import { consoleDir } from './assets.ts';

const HOST = '127.0.0.1';
const FACILITATOR: Identity = { ParticipantID: 'facilitator', Name: 'Facilitator', Role: 'Facilitator' };

/**
 * A console on a free loopback port, for the one developer whose browser it is. Its link is seldom opened, and a
 * gateway takes as long to load as Chrome to start. So only the port is taken at first: the gateway starts behind it
 * with the first visitor, and video with the first viewer.
 */
export class PrivateConsole {
  readonly #adminToken = randomBytes(24).toString('base64url');
  readonly #door = createServer({ noDelay: true }, (visitor) => void this.#letIn(visitor));
  readonly #visitors = new Set<Socket>();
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
    this.#door.close();
    for (const part of await Promise.allSettled([this.#gateway, this.#media])) {
      if (part.status === 'fulfilled') await part.value?.close();
    }
    for (const visitor of this.#visitors) visitor.destroy();
  }

  get #port(): number {
    return (this.#door.address() as AddressInfo).port;
  }

  get #url(): string {
    return `http://${HOST}:${this.#port}`;
  }

  async #open(): Promise<Tokens> {
    // Chrome is spawned first, and starts while this loads.
    await setImmediate();
    await once(this.#door.listen(0, HOST), 'listening');
    this.engine.ReservedPorts.add(this.#port);
    const { Tokens } = await import('@wheelhouse/gateway/tokens');
    return new Tokens(this.#adminToken);
  }

  async #letIn(visitor: Socket): Promise<void> {
    this.#visitors.add(visitor);
    visitor.on('error', () => visitor.destroy()).on('close', () => this.#visitors.delete(visitor));
    const gateway = await (this.#gateway ??= this.#startGateway()).catch(console.error);
    if (!gateway) return void visitor.destroy();
    const inside = connect({ host: HOST, port: gateway.port, noDelay: true });
    // Either side may hang up at any time.
    await Promise.allSettled([pipeline(visitor, inside), pipeline(inside, visitor)]);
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
