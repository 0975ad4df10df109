// The page's clipboard is that of the person who drives. A clipboard event carries its content between the worlds.
import { SIGNAL } from '../protocol.ts';
import { apply, dispatch, listen, prototypeOf, send, unlisten, whenSettled, wrap } from './natives.ts';
import { awaited } from './tracking.ts';

const TEXT_TYPES = ['text/plain', 'text/html'];
const PICTURE_TYPE = 'image/png';

async function contentOf(item: ClipboardItem | undefined): Promise<DataTransfer> {
  const content = new DataTransfer();
  for (const type of item?.types ?? []) {
    const blob = await item?.getType(type);
    if (blob && TEXT_TYPES.includes(type)) content.setData(type, await blob.text());
    if (blob && type === PICTURE_TYPE) content.items.add(new File([blob], 'image.png', { type }));
  }
  return content;
}

function textAsContent(text: string): DataTransfer {
  const content = new DataTransfer();
  content.setData('text/plain', text);
  return content;
}

function itemsOf(content: DataTransfer): ClipboardItem[] {
  const parts: Record<string, Blob> = {};
  for (const type of TEXT_TYPES) if (content.getData(type)) parts[type] = new Blob([content.getData(type)], { type });
  if (content.files[0]) parts[PICTURE_TYPE] = content.files[0];
  return Object.keys(parts).length > 0 ? [new ClipboardItem(parts)] : [];
}

export function watchCopies(): void {
  for (const method of ['writeText', 'write'])
    wrap(prototypeOf('Clipboard'), method, (original, self, args) => {
      const written = apply(original, self, args);
      send(window, SIGNAL.copying, '');
      const copy = async () => {
        const clipboardData =
          method === 'write'
            ? await contentOf((args[0] as ClipboardItem[] | undefined)?.[0]).catch(() => new DataTransfer())
            : textAsContent(String(args[0]));
        const text = clipboardData.getData('text/plain') || clipboardData.getData('text/html');
        dispatch(window, new ClipboardEvent(SIGNAL.copied, { clipboardData }));
        try {
          await written;
        } catch (error) {
          send(window, SIGNAL.asked, `copy false ${text}`);
          throw error;
        }
        send(window, SIGNAL.asked, `copy true ${text}`);
      };
      whenSettled(written, Boolean, Boolean);
      return awaited(copy());
    });
}

/** The browser remembers that it has refused the agent a reading, and a page that is told so would not ask a person. */
export function keepReadingOpen(): void {
  const reopen = (status: unknown) =>
    (status as PermissionStatus).state === 'denied'
      ? Object.defineProperty(status, 'state', { value: 'prompt' })
      : status;
  wrap(prototypeOf('Permissions'), 'query', (original, self, args) => {
    const answer = apply(original, self, args);
    const isReading = (args[0] as { name?: unknown } | undefined)?.name === 'clipboard-read';
    return isReading ? (answer as Promise<unknown>).then(reopen) : answer;
  });
}

/** What the method resolves to once the person has answered. Undefined if there is nobody to ask. */
export function readFromPerson(method: 'read' | 'readText'): Promise<unknown> | undefined {
  if (dispatch(window, new CustomEvent(SIGNAL.askClipboard, { detail: method, cancelable: true }))) return undefined;
  return new Promise((resolve, reject) => {
    const hear = (event: Event) => {
      unlisten(window, SIGNAL.clipboardGiven, hear);
      const content = (event as ClipboardEvent).clipboardData;
      if (content) resolve(method === 'read' ? itemsOf(content) : content.getData('text/plain'));
      else reject(new DOMException('Read permission denied.', 'NotAllowedError'));
    };
    listen(window, SIGNAL.clipboardGiven, hear);
  });
}
