import {
  apply,
  postUrgentTask,
  later,
  listen,
  nextFrame,
  now,
  observe,
  onCreate,
  prototypeOf,
  sourceOf,
  unlisten,
  whenSettled,
  wrap,
  wrapSetter,
  type Callable,
} from './natives.ts';

/** The work that one action, or the loading of the page, is still waiting for. */
interface Watch {
  pending: number;
  loading: boolean;
  /**
   * A script or module starts to run without any callback of ours, so any script without a known cause is attributed to
   * the action.
   */
  expectsScripts: boolean;
  askedPaths?: Record<string, boolean>;
}

/** Why a piece of script is running. Script without a cause is the page's own background activity. */
interface Cause {
  watch: Watch;
  /** When the last input or response on the way here arrived. */
  since: number;
  parent?: Cause;
  /** Identifies the timer that led here, so that one which sets itself again is seen to be periodic. */
  signature?: string;
}

let watch: Watch | undefined = { pending: 0, loading: true, expectsScripts: true };

// Browsers do not carry a context across `await`. So the cause is set whenever a callback that we know starts, and
// stays for the microtasks and unknown callbacks that follow it.
let current: Cause | undefined = { watch, since: now() };

const currentCause = (): Cause | undefined => (current?.watch === watch ? current : undefined);
export const currentWatch = (): object | undefined => watch;
export const isCausedByAction = (): boolean => currentCause()?.watch.loading === false;
export const isBusy = (): boolean => (watch?.pending ?? 0) > 0;
export const attributeToAction = (): void => enter(watch && { watch, since: now() });
const afterResponse = (cause: Cause | undefined): Cause | undefined =>
  cause && { watch: cause.watch, since: now(), parent: cause };

let willAttributeAgain = false;

function enter(cause: Cause | undefined): void {
  current = cause;
  if (currentCause() || !watch?.expectsScripts || willAttributeAgain) return;
  willAttributeAgain = true;
  postUrgentTask(() => {
    willAttributeAgain = false;
    if (watch?.expectsScripts && !currentCause()) attributeToAction();
  });
}

export function expectScripts(): void {
  if (watch) watch.expectsScripts = true;
  attributeToAction();
}

/** Keeps the action waiting until the returned function is called. */
function hold(cause: Cause | undefined): () => void {
  let held = cause?.watch;
  if (held) held.pending++;
  return () => {
    if (held) held.pending--;
    held = undefined;
  };
}

function onEntryPoint(event: Event): void {
  if (event.isTrusted) attributeToAction();
}

function onScriptLoad(event: Event): void {
  if (watch?.expectsScripts) onEntryPoint(event);
}

/** Called again for each action, since `document.open` drops a window's listeners. */
export function listenForEntryPoints(): void {
  const types = [
    'pointermove',
    'pointerdown',
    'pointerup',
    'click',
    'keydown',
    'keyup',
    'beforeinput',
    'input',
    'change',
    'wheel',
    'scroll',
    'drop',
    'resize',
    'popstate',
    'hashchange',
    'message',
    'DOMContentLoaded',
    'load',
  ];
  for (let index = 0; index < types.length; index++) observe(window, types[index] ?? '', onEntryPoint);
  // The loading of a script or an import is told to the document, but not to the window.
  observe(document, 'load', onScriptLoad);
}

export function beginWatch(): void {
  watch = { pending: 0, loading: false, expectsScripts: false };
  listenForEntryPoints();
  attributeToAction();
}

export function endWatch(): void {
  watch = undefined;
}

const MAX_AWAITED_TIMER_MS = 500;
/** A callback that reschedules itself this quickly is a step of an animation or of rendering, not polling. */
const QUICK_STEP_MS = 100;
const MIN_CLOCK_TICK_MS = 50;
const MAX_RUN_OF_STEPS_MS = 600;
const FRAME_MS = 16;

const NativeError = Error;
let framesRequested = 0;
export const isAnimating = (): boolean => framesRequested > 0;

/** The cause of a callback that is scheduled now, if the action should wait for it. */
function causeOfScheduled(callback: unknown, delay: number): Cause | undefined {
  const parent = currentCause();
  if (!parent || delay > MAX_AWAITED_TIMER_MS) return undefined;
  const { watch, since } = parent;
  const signature = typeof callback === 'function' ? `${delay} ${sourceOf(callback)}` : 'task';
  // Clocks and polling start while a page loads, and settling should not wait for any of them.
  let repeats = watch.loading && delay >= MIN_CLOCK_TICK_MS && isCalledFrom(callback);
  for (let cause: Cause | undefined = parent; cause && !repeats; cause = cause.parent)
    repeats = cause.signature === signature;
  const isStep = delay <= (watch.loading ? 4 : QUICK_STEP_MS) && now() - since < MAX_RUN_OF_STEPS_MS;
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
  const repeats = name === 'setInterval';
  wrap(window, name, (original, self, args) => {
    const callback = args[0];
    if (typeof callback !== 'function') return apply(original, self, args);
    const delay = isFrame ? FRAME_MS : +(args[1] as number) || 0;
    // An interval that an action starts is awaited like a timer that sets itself again: it may debounce or animate.
    let cause = repeats && currentCause()?.watch.loading ? undefined : causeOfScheduled(callback, delay);
    const awaitCall = () => {
      const release = hold(cause);
      if (isFrame) framesRequested++;
      releases[id] = () => {
        delete releases[id];
        if (isFrame) framesRequested--;
        release();
      };
    };
    args[0] = function (this: unknown, ...passed: unknown[]): unknown {
      enter(cause);
      releases[id]?.();
      cause = repeats ? causeOfScheduled(callback, delay) : undefined;
      if (cause) awaitCall();
      return apply(callback, this, passed) as unknown;
    };
    const id = apply(original, self, args) as number;
    awaitCall();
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

/** A message to a socket or worker may never be answered. */
const REPLY_WAIT_MS = 300;
const HISTORY_WAIT_MS = 150;
/** For a new worker's first message, and a picture that is loaded before it is shown. */
const START_WAIT_MS = 1500;

const causeKey = Symbol();
const awaitsLoadKey = Symbol();
const addressKey = Symbol();
type Tagged = { [causeKey]?: Cause; [addressKey]?: string; [awaitsLoadKey]?: boolean };

/** Holds the action until the promise settles, and attributes what follows to it. */
export const awaited = (promise: unknown): unknown => awaitedFor(currentCause(), promise);

function awaitedFor(cause: Cause | undefined, promise: unknown, holds = true): unknown {
  const release = hold(holds ? cause : undefined);
  const resume = () => {
    enter(afterResponse(cause));
    release();
  };
  // The page gets the derived promise, so that a rejection it ignores is still an unhandled one.
  return whenSettled(
    promise,
    (value) => (resume(), value),
    (error) => {
      resume();
      throw error;
    },
  );
}

const ASKS_FOR_NEWS = /poll|comet|[?&](since|wait|timeout)=/i;

/** The address of a plain `GET`. */
const addressOf = (method: unknown, address: unknown) =>
  typeof address === 'string' && (method === undefined || method === 'GET' || method === 'get') ? address : undefined;

/** A long poll has no cause, since only news would answer it. It asks again at a path that has just been asked. */
function causeOfRequest(address: string | undefined): Cause | undefined {
  const cause = currentCause();
  if (!cause || address === undefined) return cause;
  const asked = (cause.watch.askedPaths ??= Object.create(null) as Record<string, boolean>);
  const [path = ''] = address.split('?');
  if (asked[path] && ASKS_FOR_NEWS.test(address)) return undefined;
  asked[path] = true;
  return cause;
}

function trackPromise(owner: object | undefined, name: string): void {
  wrap(owner, name, (original, self, args) => awaited(apply(original, self, args)));
}

/** Holds the action until something that it has started sends its first event, or fails. Returns the release. */
function awaitStart(started: object, event: string): () => void {
  const cause = currentCause();
  const release = hold(cause);
  const resume = () => {
    unlisten(started, event, resume);
    enter(afterResponse(cause));
    release();
  };
  listen(started, event, resume);
  listen(started, 'error', release);
  later(release, START_WAIT_MS);
  return release;
}

const NativeImage = HTMLImageElement;

export function noteLoadListener(target: unknown): void {
  if (target instanceof NativeImage) (target as Tagged)[awaitsLoadKey] = true;
}

/** What a control may need before it can be shown. A page that is loading has its own grace for these. */
function trackParts(): void {
  const parts: [object | undefined, string][] = [
    [prototypeOf('FontFace'), 'load'],
    [Object.getPrototypeOf(document.fonts) as object, 'load'],
    [NativeImage.prototype, 'decode'],
    [window, 'createImageBitmap'],
    [WebAssembly, 'instantiate'],
    [WebAssembly, 'instantiateStreaming'],
  ];
  for (const [owner, name] of parts)
    wrap(owner, name, (original, self, args) => {
      const promise = apply(original, self, args);
      return isCausedByAction() ? awaited(promise) : promise;
    });
  wrapSetter(NativeImage.prototype, 'src', (original, self, args) => {
    apply(original, self, args);
    if (!isCausedByAction()) return;
    const image = self as HTMLImageElement & Tagged;
    if (image.isConnected) return;
    const release = awaitStart(image, 'load');
    // By then the page has attached it or its listener.
    postUrgentTask(() => (image.isConnected || !(image.onload ?? image[awaitsLoadKey])) && release());
  });
}

/** Holds the action from a call until an event, on the object called or the one that `emitterOf` picks. */
function trackUntil(
  owner: object | undefined,
  name: string,
  event: string,
  limitMs?: number,
  emitterOf = (self: unknown, _result: unknown) => self,
): void {
  wrap(owner, name, (original, self, args) => {
    const result = apply(original, self, args);
    const emitter = emitterOf(self, result) as Tagged;
    const cause = causeOfRequest(emitter[addressKey]);
    emitter[causeKey] = cause;
    if (!cause) return result;
    const release = hold(cause);
    const finish = () => {
      unlisten(emitter, event, finish);
      if (emitter[causeKey] === cause) delete emitter[causeKey];
      release();
    };
    listen(emitter, event, finish);
    if (limitMs) later(finish, limitMs);
    return result;
  });
}

export function trackRequests(): void {
  wrap(window, 'fetch', (original, self, args) => {
    const { method, keepalive: outlivesPage } = (args[1] ?? {}) as RequestInit;
    return awaitedFor(causeOfRequest(addressOf(method, args[0])), apply(original, self, args), !outlivesPage);
  });
  wrap(XMLHttpRequest.prototype, 'open', (original, self, args) => {
    const result = apply(original, self, args);
    (self as Tagged)[addressKey] = addressOf(args[0], args[1]);
    return result;
  });
  for (const body of ['json', 'text', 'blob', 'arrayBuffer', 'formData', 'bytes']) {
    trackPromise(Response.prototype, body);
    trackPromise(Blob.prototype, body);
  }
  for (const job of ['digest', 'encrypt', 'decrypt', 'sign']) trackPromise(window.SubtleCrypto?.prototype, job);

  const resumesOn = (event: string) => (emitter: Tagged) =>
    listen(emitter, event, () => enter(afterResponse(emitter[causeKey])));
  onCreate('XMLHttpRequest', (request) =>
    listen(request, 'readystatechange', () => {
      // `open` fires this too, from inside the page's own script.
      if ((request as XMLHttpRequest).readyState > 1) enter(afterResponse((request as Tagged)[causeKey]));
    }),
  );
  for (const name of ['WebSocket', 'EventSource', 'Worker'] as const)
    onCreate(name, (emitter) => {
      resumesOn('message')(emitter);
      if (name === 'Worker' && isCausedByAction()) awaitStart(emitter, 'message');
    });
  trackParts();

  trackUntil(XMLHttpRequest.prototype, 'send', 'loadend');
  trackUntil(WebSocket.prototype, 'send', 'message', REPLY_WAIT_MS);
  trackUntil(Worker.prototype, 'postMessage', 'message', REPLY_WAIT_MS);
  trackUntil(IDBDatabase.prototype, 'transaction', 'complete', REPLY_WAIT_MS, (_database, transaction) => transaction);
  for (const form of ['Text', 'DataURL', 'ArrayBuffer']) trackUntil(FileReader.prototype, `readAs${form}`, 'loadend');
  for (const move of ['back', 'forward', 'go'])
    trackUntil(History.prototype, move, 'popstate', HISTORY_WAIT_MS, () => window);
  wrap(Document.prototype, 'startViewTransition', (original, self, args) => {
    const transition = apply(original, self, args) as ViewTransition;
    const release = hold(currentCause());
    whenSettled(transition.updateCallbackDone, release, release);
    return transition;
  });
}
