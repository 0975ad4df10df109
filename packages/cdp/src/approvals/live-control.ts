import { createHash } from 'node:crypto';
import {
  ignore,
  pageOf,
  shorten,
  withoutAges,
  type CommitKind,
  type LiveControl,
  type PageControl,
  type Rectangle,
} from '@wheelhouse/base';
import type { Ring } from '@wheelhouse/page';
import { PageDocument } from '../browser/frames.ts';
import { Tab } from '../browser/tab.ts';
import { PageAccess } from '../perception/listing.ts';
import type { Located } from '../perception/refs.ts';
import { amountsFor } from './amounts.ts';
import { commitKindOf } from './commits.ts';
import { Surroundings } from './surroundings.ts';

const MAX_CONTEXT_LENGTH = 200;
const MARK = { color: { r: 255, g: 176, b: 0, a: 0.35 }, outlineColor: { r: 200, g: 60, b: 0, a: 1 } };
const MARK_MARGIN = 5;

const CLOCK = /(?<![\d:])\d{1,2}(?::\d\d){1,2}(?![\d:])/g;
const CLOCK_SLACK_S = 3;

/** What the clocks beside a document's control said when they were first seen. */
const firstSeen = new WeakMap<PageDocument, { clocks: number[]; at: number }>();

/** A countdown does not change what is approved, but another time of departure does. */
function stoppedClocks(document: PageDocument, written: string): number[] {
  const clocks = (written.match(CLOCK) ?? []).map((clock) =>
    clock.split(':').reduce((sum, part) => sum * 60 + Number(part), 0),
  );
  const earlier = firstSeen.get(document);
  const elapsed = (performance.now() - (earlier?.at ?? 0)) / 1000;
  const hasOnlyTicked = (clock: number, at: number) => {
    const moved = Math.abs(clock - (earlier?.clocks[at] ?? NaN));
    return moved <= Math.ceil(elapsed / 60) || Math.abs(moved - elapsed) <= CLOCK_SLACK_S;
  };
  const seen =
    earlier?.clocks.length === clocks.length && clocks.every(hasOnlyTicked)
      ? earlier
      : { clocks, at: performance.now() };
  firstSeen.set(document, seen);
  return seen.clocks;
}

const digest = (value: unknown) => createHash('sha256').update(JSON.stringify(value)).digest('base64');
const siteOf = ({ tab, masks }: PageAccess, url = tab.url) => masks.mask(URL.parse(url)?.host || shorten(url, 40));

/** A control in a frame, such as a payment provider's, also has what stands around that frame. */
export async function surroundingsOf(page: PageAccess, { document, id }: Located): Promise<Surroundings | undefined> {
  const clues = await page.ask(document.call('clues', id));
  const owner = clues && (await page.ask(page.tab.frames.ownerOf(document)));
  const outer = owner && (await surroundingsOf(page, { document: owner.parent, id: owner.id }));
  return clues && new Surroundings({ ...clues, rings: [...clues.rings, ...(outer?.clues.rings ?? [])] });
}

function showControl(page: PageAccess, around: Surroundings, commits: CommitKind | undefined): PageControl {
  const { name, hint, role } = around.clues;
  const amounts = commits === 'delete' || commits === 'cancel' ? [] : amountsFor(around);
  const subject =
    around.subject || (commits === 'delete' || commits === 'cancel' ? around.before.replace(/\s+/g, ' ') : '');
  return {
    Name: role === 'textbox' ? `Enter, in ${name || 'a field'}` : name || hint || role,
    ...(subject && { Context: shorten(subject, MAX_CONTEXT_LENGTH) }),
    ...(amounts.length === 1 && { Amount: amounts[0] }),
    ...(amounts.length > 1 && { Amounts: amounts }),
    Site: siteOf(page),
  };
}

/** Only values count, so a page that redraws itself or turns a banner keeps its approval. */
async function stateOf(page: PageAccess, { document }: Located, around: Surroundings): Promise<string> {
  const values = await page.askAll((each) => each.call('fieldValues'));
  const held = values.map(({ answer }) => answer).filter(({ length }) => length > 0);
  return digest([
    pageOf(page.tab.url),
    around.clues.name,
    withoutAges(around.subject)
      .replace(CLOCK, ':')
      .replace(/\d+ ?(s|secs?|seconds?)\b/g, ':'),
    amountsFor(around),
    stoppedClocks(document, around.text),
    held,
  ]);
}

export async function liveControl(page: PageAccess, located: Located, around: Surroundings): Promise<LiveControl> {
  const { tab, tabs, masks } = page;
  const commits = commitKindOf(around);
  const state = await stateOf(page, located, around);
  // A question may outlast the action that read the control.
  const later = new PageAccess(tabs, new AbortController().signal, masks);
  const isStill = async (candidate: Located) => {
    const now = await surroundingsOf(later, candidate);
    return now !== undefined && (await stateOf(later, candidate, now)) === state;
  };
  const isRedrawn = async () => {
    const { document } = located;
    const twins = (await later.ask(document.call('pressables'))).filter(({ name }) => name === around.clues.name);
    for (const { id } of twins) if (await isStill({ document, id })) return true;
    return false;
  };
  return {
    shown: showControl(page, around, commits),
    commits,
    tab: tab.number,
    state,
    hasChanged: async () =>
      tabs.active !== tab ||
      !(await isStill(located)
        .then((is) => is || isRedrawn())
        .catch(() => false)),
    mark: ignore,
  };
}

/** Chrome draws the mark over the page, so the page can neither see nor fake it. */
export function marked(control: LiveControl, { session }: Tab, Box: Rectangle): LiveControl {
  const [x, y] = [Math.round(Box.X) - MARK_MARGIN, Math.round(Box.Y) - MARK_MARGIN];
  const [width, height] = [Math.round(Box.Width) + 2 * MARK_MARGIN, Math.round(Box.Height) + 2 * MARK_MARGIN];
  const mark = (signal: AbortSignal) => {
    session.send('DOM.enable').catch(ignore);
    session.send('Overlay.enable').catch(ignore);
    session.send('Overlay.highlightRect', { x, y, width, height, ...MARK }).catch(ignore);
    signal.addEventListener('abort', () => {
      for (const method of ['Overlay.hideHighlight', 'Overlay.disable', 'DOM.disable'] as const)
        session.send(method).catch(ignore);
    });
  };
  return { ...control, shown: { ...control.shown, Box }, mark };
}

/** The OK of the browser's own `confirm` or `prompt`, or the yes to sending a form again. */
export function dialogControl(page: PageAccess): LiveControl | undefined {
  const { tab, masks } = page;
  const { open } = tab.dialogs;
  if (!open) return undefined;
  const { shown: dialog, source } = open;
  const hasChanged = () => Promise.resolve(tab.dialogs.open !== open);
  const common = { isDialog: true, tab: tab.number, hasChanged, mark: ignore };
  // What the form did cannot be read from its answer, so it counts as a payment.
  if (dialog.Kind === 'resubmit') {
    const shown = { Name: 'Send the form again', Site: siteOf(page, source) };
    return { ...common, shown, commits: 'pay', repeats: true, state: digest([pageOf(source), dialog.Kind]) };
  }
  if (dialog.Kind !== 'confirm' && dialog.Kind !== 'prompt') return undefined;
  const before = masks.mask(dialog.Message);
  const rings: Ring[] = [{ before, after: '', holder: 'dialog', takesCard: false, fields: [], choices: [] }];
  const around = new Surroundings({ id: 0, role: 'button', name: 'OK', acts: 'button', inNavigation: false, rings });
  const commits = commitKindOf(around);
  const shown = { ...showControl(page, around, commits), ...(dialog.Tab && { Site: siteOf(page, source) }) };
  return { ...common, shown, commits, state: digest([pageOf(tab.url), dialog.Message]) };
}
