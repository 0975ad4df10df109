import type { Box } from '../../protocol.ts';

const LONGEST_PIECE = 400;

/** Neighbouring text of one paragraph, gathered until a block or a control interrupts it. */
export interface TextRun<Context> {
  anchor: Node;
  text: string;
  box: Box;
  preformatted: boolean;
  context: Context;
}

/** A page that sets `textContent` makes a new text node each time, so a first child goes by its parent. */
export const anchorOf = (text: Text): Node => (!text.previousSibling && text.parentElement ? text.parentElement : text);

/** Cuts long text after white space into pieces that join up again, each with an estimate of where it is. */
export function piecesOf(text: string, { left, right, top, bottom }: Box): { text: string; box: Box }[] {
  const pieces = [];
  const heightAt = (offset: number) => top + ((bottom - top) * offset) / text.length;
  for (let start = 0; start < text.length;) {
    let end = Math.min(start + LONGEST_PIECE, text.length);
    if (end < text.length) {
      const piece = text.slice(start, end);
      const breaks = [piece.lastIndexOf('\n'), piece.lastIndexOf('. ') + 1, piece.lastIndexOf(' ')];
      const cut = breaks.find((index) => index > LONGEST_PIECE / 3);
      end = cut ? start + cut + 1 : piece.isWellFormed() ? end : end - 1;
    }
    pieces.push({ text: text.slice(start, end), box: { left, right, top: heightAt(start), bottom: heightAt(end) } });
    start = end;
  }
  return pieces;
}
