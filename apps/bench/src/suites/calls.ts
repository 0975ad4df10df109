import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { DEFAULT_PROVIDER_NAME } from '@wheelhouse/base';
import { MediaServer } from '@wheelhouse/media';
import { RemoteBrowserChannel, RemoteBrowserEngine } from '@wheelhouse/server';
import { tourOperations } from '../calls/operation-tour.ts';
import { tourTools } from '../calls/tool-tour.ts';
import { openWays } from '../calls/ways.ts';
import type { Bench } from '../measuring/bench.ts';
import { Samples, format, markdownTable, mustShow } from '../measuring/samples.ts';
import type { Site } from '../measuring/site.ts';

const BUSY_SESSIONS = 10;
const BUSY_GAP_MS = 1000;
const [SMALL, LARGE, BUSY] = ['small', 'large', 'busy'];

/** Each makes a call a second, every fourth a page load, for as long as `work` takes. */
async function besideBusySessions(engine: RemoteBrowserEngine, site: Site, work: () => Promise<void>): Promise<void> {
  const channels: RemoteBrowserChannel[] = [];
  while (channels.length < BUSY_SESSIONS)
    channels.push(new RemoteBrowserChannel(await engine.StartSession({ ProviderName: DEFAULT_PROVIDER_NAME })));
  const done = new AbortController();
  const keepBusy = async (channel: RemoteBrowserChannel, index: number) => {
    await setTimeout((index * BUSY_GAP_MS) / BUSY_SESSIONS);
    for (let calls = 0; !done.signal.aborted; calls++) {
      const [{ Output }] = await Promise.all([
        calls % 4 === 0
          ? channel.ExecuteServerTool('browser_OpenUrl', { url: site.small(calls) })
          : channel.ExecuteServerTool('browser_Click', { text: 'Add' }),
        setTimeout(BUSY_GAP_MS),
      ]);
      mustShow(Output, `Count ${calls % 4}`);
    }
  };
  const working = setTimeout(3 * BUSY_GAP_MS).then(work);
  await Promise.all([...channels.map(keepBusy), working.finally(() => done.abort())]);
}

/** Every tool and operation through every interface: on a small page, on a large one, and beside busy sessions. */
export default async function calls({ site, chrome, rounds }: Bench): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), 'bench-'));
  const engine = new RemoteBrowserEngine({
    AllowPrivate: true,
    Providers: [{ Name: DEFAULT_PROVIDER_NAME, Configuration: { ExecutablePath: chrome } }],
    AuditDir: join(folder, 'audit'),
    ProfilesDir: join(folder, 'profiles'),
  });
  const media = new MediaServer({ listenIp: '127.0.0.1' });
  const ways = await openWays({ engine, media, recordingsDir: join(folder, 'recordings') });
  const [tools, operations] = [new Samples(), new Samples()];
  const sockets = ['HTTP', 'WebSocket'] as const;

  async function measure(setting: string): Promise<void> {
    for (let round = 0; round < rounds; round++) {
      for (const [way, call] of Object.entries(ways.tools))
        await tourTools(call, site.workbench(setting === LARGE), (name, work) => tools.time(name, way + setting, work));
      for (const way of setting === LARGE ? [] : sockets)
        await tourOperations(ways, way, site.download, (name, work) => operations.time(name, way + setting, work));
    }
  }

  try {
    await measure(SMALL);
    await measure(LARGE);
    await besideBusySessions(engine, site, () => measure(BUSY));
  } finally {
    await ways.close();
    await Promise.all([engine.Close(), media.close()]);
    rmSync(folder, { recursive: true });
  }
  const table = (samples: Samples, columns: readonly string[], settings: string[]) =>
    markdownTable(
      [`p50 in ms: ${settings.join(' / ')}`, ...columns],
      samples.rows.map((row) => [
        `\`${row}\``,
        ...columns.map((way) => {
          const times = settings.map((setting) => samples.percentile(row, way + setting));
          return times.some(Number.isNaN) ? '' : times.map(format).join(' / ');
        }),
      ]),
    );
  return `${table(tools, Object.keys(ways.tools), [SMALL, LARGE, BUSY])}\n\n${table(operations, sockets, [SMALL, BUSY])}`;
}
