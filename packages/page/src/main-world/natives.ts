// This runs among the page's own scripts, which may replace any built-in. So it keeps the originals, and uses no
// method of an array, map or string.

/* oxlint-disable typescript/unbound-method -- each is called through `apply` */
export const { apply, construct } = Reflect;
const { addEventListener, removeEventListener, dispatchEvent } = EventTarget.prototype;
const { preventDefault } = Event.prototype;
const functionSource = Function.prototype.toString;
const promiseThen = Promise.prototype.then;
/* oxlint-enable typescript/unbound-method */
const NativeProxy = Proxy;
const NativeCustomEvent = CustomEvent;

export const now = performance.now.bind(performance);
export const later = window.setTimeout.bind(window);
const { scheduler } = window as unknown as { scheduler: { postTask(task: () => void, options: object): unknown } };
const postTask = scheduler.postTask.bind(scheduler);
/** Runs after this task and its microtasks, ahead of the page's other tasks. */
export const postUrgentTask = (task: () => void): void => void postTask(task, { priority: 'user-blocking' });
export const nextFrame = window.requestAnimationFrame.bind(window);

export type Callable = (...args: unknown[]) => unknown;

export const listen = (target: unknown, type: string, listener: (event: Event) => void): void =>
  apply(addEventListener, target, [type, listener, { capture: true, passive: false }]);
export const unlisten = (target: unknown, type: string, listener: (event: Event) => void): void =>
  apply(removeEventListener, target, [type, listener, true]);
export const observe = (target: unknown, type: string, listener: (event: Event) => void): void =>
  apply(addEventListener, target, [type, listener, { capture: true, passive: true }]);
export const dispatch = (target: unknown, event: Event): boolean => apply(dispatchEvent, target, [event]);
/** Tells the isolated world, which gets only a string intact. */
export const send = (target: unknown, type: string, detail: string): boolean =>
  dispatch(target, new NativeCustomEvent(type, { detail, composed: true }));
export const answerYes = (event: Event): void => apply(preventDefault, event, []);
export const sourceOf = (callback: unknown): string => apply(functionSource, callback, []) as string;
export const whenSettled = (promise: unknown, fulfilled: Callable, rejected: Callable): unknown =>
  apply(promiseThen, promise, [fulfilled, rejected]);

/** Undefined where this browser, or a page that is not secure, lacks the interface. */
export const prototypeOf = (name: string): object | undefined =>
  (window as unknown as Record<string, { prototype: object } | undefined>)[name]?.prototype;

type Around = (original: Callable, self: unknown, args: unknown[]) => unknown;

/** Wraps a method, where the browser has it, in a proxy that still looks native. */
export function wrap(owner: object | undefined, name: string, around: Around): void {
  const methods = owner as Record<string, Callable | undefined> | undefined;
  if (methods?.[name]) methods[name] = new NativeProxy(methods[name], { apply: around });
}

export function wrapSetter(prototype: object, name: string, around: Around): void {
  const property = Object.getOwnPropertyDescriptor(prototype, name) as { set?: Callable };
  wrap(property, 'set', around);
  Object.defineProperty(prototype, name, property);
}

/** Sees each new instance before the page can add a listener to it. */
export function onCreate(
  name: 'XMLHttpRequest' | 'WebSocket' | 'EventSource' | 'Worker',
  seen: (instance: object) => void,
): void {
  const constructors = window as unknown as Record<string, new (...args: unknown[]) => object>;
  const original = constructors[name];
  if (!original) return;
  constructors[name] = new NativeProxy(original, {
    construct(target, args, newTarget) {
      const instance = construct(target, args, newTarget) as object;
      seen(instance);
      return instance;
    },
  });
}
