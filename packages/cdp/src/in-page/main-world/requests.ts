import { afterResponse, currentCause, enter, hold, type Cause } from './causes.ts';
import { apply, later, listen, onCreate, unlisten, whenSettled, wrap } from './natives.ts';

/** A message to a socket or worker may never be answered. */
const REPLY_WAIT_MS = 300;
const HISTORY_WAIT_MS = 150;

const causeKey = Symbol();
type Tagged = { [causeKey]?: Cause };

function trackPromise(owner: object | undefined, name: string): void {
  wrap(owner, name, (original, self, args) => {
    const promise = apply(original, self, args);
    const cause = currentCause();
    const outlivesPage = name === 'fetch' && (args[1] as RequestInit | undefined)?.keepalive;
    const release = hold(outlivesPage ? undefined : cause);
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
    const cause = currentCause();
    const emitter = emitterOf(self, result) as Tagged;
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
  trackPromise(window, 'fetch');
  for (const body of ['json', 'text', 'blob', 'arrayBuffer', 'formData', 'bytes']) {
    trackPromise(Response.prototype, body);
    trackPromise(Blob.prototype, body);
  }
  trackPromise(window.Clipboard?.prototype, 'writeText');
  for (const job of ['digest', 'encrypt', 'decrypt', 'sign']) trackPromise(window.SubtleCrypto?.prototype, job);

  const resumesOn = (event: string) => (emitter: Tagged) =>
    listen(emitter, event, () => enter(afterResponse(emitter[causeKey])));
  onCreate('XMLHttpRequest', (request) =>
    listen(request, 'readystatechange', () => {
      // `open` fires this too, from inside the page's own script.
      if ((request as XMLHttpRequest).readyState > 1) enter(afterResponse((request as Tagged)[causeKey]));
    }),
  );
  for (const name of ['WebSocket', 'EventSource', 'Worker'] as const) onCreate(name, resumesOn('message'));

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
