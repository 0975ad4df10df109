import { randomBytes } from 'node:crypto';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import {
  WheelhouseError,
  messageOf,
  withCleanup,
  type Defer,
  type SessionInvitation,
  type VoiceAgentFactory,
} from '@wheelhouse/base';
import { startGateway, type ClusterOptions } from '@wheelhouse/gateway';
import { MediaServer } from '@wheelhouse/media';
import type { ConfigFile, RemoteBrowserEngine } from '@wheelhouse/server';
import { ensureChrome } from '@wheelhouse/setup';
import { openVoiceAgent } from '@wheelhouse/voice';
import { destination, pino } from 'pino';
import { assetPath, consoleDir, createEngine, dataDirOf, stopRequested } from '../wiring.ts';

const DEFAULT_PORT = 8787;
/** Within the 30 s that most supervisors allow. */
const DEFAULT_DRAIN_MS = 25_000;

export async function serve(settings: ConfigFile, { demo }: { demo?: boolean }): Promise<void> {
  const { Host: host = '127.0.0.1', Port: port = DEFAULT_PORT, PublicUrl, Token } = settings;
  const cluster = clusterOf(settings);
  const chrome = await ensureChrome(settings.Chrome);
  const logger = pino({ level: settings.LogLevel ?? 'warn' }, destination(process.stderr.fd));
  const onError = (err: unknown, SessionID?: string) => logger.error({ err, SessionID });
  const adminToken = Token ?? randomBytes(24).toString('base64url');
  // Apart from those of `wheelhouse mcp`, which are its user's to keep.
  const downloadsDir = dataDirOf(settings, 'session-downloads');
  const stopped = stopRequested();

  await withCleanup(async (defer) => {
    const engine = createEngine({ ...settings, Chrome: chrome }, { OnError: onError, DownloadsDir: downloadsDir });
    defer(() => engine.Close());
    const [media] = await Promise.all([
      startMedia({ ...mediaSettingsOf(settings), Host: host }, engine, defer, onError),
      engine.KeepWarm(),
    ]);
    const gateway = await startGateway({
      engine,
      media,
      voice: voiceAgents(settings),
      adminToken,
      host,
      port,
      publicUrl: PublicUrl,
      allowedOrigins: settings.AllowedOrigins,
      consoleDir: consoleDir(),
      downloadsDir,
      recordingsDir: dataDirOf(settings, 'recordings'),
      lifetimes: settings,
      cluster,
      metricsToken: settings.MetricsToken,
      logger,
    });
    // Sessions end first, so that their viewers hear why.
    defer(() => engine.Close().then(() => gateway.close()));

    const lines = [`Wheelhouse is listening on ${gateway.url}`];
    if (!Token) lines.push(`Admin token (set WHEELHOUSE_TOKEN to choose your own): ${adminToken}`);
    if (demo) {
      const StartUrl = await serveDemoSite(defer);
      lines.push(describeDemo(gateway.url, await gateway.createSession({ StartUrl })));
    }
    console.log(lines.join('\n'));
    if ((await stopped) === 'SIGTERM') await gateway.drain(settings.DrainMs ?? DEFAULT_DRAIN_MS);
  });
}

export function clusterOf({ RedisUrl, NodeUrl, NodeLeaseMs, Token }: ConfigFile): ClusterOptions | undefined {
  if (!RedisUrl) return undefined;
  if (Token) return { redisUrl: RedisUrl, nodeUrl: NodeUrl, leaseMs: NodeLeaseMs };
  throw new WheelhouseError(
    'bad-input',
    "A cluster's nodes must share one admin token. Set WHEELHOUSE_TOKEN to the same value on each.",
  );
}

/** Video comes straight from a session's node, so a cluster's public address, the load balancer's, is no use to it. */
export function mediaSettingsOf(settings: ConfigFile): ConfigFile {
  if (!settings.RedisUrl) return settings;
  if (!settings.MediaAddress && !settings.NodeUrl && ['0.0.0.0', '::'].includes(settings.Host ?? '')) {
    console.error('WebRTC needs the address at which viewers reach this node. Set WHEELHOUSE_MEDIA_ADDRESS.');
  }
  return { ...settings, PublicUrl: settings.NodeUrl };
}

/** Starts WebRTC for `serve`, or says why there is none.  */
export async function startMedia(
  settings: ConfigFile & { Host: string },
  engine: RemoteBrowserEngine,
  defer: Defer,
  onError: (error: unknown) => void,
): Promise<MediaServer | undefined> {
  const { TurnUrls: urls = [], TurnUsername: username, TurnCredential: credential, TurnSecret: secret } = settings;
  const media = new MediaServer({
    listenIp: await addressOf(settings.Host),
    announcedAddress: settings.MediaAddress ?? publicHost(settings.PublicUrl),
    port: settings.MediaPort,
    reservedPorts: engine.ReservedPorts,
    turn: urls.length > 0 || username || credential || secret ? { urls, username, credential, secret } : undefined,
    codec: settings.VideoCodec,
    maxFps: settings.VideoFps,
    maxBitrate: settings.VideoBitrate,
    onError,
  });
  defer(() => media.close());
  try {
    await media.start();
    return media;
  } catch (error) {
    // A wrong port or address is the operator's to fix.
    if (!(error instanceof WheelhouseError && error.Code === 'unsupported')) throw error;
    console.error(`${error.message}\nThere is no WebRTC, so viewers get the picture over the WebSocket.`);
    return undefined;
  }
}

/** mediasoup listens on addresses only. */
async function addressOf(host: string): Promise<string> {
  const { address } = await lookup(host, { verbatim: false }).catch((cause: unknown) => {
    throw new WheelhouseError('bad-input', `Cannot listen on ${host}: ${messageOf(cause)}. Choose another --host.`, {
      cause,
    });
  });
  return address;
}

/** Browsers take no candidate named `localhost`. */
function publicHost(publicUrl: string | undefined): string | undefined {
  const host = publicUrl && new URL(publicUrl).hostname.replace(/^\[|\]$/g, '');
  return host === 'localhost' ? undefined : host;
}

/** The console's voice agent, if the server has a key for it. */
export function voiceAgents(settings: {
  VoiceModel?: string;
  VoiceTranscriptionModel?: string;
  Voice?: string;
}): VoiceAgentFactory | undefined {
  if (!process.env.OPENAI_API_KEY?.trim()) return undefined;
  return (channel, options) =>
    openVoiceAgent(channel, {
      ...options,
      model: settings.VoiceModel,
      transcriptionModel: settings.VoiceTranscriptionModel,
      voice: settings.Voice,
    });
}

/** The sample site needs a port of its own, since no page may reach the gateway's. */
export async function serveDemoSite(defer: Defer): Promise<string> {
  const page = await readFile(assetPath('demo.html'));
  const server = createServer((_request, response) =>
    response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' }).end(page),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
}

export function describeDemo(url: string, { SessionID, Tokens, Links }: SessionInvitation): string {
  const fields = [
    { label: 'To', value: 'North Sound' },
    { label: 'Passengers', value: '3' },
    { label: 'Bring a bicycle', value: true },
  ];
  return `
A session is open on the sample site. Watch it, and take the wheel:

  Facilitator  ${Links.Facilitator}

  Participant  ${Links.Participant}

  Viewer       ${Links.Viewer}

Act as the agent, from another terminal:

  curl ${url}/v1/sessions/${SessionID}/tools/browser_Fill \\
    -H 'Authorization: Bearer ${Tokens.Agent}' \\
    -H 'Content-Type: application/json' \\
    -d '${JSON.stringify({ fields })}'

Or watch a whole goal. This one is a replay of a saved trace, so it needs no model and no key:

  curl ${url}/v1/sessions/${SessionID}/goals \\
    -H 'Authorization: Bearer ${Tokens.Agent}' \\
    -H 'Content-Type: application/json' \\
    -d '@${assetPath('demo-goal.json').replaceAll("'", "'\\''")}'

Press Ctrl+C to stop.`;
}
