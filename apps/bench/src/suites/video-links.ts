import { execFileSync } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { DEFAULT_PROVIDER_NAME } from '@wheelhouse/base';
import { registerBuiltInDrivers } from '@wheelhouse/drivers';
import type { TurnOptions, VideoCodec } from '@wheelhouse/media';
import { RemoteBrowserEngine } from '@wheelhouse/server';
import which from 'which';
import type { Bench } from '../measuring/bench.ts';
import { mustShow } from '../measuring/samples.ts';
import { Figures, targetsTable } from '../video/figures.ts';
import { MARKER, SCROLL_SWITCH, proseOf, servePages } from '../video/pages.ts';
import { withRelay } from '../video/relay.ts';
import { wheelhouseStream } from '../video/streams.ts';
import { TestHosts } from '../video/test-hosts.ts';
import { launchViewers, openViewer, type Viewer } from '../video/viewers.ts';

const SELF = fileURLToPath(import.meta.url);
const [VP8, JPEG] = ['VP8', 'JPEG over WebSocket'];
const CLICK = '5 Mbit/s: click to picture while scrolling, ms';
const LOSS = '3% loss';
const FREEZE = 'longest freeze, ms';
/** How long a link's rate is given to settle. */
const ADAPT_MS = 7000;
const MEDIA_PORT = 40_000;

interface Job {
  id: number;
  chrome: string;
  prose: string;
  rounds: number;
}

/** The screen share over shaped links. The measuring is done by this same file, run on the server's test host. */
export default async function videoLinks({ site, chrome, rounds }: Bench): Promise<string> {
  if (
    process.getuid?.() !== 0 ||
    !['ip', 'tc', 'nft', 'turnserver'].every((name) => which.sync(name, { nothrow: true }))
  )
    return 'Not run: it needs Linux, root, iproute2, nftables and coturn.';
  const job: Job = { id: process.pid, chrome, rounds, prose: await proseOf(site.large(0)) };
  const hosts = new TestHosts(job.id);
  try {
    hosts.create();
    const [command, ...args] = [...hosts.onServer, process.execPath, SELF];
    return execFileSync(command, args, { input: JSON.stringify(job), encoding: 'utf8', timeout: 240_000 });
  } finally {
    hosts.remove();
  }
}

async function onServerHost({ id, chrome, prose, rounds }: Job): Promise<string> {
  const hosts = new TestHosts(id);
  registerBuiltInDrivers();
  const Providers = [{ Name: DEFAULT_PROVIDER_NAME, Configuration: { ExecutablePath: chrome } }];
  const engine = new RemoteBrowserEngine({ AllowPrivate: true, Providers });
  const pages = await servePages(prose, hosts.serverAddress);
  const [far, near] = await Promise.all([launchViewers(chrome, hosts.onViewer), launchViewers(chrome)]);
  const figures = new Figures();

  async function measure(column: string, codec?: VideoCodec): Promise<void> {
    hosts.shape(100_000);
    const stream = await wheelhouseStream(engine, `${pages.url}/text`, codec);
    const join = async (browser: typeof far) => {
      const joined = await openViewer(browser, pages.url);
      await joined.run('join', stream.target, stream.hasTrack);
      return joined;
    };
    async function watch(link: string, who: Viewer, ms = 3000): Promise<void> {
      const { fps, longestGapMs } = await who.run('watch', ms);
      const row = (await who.run('path')) === 'websocket' && codec ? `${link}, as stills` : link;
      figures.add(`${row}: frames a second`, column, fps);
      figures.add(`${row}: ${FREEZE}`, column, longestGapMs);
    }
    const viewer = await join(far);
    await viewer.run('takeWheel');
    await viewer.run('click', SCROLL_SWITCH);
    hosts.shape(100_000, 3);
    await sleep(1000);
    await watch(LOSS, viewer, 8000);
    hosts.shape(5000);
    await sleep(1000);
    figures.addAll(CLICK, column, await viewer.run('clicks', MARKER, 3 * rounds));
    await watch('5 Mbit/s', viewer);
    hosts.shape(700);
    await sleep(codec ? ADAPT_MS : 1000);
    await watch('0.7 Mbit/s', viewer);
    if (codec) {
      hosts.shape(2000);
      const fast = await join(near);
      for (const kbps of [2000, 400]) {
        hosts.shape(kbps);
        await sleep(ADAPT_MS);
        const link = `${kbps / 1000} Mbit/s`;
        await Promise.all([
          watch(`${link} beside a fast viewer`, viewer, 5000),
          watch(`The fast viewer beside ${link}`, fast, 5000),
        ]);
      }
      await fast.close();
    }
    await viewer.close();
    await stream.close();
  }

  /** A viewer behind a firewall, which must end up on `path`. */
  async function getThrough(link: string, path: string, turn?: TurnOptions): Promise<void> {
    const stream = await wheelhouseStream(engine, `${pages.url}/text`, 'VP8', { port: MEDIA_PORT, turn });
    const viewer = await openViewer(far, pages.url);
    const { picture, track } = await viewer.run('join', stream.target, path === 'webrtc');
    await viewer.run('takeWheel');
    await viewer.run('click', SCROLL_SWITCH);
    await sleep(2000);
    figures.add(`${link}: join, ms`, VP8, path === 'webrtc' ? track : picture);
    figures.add(`${link}: frames a second`, VP8, (await viewer.run('watch', 3000)).fps);
    mustShow(String(await viewer.run('path')), path);
    await viewer.close();
    await stream.close();
  }

  try {
    await measure(VP8, 'VP8');
    await measure(JPEG);
    hosts.shape(100_000);
    hosts.block(MEDIA_PORT, 'udp');
    await getThrough('UDP blocked, so over TCP', 'webrtc');
    hosts.block(MEDIA_PORT, 'tcp');
    await getThrough('Port blocked, so over the WebSocket', 'websocket');
    await withRelay(hosts.serverAddress, (turn) => getThrough('Port blocked, so through coturn', 'webrtc', turn));
  } finally {
    await Promise.all([far.close(), near.close(), engine.Close()]);
    pages.close();
  }
  const targets = targetsTable([
    [
      "Click to picture at 5 Mbit/s, over the JPEG path's",
      figures.percentile(CLICK, VP8) / figures.percentile(CLICK, JPEG),
      'at most',
      0.5,
    ],
    [`${LOSS}: ${FREEZE}`, figures.percentile(`${LOSS}: ${FREEZE}`, VP8), 'at most', 500],
  ]);
  return `${figures.table('Scrolling text', [VP8, JPEG])}\n\n${targets}`;
}

if (process.argv[1] === SELF) console.log(await onServerHost(JSON.parse(await text(process.stdin)) as Job));
