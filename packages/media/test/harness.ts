import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { ensureMediaPackages, ensureMediaWorker, findChrome } from '@wheelhouse/setup';
import { launch } from 'puppeteer-core';
import { build } from 'rolldown';
import { expect, onTestFinished } from 'vitest';
import { descendantsOf } from '../../../fixtures/src/processes.ts';
import { screenCodec } from '../src/index.ts';

export const mediasoup = createRequire(join(await ensureMediaPackages(), 'package.json'))('mediasoup');
export const [RED, GREEN, BLUE] = [
  [200, 30, 40],
  [20, 180, 60],
  [30, 60, 210],
];
export const near = (colour, within = 4) =>
  colour.map((value) => expect.toSatisfy((shown) => Math.abs(shown - value) <= within, `within ${within} of ${value}`));

/** A Chrome that paints pictures and watches tracks. */
export async function startAudience() {
  const input = join(import.meta.dirname, 'viewer-page.js');
  const { output } = await build({ input, platform: 'browser', write: false, output: { format: 'iife' } });
  const browser = await launch({
    executablePath: findChrome(),
    pipe: true,
    args: [
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
      '--allow-loopback-in-peer-connection',
      '--disable-features=WebRtcHideLocalIpsWithMdns',
      ...(process.getuid() === 0 ? ['--no-sandbox'] : []),
    ],
  });
  const page = await browser.newPage();
  const viewers = new Map();
  await page.exposeFunction('signal', (id, step, argument) => viewers.get(id)[step](argument));
  await page.addScriptTag({ content: output[0].code });
  const call = (name, ...args) => page.evaluate((name, args) => globalThis.viewer[name](...args), name, args);

  async function watch(viewer, protocol = 'udp') {
    const { routerRtpCapabilities, transportOptions } = viewer;
    const { id } = transportOptions;
    viewers.set(id, viewer);
    await call('watch', { routerRtpCapabilities, transportOptions }, protocol);
    onTestFinished(() => call('leave', id));
    return {
      sees: (colour, size = {}) => expect.poll(() => call('look', id)).toMatchObject({ colour: near(colour), ...size }),
      likeness: (jpeg) => call('likeness', id, jpeg),
      state: () => call('state', id),
      stats: () => call('stats', id),
      leave: () => call('leave', id),
    };
  }
  const paint = (picture) => call('paint', picture);
  const play = (file, seconds = []) => call('play', readFileSync(file, 'base64'), seconds);
  return {
    watch,
    paint,
    play,
    flat: (colour, size = {}) => paint({ colour: `rgb(${colour.join()})`, ...size }),
    close: () => browser.close(),
  };
}

/** Like a session's screencast: a new sink is given the last frame. */
export function stillSource(jpeg, id = randomUUID()) {
  const sinks = new Set<(frame) => unknown>();
  const feed = (sink) => sink({ DataBase64: jpeg, Width: 0, Height: 0, SequenceNumber: 0 });
  return {
    id,
    sinks,
    async start(sink) {
      sinks.add(sink);
      feed(sink);
    },
    async stop(sink) {
      sinks.delete(sink);
    },
    show(next) {
      jpeg = next;
      sinks.forEach(feed);
    },
  };
}

/** The ids of this process's own children whose command has `name` in it. */
export const children = (name) => descendantsOf().flatMap(({ pid, command }) => (command.includes(name) ? [pid] : []));

/** A meeting's own mediasoup, as a host application would have it. */
export async function startMeeting(mediaCodecs = [screenCodec()]) {
  const worker = await mediasoup.createWorker({ workerBin: await ensureMediaWorker() });
  onTestFinished(() => worker.close());
  const router = await worker.createRouter({ mediaCodecs });
  async function participant(producerId) {
    const transport = await router.createWebRtcTransport({ listenInfos: [{ protocol: 'udp', ip: '127.0.0.1' }] });
    const { id, iceParameters, iceCandidates, dtlsParameters } = transport;
    return {
      routerRtpCapabilities: router.rtpCapabilities,
      transportOptions: { id, iceParameters, iceCandidates, dtlsParameters },
      connect: (dtlsParameters) => transport.connect({ dtlsParameters }),
      async consume(rtpCapabilities) {
        const { id, kind, rtpParameters } = await transport.consume({ producerId, rtpCapabilities });
        return { id, producerId, kind, rtpParameters };
      },
    };
  }
  return { router, participant };
}
