import type { AddressInfo } from 'node:net';
import {
  WheelhouseError,
  messageOf,
  operations,
  parseInput,
  type OperationInput,
  type SessionInvitation,
  type VoiceAgentFactory,
} from '@wheelhouse/base';
import type { RemoteBrowserEngine } from '@wheelhouse/server';
import type { FastifyBaseLogger } from 'fastify';
import { Tokens } from './access/tokens.ts';
import type { ViewerSource } from './socket/media-signalling.ts';
import type { ClusterOptions } from './cluster/cluster.ts';
import { OriginPolicy, createApp, httpUrl, webUrl } from './http/app.ts';
import { addConsoleRoutes, addMcpRoute, addOperationRoutes } from './http/routes.ts';
import { addMetricsRoute, addStatusRoutes, logSession } from './operating/operating-routes.ts';
import { SessionReaper, type SessionLifetimes } from './sessions/session-reaper.ts';
import { SessionRegistry } from './sessions/session-registry.ts';
import { KeptDownloads, Recordings } from './sessions/stored-files.ts';
import { addCdpRoute, cdpEndpointOf } from './socket/cdp-route.ts';
import { addSessionSocketRoute } from './socket/session-socket.ts';
import { addVoiceRoute } from './voice/voice-socket.ts';

export interface GatewayOptions {
  engine: RemoteBrowserEngine;
  /** Without it, everything works but video. */
  media?: ViewerSource;
  /** Starts a session's voice agent, such as `openVoiceAgent`. Without it, the Talk button says what to set. */
  voice?: VoiceAgentFactory;
  adminToken: string;
  /** Default: 127.0.0.1. */
  host?: string;
  /** Default: any free one. */
  port?: number;
  /** The address in links, and an accepted `Host`. */
  publicUrl?: string;
  /** Other sites that may call the server or embed the console. */
  allowedOrigins?: readonly string[];
  /** The built console. Without it, links lead to no page. */
  consoleDir?: string;
  /** The engine's `DownloadsDir`. A session's folder in it is deleted an hour after the end, or on `close`. */
  downloadsDir?: string;
  /** Where recordings are kept, in a folder for each session. Without it, or without `media`, none can be made. */
  recordingsDir?: string;
  lifetimes?: SessionLifetimes;
  /** Makes this gateway one node of several, which serve as one. */
  cluster?: ClusterOptions;
  /** Opens `/metrics` and nothing else, so that a scraper need not hold the admin token. */
  metricsToken?: string;
  /** A pino logger. */
  logger?: FastifyBaseLogger;
}

export interface Gateway {
  /** The address in links. */
  readonly url: string;
  readonly port: number;
  createSession(body?: OperationInput<'createSession'>): Promise<SessionInvitation>;
  /** Tokens and links for a session that the engine already has. */
  invite(sessionID: string): Promise<SessionInvitation>;
  /** Refuses new sessions, and resolves once the others have ended or gone quiet, or at the deadline. */
  drain(deadlineMs: number): Promise<void>;
  /** Leaves the engine and the media server to their owner. Close the engine first, so that viewers hear why. */
  close(): Promise<void>;
}

/** Serves an engine's sessions over HTTP and WebSocket. Resolves once it is listening. */
export async function startGateway(options: GatewayOptions): Promise<Gateway> {
  const { engine, media, voice, host = '127.0.0.1' } = options;
  const publicUrl = options.publicUrl ? webUrl(options.publicUrl, 'WHEELHOUSE_PUBLIC_URL') : undefined;
  const origins = new OriginPolicy(host, publicUrl, options.allowedOrigins ?? []);
  const tokens = new Tokens(options.adminToken);
  await engine.Config();

  const app = await createApp(origins, options.logger);
  const kept = new KeptDownloads(options.downloadsDir, (err) =>
    app.log.error({ err }, 'Old downloads were not deleted.'),
  );
  const recordings = new Recordings(engine, options.recordingsDir, media?.video);
  const sessions = new SessionRegistry(engine, kept, recordings, tokens, () => url);
  sessions.watchers.add((handle) => logSession(handle, app.log));
  const cluster =
    options.cluster &&
    new (await import('./cluster/cluster.ts')).Cluster(app, sessions, options.adminToken, options.cluster);
  addStatusRoutes(app, sessions, cluster);
  const onUsage = addMetricsRoute(app, sessions, cluster, options.metricsToken);
  addOperationRoutes(app, sessions);
  addMcpRoute(app, sessions);
  addCdpRoute(app, sessions);
  addSessionSocketRoute(app, sessions, media);
  addVoiceRoute(app, sessions, voice && ((channel, listener) => voice(channel, { ...listener, onUsage })));
  if (options.consoleDir) await addConsoleRoutes(app, options.consoleDir, origins.allowedOrigins);

  await app.listen({ host, port: options.port ?? 0 }).catch(async (cause: unknown) => {
    await app.close();
    throw new WheelhouseError('unavailable', `Cannot listen: ${messageOf(cause)}. Choose another --port or --host.`, {
      cause,
    });
  });
  const { port } = app.server.address() as AddressInfo;
  const url = publicUrl ? publicUrl.origin + publicUrl.pathname.replace(/\/+$/, '') : httpUrl(host, port);
  const invite = async (sessionID: string) => sessions.get(sessionID).invitation();
  const liveViewUrlFor = async (sessionID: string) => (await invite(sessionID)).Links.Viewer;
  const cdpEndpointFor = (sessionID: string) => cdpEndpointOf(url, sessionID, tokens);
  engine.CdpEndpointFor = cdpEndpointFor;
  engine.ReservedPorts.add(port);
  if (options.consoleDir) engine.LiveViewUrlFor = liveViewUrlFor;

  const reaper = new SessionReaper(sessions, options.lifetimes ?? {}, (err) =>
    app.log.error({ err }, 'A sweep failed.'),
  );

  async function close(): Promise<void> {
    reaper.close();
    await app.close();
    await cluster?.membership.leave();
    await sessions.close();
    engine.ReservedPorts.delete(port);
    if (engine.CdpEndpointFor === cdpEndpointFor) engine.CdpEndpointFor = undefined;
    if (engine.LiveViewUrlFor === liveViewUrlFor) engine.LiveViewUrlFor = undefined;
  }
  await cluster?.join(app.server.address() as AddressInfo).catch(async (error: unknown) => {
    await close();
    throw error;
  });
  let closing: Promise<void> | undefined;
  return {
    url,
    port,
    invite,
    drain: async (deadlineMs) => {
      const drained = reaper.drain(deadlineMs);
      await (cluster?.drain(drained, deadlineMs) ?? drained);
    },
    createSession: async (body = {}) =>
      (cluster ?? sessions).create(parseInput(operations.createSession.Input, body, 'session options')),
    close: () => (closing ??= close()),
  };
}
