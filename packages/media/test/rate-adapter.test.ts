import { EventEmitter } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { RateAdapter } from '../src/serving/viewer.ts';

const MAX = 4e6;

test.each([
  [0.03, [], MAX],
  [0.2, [], 1_920_000],
  [0.5, ['pause', 'resume'], 1_200_000],
])('a loss of %f leads to %j, and to %i bit/s', async (loss, steps, bitrate) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const taken = [];
  const tap = { bitrate: MAX, closed: new Promise(() => {}), ask: (demand) => Object.assign(tap, demand) };
  const consumer = {
    observer: new EventEmitter(),
    getStats: async () => [{ type: 'outbound-rtp', bitrate: 3e6, roundTripTime: 0.001, fractionLost: 256 * loss }],
    pause: async () => taken.push('pause'),
    resume: async () => taken.push('resume'),
  };
  new RateAdapter(tap, MAX, false).add(consumer, () => taken.push('give up'));
  await vi.advanceTimersByTimeAsync(2000);
  expect(taken).toEqual(steps);
  expect(tap.bitrate).toBeCloseTo(bitrate, -2);
});
