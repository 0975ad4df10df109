import { execFile } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { publishScreen, recordScreen, screenCodec, sendScreenRtp } from '../src/index.ts';
import { BLUE, GREEN, RED, children, near, startAudience, startMeeting, stillSource } from './harness.ts';

let audience, folder;
beforeAll(async () => {
  audience = await startAudience();
  folder = mkdtempSync(join(tmpdir(), 'recordings '));
});
afterAll(async () => {
  await audience.close();
  rmSync(folder, { recursive: true });
});

async function owned(opening) {
  const share = await opening;
  onTestFinished(() => share.close());
  return share;
}

describe.each(['VP8', 'H264'])('in %s', (codec) => {
  test("a screen is a producer on the host's router, until that closes", async () => {
    const { router, participant } = await startMeeting([screenCodec(codec)]);
    const source = stillSource(await audience.flat(RED));
    const { producer, closed } = await owned(publishScreen(router, source, { codec }));
    await (await audience.watch(await participant(producer.id))).sees(RED);
    router.close();
    await closed;
    expect([source.sinks.size, children('encoder.js')]).toEqual([0, []]);
  });

  test('a screen reaches a plain transport, and a late participant', async () => {
    const { router, participant } = await startMeeting([screenCodec(codec)]);
    const transport = await router.createPlainTransport({
      listenInfo: { protocol: 'udp', ip: '127.0.0.1' },
      comedia: true,
    });
    const destination = { ip: '127.0.0.1', port: transport.tuple.localPort };
    const { rtpParameters } = await owned(
      sendScreenRtp(destination, stillSource(await audience.flat(BLUE)), { codec }),
    );
    const producer = await transport.produce({ kind: 'video', rtpParameters });
    await expect.poll(() => producer.score).toHaveLength(1);
    await (await audience.watch(await participant(producer.id))).sees(BLUE);
  });

  test("a recording shares a track's encode, and can be sought both ways", async () => {
    const { router, participant } = await startMeeting([screenCodec(codec)]);
    const source = stillSource(await audience.flat(RED));
    const { producer } = await owned(publishScreen(router, source, { codec }));
    const view = await audience.watch(await participant(producer.id));
    await view.sees(RED);
    const file = join(folder, `new folder/réunion: ${codec}`);
    const recording = await owned(recordScreen(source, file, { codec }));
    await expect.poll(() => statSync(file).size).toBeGreaterThan(0);
    source.show(await audience.flat(GREEN));
    await view.sees(GREEN);
    expect([source.sinks.size, children('encoder.js').length]).toEqual([1, 1]);
    // A player guesses how long a frame lasts, so a seek may land on one up to a frame's gap earlier.
    await setTimeout(1100);
    await recording.close();
    expect(readFileSync(file, 'latin1').slice(0, 50)).toContain(codec === 'VP8' ? 'webm' : 'matroska');
    expect((await audience.play(file, [-0.001, 0])).colours).toEqual([near(GREEN, 10), near(RED, 10)]);
  });
});

test('a router without the codec is told which to add', async () => {
  const { router } = await startMeeting([screenCodec('H264')]);
  await expect(publishScreen(router, stillSource(''))).rejects.toThrow("screenCodec('VP8')");
});

test('plain RTP sends a packet again when it is reported lost, and ignores nonsense', async () => {
  const receiver = createSocket('udp4').bind(0, '127.0.0.1');
  onTestFinished(() => void receiver.close());
  await once(receiver, 'listening');
  const packets = [];
  receiver.on('message', (packet) => packets.push(packet));
  const first = once(receiver, 'message');
  await owned(sendScreenRtp({ ip: '127.0.0.1', port: receiver.address().port }, stillSource(await audience.flat(RED))));
  const [lost, { port }] = await first;
  const nack = Buffer.concat([Buffer.of(0x81, 205, 0, 3), Buffer.alloc(8), lost.subarray(2, 4), Buffer.alloc(2)]);
  for (const rtcp of [nack.subarray(0, 14), Buffer.alloc(9, 255), nack]) receiver.send(rtcp, port, '127.0.0.1');
  await expect.poll(() => packets.filter((packet) => packet.equals(lost))).toHaveLength(2);
});

describe('a recording', () => {
  test('never replaces a file, and leaves none if it had no picture', async () => {
    const file = join(folder, 'kept.webm');
    writeFileSync(file, 'earlier');
    await expect(recordScreen(stillSource(''), file)).rejects.toThrow('Name a new file');
    expect(readFileSync(file, 'utf8')).toBe('earlier');
    const empty = join(folder, 'empty.webm');
    await (await recordScreen({ ...stillSource(''), start: async () => {} }, empty)).close();
    expect(existsSync(empty)).toBe(false);
  });

  test('ends by itself at its size limit', async () => {
    const file = join(folder, 'limited.webm');
    const source = stillSource(await audience.flat(RED));
    await (
      await recordScreen(source, file, { maxBytes: 100 })
    ).closed;
    expect([source.sinks.size, statSync(file).size > 100]).toEqual([0, true]);
  });

  test('is finished properly when the server is killed', async () => {
    const file = join(folder, 'server.webm');
    const media = pathToFileURL(join(import.meta.dirname, '../../../dist/media.js')).href;
    const script = `const [media, file, DataBase64] = process.argv.slice(1);
      await (await import(media)).recordScreen({ id: '', start: async (sink) => sink({ DataBase64 }) }, file);`;
    const server = execFile(process.execPath, [
      '--input-type=module',
      '-e',
      script,
      media,
      file,
      await audience.flat(BLUE),
    ]);
    onTestFinished(() => void server.kill('SIGKILL'));
    await expect.poll(() => statSync(file).size).toBeGreaterThan(0);
    server.kill('SIGKILL');
    await expect
      .poll(() => audience.play(file, [0]))
      .toEqual({ duration: expect.any(Number), colours: [near(BLUE, 10)], last: near(BLUE, 10) });
  });

  test('still plays when the recorder is killed too', async () => {
    const file = join(folder, 'recorder.webm');
    const onError = vi.fn();
    const { closed } = await owned(recordScreen(stillSource(await audience.flat(GREEN)), file, { onError }));
    const CLUSTER = Buffer.from('1f43b675', 'hex');
    await expect.poll(() => readFileSync(file).includes(CLUSTER)).toBe(true);
    process.kill(children('recorder.js')[0], 'SIGKILL');
    await closed;
    expect(onError.mock.calls[0][0].message).toContain('cut short');
    expect((await audience.play(file)).last).toEqual(near(GREEN, 10));
  });
});
