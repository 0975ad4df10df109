import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { TIMED_OUT, WheelhouseError, messageOf, within } from '@wheelhouse/base';
import { startHelper } from './encoding/screen-encoder.ts';
import { FeedSubscription, installedSettings } from './encoding/screen-feed.ts';
import type { EncodedFrame, RecorderMessage, RecorderSettings } from './processes/protocol.ts';
import type { ScreenShare, ScreenSource, VideoOptions } from './screen.ts';

const FINISH_TIMEOUT_MS = 30_000;
/** A player seeks to key frames. Viewers get them too, so they are asked for only when there is much to skip. */
const SEEK_POINTS = { soonestMs: 5000, afterBytes: 250_000, latestMs: 120_000 };

export interface RecordingOptions extends VideoOptions {
  /** The recording ends once it holds this much video. Default: no limit. */
  maxBytes?: number | undefined;
}

/**
 * Records `source` to a new file, as WebM for VP8 and Matroska for H.264, until it is closed or the source ends.
 * If no picture ever came, no file is left.
 */
export async function recordScreen(
  source: ScreenSource,
  file: string,
  { maxBytes = Infinity, ...options }: RecordingOptions = {},
): Promise<ScreenShare> {
  const settings = await installedSettings(options);
  const path = resolve(file);
  await create(path);
  const { child, ended } = startHelper('recorder', { ...settings, path } satisfies RecorderSettings);
  const send = (message: RecorderMessage) => child.connected && child.send(message);
  let seekPoint: { timeMs: number; bytesSince: number } | undefined;
  let bytes = 0;

  function write(frame: EncodedFrame): void {
    if (frame.keyFrame) seekPoint = { timeMs: frame.timeMs, bytesSince: -frame.data.length };
    if (!seekPoint) return;
    send(frame);
    bytes += frame.data.length;
    if (bytes >= maxBytes) void subscription.close();
    seekPoint.bytesSince += frame.data.length;
    const dueMs = seekPoint.bytesSince > SEEK_POINTS.afterBytes ? SEEK_POINTS.soonestMs : SEEK_POINTS.latestMs;
    if (frame.timeMs - seekPoint.timeMs > dueMs) subscription.requestKeyFrame();
  }

  async function finish(): Promise<void> {
    send({ endMs: performance.now() });
    if ((await within(ended, FINISH_TIMEOUT_MS)) === TIMED_OUT) child.kill('SIGKILL');
    const reason = await ended;
    if (child.exitCode !== 0) settings.onError(new Error(`The recording ${path} was cut short. ${reason.message}`));
    if (!seekPoint) await rm(path, { force: true }).catch(settings.onError);
  }

  const subscription = new FeedSubscription(source, settings, write, finish);
  void ended.then(() => subscription.close());
  await subscription.started;
  return subscription.share;
}

async function create(path: string): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(path, '', { flag: 'wx', mode: 0o600 });
  } catch (cause) {
    const message = `Cannot record to ${path}: ${messageOf(cause)}. Name a new file in a folder that you can write to.`;
    throw new WheelhouseError('bad-input', message, { cause });
  }
}
