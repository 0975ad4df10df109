import { setTimeout as sleep } from 'node:timers/promises';
import { withCleanup, type Defer } from '@wheelhouse/base';
import type { VideoCodec } from '@wheelhouse/media';
import { RemoteBrowserChannel } from '@wheelhouse/server';
import type { Browser } from 'puppeteer-core';
import type { Bench } from '../measuring/bench.ts';
import { Samples, mustShow, targetsTable } from '../measuring/samples.ts';
import { MARKER, SCROLL_SWITCH, proseOf, servePages } from '../video/pages.ts';
import { agentBrowserStream, launchViewers, openViewer, wheelhouseStream, type Stream } from '../video/streams.ts';
import { readFileSync, readdirSync } from 'node:fs';

const [VP8, H264, JPEG, PEER] = ['VP8', 'H.264', 'JPEG over WebSocket', 'agent-browser'];
const CROWD = 50;
const ROW = {
  join: 'Join to first picture, ms',
  track: 'Join to first frame of the track, ms',
  click: 'Click to picture, ms',
  still: 'Still page, cores',
  fps: 'Scrolling, frames shown a second',
  mbps: 'Scrolling, Mbit/s',
  cores: 'Scrolling, cores',
  chrome: "Of which Chrome's",
  ssim: 'SSIM 500 ms after motion',
};

interface Run {
  browser: Browser;
  viewerUrl: string;
  rounds: number;
}

async function measure(
  { browser, viewerUrl, rounds }: Run,
  stream: Stream,
  add: (row: string, value: number) => void,
  brief: boolean,
) {
  const join = async () => {
    const viewer = await openViewer(browser, viewerUrl);
    const { picture, track } = await viewer.run('join', stream.target, stream.hasTrack);
    add(ROW.join, picture);
    add(ROW.track, track);
    return viewer;
  };
  // Each joins a session that nobody is watching, so the capture and the encoder start cold.
  for (let round = 1; round < (brief ? 1 : rounds); round++) await (await join()).close();
  const viewer = await join();
  const cores = <T>(work: () => Promise<T>) => coresDuring(stream.pid, browser.process()?.pid, work);
  await viewer.run('takeWheel');
  await sleep(1200);
  if (!brief) {
    for (const ms of await viewer.run('clicks', MARKER, 8 * rounds)) add(ROW.click, ms);
    await sleep(1000);
    add(ROW.still, (await cores(() => sleep(3000)))[0].total);
  }
  await viewer.run('click', SCROLL_SWITCH);
  await sleep(500);
  const [{ total, chrome }, { fps, mbps }] = await cores(() => viewer.run('watch', 4000));
  await viewer.run('keepAfter', SCROLL_SWITCH, 500);
  const ssim = await viewer.run('ssim', await stream.screenshot());
  for (const [row, value] of [
    [ROW.fps, fps],
    [ROW.mbps, mbps],
    [ROW.cores, total],
    [ROW.chrome, chrome],
    [ROW.ssim, ssim],
  ] as const)
    add(row, value);
  await viewer.close();
}

/** How much longer a click and a look take the agent while someone watches. */
async function toolSlowdown({ browser, viewerUrl, rounds }: Run, stream: Stream): Promise<number> {
  if (!stream.handle) return NaN;
  const { Session, Features } = stream.handle;
  const channel = new RemoteBrowserChannel({ Session, Features });
  const times = new Samples();
  async function time(column: string) {
    for (let round = 0; round < 3 * rounds; round++) {
      await sleep(50 + 200 * Math.random());
      await times.time('', column, async () => {
        mustShow((await channel.ExecuteServerTool('browser_Click', MARKER)).Output, 'Clicked');
        mustShow((await channel.ExecuteServerTool('browser_Inspect', {})).Output, 'Built-in Types');
      });
    }
    return times.percentile('', column);
  }
  const alone = await time('alone');
  const viewer = await openViewer(browser, viewerUrl);
  await viewer.run('join', stream.target, true);
  const watched = await time('watched');
  await viewer.close();
  return watched / alone;
}

/** The cores that Node and mediasoup use for a crowd, over those for one viewer. There is one encode either way. */
async function crowdCost({ browser, viewerUrl }: Run, stream: Stream): Promise<{ cores: number; note: string }> {
  const viewer = await openViewer(browser, viewerUrl);
  await viewer.run('join', stream.target, true);
  await viewer.run('takeWheel');
  async function scroll() {
    await viewer.run('click', SCROLL_SWITCH);
    const [cores, seen] = await coresDuring(stream.pid, browser.process()?.pid, () => viewer.run('watch', 4000));
    await viewer.run('click', SCROLL_SWITCH);
    return { ...cores, ...seen };
  }
  const one = await scroll();
  if ('link' in stream.target) await viewer.run('crowd', stream.target.link, CROWD);
  const many = await scroll();
  await viewer.close();
  const note = `With the crowd, viewers received ${many.mbps.toFixed(0)} Mbit/s in all, and the first showed ${many.fps.toFixed(0)} frames a second.`;
  // The crowd may fill the machine. Node's cost follows the frames and mediasoup's the bits, so each is scaled up if fewer flowed.
  const server = many.server * Math.max(1, one.fps / many.fps);
  const mediasoup = many.mediasoup * Math.max(1, ((CROWD + 1) * one.mbps) / many.mbps);
  return {
    cores: server + mediasoup - one.server - one.mediasoup,
    note: `${note} Node took ${many.server.toFixed(2)} cores and mediasoup ${many.mediasoup.toFixed(2)}.`,
  };
}

/** The screen share on loopback, beside JPEG streams. `--only` also takes "tools" and "crowd". */
export default async function video({ engine, site, chrome, rounds, includes, defer }: Bench): Promise<string> {
  const url = await servePages(defer, await proseOf(site.large(0)));
  const run = { browser: await launchViewers(defer, chrome), viewerUrl: url, rounds };
  type Open = (defer: Defer, url: string) => Promise<Stream>;
  const ourStream =
    (codec?: VideoCodec): Open =>
    (own, page) =>
      wheelhouseStream(own, engine, page, codec);
  const contenders = Object.entries<Open>({
    [VP8]: ourStream('VP8'),
    [H264]: ourStream('H264'),
    [JPEG]: ourStream(),
    [PEER]: (own, page) => agentBrowserStream(own, chrome, page),
  }).filter(([name]) => includes(name));
  const onPage = <T>(open: Open, path: string, work: (run: Run, stream: Stream) => Promise<T>) =>
    withCleanup(async (own) => work(run, await open(own, url + path)));

  const [text, pictures] = [new Samples(), new Samples()];
  for (const [name, open] of contenders) {
    const record = (path: string, add: (row: string, value: number) => void) =>
      onPage(open, path, (_run, stream) => measure(run, stream, add, path !== '/text'));
    await record('/text', (row, value) => text.add(row, name, value));
    await record('/spinner', (row, value) => row === ROW.ssim && text.add('The same, beside a spinner', name, value));
    await record('/pictures', (row, value) => pictures.add(row, name, value));
  }
  const slowdown = includes('tools') ? await onPage(ourStream('VP8'), '/text', toolSlowdown) : NaN;
  const crowd = includes('crowd') ? await onPage(ourStream('VP8'), '/text', crowdCost) : { cores: NaN, note: '' };

  const ours = (row: string) => text.percentile(row, VP8);
  const names = contenders.map(([name]) => name);
  const targets = targetsTable([
    ["Click to picture, over the JPEG path's", ours(ROW.click) / text.percentile(ROW.click, JPEG), 'at most', 1.25],
    [ROW.fps, Math.round(ours(ROW.fps)), 'at least', 30],
    ["Scrolling, share of the JPEG path's bits", ours(ROW.mbps) / text.percentile(ROW.mbps, JPEG), 'at most', 0.05],
    [ROW.ssim, ours(ROW.ssim), 'at least', 0.98],
    [ROW.cores, ours(ROW.cores), 'at most', 0.9],
    [ROW.still, ours(ROW.still), 'at most', 0.02],
    [ROW.join, ours(ROW.join), 'at most', 300],
    [`${CROWD} more viewers, cores`, crowd.cores, 'at most', 0.25],
    ['Tool calls while streaming, over their time without', slowdown, 'at most', 1.5],
  ]);
  return [text.table('Text page', names), pictures.table('Picture page', names), targets, crowd.note].join('\n\n');
}

const TICKS_PER_SECOND = 100;

/** Linux only. A process that has just ended is left out. */
function processes(): { pid: number; parent: number; name: string; ticks: number }[] {
  return readdirSync('/proc')
    .filter((entry) => /^\d+$/.test(entry))
    .flatMap((entry) => {
      try {
        const [, name = '', rest = ''] = /\((.*)\) (.*)/.exec(readFileSync(`/proc/${entry}/stat`, 'utf8')) ?? [];
        const field = (index: number) => Number(rest.split(' ')[index]);
        return [{ pid: Number(entry), parent: field(1), name, ticks: field(11) + field(12) }];
      } catch {
        return [];
      }
    });
}

interface Cores {
  total: number;
  chrome: number;
  mediasoup: number;
  /** The root process alone. */
  server: number;
}

/** The cores that a process and its descendants use during `work`, apart from the viewers' browser. */
async function coresDuring<T>(root: number, viewers: number | undefined, work: () => Promise<T>): Promise<[Cores, T]> {
  function tree() {
    const all = processes();
    const found = all.filter(({ pid }) => pid === root);
    for (const { pid } of found) found.push(...all.filter((other) => other.parent === pid && other.pid !== viewers));
    return found;
  }
  const before = new Map(tree().map(({ pid, ticks }) => [pid, ticks]));
  const start = performance.now();
  const result = await work();
  const ticksPerCore = (TICKS_PER_SECOND * (performance.now() - start)) / 1000;
  const cores = { total: 0, chrome: 0, mediasoup: 0, server: 0 };
  for (const { pid, name, ticks } of tree()) {
    const used = (ticks - (before.get(pid) ?? 0)) / ticksPerCore;
    cores.total += used;
    if (name.startsWith('chrom')) cores.chrome += used;
    if (name.startsWith('mediasoup')) cores.mediasoup += used;
    if (pid === root) cores.server += used;
  }
  return [cores, result];
}
