import { MAX_SILENCE_MS } from '@wheelhouse/base';

const TICK_MS = 100;
/** A later tick means that this page was busy, asleep or throttled, and could not have heard anything meanwhile. */
const MAX_TICK_MS = 1000;

/** Calls `onSilence` when nothing has fed it for `MAX_SILENCE_MS`, until `signal` aborts. Returns what feeds it. */
export function watchdog(onSilence: () => void, signal: AbortSignal): () => void {
  let silentMs = 0;
  let countedAt = performance.now();
  const timer = setInterval(() => {
    const wasSilent = silentMs >= MAX_SILENCE_MS;
    silentMs += Math.min(performance.now() - countedAt, MAX_TICK_MS);
    countedAt = performance.now();
    if (!wasSilent && silentMs >= MAX_SILENCE_MS) onSilence();
  }, TICK_MS);
  signal.addEventListener('abort', () => clearInterval(timer), { once: true });
  return () => {
    silentMs = 0;
    countedAt = performance.now();
  };
}
