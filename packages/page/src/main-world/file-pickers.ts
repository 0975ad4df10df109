// No protocol can answer these pickers, so they go by way of a file input's chooser and a download.
import { handleOf } from './file-handles.ts';
import { apply, wrap } from './natives.ts';
import { attributeToAction } from './tracking.ts';

interface PickerOptions {
  multiple?: boolean;
  suggestedName?: string;
  types?: { accept?: Record<string, string | string[]> }[];
}

const acceptedBy = ({ types = [] }: PickerOptions) => types.flatMap(({ accept = {} }) => Object.entries(accept));

/** Cancels the picker that is open. It also keeps that one's input, which is in no document, from being collected. */
let cancelOpen: (() => void) | undefined;

function pickFiles(options: PickerOptions): Promise<FileSystemFileHandle[]> {
  cancelOpen?.();
  const input = Object.assign(document.createElement('input'), {
    type: 'file',
    multiple: Boolean(options.multiple),
    accept: acceptedBy(options).flat(2).join(),
  });
  return new Promise((resolve, reject) => {
    cancelOpen = () => input.dispatchEvent(new Event('cancel'));
    input.addEventListener('cancel', () => reject(new DOMException('The user aborted a request.', 'AbortError')));
    input.addEventListener('change', () => {
      attributeToAction();
      resolve(Array.from(input.files ?? [], handleOf));
    });
    input.click();
  });
}

function pickPlaceToSave(options: PickerOptions): Promise<FileSystemFileHandle> {
  const [extension = ''] = acceptedBy(options).flatMap(([, extensions]) => extensions);
  return Promise.resolve(handleOf(new File([], options.suggestedName || `download${extension}`)));
}

export function replaceFilePickers(): void {
  const replace = (name: string, pick: (options: PickerOptions) => Promise<unknown>) =>
    // Without a gesture, the browser's own refuses.
    wrap(window, name, (original, self, args) =>
      navigator.userActivation.isActive ? pick(args[0] ?? {}) : apply(original, self, args),
    );
  replace('showOpenFilePicker', pickFiles);
  replace('showSaveFilePicker', pickPlaceToSave);
}
