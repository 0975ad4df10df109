// The person's own clipboard. Both ways reject where their browser denies it.
import { MAX_CLIPBOARD_PICTURE_BYTES, WheelhouseError, type ClipboardContent } from '@wheelhouse/base';
import { base64Of } from './files.ts';

export async function writeClipboard({ Text, Html, Png }: ClipboardContent): Promise<void> {
  if (!Html && !Png) return navigator.clipboard.writeText(Text);
  const picture = Png && Uint8Array.from(atob(Png), (byte) => byte.charCodeAt(0));
  const parts = Object.entries({ 'text/plain': Text, 'text/html': Html, 'image/png': picture }).flatMap(
    ([type, part]) => (part ? [[type, new Blob([part], { type })] as const] : []),
  );
  await navigator.clipboard.write([new ClipboardItem(Object.fromEntries(parts))]);
}

/** With `isRich`, its markup and its picture too. */
export async function readClipboard(isRich: boolean): Promise<ClipboardContent> {
  if (!isRich) return { Text: await navigator.clipboard.readText() };
  const [item] = await navigator.clipboard.read();
  const part = async (type: string) => (item?.types.includes(type) ? item.getType(type) : undefined);
  const [text, html, picture] = await Promise.all([part('text/plain'), part('text/html'), part('image/png')]);
  if (picture && picture.size > MAX_CLIPBOARD_PICTURE_BYTES) {
    const words = `The picture on your clipboard is over ${MAX_CLIPBOARD_PICTURE_BYTES / 1024 ** 2} MB. Copy a smaller one.`;
    throw new WheelhouseError('too-large', words, { forPeople: true });
  }
  return { Text: (await text?.text()) ?? '', Html: await html?.text(), Png: picture && (await base64Of(picture)) };
}
