// Carries what the page copies to the person who drives, and with their consent their clipboard to the page.
import type { ClipboardContent } from '@wheelhouse/base';
import { MAX_CLIPBOARD_LENGTH, MAX_CLIPBOARD_PICTURE_BYTES } from '@wheelhouse/base/holder-limits';
import { report } from '../dom/bridge.ts';
import { rawValueOf } from '../masking/fields.ts';
import { hidesSecretIn } from '../masking/text.ts';
import { SIGNAL } from '../protocol.ts';
import { takesText } from '../semantics/roles.ts';
import { noteEdit } from '../typing/typing.ts';
import { textCopiedBy } from './status.ts';
import { afterPage, beforePage, listening, reportValue, tell } from './steps.ts';

let isAsking = false;
/** The text that the page was given, until the person's next press. */
let given = '';

/** As in any browser, a page gets at the clipboard only in answer to a press. */
const wasPressed = () => navigator.userActivation.isActive;

function base64Of(file: Blob): Promise<string | undefined> {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onloadend = () => resolve(typeof reader.result === 'string' ? reader.result.split(',')[1] : undefined);
    reader.readAsDataURL(file);
  });
}

function wordsIn(html: string): string {
  try {
    const { body } = new DOMParser().parseFromString(html, 'text/html');
    for (const source of body.querySelectorAll('script,style')) source.remove();
    return body.textContent;
  } catch {
    // The page's policy forbids parsing it.
    return html.replace(/<[^<>]*>/g, '');
  }
}

function copied(content: ClipboardContent): void {
  const Text = content.Text.slice(0, MAX_CLIPBOARD_LENGTH);
  if (Text || content.Html || content.Png) tell({ Kind: 'clipboard', ...content, Text });
}

async function passOn(data: DataTransfer): Promise<void> {
  const { signal } = listening;
  const html = data.getData('text/html');
  const words = html && wordsIn(html);
  // Tags may split a secret, so that it would not be found and masked in the markup.
  const isFit = html.length <= MAX_CLIPBOARD_LENGTH && !hidesSecretIn(words);
  const content = { Text: data.getData('text/plain') || words, Html: (isFit && html) || undefined };
  const [picture] = data.files;
  if (picture && picture.size > MAX_CLIPBOARD_PICTURE_BYTES) {
    const Reason = `The picture was not copied, since it is over ${MAX_CLIPBOARD_PICTURE_BYTES / 1024 ** 2} MB.`;
    tell({ Kind: 'failure', Reason });
    return copied(content);
  }
  const Png = picture && (await base64Of(picture));
  if (!signal.aborted) copied({ ...content, Png });
}

/** The page can send this event too, so the browser's own conditions are checked here. */
function onAsked(event: Event): void {
  const { featurePolicy } = document as { featurePolicy?: { allowsFeature(name: string): boolean } };
  if (!wasPressed() || !isSecureContext || featurePolicy?.allowsFeature('clipboard-read') === false) return;
  event.preventDefault();
  if (!isAsking) report({ kind: 'reading-clipboard', isRich: (event as CustomEvent<unknown>).detail === 'read' });
  isAsking = true;
}

/** Without content, the person has refused. */
export function giveClipboard(content?: ClipboardContent): void {
  if (!isAsking) return;
  isAsking = false;
  given = content?.Text.trim() ?? '';
  const clipboardData = content && new DataTransfer();
  clipboardData?.setData('text/plain', content?.Text ?? '');
  if (content?.Html) clipboardData?.setData('text/html', content.Html);
  if (content?.Png) {
    const bytes = Uint8Array.from(atob(content.Png), (byte) => byte.charCodeAt(0));
    clipboardData?.items.add(new File([bytes], 'image.png', { type: 'image/png' }));
  }
  dispatchEvent(new ClipboardEvent(SIGNAL.clipboardGiven, { clipboardData }));
}

/** What the page's script puts in a field from the clipboard counts as typed, and is masked as that would be. */
function onValueSet(event: Event): void {
  const [field] = event.composedPath();
  if (!given || !(field instanceof Element) || !takesText(field)) return;
  const [value, text] = [rawValueOf(field), given].map((written) => written.replace(/[\s-]/g, ''));
  if (!value || !text || !(text.includes(value) || value.includes(text))) return;
  noteEdit(field, rawValueOf(field));
  reportValue(field);
}

export function watchClipboard(): void {
  const options = { signal: listening.signal, capture: true };
  /** The page may take longer to make what it copies than a press stays fresh. */
  let awaitedCopies = 0;
  for (const type of ['copy', 'cut'] as const)
    afterPage(type, (event) => wasPressed() && copied({ Text: textCopiedBy(event) ?? '' }));
  addEventListener(SIGNAL.copying, () => wasPressed() && awaitedCopies++, options);
  const onCopied = (event: Event) => {
    if (awaitedCopies === 0 || !(event instanceof ClipboardEvent) || !event.clipboardData) return;
    awaitedCopies--;
    void passOn(event.clipboardData);
  };
  addEventListener(SIGNAL.copied, onCopied, options);
  addEventListener(SIGNAL.askClipboard, onAsked, options);
  addEventListener(SIGNAL.valueSet, onValueSet, options);
  given = '';
  for (const type of ['mousedown', 'keydown'] as const) beforePage(type, () => (given = ''));
  listening.signal.addEventListener('abort', () => giveClipboard());
}
