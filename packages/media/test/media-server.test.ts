import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { MediaServer } from '../src/index.ts';
import { BLUE, GREEN, RED, children, mediasoup, startAudience, stillSource } from './harness.ts';

let audience;
beforeAll(async () => {
  audience = await startAudience();
});
afterAll(() => audience.close());

function serve(options = {}) {
  const errors = [];
  const server = new MediaServer({ listenIp: '127.0.0.1', onError: (error) => errors.push(error.message), ...options });
  onTestFinished(() => server.close());
  return { server, errors };
}

async function watchRed(options = {}) {
  const { server, errors } = serve(options);
  const source = stillSource(await audience.flat(RED));
  const viewer = await server.openViewer(source);
  const view = await audience.watch(viewer);
  await view.sees(RED);
  return { server, errors, source, viewer, view };
}

describe.each(['VP8', 'H264'])('the picture in %s', (codec) => {
  test('keeps its colours, near black and near white too', async () => {
    const { source, view, errors } = await watchRed({ codec });
    for (const colour of [[0, 0, 0], [16, 16, 16], [240, 240, 240], [255, 255, 255], GREEN, BLUE]) {
      source.show(await audience.flat(colour));
      await view.sees(colour);
    }
    expect(errors).toEqual([]);
  });

  test('follows a change of size, to odd sides too', async () => {
    const { source, view, errors } = await watchRed({ codec });
    source.show(await audience.flat(GREEN, { width: 1280, height: 720 }));
    await view.sees(GREEN, { width: 1280, height: 720 });
    source.show(await audience.flat(BLUE, { width: 391, height: 845 }));
    await view.sees(BLUE, codec === 'VP8' ? { width: 391, height: 845 } : { width: 390, height: 844 });
    expect(errors).toEqual([]);
  });

  test('sharpens when motion stops', async () => {
    const { source, view } = await watchRed({ codec });
    let last;
    for (let scroll = 0; scroll < 300; scroll += 37) source.show((last = await audience.paint({ scroll })));
    await expect.poll(() => view.likeness(last)).toBeGreaterThan(38);
  });
});

describe('a slow viewer', () => {
  /** Two viewers of scrolling text. The second's browser seems to report that it loses a third of its packets. */
  async function fastAndSlow(codec) {
    const consumers = [];
    mediasoup.observer.once('newworker', (worker) =>
      worker.observer.on('newrouter', (router) =>
        router.observer.on('newtransport', (transport) =>
          transport.observer.on('newconsumer', (made) => consumers.push(made)),
        ),
      ),
    );
    const { server, source, view: fast, errors } = await watchRed({ codec });
    const viewer = await server.openViewer(source);
    const slow = await audience.watch(viewer);
    await slow.sees(RED);
    let packetsLost = 0;
    const lossy = async () => [
      { type: 'outbound-rtp', bitrate: 1e6, roundTripTime: 20, fractionLost: 85, packetsLost: ++packetsLost },
    ];
    return {
      source,
      fast,
      slow,
      viewer,
      errors,
      lossy,
      consumer: consumers[1],
      reports: vi.spyOn(consumers[1], 'getStats'),
    };
  }

  test('gets fewer frames of the one encode, and the same picture when motion stops', async () => {
    const { source, fast, slow, errors, lossy, consumer, reports } = await fastAndSlow('VP8');
    reports.mockImplementationOnce(lossy).mockResolvedValue([]);
    await expect.poll(() => consumer.currentLayers?.temporalLayer).toBe(0);
    const pictures = await Promise.all(Array.from({ length: 39 }, (_, step) => audience.paint({ scroll: 3 * step })));
    const before = await Promise.all([fast.stats(), slow.stats()]);
    for (const jpeg of pictures) {
      source.show(jpeg);
      await sleep(33);
    }
    for (const view of [fast, slow]) await expect.poll(() => view.likeness(pictures.at(-1))).toBeGreaterThan(38);
    const after = await Promise.all([fast.stats(), slow.stats()]);
    const gained = (name) => after.map((stats, index) => stats[name] - before[index][name]);
    expect(gained('framesDecoded')[1]).toBeLessThan(gained('framesDecoded')[0] - 3);
    expect([gained('keyFramesDecoded'), children('encoder.js').length, errors]).toEqual([[0, 0], 1, []]);
  });

  test.each(['VP8', 'H264'])(
    'is let go when the least of %s is too much, and the other keeps watching',
    async (codec) => {
      const { source, fast, viewer, lossy, reports } = await fastAndSlow(codec);
      reports.mockImplementation(lossy);
      await viewer.closed;
      expect(viewer.tooSlow).toBe(true);
      source.show(await audience.flat(GREEN));
      await fast.sees(GREEN);
    },
  );
});

describe('viewers', () => {
  test('see the last frame of a burst, and not the backlog', async () => {
    const { source, view } = await watchRed();
    const burst = await Promise.all(Array.from({ length: 100 }, (_, step) => audience.flat([2 * step, 0, 0])));
    const before = await view.stats();
    for (const jpeg of [...burst, await audience.flat(BLUE)]) source.show(jpeg);
    await view.sees(BLUE);
    expect((await view.stats()).framesReceived - before.framesReceived).toBeLessThan(30);
  });

  test('share one capture, one encoder and one port, and a late one sees a still page over TCP', async () => {
    const { server, source, viewer } = await watchRed();
    const late = await server.openViewer(source);
    await (await audience.watch(late, 'tcp')).sees(RED);
    const ports = [viewer, late].flatMap(({ transportOptions }) =>
      transportOptions.iceCandidates.map(({ port }) => port),
    );
    expect(new Set(ports).size).toBe(1);
    expect(source.sinks.size).toBe(1);
    expect(children('encoder.js')).toHaveLength(1);
  });

  test('get a first picture that comes after they have connected', async () => {
    const source = stillSource(await audience.flat(RED));
    const viewer = await serve().server.openViewer({ ...source, start: async (sink) => void source.sinks.add(sink) });
    const view = await audience.watch(viewer);
    await expect.poll(() => view.state()).toBe('connected');
    source.show(await audience.flat(GREEN));
    await view.sees(GREEN);
    expect(source.sinks.size).toBe(1);
  });

  test('each see their own source', async () => {
    const { server, view } = await watchRed();
    const other = await audience.watch(await server.openViewer(stillSource(await audience.flat(BLUE))));
    await other.sees(BLUE);
    await view.sees(RED);
    expect(children('encoder.js')).toHaveLength(2);
  });

  test('keep their picture when another leaves, and the last to leave stops capture and encoding', async () => {
    const { server, source, viewer, view } = await watchRed();
    const other = await server.openViewer(source);
    await Promise.all([other.close(), other.close()]);
    source.show(await audience.flat(GREEN));
    await view.sees(GREEN);
    await view.leave();
    await viewer.closed;
    expect([source.sinks.size, children('encoder.js')]).toEqual([0, []]);
    await (await audience.watch(await server.openViewer(source))).sees(GREEN);
  });

  test('are refused bad signalling by name, and a second track', async () => {
    const { server, source, viewer } = await watchRed();
    await expect(viewer.consume(viewer.routerRtpCapabilities)).rejects.toMatchObject({ Code: 'refused' });
    const other = await server.openViewer(source);
    for (const junk of [null, 'text', {}, { fingerprints: [{}], codecs: [{}] }]) {
      await expect(other.connect(junk)).rejects.toMatchObject({
        Code: 'bad-input',
        message: expect.stringContaining('DTLS'),
      });
      await expect(other.consume(junk)).rejects.toMatchObject({
        Code: 'bad-input',
        message: expect.stringContaining('RTP'),
      });
    }
    await (await audience.watch(other)).sees(RED);
  });
});

describe('faults', () => {
  test('a crashed encoder is replaced, and the viewer keeps watching', async () => {
    const { source, view, errors } = await watchRed();
    process.kill(children('encoder.js')[0], 'SIGKILL');
    source.show(await audience.flat(GREEN));
    await view.sees(GREEN);
    expect(errors).toEqual([expect.stringContaining('encoder ended with SIGKILL')]);
  });

  test('a crashed worker closes its viewers, and is replaced when they come back', async () => {
    const { server, source, viewer, errors } = await watchRed();
    process.kill(children('mediasoup-worker')[0], 'SIGKILL');
    await viewer.closed;
    expect(source.sinks.size).toBe(0);
    await (await audience.watch(await server.openViewer(source))).sees(RED);
    expect(errors).toEqual([expect.stringContaining('worker died')]);
  });

  test.each(['', 'bm90IGEgcGljdHVyZQ=='])('the unreadable frame %j is skipped', async (junk) => {
    const { server, source, view, errors } = await watchRed();
    source.show(junk);
    await expect.poll(() => errors).toEqual([expect.stringContaining('skipped')]);
    await (await audience.watch(await server.openViewer(source))).sees(RED);
    source.show(await audience.flat(GREEN));
    await view.sees(GREEN);
  });

  test('a source that cannot start fails the viewer and leaves no encoder', async () => {
    const { server } = serve();
    const source = { ...stillSource(''), start: () => Promise.reject(new Error('no screencast')) };
    await expect(server.openViewer(source)).rejects.toThrow('no screencast');
    expect(children('encoder.js')).toEqual([]);
  });
});

describe('the server', () => {
  test('closes everything, even a viewer that is still opening', async () => {
    const { server, source } = await watchRed();
    const other = stillSource(await audience.flat(BLUE));
    const opening = Promise.allSettled([server.openViewer(other)]);
    await server.close();
    await opening;
    expect([source.sinks.size, other.sinks.size]).toEqual([0, 0]);
    expect([...children('encoder.js'), ...children('mediasoup-worker')]).toEqual([]);
    await expect(server.openViewer(source)).rejects.toThrow('has closed');
  });

  test('names a port that is taken, and uses it once it is free', async () => {
    const squatter = createServer().listen(0, '127.0.0.1');
    await once(squatter, 'listening');
    const { port } = squatter.address();
    const { server } = serve({ port, announcedAddress: 'video.example' });
    await expect(server.start()).rejects.toThrow(`127.0.0.1 port ${port}`);
    await once(squatter.close(), 'close');
    const { transportOptions } = await server.openViewer(stillSource(await audience.flat(RED)));
    expect(transportOptions.iceCandidates).toMatchObject(
      ['udp', 'tcp'].map((protocol) => ({ protocol, port, address: 'video.example' })),
    );
  });

  test('gives real addresses when it listens on all of them', async () => {
    const { server } = serve({ listenIp: '0.0.0.0' });
    const { transportOptions } = await server.openViewer(stillSource(await audience.flat(RED)));
    const addresses = transportOptions.iceCandidates.map(({ address }) => address);
    expect(addresses).toContain('127.0.0.1');
    expect(addresses).not.toContain('0.0.0.0');
  });

  test('keeps its port reserved while it runs', async () => {
    const reservedPorts = new Set();
    const { server, viewer } = await watchRed({ reservedPorts });
    expect([...reservedPorts]).toEqual([viewer.transportOptions.iceCandidates[0].port]);
    await server.close();
    expect(reservedPorts.size).toBe(0);
  });

  test("gives viewers a relay's short-lived credential, and never its secret", async () => {
    const urls = ['turn:relay.invalid:3478?transport=tcp'];
    const { server } = serve({ turn: { urls, secret: 'shared' } });
    const { iceServers } = (await server.openViewer(stillSource(await audience.flat(RED)))).transportOptions;
    const [{ username }] = iceServers;
    expect(iceServers).toEqual([
      { urls, username, credential: createHmac('sha1', 'shared').update(username).digest('base64') },
    ]);
    expect(Number.parseInt(username) * 1000).toBeGreaterThan(Date.now());
  });

  test('refuses bad options by name', () => {
    expect(() => new MediaServer({ listenIp: 'localhost' })).toThrow(/listenIp: expected an IP address/);
    expect(() => new MediaServer({ listenIp: '127.0.0.1', maxFps: 500 })).toThrow(/maxFps/);
    expect(() => serve({ turn: { urls: ['relay.invalid'], secret: 'shared' } })).toThrow('such as turn:');
    expect(() => serve({ turn: { urls: ['turn:relay.invalid'], username: 'only' } })).toThrow('or a secret');
  });
});
