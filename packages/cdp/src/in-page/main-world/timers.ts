import { currentCause, enter, hold, type Cause } from './causes.ts';
import { apply, listen, nextFrame, now, sourceOf, wrap, type Callable } from './natives.ts';

const LONGEST_AWAITED_TIMER_MS = 500;
/** A callback that reschedules itself this quickly is a step of an animation or of rendering, not polling. */
const QUICK_STEP_MS = 50;
const LONGEST_RUN_OF_STEPS_MS = 600;
const FRAME_MS = 16;

const NativeError = Error;
let framesRequested = 0;
export const isAnimating = (): boolean => framesRequested > 0;

/** The cause of a callback that is scheduled now, if the action should wait for it. */
function causeOfScheduled(callback: unknown, delay: number): Cause | undefined {
  const parent = currentCause();
  if (!parent || delay > LONGEST_AWAITED_TIMER_MS) return undefined;
  const { watch, since } = parent;
  const signature = typeof callback === 'function' ? `${delay} ${sourceOf(callback)}` : 'task';
  // While a page loads, every clock and poll starts too, and none of them is worth even one period's wait.
  let repeats = watch.loading && delay >= QUICK_STEP_MS && isCalledFrom(callback);
  for (let cause: Cause | undefined = parent; cause && !repeats; cause = cause.parent)
    repeats = cause.signature === signature;
  const isStep = delay <= (watch.loading ? 4 : QUICK_STEP_MS) && now() - since < LONGEST_RUN_OF_STEPS_MS;
  return repeats && !isStep ? undefined : { watch, since, parent, signature };
}

function isCalledFrom(callback: unknown): boolean {
  try {
    const { name } = callback as Callable;
    return name !== '' && (new NativeError().stack ?? '').includes(` at ${name} (`);
  } catch {
    return false;
  }
}

type Releases = Record<string, (() => void) | undefined>;

function trackScheduler(name: string, releases: Releases): void {
  const isFrame = name === 'requestAnimationFrame';
  wrap(window, name, (original, self, args) => {
    const callback = args[0];
    if (typeof callback !== 'function') return apply(original, self, args);
    // Some libraries debounce with an interval, so the first tick of one that an action starts is awaited.
    const startedByLoad = name === 'setInterval' && currentCause()?.watch.loading;
    let cause = startedByLoad ? undefined : causeOfScheduled(callback, isFrame ? FRAME_MS : +(args[1] as number) || 0);
    const release = hold(cause);
    args[0] = function (this: unknown, ...passed: unknown[]): unknown {
      enter(cause);
      cause = undefined;
      releases[id]?.();
      return apply(callback, this, passed) as unknown;
    };
    const id = apply(original, self, args) as number;
    if (isFrame) framesRequested++;
    releases[id] = () => {
      delete releases[id];
      if (isFrame) framesRequested--;
      release();
    };
    return id;
  });
}

function trackCanceller(name: string, releases: Releases): void {
  wrap(window, name, (original, self, args) => {
    if (typeof args[0] === 'number') releases[args[0]]?.();
    return apply(original, self, args);
  });
}

/** React and others schedule their rendering through a message port. */
function trackPorts(): void {
  const { port1, port2 } = new MessageChannel();
  const post = port2.postMessage.bind(port2);
  const tasks: Releases = Object.create(null) as Releases;
  let posted = 0;
  let run = 0;
  listen(port1, 'message', () => {
    tasks[run]?.();
    delete tasks[run++];
  });
  port1.start();
  const enqueue = (task: () => void) => {
    tasks[posted++] = task;
    post(0);
  };
  wrap(MessagePort.prototype, 'postMessage', (original, self, args) => {
    const cause = causeOfScheduled(undefined, 0);
    if (!cause) return apply(original, self, args);
    const release = hold(cause);
    enqueue(() => {
      enter(cause);
      enqueue(release);
    });
    return apply(original, self, args);
  });
}

export function trackTimers(): void {
  const timers = Object.create(null) as Releases;
  const frames = Object.create(null) as Releases;
  trackScheduler('setTimeout', timers);
  trackScheduler('setInterval', timers);
  trackScheduler('requestAnimationFrame', frames);
  trackCanceller('clearTimeout', timers);
  trackCanceller('clearInterval', timers);
  trackCanceller('cancelAnimationFrame', frames);
  trackPorts();
  // An observer first reports after the next frame, and lazy content loads from that report.
  wrap(IntersectionObserver.prototype, 'observe', (original, self, args) => {
    const cause = currentCause();
    const release = hold(cause);
    if (cause) nextFrame(() => nextFrame(release));
    return apply(original, self, args);
  });
}
