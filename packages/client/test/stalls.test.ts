import { randomBytes } from 'node:crypto';
import { fakeGateway, flakyLine } from '@wheelhouse/fixtures/gateway';
import { expect, it, onTestFinished, vi } from 'vitest';
import { SessionClient } from '../src/index.ts';
import { Pulse } from '../src/session/pulse.ts';
import { watchdog } from '../src/watchdog.ts';

async function driving() {
  const served = await fakeGateway();
  const line = await flakyLine(served.gateway.port);
  const session = new SessionClient({ url: line.url, sessionID: served.SessionID, token: served.Tokens.Facilitator });
  const connection = await session.connect({ interactive: true });
  onTestFinished(() => connection.close());
  await connection.call('takeControl');
  return { ...served, line, connection };
}

function onFakeClock() {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  return new AbortController().signal;
}

it('notices on both sides that only the way to the server has stalled, and drops what was held up', async () => {
  const { line, connection, handle } = await driving();
  const routed = vi.spyOn(handle, 'RouteHumanInput');
  line.stall('up');
  await expect(connection.call('sendInput', { Kind: 'key', Key: 'a' })).rejects.toThrow('You are offline');
  await expect.poll(() => handle.State.Away).toHaveLength(1);
  expect(connection.wheelGoesAt).toBeGreaterThan(connection.serverTime);
  line.mend();
  await expect.poll(() => connection.status).toBe('open');
  await connection.call('sendInput', { Kind: 'key', Key: 'b' });
  expect([handle.State.Away, routed.mock.calls.map(([{ Key }]) => Key)]).toEqual([[], ['b']]);
});

it('goes on trying after an hour away', async () => {
  const { line, connection } = await driving();
  line.cut();
  await expect.poll(() => connection.status).toBe('reconnecting');
  for (const clock of [Date, performance]) {
    const now = clock.now.bind(clock);
    const later = vi.spyOn(clock, 'now').mockImplementation(() => now() + 3_600_000);
    onTestFinished(() => later.mockRestore());
  }
  const tried = vi.spyOn(globalThis, 'fetch');
  onTestFinished(() => tried.mockRestore());
  await expect.poll(() => tried.mock.calls.length).toBeGreaterThan(1);
  line.mend();
  await expect.poll(() => connection.status).toBe('open');
});

it('takes a frame that is slow to arrive for no stall, and puts it together', () => {
  const stalled = vi.fn();
  const pulse = new Pulse({ send: vi.fn() }, stalled, onFakeClock());
  const pieces = Array.from({ length: 5 }, () => randomBytes(100));
  pulse.hear({ Type: 'pieces', Count: pieces.length });
  const heard = pieces.map((piece) => {
    vi.advanceTimersByTime(1500);
    return pulse.hear(new Uint8Array(piece).buffer);
  });
  expect(heard.filter(Boolean).map((whole) => Buffer.from(whole))).toEqual([Buffer.concat(pieces)]);
  expect(stalled).not.toHaveBeenCalled();
  vi.advanceTimersByTime(3000);
  expect(stalled).toHaveBeenCalledOnce();
});

it('does not count the minute for which a hidden tab holds its timers', () => {
  const silent = vi.fn();
  const feed = watchdog(silent, onFakeClock());
  const now = performance.now.bind(performance);
  for (const minutes of [1, 2, 3]) {
    vi.spyOn(performance, 'now').mockImplementation(() => now() + minutes * 60_000);
    vi.advanceTimersToNextTimer();
    feed();
  }
  expect(silent).not.toHaveBeenCalled();
});
