import { expect, test } from 'vitest';
import { MIN_BITRATE, LinkEstimate } from '../src/serving/viewer.ts';

const MAX = 4e6;

/** Sends at the estimate for a minute over a modelled link with a buffer. Gives each second's estimate. */
function send(estimate, { capacity, bufferMs = 300, randomLoss = 0 }) {
  let queueMs = 0;
  return Array.from({ length: 60 }, () => {
    const sentBitrate = estimate.bitrate;
    const wantedMs = Math.max(0, queueMs + 1000 * (sentBitrate / capacity - 1));
    queueMs = Math.min(bufferMs, wantedMs);
    const loss = randomLoss + (((wantedMs - queueMs) / 1000) * capacity) / sentBitrate;
    estimate.learn({ sentBitrate, loss, roundTripMs: 40 + queueMs }, sentBitrate > MIN_BITRATE);
    return estimate.bitrate;
  });
}

test.each([20, 300, 3000])('settles near the capacity of a link with a buffer of %i ms', (bufferMs) => {
  const estimate = new LinkEstimate(MAX);
  const settled = send(estimate, { capacity: 1e6, bufferMs }).slice(20);
  const mean = settled.reduce((sum, bitrate) => sum + bitrate) / settled.length;
  expect(mean).toBeGreaterThan(0.6e6);
  expect(mean).toBeLessThan(1.05e6);
  expect(estimate.tooSlow).toBe(false);
});

test('takes no notice of random loss, nor of a still picture', () => {
  const estimate = new LinkEstimate(MAX);
  expect(new Set(send(estimate, { capacity: 1e7, randomLoss: 0.05 }))).toEqual(new Set([MAX]));
  estimate.learn({ sentBitrate: 2000, loss: 0.5, roundTripMs: 900 }, true);
  expect(estimate.bitrate).toBe(MAX);
});

test('recovers when the link does', () => {
  const estimate = new LinkEstimate(MAX);
  send(estimate, { capacity: 3e5 });
  expect(estimate.layerAt(MAX)).toBe(0);
  send(estimate, { capacity: 1e7 });
  expect([estimate.bitrate, estimate.layerAt(MAX)]).toEqual([MAX, 2]);
});

test('gives up on a link that cannot carry the lowest rate', () => {
  const estimate = new LinkEstimate(MAX);
  send(estimate, { capacity: 50_000 });
  expect(estimate.tooSlow).toBe(true);
});
