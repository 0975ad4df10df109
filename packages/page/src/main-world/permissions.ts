// What a page asks of the browser. Nobody could answer the browser's own prompts, so none is left open.
import type { BrowserRequest } from '@wheelhouse/base';
import { SIGNAL } from '../protocol.ts';
import { keepReadingOpen, readFromPerson, watchCopies } from './clipboard.ts';
import { apply, later, listen, send, whenSettled, wrap, prototypeOf, type Callable } from './natives.ts';
import { awaited, isCausedByAction } from './tracking.ts';

/** A browser that was not told to refuse prompts shows them, and is given this long before the page is refused. */
const PROMPT_WAIT_MS = 1000;

const NativePromise = Promise;
const NativeException = DOMException;
const permissions = navigator.permissions as Permissions | undefined;
const queryPermission = permissions?.query.bind(permissions);
const told = Object.create(null) as Record<string, boolean | undefined>;

/** Returns the function that tells of the answer. A page that keeps asking by itself is told of once. */
function asking(request: BrowserRequest, text = ''): (given: boolean) => void {
  const isCaused = isCausedByAction();
  return (given) => {
    if (isCaused || told[request] !== given) send(window, SIGNAL.asked, `${request} ${given} ${text}`);
    told[request] = given;
  };
}

const refusal = (name = 'NotAllowedError') => new NativeException('The request was declined.', name);

/** Answers as a person does who closes the chooser. It takes a task, or a page that asks again at once would freeze. */
function decline(request: BrowserRequest, answer: unknown, text?: string): unknown {
  asking(request, text)(false);
  return awaited(
    new NativePromise((resolve, reject) => later(answer instanceof NativeException ? reject : resolve, 0, answer)),
  );
}

function ifUnanswered(permission: string, refuse: () => void): void {
  const check = (status: unknown) => (status as PermissionStatus).state === 'granted' || refuse();
  later(() => whenSettled(queryPermission?.({ name: permission as PermissionName }), check, refuse), PROMPT_WAIT_MS);
}

/** Passes on the browser's own answer. `denied` is how the method says no, if not by an error. */
function relay(request: BrowserRequest, permission: string, promise: unknown, denied?: string | never[]): unknown {
  const tell = asking(request);
  const answer = new NativePromise((resolve, reject) => {
    whenSettled(promise, resolve, reject);
    ifUnanswered(permission, () => (denied ? resolve(denied) : reject(refusal())));
  });
  const isGiven = (value: unknown) =>
    !denied || (typeof denied === 'string' ? value === 'granted' : (value as unknown[]).length > 0);
  return awaited(
    whenSettled(
      answer,
      (value) => (tell(isGiven(value)), value),
      (error) => {
        tell(false);
        throw error;
      },
    ),
  );
}

type CredentialOptions = Partial<Record<'publicKey' | 'digital' | 'mediation', unknown>> & {
  identity?: { mode?: string };
  signal?: AbortSignal;
};

function watchCredentials(): void {
  for (const method of ['get', 'create'])
    wrap(prototypeOf('CredentialsContainer'), method, (original, self, args) => {
      const { publicKey, digital, identity, mediation, signal } = (args[0] ?? {}) as CredentialOptions;
      // A conditional request only offers itself beside a field, and is meant to stay open.
      const prompts = (publicKey ?? digital ?? identity?.mode === 'active') && mediation !== 'conditional';
      if (!prompts || signal?.aborted) return apply(original, self, args);
      return decline(publicKey ? (method === 'get' ? 'passkey' : 'new-passkey') : 'identity', refusal());
    });
}

function watchChoosers(): void {
  const choosers: [owner: string, method: string, request: BrowserRequest, error?: string][] = [
    ['MediaDevices', 'getDisplayMedia', 'screen', 'NotAllowedError'],
    ['USB', 'requestDevice', 'usb', 'NotFoundError'],
    ['Bluetooth', 'requestDevice', 'bluetooth', 'NotFoundError'],
    ['Serial', 'requestPort', 'serial', 'NotFoundError'],
    ['HID', 'requestDevice', 'hid'],
    ['PresentationRequest', 'start', 'display', 'NotAllowedError'],
    ['RemotePlayback', 'prompt', 'display', 'NotAllowedError'],
    ['EyeDropper', 'open', 'colour', 'AbortError'],
    ['PaymentRequest', 'show', 'payment', 'AbortError'],
  ];
  for (const [owner, method, request, error] of choosers)
    wrap(prototypeOf(owner), method, () => decline(request, error ? refusal(error) : []));
  wrap(Navigator.prototype, 'share', (_original, _self, args) => {
    const { url, text, title } = (args[0] ?? {}) as ShareData;
    return decline('share', refusal('AbortError'), url ?? text ?? title);
  });
}

function watchPermissions(): void {
  const prompts: [owner: unknown, method: string, BrowserRequest, permission: string, denied?: string | never[]][] = [
    [window.Notification, 'requestPermission', 'notifications', 'notifications', 'denied'],
    [prototypeOf('PushManager'), 'subscribe', 'notifications', 'notifications'],
    [Navigator.prototype, 'requestMIDIAccess', 'midi', 'midi'],
    [Document.prototype, 'requestStorageAccess', 'cookies', 'storage-access'],
    [Reflect.get(window, 'IdleDetector'), 'requestPermission', 'presence', 'idle-detection', 'denied'],
    [window, 'getScreenDetails', 'display', 'window-management'],
    [window, 'queryLocalFonts', 'fonts', 'local-fonts', []],
  ];
  for (const [owner, method, request, permission, denied] of prompts)
    wrap(owner as object | undefined, method, (original, self, args) =>
      relay(request, permission, apply(original, self, args), denied),
    );
  for (const method of ['readText', 'read'] as const)
    wrap(
      prototypeOf('Clipboard'),
      method,
      (original, self, args) => readFromPerson(method) ?? relay('paste', 'clipboard-read', apply(original, self, args)),
    );
  wrap(prototypeOf('MediaDevices'), 'getUserMedia', (original, self, args) => {
    const { audio, video } = (args[0] ?? {}) as MediaStreamConstraints;
    const device = video ? 'camera' : 'microphone';
    return relay(audio && video ? 'camera-and-microphone' : device, device, apply(original, self, args));
  });
  wrap(prototypeOf('webkitSpeechRecognition'), 'start', (original, self, args) => {
    const result = apply(original, self, args);
    const started = new NativePromise((resolve, reject) => {
      listen(self, 'start', resolve);
      listen(self, 'error', reject);
    });
    whenSettled(relay('microphone', 'microphone', started), Boolean, Boolean);
    return result;
  });
}

const LOCATION_DENIED = {
  code: 1,
  message: 'User denied Geolocation',
  PERMISSION_DENIED: 1,
  POSITION_UNAVAILABLE: 2,
  TIMEOUT: 3,
};

function watchLocation(): void {
  for (const method of ['getCurrentPosition', 'watchPosition'])
    wrap(prototypeOf('Geolocation'), method, (original, self, args) => {
      const [onPosition, onError] = args as (Callable | undefined)[];
      if (typeof onPosition !== 'function') return apply(original, self, args);
      const tell = asking('location');
      let answered: (() => void) | undefined;
      // The page hears after the action has resumed, so that what it does with the answer is waited for too.
      const resumed = awaited(new NativePromise<void>((resolve) => (answered = resolve)));
      const pass = (given: boolean, callback: Callable | undefined) => (value: unknown) => {
        if (answered) tell(given);
        answered?.();
        answered = undefined;
        whenSettled(resumed, () => callback?.(value), Boolean);
      };
      const refuse = pass(false, onError);
      ifUnanswered('geolocation', () => answered && refuse(LOCATION_DENIED));
      return apply(original, self, [pass(true, onPosition), refuse, args[2]]);
    });
}

export function watchRequests(): void {
  watchCredentials();
  watchChoosers();
  watchPermissions();
  watchLocation();
  watchCopies();
  keepReadingOpen();
}
