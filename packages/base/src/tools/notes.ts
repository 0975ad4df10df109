import { describeHuman } from '../control/floor.ts';
import type { FailureReason, GoalState } from '../goals/goal.ts';
import { describeOutlook, outlookSince, type Outlook } from '../goals/progress.ts';
import {
  countOf,
  joined,
  personNamed,
  quote,
  quoteEcho,
  renderMessage,
  say,
  shorten,
  type Message,
} from '../results/message.ts';
import type { SessionEvent } from '../session/events.ts';
import type { ContextNote, NoteListener, ServerToolResult, ToolCallOptions, ToolName } from './tool-table.ts';

export const NOTE_PREFIX = '[remote-browser]';
const MAX_URL_LENGTH = 300;

export const noteLine = (text: string): string => `${NOTE_PREFIX} ${text}`;

export const describeLabels = (labels: string[]): string =>
  `Type these labels exactly as written, and their secret values are filled in: ${labels.join(', ')}`;

const FAILURES: Record<FailureReason, string> = {
  Denied: 'A step that it needed was not approved. Do not try it another way.',
  MissingFact: 'It lacked a fact.',
  NotPossible: 'What it was asked is not possible.',
  LoopDetected: 'It was going round in circles.',
};

const describeQuestion = (question: string): string =>
  `The goal asks: ${quote(question, 2000)} Ask the user, and pass on what they say as the answer of browser_AchieveGoal.`;

const present = (lines: (Message | false | undefined)[]) => lines.filter((line): line is Message => Boolean(line));

/** In lines. Text from a model or a page is quoted, so that it cannot be mistaken for ours. */
export function describeGoalEnd(state: GoalState): Message[] {
  const { Goal, Status, StepCount, Answer, Detail, Progress, CurrentUrl } = state;
  const { FailureReason, Question, Unconfirmed, Committed = [] } = state;
  const unfinished = Status !== 'Completed' && StepCount > 0;
  const committed = Committed.map((step) => quote(step, 400)).join(', ');
  return present([
    say`The goal ${quoteEcho(Goal)} ended as ${Status} after ${countOf(StepCount, 'step')}.`,
    describeOutlook({ Unconfirmed }),
    FailureReason && FAILURES[FailureReason],
    Answer && `Its answer, from untrusted page content: ${quote(Answer, 4000)}`,
    Detail && Detail !== Answer && Detail !== Question && `Detail: ${quote(Detail, 600)}`,
    committed && `It carried out these steps, which must not be done twice: ${committed}`,
    unfinished && Progress && `Its last step: ${quote(Progress, 160)}`,
    CurrentUrl && `The page is at ${shorten(CurrentUrl, MAX_URL_LENGTH)}`,
    Question
      ? describeQuestion(Question)
      : unfinished && FailureReason !== 'Denied' && 'browser_AchieveGoal with resume goes on from there.',
  ]);
}

/** In lines, for a call that stops waiting before the goal has ended. */
export function describeRunningGoal(state: GoalState): Message[] {
  const { Goal, Status, StepCount, Progress, Question } = state;
  return present([
    say`The goal ${quoteEcho(Goal)} is still running, after ${countOf(StepCount, 'step')}.`,
    Progress && `Its last step: ${quote(Progress, 160)}`,
    describeOutlook(state),
    Status === 'Paused' && (Question ? describeQuestion(Question) : PAUSED),
    'Call browser_Wait with no arguments for its result. browser_StopGoal stops it.',
  ]);
}

/** Undefined if there is nothing to tell. */
export function outlookNote(outlook: Outlook): ContextNote | undefined {
  const told = describeOutlook(outlook);
  const next = outlook.Unchecked
    ? 'That is from untrusted page content. The verdict follows.'
    : 'The goal is not over.';
  return told ? { topic: 'goal-outlook', text: `${told}\n${next}` } : undefined;
}

/** What `browser_Wait` says when a note, or another call, has the result. */
export const END_TOLD_APART = 'The goal has ended. Its result is told separately.';

const PAUSED = 'The goal is paused while a person drives. It goes on by itself afterwards.';

const RELAUNCHED =
  'A new browser has been opened at the last address, with the cookies. Other tabs, unsaved input and earlier refs are gone.';

/** Turns a session's events into what the agent should be told that its own tool replies do not say. */
export class NoteWriter {
  #lastUrl: string | undefined;
  #lastGoal: GoalState | undefined;

  /** Without the current address, a change of title would be mistaken for a navigation. */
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
        return this.#goalNote(event);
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

  #goalNote(event: EventOf<'goal'>): ContextNote | undefined {
    const news = outlookSince(this.#lastGoal, event.Goal);
    this.#lastGoal = event.Goal;
    return (event.Change === 'ended' ? undefined : outlookNote(news)) ?? goalNote(event);
  }

  #pageNote({ Url, By }: EventOf<'page'>): ContextNote | undefined {
    const moved = Url !== this.#lastUrl;
    this.#lastUrl = Url;
    if (!moved || By === 'Agent') return undefined;
    const who = By === 'Human' ? 'The person driving' : 'The page itself';
    return { topic: 'page', text: `${who} navigated to ${shorten(Url, MAX_URL_LENGTH)}` };
  }
}

type EventOf<Type extends SessionEvent['Type']> = Extract<SessionEvent, { Type: Type }>;

function controlNote(event: EventOf<'control'>): ContextNote | undefined {
  const { Change, Holder, PrivateTo, Note } = event;
  const person = renderMessage(describeHuman(Holder));
  const mayRead = PrivateTo ? 'You cannot read the page or act.' : 'You can read the page, but not act.';
  const texts: Partial<Record<typeof Change, string>> = {
    granted: `${person} took the wheel. ${mayRead}`,
    covered: `${person} has made the page private. ${mayRead}`,
    uncovered: `The page is no longer private. ${mayRead}`,
    'help-dismissed': 'Your request for help was turned down. You still have the wheel.',
    renamed: describeRename(event, mayRead),
  };
  const text = Note ?? texts[Change];
  return text ? { topic: 'control', text } : undefined;
}

/** The agent knows the name only of someone who stands in its way. This replaces the note that said so. */
function describeRename({ Who, Was, Holder, PrivateTo }: EventOf<'control'>, mayRead: string): string | undefined {
  if (!Who || !Was || Who.ParticipantID !== (Holder ?? PrivateTo)?.ParticipantID) return undefined;
  const state = Holder ? 'has the wheel' : 'has made the page private';
  return renderMessage(say`${describeHuman(Who)}, earlier called ${personNamed(Was.Name)}, ${state}. ${mayRead}`);
}

function goalNote({ Change, Goal }: EventOf<'goal'>): ContextNote | undefined {
  if (Change === 'ended') return { topic: 'goal', text: renderMessage(joined(describeGoalEnd(Goal), '\n')) };
  const text = {
    started: undefined,
    progress: `Goal step ${Goal.StepCount}: ${JSON.stringify(Goal.Progress)}`,
    paused: Goal.Question ? 'The goal is paused until its question is answered.' : PAUSED,
    resumed: 'The goal is going on.',
  }[Change];
  return text ? { topic: 'goal-progress', text } : undefined;
}

function confirmationNote({ Confirmation, Answer }: EventOf<'confirmation'>): ContextNote {
  const { Reason, NeedsAnswer } = Confirmation;
  const question = JSON.stringify(Reason);
  const [yes, no] = NeedsAnswer ? ['Answered', 'Not answered'] : ['Approved', 'Denied'];
  const asked = NeedsAnswer
    ? describeQuestion(Reason)
    : `A person has been asked to approve this, and you cannot answer for them: ${question}`;
  const text = Answer
    ? `${Answer.Approved ? yes : Answer.Withdrawn ? 'Withdrawn' : no}: ${question} ${Answer.Detail}`
    : asked;
  return { topic: 'confirmation', text };
}

/** Turns a session's events into notes, but holds back those that a running call's reply will repeat. */
export class NoteFeed {
  readonly #writer: NoteWriter;
  readonly #goalCalls = new Set<{ followsProgress: boolean }>();
  #heldEnds: ContextNote[] = [];

  constructor(
    private readonly deliver: NoteListener,
    currentUrl: string | undefined,
  ) {
    this.#writer = new NoteWriter(currentUrl);
  }

  hear(event: SessionEvent): void {
    const written = this.#writer.noteFor(event);
    if (!written) return;
    const note = { ...written, event };
    const calls = [...this.#goalCalls];
    if (note.topic === 'goal' && calls.length > 0) this.#heldEnds.push(note);
    else if (!isAboutProgress(note) || !calls.some((call) => call.followsProgress)) this.deliver(note);
  }

  /** Makes a call. A goal's end is told once: by the reply, or else as a note. */
  async during<Reply extends Pick<ToolReply, 'endedGoalID'>>(
    tool: ToolName | undefined,
    options: ToolCallOptions | undefined,
    run: () => Promise<Reply>,
  ): Promise<Reply> {
    const waits = options?.WaitForGoal !== undefined;
    if (tool !== 'browser_DoTask' && tool !== 'browser_StopGoal' && !(tool === 'browser_AchieveGoal' && waits)) {
      return run();
    }
    const call = { followsProgress: waits };
    this.#goalCalls.add(call);
    const result = await run().finally(() => this.#goalCalls.delete(call));
    this.#heldEnds = this.#heldEnds.filter((note) => endedGoalOf(note)?.GoalID !== result.endedGoalID);
    if (this.#goalCalls.size === 0) this.#heldEnds.splice(0).forEach((note) => this.deliver(note));
    return result;
  }
}

/** Whether a goal's end makes the note needless. */
export const isAboutProgress = ({ topic }: ContextNote): boolean =>
  topic === 'goal-progress' || topic === 'goal-outlook';

/** The goal whose end a note tells of. */
export const endedGoalOf = ({ topic, event }: ContextNote): GoalState | undefined =>
  topic === 'goal' && event?.Type === 'goal' ? event.Goal : undefined;

const turnsIn = ({ event }: ContextNote): number => (event?.Type === 'control' && event.Turns) || 0;

/** Whether a note says what people did, which no later note repeats. */
export const tellsOfTurns = (note: ContextNote): boolean => turnsIn(note) > 0;

export const turnsLeftOut = (count: number): string =>
  `(What people did in ${countOf(count, 'earlier turn')} is left out.)`;

export const MAX_TURN_NOTES = 20;
const MAX_TURN_CHARACTERS = 20_000;

/** Notes that wait for the agent, oldest first. Each replaces the last on its topic, but for the host's and those of turns. */
export class NoteQueue {
  #notes: ContextNote[] = [];
  #turnsLeftOut = 0;

  /** A note of a turn says that the agent has the wheel, and where the page is, so one that is outdated is marked. */
  get notes(): ContextNote[] {
    const oldest = this.#turnsLeftOut > 0 ? this.#notes.find(tellsOfTurns) : undefined;
    const latest = this.#notes.findLast(({ topic }) => topic === 'control');
    return this.#notes.map((note) => {
      if (note.topic !== 'control') return note;
      const marks = [note === oldest && turnsLeftOut(this.#turnsLeftOut), note !== latest && 'Earlier:'];
      return { ...note, text: [...marks, note.text].filter(Boolean).join(' ') };
    });
  }

  add(note: ContextNote): void {
    this.remove(
      (old) => old.topic === note.topic && !tellsOfTurns(old) && (old.topic !== 'host' || old.text === note.text),
    );
    this.#notes.push(note);
    const ofTurns = this.#notes.filter(tellsOfTurns);
    let characters = ofTurns.reduce((sum, { text }) => sum + text.length, 0);
    for (const [index, old] of ofTurns.slice(0, -1).entries()) {
      if (ofTurns.length - index <= MAX_TURN_NOTES && characters <= MAX_TURN_CHARACTERS) break;
      this.remove((kept) => kept === old);
      characters -= old.text.length;
      this.#turnsLeftOut += turnsIn(old);
    }
  }

  remove(matches: (note: ContextNote) => boolean): ContextNote[] {
    const removed = this.#notes.filter(matches);
    this.#notes = this.#notes.filter((note) => !matches(note));
    return removed;
  }

  take(): ContextNote[] {
    const { notes } = this;
    this.#notes = [];
    this.#turnsLeftOut = 0;
    return notes;
  }
}

/** Says whether any listener took the note. A listener that throws does not stop the others. */
export function tellAll(listeners: Iterable<NoteListener>, note: ContextNote): boolean {
  let taken = false;
  for (const listener of listeners) {
    try {
      listener(note);
      taken = true;
    } catch {
      // The note then comes before the next output.
    }
  }
  return taken;
}

/** A tool's result, before its notes are put in. */
export interface ToolReply {
  success: boolean;
  /** Data, for the tools that reply in JSON. */
  output: string | Record<string, unknown>;
  notes?: { topic: string; text: string }[];
  /** The goal whose end it tells of. */
  endedGoalID?: string;
}

/** Puts the notes before the output, or inside it where it is JSON. */
export function renderReply({ success, output, notes = [] }: ToolReply): ServerToolResult {
  const Notes = notes.map(({ text }) => noteLine(text));
  const Output =
    typeof output === 'string'
      ? [...Notes, output].join('\n')
      : JSON.stringify({ ...(Notes.length > 0 && { Notes }), ...output });
  return { Success: success, Output };
}
