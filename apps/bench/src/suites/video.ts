import { setTimeout as sleep } from 'node:timers/promises';
import { RemoteBrowserChannel } from '@wheelhouse/server';
import type { Browser } from 'puppeteer-core';
import type { Bench } from '../measuring/bench.ts';
import { mustShow } from '../measuring/samples.ts';
import { coresDuring } from '../video/cpu.ts';
import { Figures, targetsTable } from '../video/figures.ts';
import { MARKER, SCROLL_SWITCH, proseOf, servePages } from '../video/pages.ts';
import { agentBrowserStream, wheelhouseStream, type Stream } from '../video/streams.ts';
import { launchViewers, openViewer } from '../video/viewers.ts';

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
  const times = new Figures();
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
export default async function video({ engine, site, chrome, rounds, includes }: Bench): Promise<string> {
  const pages = await servePages(await proseOf(site.large(0)));
  const run = { browser: await launchViewers(chrome), viewerUrl: pages.url, rounds };
  const contenders = Object.entries({
    [VP8]: (url: string) => wheelhouseStream(engine, url, 'VP8'),
    [H264]: (url: string) => wheelhouseStream(engine, url, 'H264'),
    [JPEG]: (url: string) => wheelhouseStream(engine, url),
    [PEER]: (url: string) => agentBrowserStream(chrome, url),
  }).filter(([name]) => includes(name));
  const using = async <T>(opening: Promise<Stream>, work: (stream: Stream) => Promise<T>) => {
    const stream = await opening;
    return work(stream).finally(() => stream.close());
  };
  const [text, pictures] = [new Figures(), new Figures()];
  try {
    for (const [name, open] of contenders) {
      await using(open(`${pages.url}/text`), (stream) =>
        measure(run, stream, (row, value) => text.add(row, name, value), false),
      );
      await using(open(`${pages.url}/spinner`), (stream) =>
        measure(
          run,
          stream,
          (row, value) => row === ROW.ssim && text.add('The same, beside a spinner', name, value),
          true,
        ),
      );
      await using(open(`${pages.url}/pictures`), (stream) =>
        measure(run, stream, (row, value) => pictures.add(row, name, value), true),
      );
    }
    const vp8 = () => wheelhouseStream(engine, `${pages.url}/text`, 'VP8');
    const slowdown = includes('tools') ? await using(vp8(), (stream) => toolSlowdown(run, stream)) : NaN;
    const crowd = includes('crowd') ? await using(vp8(), (stream) => crowdCost(run, stream)) : { cores: NaN, note: '' };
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
  } finally {
    await run.browser.close();
    pages.close();
  }
}
