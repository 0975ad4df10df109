// Tells the isolated world when the page prints, and of the files that it makes.
import { SIGNAL } from '../protocol.ts';
import { apply, dispatch, listen, wrap } from './natives.ts';

const NativeEvent = Event;
const NativeCustomEvent = CustomEvent;
const NativeBlob = Blob;
// oxlint-disable-next-line typescript/unbound-method -- it is called through `apply`
const { adoptNode } = Document.prototype;

export function trackDocuments(bridge: Node): void {
  /** Returns false if the isolated world objects. A popup's first real document must take the bridge over. */
  const tell = (name: string, detail?: unknown) =>
    dispatch(apply(adoptNode, document, [bridge]), new NativeCustomEvent(name, { detail, cancelable: true }));

  let state: 'idle' | 'due' | 'printing' = 'idle';
  function print(): void {
    state = 'printing';
    dispatch(window, new NativeEvent('beforeprint'));
    tell(SIGNAL.print);
    dispatch(window, new NativeEvent('afterprint'));
    state = 'idle';
  }
  function printIfDue(): void {
    if (state === 'due') print();
  }

  wrap(window, 'print', () => {
    if (state !== 'idle') return;
    // As in Chrome, a script that prints while the page is being parsed gets the whole page.
    if (document.readyState !== 'loading' || !document.currentScript) return print();
    state = 'due';
    listen(window, 'load', printIfDue);
  });
  wrap(window, 'close', (original, self, args) => {
    printIfDue();
    return apply(original, self, args);
  });

  wrap(URL, 'createObjectURL', (original, self, args) => {
    const url = apply(original, self, args);
    if (args[0] instanceof NativeBlob) tell(SIGNAL.blobMade, { url, blob: args[0] });
    return url;
  });
  wrap(URL, 'revokeObjectURL', (original, self, args) =>
    typeof args[0] !== 'string' || tell(SIGNAL.blobRevoked, args[0]) ? apply(original, self, args) : undefined,
  );
}
