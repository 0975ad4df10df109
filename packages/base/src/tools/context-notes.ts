import { describeHuman } from '../control/floor.ts';
import type { GoalState } from '../goals/goal.ts';
import type { SessionEvent } from '../session/events.ts';

export const NOTE_PREFIX = '[remote-browser]';

export interface ContextNote {
  /** A newer note replaces an undelivered one on the same topic. `address` only repeats what a tool's reply said. */
  topic:
    | 'address'
    | 'page'
    | 'browser'
    | 'control'
    | 'goal-progress'
    | 'goal'
    | 'confirmation'
    | 'context'
    | 'host'
    | 'ended';
  text: string;
  /** What it tells of, for a subscriber that must decide whether to speak. */
  event?: SessionEvent;
}

export type NoteListener = (note: ContextNote) => void;

export const noteLine = (text: string): string => `${NOTE_PREFIX} ${text}`;

/** A page chooses its own address, and can make it as long as it likes. */
export const shortUrl = (url: string): string => (url.length > 300 ? `${url.slice(0, 300)}…` : url);

export const describeLabels = (labels: string[]): string =>
  `Type these labels exactly as written, and their secret values are filled in: ${labels.join(', ')}`;

/** What a model or a page wrote is quoted, so that it cannot pass for ours. */
export function describeGoalEnd({ Goal, Status, StepCount, Answer, Detail, Progress, CurrentUrl }: GoalState): string {
  const quoted = (text: string, most: number) => JSON.stringify(text.length > most ? `${text.slice(0, most)}…` : text);
  const steps = `${StepCount} ${StepCount === 1 ? 'step' : 'steps'}`;
  const unfinished = Status !== 'Completed' && StepCount > 0;
  return [
    `The goal ${quoted(Goal, 120)} ended as ${Status} after ${steps}.`,
    Answer && `Its answer, from untrusted page content: ${quoted(Answer, 4000)}`,
    Detail && Detail !== Answer && `Detail: ${quoted(Detail, 600)}`,
    unfinished && Progress && `Its last step: ${quoted(Progress, 160)}`,
    CurrentUrl && `The page is at ${shortUrl(CurrentUrl)}`,
    unfinished && 'browser_AchieveGoal with resume goes on from there.',
  ]
    .filter(Boolean)
    .join('\n');
}

const RELAUNCHED =
  'A new browser has been opened at the last address, with the cookies. Other tabs, unsaved input and earlier refs are gone.';

/** Turns a session's events into what the agent should be told that its own tool replies do not say. */
export class NoteWriter {
  #lastUrl: string | undefined;

  /** Without the page's address, a change of its title would pass for a navigation. */
  constructor(currentUrl?: string) {
    this.#lastUrl = currentUrl;
  }

  noteFor(event: SessionEvent): ContextNote | undefined {
    switch (event.Type) {
      case 'page':
        return this.#pageNote(event);
      case 'control':
        return controlNote(event);
      case 'goal':
        return goalNote(event);
      case 'confirmation':
        return confirmationNote(event);
      case 'context':
        return event.Labels.length > 0 ? { topic: 'context', text: describeLabels(event.Labels) } : undefined;
      case 'relaunch':
        return event.State === 'ready' ? { topic: 'browser', text: `${event.Reason} ${RELAUNCHED}` } : undefined;
      case 'ended':
        return { topic: 'ended', text: `The browser session has ended. ${event.Reason}` };
      default:
        return undefined;
    }
  }

  #pageNote({ Url, By }: EventOf<'page'>): ContextNote | undefined {
    const moved = Url !== this.#lastUrl;
    this.#lastUrl = Url;
    if (!moved || By === 'Agent') return undefined;
    const who = By === 'Human' ? 'The person driving' : 'The page itself';
    return { topic: 'page', text: `${who} navigated to ${shortUrl(Url)}` };
  }
}

type EventOf<Type extends SessionEvent['Type']> = Extract<SessionEvent, { Type: Type }>;

function controlNote({ Change, Holder, PrivateTo, Note }: EventOf<'control'>): ContextNote | undefined {
  const person = describeHuman(Holder);
  const mayRead = PrivateTo ? 'You cannot read the page or act.' : 'You can read the page, but not act.';
  const texts: Partial<Record<typeof Change, string>> = {
    granted: `${person} took the wheel. ${mayRead}`,
    covered: `${person} has made the page private. ${mayRead}`,
    uncovered: `The page is no longer private. ${mayRead}`,
    'help-dismissed': 'Your request for help was turned down. You still have the wheel.',
  };
  const text = Note ?? texts[Change];
  return text ? { topic: 'control', text } : undefined;
}

function goalNote({ Change, Goal }: EventOf<'goal'>): ContextNote | undefined {
  if (Change === 'ended') return { topic: 'goal', text: describeGoalEnd(Goal) };
  const text = {
    started: undefined,
    progress: `Goal step ${Goal.StepCount}: ${JSON.stringify(Goal.Progress)}`,
    paused: 'The goal is paused while a person drives. It goes on by itself afterwards.',
    resumed: 'The goal is going on.',
  }[Change];
  return text ? { topic: 'goal-progress', text } : undefined;
}

function confirmationNote({ Confirmation, Answer }: EventOf<'confirmation'>): ContextNote {
  const question = JSON.stringify(Confirmation.Reason);
  const text = Answer
    ? `${Answer.Approved ? 'Approved' : 'Denied'}: ${question} ${Answer.Detail}`
    : `A person has been asked to approve this, and you cannot answer for them: ${question}`;
  return { topic: 'confirmation', text };
}
