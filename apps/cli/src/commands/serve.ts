import { randomBytes } from 'node:crypto';
import { startGateway } from '@wheelhouse/gateway';
import type { ConfigFile } from '@wheelhouse/server';
import { destination, pino } from 'pino';
import { consoleDir } from '../wiring/assets.ts';
import { clusterOf, mediaSettingsOf } from '../wiring/cluster.ts';
import { describeDemo, serveDemoSite } from '../wiring/demo.ts';
import { createEngine, dataDirOf } from '../wiring/engine.ts';
import { owning, stopRequested } from '../wiring/lifetime.ts';
import { startMedia } from '../wiring/media.ts';
import { voiceAgents } from '../wiring/voice.ts';
import { setupChrome } from './setup.ts';

const DEFAULT_PORT = 8787;
/** Within the 30 s that most supervisors allow. */
const DEFAULT_DRAIN_MS = 25_000;

export async function serve(settings: ConfigFile, { demo }: { demo?: boolean }): Promise<void> {
  const { Host: host = '127.0.0.1', Port: port = DEFAULT_PORT, PublicUrl, Token } = settings;
  const cluster = clusterOf(settings);
  const { chrome } = await setupChrome(settings);
  const logger = pino({ level: settings.LogLevel ?? 'warn' }, destination(process.stderr.fd));
  const onError = (err: unknown, SessionID?: string) => logger.error({ err, SessionID });
  const adminToken = Token ?? randomBytes(24).toString('base64url');
  // Apart from those of `wheelhouse mcp`, which are its user's to keep.
  const downloadsDir = dataDirOf(settings, 'session-downloads');
  const stopped = stopRequested();

  await owning(async (own) => {
    const engine = createEngine({ ...settings, Chrome: chrome }, { OnError: onError, DownloadsDir: downloadsDir });
    own(() => engine.Close());
    const [media] = await Promise.all([
      startMedia({ ...mediaSettingsOf(settings), Host: host }, engine, own, onError),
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
    own(() => engine.Close().then(() => gateway.close()));

    const lines = [`Wheelhouse is listening on ${gateway.url}`];
    if (!Token) lines.push(`Admin token (set WHEELHOUSE_TOKEN to choose your own): ${adminToken}`);
    if (demo) {
      const site = await serveDemoSite();
      own(site.close);
      lines.push(describeDemo(gateway.url, await gateway.createSession({ StartUrl: site.url })));
    }
    console.log(lines.join('\n'));
    if ((await stopped) === 'SIGTERM') await gateway.drain(settings.DrainMs ?? DEFAULT_DRAIN_MS);
  });
}
