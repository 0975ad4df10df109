import { areasOf, boxOfArea } from '../dom/areas.ts';
import { floatingElements } from '../dom/layers.ts';
import { childrenOf, focusedElement, idOf, lineageOf, shadowRootOf } from '../dom/tree.ts';
import {
  LABEL_STANDS_IN,
  boxInFrame,
  boxOfContents,
  distanceFrom,
  drawsToggle,
  drawnBox,
  hasRoom,
  hidesSubtree,
  intersect,
  isOffPage,
  isTextLayerWord,
  isShown,
  overlaysStyledControl,
  mayHostDeclaredRoot,
  showsText,
  viewportBox,
} from '../dom/visibility.ts';
import type { Box, Line, ReadOptions } from '../protocol.ts';
import { cssTextOf, markerOf } from '../semantics/css-text.ts';
import { SHAPES, closerOf, isIcon, isWeek, tabClosedBy, takesDoubleClicks } from '../semantics/items.ts';
import { centreOf, colourOf, diffSignOf, extentOf } from '../semantics/looks.ts';
import {
  MAX_NAME_LENGTH,
  describe,
  fingerprintOf,
  isNamedByContent,
  labelsOf,
  nameOf,
  namesAControl,
} from '../semantics/names.ts';
import {
  ASIDE_ROLES,
  CONTAINER_ROLES,
  CONTROL_SELECTOR,
  FIELD_ROLES,
  PICTURE_ROLES,
  SURFACE_ROLES,
  TEXT_ROLES,
  behaviourOf,
  clickablesInside,
  codeEditorAround,
  codeEditorOf,
  holdsControl,
  isControlRole,
  isTrigger,
  noteCodeEditor,
  roleOf,
} from '../semantics/roles.ts';
import { detailsOf } from '../semantics/states.ts';
import { pageSurroundings, placed, scrollStates, within, type Surroundings } from './layout.ts';
import { ColumnGrid, LineWriter, cellsOf, inRowOrder, isHeaderRow, readsAsRow, textOfCell } from './line-writer.ts';
import { asControl, withoutRepeats } from './repeats.ts';

const UNREAD_TAGS = new Set(
  'head script style noscript template datalist area defs title desc symbol clipPath mask marker pattern'.split(' '),
);
/** A drawing without a name that is smaller is an ornament. */
const MIN_DRAWING_SIZE = 40;
const MAX_SHAPES_SEARCHED = 1000;
const HAS_SIGN = /^[\d\s|]*([+−-]|~~)/;

/** The frame inside each frame element, as the server has told us. */
export const frameIds = new WeakMap<Element, string>();

/** An element that is being read. */
interface Visit {
  element: Element;
  style: CSSStyleDeclaration;
  box: Box;
  around: Surroundings;
}

/** One pass over the rendered tree, in reading order, that skips whatever is far from the view. */
export class Walk {
  readonly writer: LineWriter;
  readonly shadowRoots: ShadowRoot[] = [];
  readonly possibleHosts: Element[] = [];
  readonly #focused = window === top || document.hasFocus() ? focusedElement() : undefined;
  readonly #leadsToChange: Set<Element>;
  #leadsToFloating: Set<Element> | undefined;
  #table: { grid: ColumnGrid; leadsToFirstRow: Element[] } = { grid: new ColumnGrid(), leadsToFirstRow: [] };

  constructor(
    private readonly options: ReadOptions,
    private readonly changed: ReadonlySet<Element> = new Set(),
  ) {
    this.writer = new LineWriter(options.whole ?? false);
    this.#leadsToChange = new Set([...changed].flatMap(lineageOf));
  }

  read(roots: Element[]): Line[] {
    if (roots.length === 0) return [];
    const page = pageSurroundings(this.options.view ?? viewportBox());
    // A modal may be deep inside the component that animates it.
    const around = roots.flatMap(lineageOf).flatMap((element) => shadowRootOf(element) ?? []);
    this.shadowRoots.push(...around);
    for (const root of roots)
      this.#element(root, root === document.documentElement ? page : { ...page, background: '' });
    this.writer.endParagraph();
    return this.writer.lines;
  }

  get isFull(): boolean {
    return this.writer.lines.length >= (this.options.maxLines ?? Infinity);
  }

  #element(element: Element, outer: Surroundings): void {
    if (UNREAD_TAGS.has(element.localName) || this.isFull || tabClosedBy(element)) return;
    if (element.localName === 'br') return this.writer.endParagraph();
    if (this.changed.has(element)) outer = { ...outer, fresh: true, wanted: true };
    const box = element.getBoundingClientRect();
    if (this.#passesOver(element, box, outer)) return;

    const style = getComputedStyle(element);
    const { display, position } = style;
    if (display === 'none' || element.hasAttribute('inert')) return;
    if (hidesSubtree(style, position) && !overlaysStyledControl(element, style)) return;
    noteCodeEditor(element, style);

    const isBlock =
      (!display.startsWith('inline') &&
        display !== 'contents' &&
        !display.startsWith('ruby') &&
        !isTextLayerWord(element, style)) ||
      element.localName === 'text';
    const apart = () =>
      isBlock ? this.writer.endParagraph() : display.startsWith('inline-') && this.writer.addSpace();
    apart();
    const visit = {
      element,
      style,
      box: display === 'contents' ? boxOfContents(element) : drawnBox(element, box),
      around: placed(outer, position),
    };
    const first = this.writer.lines.length;
    const marker = display === 'list-item' && !outer.aside && !outer.named ? markerOf(element, style) : '';
    if (marker) this.writer.withMarker(element, marker, box, visit.around, () => this.#byRole(visit));
    else this.#byRole(visit);
    apart();
    if (isBlock && display !== 'table-cell' && this.writer.lines.length === first + 1)
      this.#signDiffLine(element, first);
  }

  #signDiffLine(element: Element, index: number): void {
    const line = this.writer.lines[index];
    const sign = line?.role === 'text' || line?.role === 'row' ? diffSignOf(element) : undefined;
    if (line && sign && !HAS_SIGN.test(line.name)) line.name = `${sign} ${line.name}`;
  }

  #passesOver(element: Element, box: DOMRect, around: Surroundings): boolean {
    const distance = distanceFrom(around.view, box);
    // Stopping in the middle of a paragraph would leave half a sentence, so that takes a greater distance.
    if (around.wanted || box.height === 0 || !this.writer.isFar(distance, this.writer.inParagraph ? 3 : 1))
      return false;
    const overflowsIntoView =
      distance < 0 && !this.writer.isFar(Math.min(0, distance + element.scrollHeight - box.height));
    if (overflowsIntoView || this.#leadsToChange.has(element) || this.#table.leadsToFirstRow.includes(element))
      return false;
    if ((this.#leadsToFloating ??= new Set(floatingElements().flatMap(lineageOf))).has(element)) return false;
    if (isOffPage(box, around.scrolled) || !hasRoom(intersect(box, around.clip))) return true;
    this.writer.endParagraph();
    this.writer.passOver(element, distance, around);
    return true;
  }

  #byRole(visit: Visit): void {
    const { element, style, around } = visit;
    const role = roleOf(element);
    if (element instanceof HTMLLabelElement && element.control) return this.#label(visit, element.control);
    if (element instanceof HTMLLabelElement && namesAControl(element))
      return this.#children(visit, { ...within(around, element, style, visit.box), named: true });
    if (role === 'iframe' || frameIds.has(element)) return this.#frame(visit);
    if (isControlRole(role) || SURFACE_ROLES.has(role)) return this.#control(visit, role);
    const behaviour = around.named ? undefined : behaviourOf(element, style.cursor, around.cursor);
    if (behaviour && drawsToggle(element, visit.box)) return;
    if (role === 'row' && childrenOf(element).some((node) => node instanceof Element))
      return this.#row(visit, behaviour !== undefined);
    if (element.localName === 'img' && element.hasAttribute('usemap')) return this.#imageMap(visit);
    if (behaviour && (!CONTAINER_ROLES.has(role) || isTrigger(element)) && this.#canBeSeen(visit))
      return this.#control(visit, behaviour);
    if (element instanceof SVGSVGElement && (role === 'img' || !element.querySelector('text,a,foreignObject')))
      return this.#drawing(visit);
    if (PICTURE_ROLES.has(role)) return this.#picture(visit, role);

    const inner = within(around, element, style, visit.box);
    if (ASIDE_ROLES.has(role)) inner.aside = true;
    if (element.matches('caption,legend')) inner.named = true;
    if (TEXT_ROLES.has(role)) {
      this.writer.endParagraph();
      inner.textRole = role;
    }
    const scrolling = scrollStates(element, style);
    if (CONTAINER_ROLES.has(role) || scrolling)
      this.#container(visit, CONTAINER_ROLES.has(role) ? role : 'scrollarea', inner, scrolling);
    else this.#children(visit, inner);
    if (TEXT_ROLES.has(role)) this.writer.endParagraph();
  }

  #children(visit: Visit, inner: Surroundings): void {
    const { element } = visit;
    const root = shadowRootOf(element);
    if (root) this.shadowRoots.push(root);
    else if (mayHostDeclaredRoot(element, visit.box)) this.possibleHosts.push(element);
    const closed = element instanceof HTMLDetailsElement && !element.open;
    let readable: boolean | undefined;
    const drawn = inner.named ? undefined : cssTextOf(element);
    if (drawn) this.#cssText(visit, 'before', drawn.before, inner);
    for (const node of inRowOrder(childrenOf(element))) {
      if (closed && node.nodeName !== 'SUMMARY') continue;
      if (node instanceof Element) this.#element(node, inner);
      else if (!(node instanceof Text) || inner.named) continue;
      else if (!/\S/.test(node.data)) this.writer.addSpace(keepsNewlines(visit.style) ? node.data : ' ');
      else if ((readable ??= showsText(element, visit.style, inner.background))) this.#text(node, visit, inner);
    }
    if (drawn) this.#cssText(visit, 'after', drawn.after, inner);
  }

  #cssText({ element, style, box }: Visit, side: 'before' | 'after', text: string, inner: Surroundings): void {
    // An element whose only content is positioned has no room of its own.
    const place = hasRoom(box) ? box : { left: box.left, top: box.top, right: box.left + 2, bottom: box.top + 2 };
    if (this.#isReachable(place, inner))
      this.writer.addCssText(element, side, text, place, keepsNewlines(style), inner);
  }

  #text(node: Text, { element, style, box: outerBox }: Visit, inner: Surroundings): void {
    const fillsParent =
      style.display === 'inline' && !node.previousSibling && !node.nextSibling && node.parentNode === element;
    const box = fillsParent ? outerBox : boxOfContents(node);
    if (this.#isReachable(box, inner)) this.writer.addText(node, box, keepsNewlines(style), inner);
  }

  #isReachable(box: Box, around: Surroundings): boolean {
    return hasRoom(intersect(box, around.clip)) && !isOffPage(box, around.scrolled);
  }

  #canBeSeen({ element, style, box, around }: Visit): boolean {
    return style.visibility === 'visible' && this.#isReachable(hasRoom(box) ? box : boxOfContents(element), around);
  }

  #addControl(element: Element, role: string, { box, around }: Visit): Line {
    const line = this.writer.addElement(describe(element, role), box, around);
    Object.assign(line, detailsOf(element, role, line.name, this.options.whole), {
      actionable: true,
      focused: (this.#focused && element === (codeEditorAround(this.#focused) ?? this.#focused)) || undefined,
    });
    if (!line.name || element instanceof SVGElement) addLooks(line, element, box);
    return line;
  }

  #control(visit: Visit, role: string): void {
    const { element, style, box, around } = visit;
    const isListedAtLabel =
      Number(style.opacity) < 0.05 && element.matches(LABEL_STANDS_IN) && labelsOf(element).some(isShown);
    if (!this.#canBeSeen(visit) || isListedAtLabel) return;
    const line = this.#addControl(element, role, visit);
    if (role === 'canvas') line.states = extentOf(box);
    // Nobody can see or use it.
    const isBlank = role === 'clickable' && !line.name && !line.colour && !element.firstElementChild;
    if (isBlank && line.states?.includes('disabled')) return void this.writer.lines.pop();
    const closer = closerOf(element, role);
    const isApart = (inner: Element) => !closer?.contains(inner);
    if (!closer || [...element.querySelectorAll(CONTROL_SELECTOR)].some(isApart))
      this.#insideControl(visit, role, line);
    if (!closer) return;
    const closerVisit = { ...visit, element: closer, around: { ...around, depth: around.depth + 1 } };
    this.#addControl(closer, roleOf(closer) || 'clickable', closerVisit).inRow = true;
  }

  #insideControl(visit: Visit, role: string, line: Line): void {
    const { element, style, box, around } = visit;
    if (
      element.matches('input,select,textarea,canvas,video,audio') ||
      codeEditorOf(element) ||
      (element instanceof HTMLElement && element.isContentEditable && role === 'textbox')
    )
      return;

    // A card, a tree item or a list of options holds more than its name can.
    const saysMore = line.name.length > MAX_NAME_LENGTH || (!isNamedByContent(role) && role !== 'combobox');
    if (!saysMore && !holdsControl(element) && (isControlRole(role) || clickablesInside(element) === 0)) return;
    this.writer.endParagraph();
    const first = this.writer.lines.length;
    this.#children(visit, { ...within(around, element, style, box), depth: around.depth + 1 });
    this.writer.endParagraph();
    const [, ...inside] = this.writer.lines.splice(first - 1);
    const isOneControl = isControlRole(role) || (line.name !== '' && isTrigger(element));
    for (const kept of isOneControl ? asControl(line, inside) : withoutRepeats(element, line, inside))
      this.writer.lines.push(kept);
  }

  /** A label's text is its control's name. A control that is hidden behind a styled label is listed where the label is. */
  #label(visit: Visit, control: HTMLElement): void {
    const { element, style, box, around } = visit;
    const controlStyle = getComputedStyle(control);
    const drawn =
      isShown(control) &&
      (!hidesSubtree(controlStyle, controlStyle.position) ||
        (overlaysStyledControl(control, controlStyle) && !control.matches(LABEL_STANDS_IN))) &&
      !isOffPage(control.getBoundingClientRect(), around.scrolled);
    const standsIn =
      !drawn &&
      (control.matches(LABEL_STANDS_IN) || (control.matches('input[role=combobox]') && isShown(control))) &&
      this.#canBeSeen(visit) &&
      labelsOf(control).find(isShown) === element;
    if (standsIn) this.#addControl(control, roleOf(control), visit);
    const namesIt =
      (drawn || standsIn) && !control.hasAttribute('aria-label') && element.textContent.length < MAX_NAME_LENGTH;
    this.#children(visit, { ...within(around, element, style, box), named: namesIt });
  }

  #picture(visit: Visit, role: string): void {
    const name = nameOf(visit.element, role);
    if ((role === 'img' && !name) || visit.around.named || !this.#canBeSeen(visit)) return;
    const line = this.writer.addElement({ id: idOf(visit.element), role, name }, visit.box, visit.around);
    Object.assign(line, detailsOf(visit.element, role, name));
  }

  /** The shapes that can be clicked, or else a line for the whole. */
  #drawing(visit: Visit): void {
    const { element, style, box, around } = visit;
    const { lines } = this.writer;
    if (isIcon(element) || around.named || !this.#canBeSeen(visit)) return this.#picture(visit, 'img');
    this.writer.endParagraph();
    const first = lines.length;
    if (holdsControl(element) || clickablesInside(element, MAX_SHAPES_SEARCHED) > 0)
      this.#children(visit, within(around, element, style, box));
    this.writer.endParagraph();
    if (lines.length === first) this.#picture(visit, 'img');
    const isLarge = Math.min(box.right - box.left, box.bottom - box.top) >= MIN_DRAWING_SIZE;
    if (lines.length > first || !isLarge || element.ariaHidden === 'true' || !element.querySelectorAll(SHAPES)[1])
      return;
    this.writer.addElement({ id: idOf(element), role: 'img', name: '' }, box, around).states = extentOf(box);
  }

  #imageMap(visit: Visit): void {
    if (!this.#canBeSeen(visit)) return;
    this.#picture(visit, 'img');
    for (const area of areasOf(visit.element)) {
      const role = roleOf(area) || behaviourOf(area, '', '');
      if (role) this.#addControl(area, role, { ...visit, box: boxOfArea(area, visit.element) });
    }
  }

  #frame(visit: Visit): void {
    if (!this.#canBeSeen(visit)) return;
    const { element, box, around } = visit;
    const line = this.writer.addElement(describe(element, 'iframe'), box, around);
    const id = frameIds.get(element);
    const seen = intersect(around.view, box);
    if (id) line.frame = { id, view: boxInFrame(element, hasRoom(seen) ? seen : box) };
  }

  #container(visit: Visit, role: string, inner: Surroundings, scrolling?: string[]): void {
    const { element, box, around } = visit;
    const { writer } = this;
    const name = nameOf(element, role);
    if (role === 'group' && !name && !scrolling) return this.#children(visit, inner);
    const line = writer.addElement({ id: idOf(element), role, name }, box, around);
    if (scrolling) Object.assign(line, { states: scrolling, actionable: true });
    const rowCount = Number(element.getAttribute('aria-rowcount'));
    if (rowCount > 0) line.states = [...(scrolling ?? []), `rows=${rowCount}`];
    writer.endParagraph();
    const count = writer.lines.length;
    const outerTable = this.#table;
    const firstRow = /table|grid/.test(role) ? element.querySelector('tr,[role=row]') : null;
    if (firstRow)
      this.#table = {
        grid: new ColumnGrid(),
        leadsToFirstRow: isHeaderRow(cellsOf(firstRow)) ? lineageOf(firstRow) : [],
      };
    this.#children(visit, { ...inner, depth: inner.depth + 1 });
    writer.endParagraph();
    this.#table = outerTable;
    if (writer.lines.length === count) writer.lines.pop();
  }

  #row(visit: Visit, clickable: boolean): void {
    const { element, style, box, around } = visit;
    const { writer } = this;
    const cells = cellsOf(element);
    const start = writer.lines.length;
    const inner = {
      ...within(around, element, style, box),
      wanted: around.wanted || box.bottom - box.top < innerHeight,
    };
    const read = cells.flatMap((cell) => {
      const first = writer.lines.length;
      this.#element(cell, inner);
      writer.endParagraph();
      return writer.lines.length > first || cell.checkVisibility()
        ? { cell, text: textOfCell(cell, writer.lines.slice(first)) }
        : [];
    });
    const lines = writer.lines.slice(start);
    const columns = this.#table.grid.align(element, read);
    if (lines.length === 0 || !(clickable || readsAsRow(lines, columns))) return;
    writer.lines.length = start;
    if (lines.some((line) => line.actionable) && isWeek(element)) return this.#week(visit, lines);
    const signed = read.flatMap(({ cell, text }) => (text && diffSignOf(cell) ? cell : []));
    if (signed.length > 0 && !columns.some((text) => /^([+−-]|~~)/.test(text)))
      read.forEach(({ cell, text }, at) => signed.includes(cell) && (columns[at] = `${diffSignOf(cell)} ${text}`));
    const row = writer.addElement(
      { id: idOf(element), role: isHeaderRow(cells) ? 'columns' : 'row', name: columns.join(' | ') },
      box,
      around,
    );
    Object.assign(row, {
      actionable: clickable || undefined,
      fingerprint: clickable ? fingerprintOf(element) : undefined,
      fresh: lines.some((line) => line.fresh) || undefined,
      states: element.getAttribute('aria-selected') === 'true' ? ['selected'] : undefined,
    });
    if (clickable && takesDoubleClicks(element)) row.states = [...(row.states ?? []), 'double-click'];
    for (const line of lines)
      if (line.actionable) writer.lines.push({ ...line, depth: around.depth + 1, distance: row.distance, inRow: true });
  }

  /** The days have lines of their own, so their row does not list them again. */
  #week({ element, box, around }: Visit, days: Line[]): void {
    this.writer.addElement({ id: idOf(element), role: 'row', name: '' }, box, around);
    this.writer.endParagraph();
    for (const [at, day] of days.entries())
      this.writer.lines.push({ ...day, depth: around.depth + 1, glue: at > 0 ? ' | ' : undefined });
  }
}

/** A person tells things without a name apart by colour and place. An icon's hint says more than either. */
function addLooks(line: Line, element: Element, box: Box): void {
  if (FIELD_ROLES.has(line.role) || SURFACE_ROLES.has(line.role) || line.role === 'droparea') return;
  const isShape = element instanceof SVGElement && !(element instanceof SVGSVGElement);
  if (!isShape && (line.name || (line.hint && (element instanceof SVGElement || element.querySelector('svg,i,img')))))
    return;
  const colour = colourOf(element.matches('input') ? [element, ...labelsOf(element)] : [element]);
  const isPlaced = !line.name && (colour !== undefined || !isControlRole(line.role) || element.localName === 'area');
  line.colour = colour;
  if (isPlaced) line.states = [centreOf(box), ...(line.states ?? [])];
}

const keepsNewlines = (style: CSSStyleDeclaration) => style.getPropertyValue('white-space-collapse') !== 'collapse';
