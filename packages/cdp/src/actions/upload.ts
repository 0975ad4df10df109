import { basename } from 'node:path';
import {
  ActionError,
  WheelhouseError,
  countOf,
  hint,
  ignore,
  joined,
  mention,
  quote,
  quoteEcho,
  say,
  toolFor,
  type ActionOf,
  type Message,
} from '@wheelhouse/base';
import type { PageApi } from '@wheelhouse/page';
import { BARE_CANCEL, CANCELS, CONFIRMS, DELETES, GOES_ON, PAYS, SUBSCRIBES, says } from '../approvals/vocabulary.ts';
import type { NodeID, PageDocument } from '../browser/frames.ts';
import { NotYet, TARGET_WAIT_MS, type ActionContext } from '../context/action-context.ts';
import type { Located } from '../perception/refs.ts';
import { drop } from './drop.ts';
import { clickElement } from './pointer.ts';
import { frameAt, locate, namesElement, type ElementTarget } from './targets.ts';

type Receiver = { document: PageDocument; input: NodeID; multiple: boolean };
type UploadTarget = NonNullable<ReturnType<PageApi['uploadTarget']>>;

const FILE_INPUT = { Selector: 'input[type=file]' };
const MAX_LISTED = 10;

export async function upload(ctx: ActionContext, action: ActionOf<'upload'>): Promise<void> {
  const files = await Promise.all(action.Files.map((file) => ctx.browser.uploads.pathOf(file)));
  if (namesElement(action)) return uploadTo(ctx, files, action);
  const chooser = openChooser(ctx);
  return chooser ? give(ctx, files, chooser) : uploadToPage(ctx, files);
}

/** Closes the open chooser with no file, as Escape does for a person. */
export async function cancelChooser(ctx: ActionContext): Promise<void> {
  const { chooser, frames } = ctx.tab;
  const document = chooser && frames.documentOf(chooser.frameId);
  if (!document) return;
  ctx.tab.chooser = undefined;
  ctx.remarks.push('The file chooser was cancelled.');
  // The page may have thrown its input away.
  await ctx.ask(document.callWithNode('cancelChooser', chooser.backendNodeId).catch(ignore));
}

function describeFiles(files: string[]): Message {
  const names = files.slice(0, MAX_LISTED).map((file) => quoteEcho(basename(file), 80));
  return say`${countOf(files.length, 'file')}: ${joined(names, ', ')}`;
}

const dropped = (files: string[]) => say`Dropped ${describeFiles(files)}.`;

async function give(ctx: ActionContext, files: string[], { document, input, multiple }: Receiver): Promise<void> {
  if (files.length > 1 && !multiple)
    throw new WheelhouseError('bad-input', `That field takes one file, and ${files.length} were given.`);
  if (typeof input !== 'number') await noteAcceptedTypes(ctx, files, document, input.backendNodeId);
  ctx.signal.throwIfAborted();
  ctx.tab.chooser = undefined;
  ctx.succeed(say`Gave the page ${describeFiles(files)}.`);
  await ctx.ask(ctx.browser.uploads.give(document, input, files));
}

/** A chooser shows a person which files fit, and lets them pick others too. */
async function noteAcceptedTypes(ctx: ActionContext, files: string[], document: PageDocument, node: number) {
  const accept = await ctx.ask(document.callWithNode('acceptOf', node));
  if (!accept) return;
  const { default: mime } = await import('mime');
  const types = accept.toLowerCase().split(/\s*,\s*/);
  const fits = (file: string) =>
    types.some((type) => file.toLowerCase().endsWith(type) || mime.getType(file)?.startsWith(type.replace(/\*.*/, '')));
  if (!files.every(fits))
    ctx.warn(`The chooser asks for ${quote(ctx.masks.mask(accept), 200)}, so the page may refuse others.`);
}

function openChooser({ tab: { chooser, frames } }: ActionContext): Receiver | undefined {
  const document = chooser && frames.documentOf(chooser.frameId);
  return document && { document, input: { backendNodeId: chooser.backendNodeId }, multiple: chooser.multiple };
}

/** The page's one file input, else its one drop zone, else the page as a whole. */
async function uploadToPage(ctx: ActionContext, files: string[]): Promise<void> {
  if ((await locate(ctx, FILE_INPUT, true)) instanceof NotYet) {
    const over = await onlyZone(ctx);
    const revealed = over ? undefined : () => onlyZone(ctx);
    if (await drop(ctx, files, { document: over?.document ?? ctx.document, over, revealed, done: dropped(files) }))
      return;
    // An input may still be on its way.
    const none = new NotYet(
      say`The page has no file input, and did not take the drop. ${hint`Give the ref of the button that picks files, or of the drop zone.`}`,
    );
    await ctx.retry(async () => ((await locate(ctx, FILE_INPUT, true)) instanceof NotYet ? none : undefined));
  }
  return uploadTo(ctx, files, FILE_INPUT);
}

async function onlyZone(ctx: ActionContext): Promise<Located | undefined> {
  const answers = await ctx.askAll((document) => document.call('dropZones'));
  const all = answers.flatMap(({ document, answer }) => answer.map((found) => ({ document, ...found })));
  const zones = all.some(({ listens }) => listens) ? all.filter(({ listens }) => listens) : all;
  const [first] = zones;
  if (zones.length <= 1) return first && { document: first.document, id: first.zone.id };
  throw new ActionError(
    'bad-input',
    say`The page has ${zones.length} drop zones. ${hint`Give the ref of one:`}`,
    zones
      .slice(0, MAX_LISTED)
      .map(({ document, zone, text }) => say`${ctx.browser.refs.mention(document, zone)} ${quote(text)}`),
  );
}

/** A file input, seen or hidden; a drop zone; or the chooser that a click on the target opens. */
async function uploadTo(ctx: ActionContext, files: string[], target: ElementTarget): Promise<void> {
  const located = await ctx.retry(() => locate(ctx, target, true));
  const { document, id } = located;
  const input = await ctx.ask(document.call('fileInputOf', id));
  if (input?.disabled)
    throw new WheelhouseError('refused', 'That file input is disabled. The page may need something else first.');
  if (input) return give(ctx, files, { document, input: input.id, multiple: input.multiple });

  const found = await ctx.ask(document.call('uploadTarget', id));
  if (!found) throw new WheelhouseError('not-found', 'That element is no longer on the page. Look at it again.');
  const zone = found.isShown ? { over: located } : { revealed: () => Promise.resolve(located) };
  const frame = found.control.role === 'iframe' ? await frameAt(ctx, document, found.control.id) : undefined;
  const dropOnIt = () => drop(ctx, files, { document: frame ?? document, ...zone, done: dropped(files) });
  const mayClick = mayOpenChooser(found);
  // A drop on a button would go to whatever zone lies around it, which may be for other files.
  const clicksFirst = mayClick && found.isButton;
  if (!clicksFirst && (await dropOnIt())) return;
  if (!mayClick)
    throw new ActionError(
      'refused',
      say`${mention(found.control)} is not a file input, and did not take the drop. It was not clicked, since it seems to do something else. ${hint`If it does pick files, use ${toolFor('click')} first.`}`,
    );
  ctx.tab.chooser = undefined;
  await clickElement(ctx, target);
  ctx.fail('That was clicked, and opened no file chooser. No file was given.');
  await ctx.until(() => ctx.tab.chooser, TARGET_WAIT_MS);
  const chooser = openChooser(ctx);
  if (chooser) return give(ctx, files, chooser);
  if (clicksFirst && (await dropOnIt())) return;
  throw new WheelhouseError(
    'refused',
    'That is not a file input, it did not take the drop, and clicking it opened no file chooser. Give the button that picks files, or the drop zone.',
  );
}

const PICKS = /^\P{L}*(choose|select|browse|attach|pick)\b|\badd .*(file|photo|image|picture|document|attachment)/iu;
const BRINGS = /^\P{L}*(click to |re-?)?(upload|import|drag|drop)\b/iu;
const ACTS = /\b(send|save|publish|post|reset|archive|log ?out|add to)\b/i;
/** A zone's name may go on to its terms and conditions. */
const MAX_JUDGED_WORDS = 4;

/** Only a click shows whether a control opens a chooser, and none is risked on one that plainly does something else. */
function mayOpenChooser({ control, effect }: UploadTarget): boolean {
  const name = (control.name || (control.hint ?? '')).split(' ', MAX_JUDGED_WORDS).join(' ');
  if (effect) return effect !== 'other' && (PICKS.test(name) || (effect === 'leaves' && BRINGS.test(name)));
  const verbs = [PAYS, SUBSCRIBES, CANCELS, BARE_CANCEL, DELETES, CONFIRMS, GOES_ON];
  const isAction = ACTS.test(name) || verbs.some((known) => says(name.replace(/drop/gi, ''), known));
  return PICKS.test(name) || BRINGS.test(name) || !isAction;
}
