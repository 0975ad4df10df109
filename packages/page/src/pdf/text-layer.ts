// A page's words and links, in clear ink over its picture. PDF.js has such a layer too, but one without lines, link
// texts or the values of fields, all of which an outline needs.
import type { PDFDocumentProxy, PDFPageProxy } from 'pdfjs-dist';
import { SECRET_HIGHLIGHT } from '../protocol.ts';
import { TEXT_FONT, TEXT_SIZE, create } from './style.ts';

/** How much of a line's height is above its baseline. */
const ASCENT = 0.84;
/** In line heights: a wider gap between two runs is a space. */
const WORD_GAP = 0.15;
const HIDDEN_FLAGS = 0b10_0010;

type Rect = [left: number, bottom: number, right: number, top: number];

/** The fields of PDF.js's annotations that are read here. */
interface Annotation {
  subtype: string;
  rect: Rect;
  annotationFlags: number;
  url?: string;
  dest?: string | unknown[];
  fieldValue?: string | string[] | null;
  checkBox?: boolean;
  radioButton?: boolean;
  exportValue?: string;
  buttonValue?: string;
  password?: boolean;
  textContent?: string[];
}

/** Text in one direction and size, in the page's own units. */
interface Run {
  text: string;
  /** From the start of its baseline: x runs along the text, y is up, and both are in the page's units. */
  place: DOMMatrix;
  width: number;
  height: number;
  links: { from: number; to: number; href: string }[];
}

const ruler = new OffscreenCanvas(1, 1).getContext('2d');
if (ruler) ruler.font = TEXT_FONT;
const widthOf = (text: string) => ruler?.measureText(text).width || 1;

export async function textLayerOf(file: PDFDocumentProxy, page: PDFPageProxy): Promise<HTMLElement[]> {
  const [{ items, styles }, all] = await Promise.all([
    page.getTextContent(),
    page.getAnnotations() as Promise<Annotation[]>,
  ]);
  const annotations = all.filter(({ annotationFlags }) => !(annotationFlags & HIDDEN_FLAGS));
  const runs = items.flatMap((item): Run | [] => {
    if (!('str' in item) || item.str.trim() === '') return [];
    const [a = 1, b = 0, c = 0, d = 1, x = 0, y = 0] = item.transform as number[];
    const [along, height] = [Math.hypot(a, b) || 1, Math.hypot(c, d) || 1];
    const place = new DOMMatrix([a / along, b / along, c / height, d / height, x, y]);
    if (!styles[item.fontName]?.vertical) return { text: item.str, place, width: item.width, height, links: [] };
    const downwards = place.rotate(-90).translate(0, height * (0.5 - ASCENT));
    return { text: item.str, place: downwards, width: item.height, height, links: [] };
  });
  for (const annotation of annotations) addValue(runs, annotation);

  const toView = new DOMMatrix(page.getViewport({ scale: 1 }).transform);
  const bare: HTMLElement[] = [];
  for (const link of annotations.filter(({ subtype }) => subtype === 'Link')) {
    const href = await addressOf(file, link).catch(() => undefined);
    if (!href || runs.filter((run) => addLink(run, link.rect, href)).length > 0) continue;
    const [left, bottom, right, top] = link.rect;
    const anchor = Object.assign(anchorTo(href), { ariaLabel: href.replace('#page=', 'Page ') });
    const transform = toView.translate(left, bottom).toString();
    Object.assign(anchor.style, { transform, width: `${right - left}px`, height: `${top - bottom}px` });
    bare.push(anchor);
  }
  return [...paragraphsOf(runs, toView), ...bare];
}

/** What a field or a typed note says is drawn on the page, but is no part of its text. It joins the line that it is on. */
function addValue(runs: Run[], annotation: Annotation): void {
  const { fieldValue, checkBox, radioButton, exportValue, buttonValue, password, textContent, rect } = annotation;
  const mark = fieldValue === (exportValue ?? buttonValue) ? '☑' : '☐';
  const text = checkBox || radioButton ? mark : [fieldValue || textContent].flat().join(' ');
  if (password || text.trim() === '') return;
  const [left, bottom, right, top] = rect;
  const height = top - bottom;
  const place = new DOMMatrix().translate(left, top - height * ASCENT);
  const isLevel = ({ place: { f } }: Run) => f >= bottom && f <= top;
  const before = runs.findLastIndex((run) => isLevel(run) && run.place.e < left);
  const after = runs.findIndex((run) => run.place.f <= top);
  const index = before >= 0 ? before + 1 : after >= 0 ? after : runs.length;
  runs.splice(index, 0, { text, place, width: right - left, height, links: [] });
}

async function addressOf(file: PDFDocumentProxy, { url, dest }: Annotation): Promise<string | undefined> {
  if (url) return /^(https?|mailto|tel):/.test(url) ? url : undefined;
  const target: unknown = (typeof dest === 'string' ? await file.getDestination(dest) : dest)?.[0];
  if (target === undefined) return undefined;
  const index = typeof target === 'number' ? target : await file.getPageIndex(target as { num: number; gen: number });
  return `#page=${index + 1}`;
}

/** Makes a link of the run's words that lie in the rectangle. Says whether there are any. */
function addLink(run: Run, [left, bottom, right, top]: Rect, href: string): boolean {
  const { text, place, width, height, links } = run;
  const isInside = (along: number) => {
    const { x, y } = place.transformPoint({ x: along, y: height / 3 });
    return x >= left && x <= right && y >= bottom && y <= top;
  };
  if (place.b === 0 && (place.f > top || place.f + height < bottom)) return false;
  const stretch = width / widthOf(text);
  const words = [...text.matchAll(/\S+/g)].filter(
    ({ 0: word, index }) =>
      isInside((widthOf(text.slice(0, index + word.length)) - widthOf(word) / 2) * stretch) &&
      !links.some(({ from, to }) => index >= from && index < to),
  );
  const [first, last] = [words[0], words.at(-1)];
  if (first && last) links.push({ from: first.index, to: last.index + last[0].length, href });
  return first !== undefined;
}

/** A link in an embedded file leaves the page around it where it is. */
const anchorTo = (href: string, ...text: string[]) =>
  create('a', { href, rel: 'noopener', target: window === top || href.startsWith('#') ? '' : '_blank' }, ...text);

/** Each line is a paragraph, unless it goes on with the sentence of the one above. */
function paragraphsOf(runs: Run[], toView: DOMMatrix): HTMLElement[] {
  const paragraphs: HTMLElement[] = [];
  for (const [index, run] of runs.entries()) {
    const last = runs[index - 1];
    const { x, y } = last?.place.inverse().transformPoint({ x: run.place.e, y: run.place.f }) ?? { x: 0, y: 0 };
    const height = Math.max(run.height, last?.height ?? 0);
    const isSameLine = Math.abs(y) < height * 0.6;
    const isWrapped = y < 0 && y > -2 * height && x <= 0.5 && /^\p{Ll}/u.test(run.text);
    if (!last || !(isSameLine || isWrapped)) paragraphs.push(create('div'));
    else if (!isSameLine || Math.abs(x - last.width) > height * WORD_GAP) paragraphs.at(-1)?.append(' ');
    paragraphs.at(-1)?.append(spanOf(run, toView));
  }
  return paragraphs;
}

function spanOf({ text, place, width, height, links }: Run, toView: DOMMatrix): HTMLElement {
  const span = create('span');
  let end = 0;
  for (const { from, to, href } of links.toSorted((a, b) => a.from - b.from)) {
    if (from < end) continue;
    span.append(text.slice(end, from), anchorTo(href, text.slice(from, to)));
    end = to;
  }
  span.append(text.slice(end));
  span.style.transform = toView
    .multiply(place)
    .translate(0, height * ASCENT)
    .scale((width || height) / widthOf(text), -height / TEXT_SIZE)
    .toString();
  return span;
}

/**
 * The layer's letters lie only roughly over the picture's, so the bar on a secret could miss some. The whole run is
 * covered instead, and its other words are shown in the layer's own ink.
 */
export function coverSecrets(): void {
  for (const span of document.querySelectorAll('.masked')) span.classList.remove('masked');
  for (const { startContainer } of CSS.highlights.get(SECRET_HIGHLIGHT) ?? [])
    startContainer.parentElement?.closest('.text span')?.classList.add('masked');
}
