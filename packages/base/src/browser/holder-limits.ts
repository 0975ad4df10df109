// Limits that the view, the server and the scripts in a page share. It imports nothing, so that a page's script can.

/** Of the text or the markup that crosses the clipboard. */
export const MAX_CLIPBOARD_LENGTH = 1_000_000;
export const MAX_CLIPBOARD_PICTURE_BYTES = 5 * 1024 ** 2;

export const MAX_FIND_LENGTH = 500;
