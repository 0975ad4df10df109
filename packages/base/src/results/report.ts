import type { Rectangle } from '../browser/shapes.ts';
import { renderMessage, type Message, type Wording } from './message.ts';
import { describeNotice, type Notice } from './notices.ts';
import { describeView, type PageReading } from './outline.ts';

/** An element in terms that outlast the page, so that it can be found again in another run. */
export interface PageElement {
  Ref: string;
  Role: string;
  Name: string;
  /** Unique within the element's own document or shadow root. */
  Selector: string;
  /** The text around it, which tells it from others of the same role and name. */
  Context?: string;
  /** A field for a password, a card or a one-time code. */
  Sensitive?: boolean;
  /** Within its own frame. */
  Box: Rectangle;
}

export interface RemoteBrowserActionResult {
  Success: boolean;
  CurrentUrl?: string;
  /** For a model: what happened, on the first line, then what the page shows. */
  Detail?: string;
  /** From `getPageText`. */
  Page?: { Title: string; Text: string; NextCursor?: string };
  /** From `elements`. */
  Elements?: PageElement[];
  /** Why it failed, where that is one of these. */
  Fault?: 'not-found' | 'blocked' | 'auth' | 'timeout' | 'crashed';
  /** The reply is a whole outline: the agent has another page, tab or modal before it. */
  NewView?: boolean;
}

/** What came of an action. It is put into words only where it leaves, for whoever reads it. */
export interface ActionReport {
  success: boolean;
  url?: string;
  /** What was done, or why not. It is also published as an event, so it never holds what was typed. */
  outcome?: Message;
  /** More about the outcome, for the caller alone. */
  remarks: Message[];
  notices: Notice[];
  /** What is told in place of the page, such as the list of tabs or why it cannot be read. */
  body: Message[];
  view?: PageReading;
  fault?: RemoteBrowserActionResult['Fault'];
  text?: RemoteBrowserActionResult['Page'];
  elements?: PageElement[];
}

export const reportOf = (success: boolean, outcome?: Message, more?: Partial<ActionReport>): ActionReport => ({
  success,
  outcome,
  remarks: [],
  notices: [],
  body: [],
  ...more,
});

export function renderReport({ outcome, remarks, notices, body, view }: ActionReport, wording?: Wording): string {
  const lines = [
    ...(outcome === undefined ? [] : [outcome]),
    ...remarks,
    ...notices.map(describeNotice),
    ...body,
    ...(view ? describeView(view) : []),
  ];
  return lines.map((line) => renderMessage(line, wording)).join('\n');
}

/** As programs get it. */
export function toActionResult(report: ActionReport, wording?: Wording): RemoteBrowserActionResult {
  const { success, url, outcome, text, elements, fault, view } = report;
  const Detail = outcome === undefined ? undefined : renderReport(report, wording);
  const more = { CurrentUrl: url, Detail, Page: text, Elements: elements, Fault: fault, NewView: view?.isNew };
  return { Success: success, ...Object.fromEntries(Object.entries(more).filter(([, value]) => value !== undefined)) };
}

/** For a driver or a session from outside Wheelhouse, which replies in its own words. */
export function fromActionResult(result: RemoteBrowserActionResult): ActionReport {
  const { Success, CurrentUrl, Detail, Page, Elements, Fault } = result;
  const [outcome, ...body] = Detail?.split('\n') ?? [];
  return reportOf(Success, outcome, { body, url: CurrentUrl, text: Page, elements: Elements, fault: Fault });
}
