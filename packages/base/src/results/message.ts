// A message keeps its parts apart until it is rendered, since a model, a goal's controller and a person each need them worded differently.
import { actions, type ActionKind } from '../actions/actions.ts';
import { WheelhouseError, type ErrorCode } from '../errors.ts';

export interface NamedElement {
  role: string;
  name: string;
  /** For an element without a name: its class, id or address. */
  hint?: string;
  ref?: string;
}

export type ToolKind = ActionKind | 'screenshot' | 'help';

type Part =
  | string
  | { element: NamedElement }
  /** The caller's own words. */
  | { echo: string; max?: number; quoted: boolean }
  /** A name that a person chose. */
  | { person: string }
  | { tool: ToolKind }
  /** What a model should do next. */
  | { hint: Message };

export type Message = string | readonly Part[];

export interface Wording {
  /** Leaves out refs and hints. */
  forPerson?: boolean;
  toolName?(kind: ToolKind): string;
  maskEcho?(words: string): string;
  maskName?(name: string): string;
}

export const say = (texts: TemplateStringsArray, ...values: (Message | number)[]): Message =>
  texts.flatMap((text, index) => {
    const value = values[index] ?? [];
    return [text, ...(typeof value === 'object' ? value : [String(value)])];
  });

export const hint = (...template: Parameters<typeof say>): Message => [{ hint: say(...template) }];
export const toolFor = (tool: ToolKind): Message => [{ tool }];
export const echo = (words: string, max?: number): Message => [{ echo: words, max, quoted: false }];
export const quoteEcho = (words: string, max = 120): Message => [{ echo: words, max, quoted: true }];
export const mention = (element: NamedElement, ref?: string): Message => [{ element: { ...element, ref } }];
export const personNamed = (person: string): Message => [{ person }];
export const joined = (messages: Message[], separator: string): Message =>
  messages.flatMap((message, index) => say`${index > 0 ? separator : ''}${message}`);

/** An error whose message has not been rendered yet, so that it can be worded for each audience. */
export class ActionError extends WheelhouseError {
  constructor(
    code: ErrorCode,
    readonly outcome: Message,
    readonly remarks: Message[] = [],
    options?: { forPeople: string },
  ) {
    super(code, renderMessage(joined([outcome, ...remarks], '\n')), options);
  }
}

/** A plain error's message may quote its caller, so all of it is treated as the caller's words. */
export const partsOfError = (error: WheelhouseError): Pick<ActionError, 'outcome' | 'remarks'> =>
  error instanceof ActionError ? error : { outcome: echo(error.message), remarks: [] };

export const shorten = (text: string, max: number): string =>
  text.length > max ? `${text.slice(0, max).toWellFormed()}…` : text;

/** Text from a page or a model is quoted, so that it cannot be mistaken for Wheelhouse's own words. */
export const quote = (text: string, max = 1300): string => JSON.stringify(shorten(text, max));

/** A page chooses its own address, and can make it as long as it likes. */
export const shortUrl = (url: string): string => shorten(url, 200);

export const countOf = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export function nameElement({ role, name, hint: clue, ref }: NamedElement, maxName = 80): string {
  const parts = [role || 'element', name && quote(name, maxName), ref && `[${ref}]`];
  return [...parts, !name && clue && `hint=${quote(clue, 60)}`].filter(Boolean).join(' ');
}

/** The outline's own roles, which mean nothing to a person. */
const OWN_ROLES = new Set(['clickable', 'draggable', 'droparea', 'element', '']);

function defaultToolName(kind: ToolKind): string {
  if (kind === 'screenshot') return 'browser_Screenshot';
  return kind === 'help' ? 'browser_RequestHelp' : (actions[kind].tool?.[0] ?? kind);
}

export function renderMessage(message: Message, wording: Wording = {}): string {
  const text = typeof message === 'string' ? message : message.map((part) => renderPart(part, wording)).join('');
  return wording.forPerson ? text.trimEnd().replace(/\.$/, '') : text;
}

function renderPart(part: Part, wording: Wording): string {
  if (typeof part === 'string') return part;
  if ('tool' in part) return wording.toolName?.(part.tool) ?? defaultToolName(part.tool);
  if ('hint' in part) return wording.forPerson ? '' : renderMessage(part.hint, wording);
  if ('person' in part) return JSON.stringify(wording.maskName?.(part.person) ?? part.person);
  if ('echo' in part)
    return (part.quoted ? quote : shorten)(wording.maskEcho?.(part.echo) ?? part.echo, part.max ?? Infinity);
  const { role, name } = part.element;
  if (!wording.forPerson) return nameElement(part.element);
  return name && OWN_ROLES.has(role) ? quote(name, 80) : nameElement({ role, name });
}
