import { execFileSync } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { withCleanup, type Defer } from '@wheelhouse/base';
import type { TurnOptions, VideoCodec } from '@wheelhouse/media';
import which from 'which';
import { createEngine, type Bench } from '../measuring/bench.ts';
import { Samples, mustShow, targetsTable } from '../measuring/samples.ts';
import { MARKER, SCROLL_SWITCH, proseOf, servePages } from '../video/pages.ts';
import { launchViewers, openViewer, wheelhouseStream, type Viewer } from '../video/streams.ts';
import { TestHosts, startRelay } from '../video/test-hosts.ts';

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
export default async function videoLinks({ site, chrome, rounds, defer }: Bench): Promise<string> {
  if (
    process.getuid?.() !== 0 ||
    !['ip', 'tc', 'nft', 'turnserver'].every((name) => which.sync(name, { nothrow: true }))
  )
    return 'Not run: it needs Linux, root, iproute2, nftables and coturn.';
  const job: Job = { id: process.pid, chrome, rounds, prose: await proseOf(site.large(0)) };
  const hosts = new TestHosts(job.id);
  defer(() => hosts.remove());
  hosts.create();
  const [command, ...args] = [...hosts.onServer, process.execPath, SELF];
  return execFileSync(command, args, { input: JSON.stringify(job), encoding: 'utf8', timeout: 240_000 });
}

async function onServerHost({ id, chrome, prose, rounds }: Job, defer: Defer): Promise<string> {
  const hosts = new TestHosts(id);
  const url = await servePages(defer, prose, hosts.serverAddress);
  const engine = createEngine(defer, chrome);
  const [far, near] = await Promise.all([launchViewers(defer, chrome, hosts.onViewer), launchViewers(defer, chrome)]);
  const figures = new Samples();

  async function measure(own: Defer, column: string, codec?: VideoCodec): Promise<void> {
    hosts.shape(100_000);
    const stream = await wheelhouseStream(own, engine, `${url}/text`, codec);
    const join = async (browser: typeof far) => {
      const joined = await openViewer(browser, url);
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
    for (const ms of await viewer.run('clicks', MARKER, 3 * rounds)) figures.add(CLICK, column, ms);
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
  }

  /** A viewer behind a firewall, which must end up on `path`. */
  async function getThrough(own: Defer, link: string, path: string, turn?: TurnOptions): Promise<void> {
    const stream = await wheelhouseStream(own, engine, `${url}/text`, 'VP8', { port: MEDIA_PORT, turn });
    const viewer = await openViewer(far, url);
    const { picture, track } = await viewer.run('join', stream.target, path === 'webrtc');
    await viewer.run('takeWheel');
    await viewer.run('click', SCROLL_SWITCH);
    await sleep(2000);
    figures.add(`${link}: join, ms`, VP8, path === 'webrtc' ? track : picture);
    figures.add(`${link}: frames a second`, VP8, (await viewer.run('watch', 3000)).fps);
    mustShow(String(await viewer.run('path')), path);
    await viewer.close();
  }

  await withCleanup((own) => measure(own, VP8, 'VP8'));
  await withCleanup((own) => measure(own, JPEG));
  hosts.shape(100_000);
  hosts.block(MEDIA_PORT, 'udp');
  await withCleanup((own) => getThrough(own, 'UDP blocked, so over TCP', 'webrtc'));
  hosts.block(MEDIA_PORT, 'tcp');
  await withCleanup((own) => getThrough(own, 'Port blocked, so over the WebSocket', 'websocket'));
  const turn = startRelay(defer, hosts.serverAddress);
  await withCleanup((own) => getThrough(own, 'Port blocked, so through coturn', 'webrtc', turn));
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

if (process.argv[1] === SELF) {
  const job = JSON.parse(await text(process.stdin)) as Job;
  console.log(await withCleanup((defer) => onServerHost(job, defer)));
}
