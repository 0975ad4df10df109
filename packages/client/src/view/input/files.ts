// The person's own files, as they are chosen or dropped.
import { MAX_CHOSEN_BYTES, MAX_CHOSEN_FILES, WheelhouseError, type HumanInputOf } from '@wheelhouse/base';

const LIMITS = `Up to ${MAX_CHOSEN_BYTES / 1024 ** 2} MB and ${MAX_CHOSEN_FILES} files can be sent at a time.`;

const refusal = (words: string) => new WheelhouseError('bad-input', words, { forPeople: true });

export function base64Of(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).split(',').at(1) ?? '');
    reader.onerror = () => reject(new Error('It could not be read.'));
    reader.readAsDataURL(blob);
  });
}

export async function encodeFiles(files: File[]): Promise<HumanInputOf<'drop'>['Files']> {
  if (files.length > MAX_CHOSEN_FILES || files.reduce((sum, { size }) => sum + size, 0) > MAX_CHOSEN_BYTES)
    throw refusal(`That is too much. ${LIMITS}`);
  const encode = (file: File) =>
    base64Of(file).then(
      (Base64) => ({ Name: file.name, Base64 }),
      () => Promise.reject(refusal(`${file.name} could not be read. Only files can be sent, and no folders.`)),
    );
  return Promise.all(files.map(encode));
}

export interface Dropped {
  files: File[];
  pointer: { clientX: number; clientY: number };
  /** False on whatever the view lays over the picture. */
  isOnPicture: boolean;
}

/** Takes the files that are dropped on the view around `surface`, until `signal` aborts. The browser would open them. */
export function captureDrops(surface: HTMLElement, onDrop: (dropped: Dropped) => void, signal: AbortSignal): void {
  function hear(event: Event): void {
    if (!(event instanceof DragEvent) || !event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    // Nor are they for a drop zone of the app around the view.
    event.stopPropagation();
    event.dataTransfer.dropEffect = 'copy';
    const files = event.type === 'drop' ? [...event.dataTransfer.files] : [];
    if (files.length > 0) onDrop({ files, pointer: event, isOnPicture: event.composedPath().includes(surface) });
  }
  for (const type of ['dragenter', 'dragover', 'drop']) surface.getRootNode().addEventListener(type, hear, { signal });
}
