import { distanceFrom } from '../dom/geometry.ts';
import { idOf } from '../dom/tree.ts';
import { textOf } from '../masking/text.ts';
import type { Box, Described, Line } from '../protocol.ts';
import { tidy } from '../semantics/names.ts';
import type { Surroundings } from './surroundings.ts';

const MAX_PIECE_LENGTH = 400;

/** Neighbouring text of one paragraph, gathered until a block or a control interrupts it. */
export interface TextRun {
  anchor: Node;
  text: string;
  box: Box;
  preformatted: boolean;
  context: Surroundings;
}

/** A page that sets `textContent` makes a new text node each time, so a first child goes by its parent. */
export const anchorOf = (text: Text): Node => (!text.previousSibling && text.parentElement ? text.parentElement : text);

/** Cuts long text after white space into pieces that join up again, each with an estimate of where it is. */
export function piecesOf(text: string, { left, right, top, bottom }: Box): { text: string; box: Box }[] {
  const pieces = [];
  const heightAt = (offset: number) => top + ((bottom - top) * offset) / text.length;
  for (let start = 0; start < text.length;) {
    let end = Math.min(start + MAX_PIECE_LENGTH, text.length);
    if (end < text.length) {
      const piece = text.slice(start, end);
      const breaks = [piece.lastIndexOf('\n'), piece.lastIndexOf('. ') + 1, piece.lastIndexOf(' ')];
      const cut = breaks.find((index) => index > MAX_PIECE_LENGTH / 3);
      end = cut ? start + cut + 1 : piece.isWellFormed() ? end : end - 1;
    }
    pieces.push({ text: text.slice(start, end), box: { left, right, top: heightAt(start), bottom: heightAt(end) } });
    start = end;
  }
  return pieces;
}

/** How far from the view, in viewport heights, content still counts as near. */
const NEAR_ABOVE = 0.5;
const NEAR_BELOW = 1.5;

/** Gathers a reading's lines, and knows what is near enough to the view to be one. */
export class LineWriter {
  readonly lines: Line[] = [];
  /** What was passed over for being too far away. */
  readonly passedOver = new Set<number | Element>();
  #run: TextRun | undefined;
  /** Undefined at the start of a paragraph. */
  #glue: string | undefined;
  readonly #screen = Math.max(innerHeight, 600);

  constructor(private readonly whole: boolean) {}

  get inParagraph(): boolean {
    return this.#run !== undefined;
  }

  isFar(distance: number, slack = 1): boolean {
    return (
      !this.whole && (distance < -NEAR_ABOVE * this.#screen * slack || distance > NEAR_BELOW * this.#screen * slack)
    );
  }

  passOver(what: number | Element, distance: number, around: Surroundings): void {
    this.passedOver.add(what);
    const last = this.lines.at(-1);
    if (last?.role === 'gap' && last.distance < 0 === distance < 0 && last.aside === around.aside) return;
    this.lines.push({ id: 0, key: '', role: 'gap', name: '', depth: around.depth, distance, aside: around.aside });
  }

  addText(node: Text, box: Box, preformatted: boolean, context: Surroundings): void {
    const plain = preformatted ? textOf(node) : textOf(node).replace(/\s+/g, ' ');
    const text = context.struck ? plain.replace(/\S(.*\S)?/s, '~~$&~~') : plain;
    const run = this.#run;
    if (!run) {
      this.#run = { anchor: anchorOf(node), text, box, preformatted, context };
      return;
    }
    run.text = context.struck ? (run.text + text).replace(/~~(\s*)~~/, '$1') : run.text + text;
    run.box = {
      left: Math.min(run.box.left, box.left),
      top: Math.min(run.box.top, box.top),
      right: Math.max(run.box.right, box.right),
      bottom: Math.max(run.box.bottom, box.bottom),
    };
    if (context.fresh) run.context = { ...run.context, fresh: true, wanted: true };
  }

  addSpace(space = ' '): void {
    if (this.#run) this.#run.text += space;
    else if (this.#glue !== undefined) this.#glue += space;
  }

  endParagraph(): void {
    this.#endRun();
    this.#glue = undefined;
  }

  addElement(described: Described, box: Box, around: Surroundings): Line {
    this.#endRun();
    return this.#add(described, String(described.id), distanceFrom(around.view, box), around);
  }

  #endRun(): void {
    const run = this.#run;
    if (!run) return;
    this.#run = undefined;
    const { context } = run;
    const id = idOf(run.anchor);
    const text = run.preformatted ? run.text.trim() : tidy(run.text);
    if (/^\s/.test(run.text)) this.addSpace(run.preformatted ? /^\s+/.exec(run.text)?.[0] : ' ');
    piecesOf(text, run.box).forEach(({ text: name, box }, index) => {
      const distance = distanceFrom(context.view, box);
      if (this.isFar(distance) && !context.wanted) this.passOver(id, distance, context);
      else this.#add({ id, role: context.textRole, name }, `${id}t${index || ''}`, distance, context);
    });
    if (/\s$/.test(run.text)) this.addSpace(run.preformatted ? run.text.slice(run.text.trimEnd().length) : ' ');
  }

  #add(described: Described, key: string, distance: number, { depth, aside, floating, fresh }: Surroundings): Line {
    const line = { ...described, key, depth, distance, glue: this.#glue, aside, floating, fresh };
    this.lines.push(line);
    this.#glue = '';
    return line;
  }
}
