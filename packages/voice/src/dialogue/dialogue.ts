import {
  NoteQueue,
  messageOf,
  outlookNote,
  parseInput,
  parseJson,
  tellsOfTurns,
  tools,
  type ContextNote,
  type GoalProgress,
  type ToolCallOptions,
  type ToolChannel,
} from '@wheelhouse/base';
import {
  noteItem,
  noteItems,
  resultItems,
  runTool,
  toolNamed,
  type ConversationItem,
  type ToolOutput,
} from '../protocol.ts';
import { GoalTracker } from './goal-tracker.ts';

/** How long a response waits for a goal that was stopped, so that the model knows how far it got. */
const STOP_WAIT_MS = 500;

/** A live conversation with a model, whoever runs it. Its owner calls `proceed` whenever it becomes free. */
export interface Conversation {
  /** Whether a response could begin now: none is under way, and no person is speaking. */
  readonly isFree: boolean;
  /** When the last voice fell silent, or will, by `performance.now()`. */
  readonly quietSince: number;
  /** Whether it holds an item that needs a response and has had none. */
  readonly wantsResponse: boolean;
  add(item: ConversationItem, needsResponse: boolean): void;
  respond(mayCallTools: boolean): void;
}

export interface Pacing {
  /** A call that takes longer is acknowledged, and its result follows. Default: 1000. */
  acknowledgeAfterMs?: number;
  /** A goal's progress is spoken of only after this much silence. Default: 8000. */
  narrateAfterMs?: number;
}

type CallSettings = Pick<ToolCallOptions, 'AsksApproval'>;

/** The browser's side of a spoken conversation: what the model is told, and when it is asked to speak. */
export class Dialogue {
  readonly goal = new GoalTracker();
  readonly backlog = new Backlog();
  readonly calls: ToolCalls;
  readonly #narrateAfterMs: number;
  readonly #unsubscribe: (() => void) | undefined;
  #conversation: Conversation | undefined;
  #interruptedAt = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    channel: ToolChannel,
    { acknowledgeAfterMs = 1000, narrateAfterMs = 8000 }: Pacing,
    settings: CallSettings = {},
  ) {
    this.#narrateAfterMs = narrateAfterMs;
    this.calls = new ToolCalls(channel, this.goal, this.backlog, acknowledgeAfterMs, settings, () => this.proceed());
    this.#unsubscribe = channel.SubscribeToNotes?.((note) => this.#note(note));
  }

  join(conversation: Conversation): void {
    this.#conversation = conversation;
    this.proceed();
  }

  /** Calls and the goal run on, and their results wait for the next conversation. */
  leave(): void {
    this.#conversation = undefined;
    this.calls.orphan();
    clearTimeout(this.#timer);
  }

  /** A person has begun to speak. `hostStoppedGoal` says that a goal, whoever began it, has been stopped for that. */
  interrupt(hostStoppedGoal = false): void {
    this.#interruptedAt = performance.now();
    this.goal.interrupt(hostStoppedGoal);
    this.calls.interrupt();
  }

  /** Sends what is held, and has the model speak if it has something to answer and nobody else is speaking. */
  proceed(): void {
    const conversation = this.#conversation;
    clearTimeout(this.#timer);
    if (!conversation || this.calls.areAwaited) return;
    const now = performance.now();
    for (const { items, needsResponse } of this.backlog.take(now)) {
      for (const item of items) conversation.add(item, needsResponse);
    }
    if (this.#timeToSpeak(conversation) <= now) this.#speak(conversation);
    const wait = Math.min(this.#timeToSpeak(conversation), this.backlog.pageDueAt) - now;
    if (wait < Infinity) this.#timer = setTimeout(() => this.proceed(), wait);
  }

  close(): void {
    this.#unsubscribe?.();
    this.leave();
    this.calls.close();
    this.goal.abandon();
  }

  #note(given: ContextNote): void {
    const { topic, event } = given;
    if (topic === 'address') return;
    this.goal.follow(given);
    if (topic !== 'goal-progress') {
      const wasInterrupted = this.goal.isStopping && event?.Type === 'goal' && event.Goal.Status === 'Cancelled';
      const note = wasInterrupted ? { ...given, text: `${given.text}\n${STOPPED_FOR_SPEECH}` } : given;
      const needsResponse = callsForResponse(note, this.goal.isUnderWay, this.calls.areRunning);
      this.backlog.hold({ note, items: noteItems(note), needsResponse });
      if (event?.Type === 'confirmation' && !event.Answer && !event.Confirmation.GoalID) this.calls.awaitApproval();
      if (topic === 'goal') this.goal.end();
    }
    this.proceed();
  }

  /** A result does not wait for the agent's last words to finish playing. Progress does, and for a silence too. */
  #timeToSpeak({ isFree, wantsResponse, quietSince }: Conversation): number {
    if (!isFree) return Infinity;
    if (wantsResponse) return this.goal.isStopping ? this.#interruptedAt + STOP_WAIT_MS : 0;
    return this.goal.progress === undefined ? Infinity : quietSince + this.#narrateAfterMs;
  }

  #speak(conversation: Conversation): void {
    const { progress } = this.goal;
    if (conversation.wantsResponse || progress === undefined) return conversation.respond(true);
    this.goal.progress = undefined;
    conversation.add(noteItem(progress), true);
    conversation.respond(false);
  }
}

const STILL_RUNNING: ToolOutput = {
  success: true,
  text: 'Still running. Its result will follow: do not call it again.',
};

const AWAITS_APPROVAL: ToolOutput = {
  success: true,
  text: 'Not done yet: a person is being asked for approval. Its result will follow: do not call it again.',
};

export interface Call {
  name: string;
  /** As JSON. */
  args: string;
  /** Gives the model this call's output. It is called once, unless the conversation is lost first. */
  answer(reply: ToolOutput): void;
  /** Stops the call, if it has not ended. */
  signal?: AbortSignal;
}

interface Running extends Call {
  stop: AbortController;
  /** False for one that only answers the running goal's question. */
  beginsGoal: boolean;
  /** The goal that was running when the call was made. */
  goalBefore: AbortController | null;
  /** Set while the model awaits this call's output. */
  ackTimer?: NodeJS.Timeout;
}

/** Runs the model's calls. None keeps it from talking for long: a slow one is acknowledged, and its result follows. */
class ToolCalls {
  readonly #running = new Set<Running>();
  /** A channel without notes has no other way to tell how a goal ended. */
  readonly #waitsForGoals: boolean;
  /** A model changes course by calling for a stop and a new goal together, and the goal must wait for the stop. */
  #lastStop = Promise.resolve();

  constructor(
    private readonly channel: ToolChannel,
    private readonly goal: GoalTracker,
    private readonly backlog: Backlog,
    private readonly acknowledgeAfterMs: number,
    private readonly settings: CallSettings,
    private readonly onChange: () => void,
  ) {
    this.#waitsForGoals = !channel.SubscribeToNotes;
  }

  /** Whether the model awaits an output, without which it should not be asked to speak. */
  get areAwaited(): boolean {
    return [...this.#running].some(({ ackTimer }) => ackTimer);
  }

  get areRunning(): boolean {
    return this.#running.size > 0;
  }

  start(given: Call): void {
    const beginsGoal = isGoalCall(given) && !(this.goal.hasQuestion && givesAnswer(given));
    const call: Running = { ...given, beginsGoal, stop: new AbortController(), goalBefore: this.goal.current };
    call.ackTimer = setTimeout(() => this.#acknowledge(call), this.#awaitsGoalEnd(call) ? 0 : this.acknowledgeAfterMs);
    this.#running.add(call);
    if (beginsGoal) this.goal.begin(call.stop);
    const stop = () => call.stop.abort();
    if (given.signal?.aborted) stop();
    given.signal?.addEventListener('abort', stop);
    const WaitForGoal = this.#waitsForGoals ? { OnProgress: (step: GoalProgress) => this.#noteStep(step) } : undefined;
    const run = () =>
      runTool(this.channel, call.name, call.args, { ...this.settings, Signal: call.stop.signal, WaitForGoal });
    const finished = (beginsGoal ? this.#lastStop.then(run) : run())
      .catch((error: unknown): ToolOutput => ({ success: false, text: messageOf(error) }))
      .then((reply) => {
        given.signal?.removeEventListener('abort', stop);
        this.#finish(call, reply);
      });
    if (toolNamed(call.name) === 'browser_StopGoal') this.#lastStop = finished;
  }

  /**
   * An action is left to finish, since stopping it would leave it half done. A wait would hold up whatever is asked for
   * next.
   */
  interrupt(): void {
    for (const call of this.#running) {
      this.#acknowledge(call);
      if (toolNamed(call.name) === 'browser_Wait') call.stop.abort();
    }
  }

  /** A person has been asked about an action, so the model should say so now. */
  awaitApproval(): void {
    for (const call of this.#running) this.#acknowledge(call, AWAITS_APPROVAL);
  }

  /** The conversation that made these calls is gone. Their results follow in the next. */
  orphan(): void {
    for (const call of this.#running) stopWaiting(call);
  }

  close(): void {
    this.orphan();
    for (const { stop } of this.#running) stop.abort();
    this.#running.clear();
  }

  #awaitsGoalEnd(call: Running): boolean {
    return call.beginsGoal && (this.#waitsForGoals || toolNamed(call.name) === 'browser_DoTask');
  }

  #noteStep({ Step, Message, ...outlook }: GoalProgress): void {
    const note = outlookNote(outlook);
    this.goal.follow(note ?? { topic: 'goal-progress', text: `Goal step ${Step}: ${JSON.stringify(Message)}` });
    if (note) {
      this.goal.followOutlook(outlook);
      this.backlog.hold({ note, items: noteItems(note), needsResponse: true });
    }
    this.onChange();
  }

  #acknowledge(call: Running, reply = STILL_RUNNING): void {
    if (!stopWaiting(call)) return;
    call.answer(reply);
    this.onChange();
  }

  #finish(call: Running, given: ToolOutput): void {
    if (!this.#running.delete(call)) return;
    const goalIsOver = this.#awaitsGoalEnd(call) || (call.beginsGoal && !given.success);
    const wasInterrupted = goalIsOver && this.goal.isStopping && !given.success;
    const reply = wasInterrupted ? { ...given, text: `${given.text}\n${STOPPED_FOR_SPEECH}` } : given;
    if (goalIsOver) this.goal.end(call.stop);
    if (toolNamed(call.name) === 'browser_StopGoal' && given.success) this.goal.end(call.goalBefore);
    if (stopWaiting(call)) call.answer(reply);
    else this.backlog.hold({ items: resultItems(call.name, call.args, reply), needsResponse: true });
    this.onChange();
  }
}

function isGoalCall({ name }: Call): boolean {
  const tool = toolNamed(name);
  return tool === 'browser_AchieveGoal' || tool === 'browser_DoTask';
}

function givesAnswer({ args }: Call): boolean {
  try {
    return Boolean(parseInput(tools.browser_AchieveGoal.Arguments, parseJson(args), 'arguments').answer);
  } catch {
    // The channel tells the model what is wrong with them.
    return false;
  }
}

/** Says whether the model was waiting. */
function stopWaiting(call: Running): boolean {
  const wasAwaited = call.ackTimer !== undefined;
  clearTimeout(call.ackTimer);
  call.ackTimer = undefined;
  return wasAwaited;
}

const MAX_BACKLOG = 200;
const PAGE_NOTE_GAP_MS = 2000;

interface Update {
  items: ConversationItem[];
  needsResponse: boolean;
  /** The note that the items tell of, if any. */
  note?: ContextNote;
}

const isAboutPage = ({ note }: Update) => note?.topic === 'page';

/** Holds updates for the model while there is no connection, or while it still awaits a tool's output. */
class Backlog {
  #held: Update[] = [];
  #pageToldAt = -Infinity;
  readonly #told = new NoteQueue();

  /** The last note that was sent on each topic, and those of people's turns, oldest first. */
  get told(): Iterable<ContextNote> {
    return this.#told.notes;
  }

  /** A page that keeps navigating cannot crowd out a result, nor can anything crowd out what people did. */
  hold(update: Update): void {
    const others = this.#held.filter((held) => !(isAboutPage(held) && isAboutPage(update)));
    const spare = others.findIndex(({ note }) => !note || !tellsOfTurns(note));
    if (others.length >= MAX_BACKLOG) others.splice(Math.max(spare, 0), 1);
    this.#held = [...others, update];
  }

  /** When `take` will next give a change of address that it is keeping back. */
  get pageDueAt(): number {
    return this.#held.length > 0 ? this.#pageToldAt + PAGE_NOTE_GAP_MS : Infinity;
  }

  /** Some pages change their address many times a second, so such notes are spaced out, unless another update follows. */
  take(now: number): Update[] {
    if (this.#held.every(isAboutPage) && now < this.pageDueAt) return [];
    const taken = this.#held.splice(0);
    if (taken.some(isAboutPage)) this.#pageToldAt = now;
    for (const { note } of taken) if (note) this.#told.add(note);
    return taken;
  }
}

const STOPPED_FOR_SPEECH =
  'It stopped only because someone spoke. Resume it, unless they asked you to stop or to do something else.';

/** Whether the agent should respond to a note now, or only have it as context. */
function callsForResponse({ topic, event }: ContextNote, goalIsUnderWay: boolean, callIsRunning: boolean): boolean {
  // A goal or a call goes on by itself once it has its answer, and a goal once it has the wheel.
  if (event?.Type === 'confirmation') return !event.Answer || !(event.Confirmation.GoalID || callIsRunning);
  if (event?.Type === 'control') return !goalIsUnderWay && (!!event.Note || event.Change === 'help-dismissed');
  return topic === 'goal' || topic === 'goal-outlook' || topic === 'ended';
}
