import { expect, test } from 'vitest';
import { FrameSchedule, KEY_FRAME_GAP_MS } from '../src/encoding/screen-encoder.ts';

/** Runs the schedule for `ms` on a made-up clock, calling `each` every millisecond. Every frame takes `bytes`. */
function play(ms, each, { bytes = 100, bitrate = 4e6, layered = false } = {}) {
  const schedule = new FrameSchedule(1000 / 30, { bitrate, layered });
  const taken = [];
  for (let now = 0; now < ms; now++) {
    each(schedule, now);
    if (schedule.dueAt > now) continue;
    taken.push({ now, ...schedule.take(now) });
    schedule.charge(bytes, now);
  }
  return taken;
}
const movingFor = (ms) => (schedule, now) => now < ms && schedule.show(`picture ${now}`, now);

test('nothing is encoded before the first picture', () => {
  expect(play(3000, (schedule) => schedule.wantKeyFrame())).toEqual([]);
});

test('a fast source is capped, always at its newest picture, and its last one is encoded', () => {
  const taken = play(10_100, movingFor(10_000));
  expect(taken).toHaveLength(304);
  expect(taken.map(({ jpeg }) => jpeg)).toEqual(taken.map(({ now }) => `picture ${Math.min(now, 9999)}`));
});

test('a picture too rich for the bit rate gets coarser, and then slower', () => {
  const taken = play(10_000, movingFor(10_000), { bytes: 12_500, bitrate: 1e6 });
  expect([taken[0].quantizer, taken.at(-1).quantizer]).toEqual([42, 63]);
  expect(taken.length / 10).toBeCloseTo(10, 0);
});

test.each([
  ['large stays coarse', 4000, [42, 42, 54, 54, 54, 54, 54, 54, 54, 54]],
  ['small is sharpened', 300, [42, 42, 54, 48, 42, 36, 30, 24, 18, 18]],
])('lasting motion that is %s', (_name, bytes, expected) => {
  const taken = play(400, (schedule, now) => now % 40 === 0 && schedule.show(`picture ${now}`, now), { bytes });
  expect(taken.map(({ quantizer }) => quantizer)).toEqual(expected);
});

test('a flood of key frame requests is rate-limited, and the last is still honoured', () => {
  const keys = play(2000, (schedule, now) => {
    schedule.show('still', now);
    if (now <= 600) schedule.wantKeyFrame();
  }).filter(({ keyFrame }) => keyFrame);
  expect(keys.map(({ now }) => now)).toEqual([0, 1, 2, 3].map((index) => index * KEY_FRAME_GAP_MS));
});

test('a still picture is sharpened at once, then repeated once a second', () => {
  const taken = play(6000, movingFor(1));
  expect(taken.filter(({ now }) => now < 200).map(({ quantizer }) => quantizer)).toEqual([42, 26, 12]);
  expect(taken.filter(({ now }) => now >= 1000)).toHaveLength(5);
});

test('layers are used only on demand, and motion ends on the lowest', () => {
  const layersOf = (layered) => play(400, movingFor(100), { layered }).map(({ layer }) => layer);
  expect(layersOf(true).join('')).toMatch(/^(0212)+0?2?1?0{2,}$/);
  expect(new Set(layersOf(false))).toEqual(new Set([0]));
});
