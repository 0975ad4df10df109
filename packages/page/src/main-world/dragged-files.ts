// The browser drags nothing but an empty text, and while it does, the page is shown files in its place. So the browser
// has no file that it could open, it needs none on its own disk, and it shows whether the page took them.
import { SIGNAL } from '../protocol.ts';
import { entryOf, handleOf } from './file-handles.ts';
import { answerYes, apply, listen, observe, type Callable } from './natives.ts';

let stage: 'dragged' | 'dropped' | 'taken' = 'dragged';
let restorers: (() => void)[] = [];

function noteDrop(): void {
  if (stage === 'dragged') stage = 'dropped';
}

function replace(prototype: object, name: string, using: (native: PropertyDescriptor) => PropertyDescriptor): void {
  const native = Object.getOwnPropertyDescriptor(prototype, name);
  if (!native) return;
  Object.defineProperty(prototype, name, using(native));
  restorers.push(() => Object.defineProperty(prototype, name, native));
}

function endDrag(): void {
  for (const restore of restorers) restore();
  restorers = [];
}

function beginDrag(event: Event): void {
  const carried = (event as DragEvent).dataTransfer;
  endDrag();
  stage = 'dragged';
  // `document.open` drops a window's listeners.
  observe(window, 'drop', noteDrop);
  // Any other transfer is one that the page has made for itself.
  const isTheDrag = (transfer: DataTransfer) => transfer.effectAllowed !== 'none';
  for (const name of ['files', 'items', 'types']) {
    replace(DataTransfer.prototype, name, (native) => ({
      get(this: DataTransfer): unknown {
        const isShown = isTheDrag(this) && (name !== 'files' || stage !== 'dragged');
        if (isShown && stage === 'dropped' && name !== 'types') stage = 'taken';
        return apply(Reflect.get(native, 'get') as Callable, isShown ? carried : this, []);
      },
    }));
  }
  // Until the drop, a page learns only what kinds of file are coming.
  replace(DataTransferItem.prototype, 'getAsFile', (native) => ({
    value(this: DataTransferItem): unknown {
      return stage === 'dragged' ? null : apply(native.value as Callable, this, []);
    },
  }));
  const fromFile = (convert: (file: File) => unknown) => () => ({
    value(this: DataTransferItem): unknown {
      const file = this.getAsFile();
      return file && convert(file);
    },
  });
  replace(DataTransferItem.prototype, 'webkitGetAsEntry', fromFile(entryOf));
  replace(
    DataTransferItem.prototype,
    'getAsFileSystemHandle',
    fromFile((file) => Promise.resolve(handleOf(file))),
  );
}

export function listenForDraggedFiles(bridge: Node): void {
  // Ahead of any listener of the page's.
  observe(window, 'drop', noteDrop);
  listen(bridge, SIGNAL.beginDrag, beginDrag);
  listen(bridge, SIGNAL.endDrag, endDrag);
  listen(bridge, SIGNAL.wasDropped, (event) => stage !== 'dragged' && answerYes(event));
  listen(bridge, SIGNAL.wasDropTaken, (event) => stage === 'taken' && answerYes(event));
}
