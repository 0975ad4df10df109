import { messageOf, type ContextNote, type GoalProgress, type ToolChannel } from '@wheelhouse/base';
import {
  noteItem,
  noteItems,
  resultItems,
  runTool,
  toolNamed,
  type ConversationItem,
  type ToolOutput,
} from '../protocol.ts';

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

  constructor(channel: ToolChannel, { acknowledgeAfterMs = 1000, narrateAfterMs = 8000 }: Pacing) {
    this.#narrateAfterMs = narrateAfterMs;
    this.calls = new ToolCalls(channel, this.goal, this.backlog, acknowledgeAfterMs, () => this.proceed());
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

  /** A person has begun to speak. */
  interrupt(): void {
    this.#interruptedAt = performance.now();
    this.goal.interrupt();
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
      this.backlog.hold({ note, items: noteItems(note), needsResponse: callsForResponse(note, this.goal.isUnderWay) });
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
  /** The goal that was running when the call was made. */
  goalBefore: AbortController | null;
  /** Set while the model awaits this call's output. */
  ackTimer: NodeJS.Timeout | undefined;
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
    private readonly onChange: () => void,
  ) {
    this.#waitsForGoals = !channel.SubscribeToNotes;
  }

  /** Whether the model awaits an output, without which it should not be asked to speak. */
  get areAwaited(): boolean {
    return [...this.#running].some(({ ackTimer }) => ackTimer);
  }

  start(given: Call): void {
    const ackTimer = setTimeout(
      () => this.#acknowledge(call),
      this.#awaitsGoalEnd(given) ? 0 : this.acknowledgeAfterMs,
    );
    const call: Running = { ...given, stop: new AbortController(), goalBefore: this.goal.current, ackTimer };
    this.#running.add(call);
    if (beginsGoal(call)) this.goal.begin(call.stop);
    const stop = () => call.stop.abort();
    if (given.signal?.aborted) stop();
    given.signal?.addEventListener('abort', stop);
    const WaitForGoal = this.#waitsForGoals ? { OnProgress: (step: GoalProgress) => this.#noteStep(step) } : undefined;
    const run = () => runTool(this.channel, call.name, call.args, { Signal: call.stop.signal, WaitForGoal });
    const finished = (beginsGoal(call) ? this.#lastStop.then(run) : run())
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

  /** The conversation that made these calls is gone. Their results follow in the next. */
  orphan(): void {
    for (const call of this.#running) stopWaiting(call);
  }

  close(): void {
    this.orphan();
    for (const { stop } of this.#running) stop.abort();
    this.#running.clear();
  }

  #awaitsGoalEnd(call: Call): boolean {
    return beginsGoal(call) && (this.#waitsForGoals || toolNamed(call.name) === 'browser_DoTask');
  }

  #noteStep({ Step, Message }: GoalProgress): void {
    this.goal.follow({ topic: 'goal-progress', text: `Goal step ${Step}: ${JSON.stringify(Message)}` });
    this.onChange();
  }

  #acknowledge(call: Running): void {
    if (!stopWaiting(call)) return;
    call.answer(STILL_RUNNING);
    this.onChange();
  }

  #finish(call: Running, given: ToolOutput): void {
    if (!this.#running.delete(call)) return;
    const goalIsOver = this.#awaitsGoalEnd(call) || (beginsGoal(call) && !given.success);
    const wasInterrupted = goalIsOver && this.goal.isStopping && !given.success;
    const reply = wasInterrupted ? { ...given, text: `${given.text}\n${STOPPED_FOR_SPEECH}` } : given;
    if (goalIsOver) this.goal.end(call.stop);
    if (toolNamed(call.name) === 'browser_StopGoal' && given.success) this.goal.end(call.goalBefore);
    if (stopWaiting(call)) call.answer(reply);
    else this.backlog.hold({ items: resultItems(call.name, call.args, reply), needsResponse: true });
    this.onChange();
  }
}

function beginsGoal({ name }: Call): boolean {
  const tool = toolNamed(name);
  return tool === 'browser_AchieveGoal' || tool === 'browser_DoTask';
}

/** Says whether the model was waiting. */
function stopWaiting(call: Running): boolean {
  const wasAwaited = call.ackTimer !== undefined;
  clearTimeout(call.ackTimer);
  call.ackTimer = undefined;
  return wasAwaited;
}

/** Tracks the browser's goal for the agent, and stops the ones that the agent began. */
class GoalTracker {
  /** The latest step, until it has been spoken of. */
  progress: string | undefined;
  /** What stops each goal that the agent has asked for, oldest first. Only the first can be running. */
  #own: AbortController[] = [];
  #paused = false;
  readonly #confirmations = new Set<string>();
  #interrupted = false;

  get current(): AbortController | null {
    return this.#own[0] ?? null;
  }

  /** Whether a goal has the page, or will take it again by itself. */
  get isUnderWay(): boolean {
    return this.#own.length > 0 || this.#paused;
  }

  /** Whether it has been stopped for someone who spoke, and has yet to say how far it got. */
  get isStopping(): boolean {
    return this.#interrupted;
  }

  begin(stop: AbortController): void {
    this.#own.push(stop);
  }

  /** A goal has ended, or was refused. Default: the one that was running. */
  end(stop = this.current): void {
    const wasRunning = stop === this.current;
    this.#own = this.#own.filter((other) => other !== stop);
    if (!wasRunning) return;
    this.progress = undefined;
    this.#paused = this.#interrupted = false;
    this.#confirmations.clear();
  }

  /**
   * A goal that waits for a person is doing nothing that speech should stop, and stopping it would withdraw the very
   * question that they are talking about.
   */
  interrupt(): void {
    if (this.#own.length === 0 || this.#paused || this.#confirmations.size > 0) return;
    this.#interrupted = true;
    this.progress = undefined;
    this.abandon();
  }

  abandon(): void {
    for (const stop of this.#own) stop.abort();
  }

  follow({ topic, text, event }: ContextNote): void {
    if (event?.Type === 'confirmation' && event.Confirmation.GoalID) {
      const { ConfirmationID } = event.Confirmation;
      if (event.Answer) this.#confirmations.delete(ConfirmationID);
      else this.#confirmations.add(ConfirmationID);
      this.progress = undefined;
    }
    if (topic !== 'goal-progress') return;
    const change = event?.Type === 'goal' ? event.Change : 'progress';
    this.#paused = change === 'paused';
    this.progress = change === 'progress' && !this.#interrupted ? text : undefined;
  }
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
  readonly #told = new Map<ContextNote['topic'], ContextNote>();

  /** The last note that was sent on each topic, oldest first. */
  get told(): Iterable<ContextNote> {
    return this.#told.values();
  }

  /** A page that keeps navigating cannot crowd out a result. */
  hold(update: Update): void {
    const others = this.#held.filter((held) => !(isAboutPage(held) && isAboutPage(update)));
    this.#held = [...others.slice(1 - MAX_BACKLOG), update];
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
    for (const { note } of taken) {
      if (!note) continue;
      this.#told.delete(note.topic);
      this.#told.set(note.topic, note);
    }
    return taken;
  }
}

const STOPPED_FOR_SPEECH =
  'It stopped only because someone spoke. Resume it, unless they asked you to stop or to do something else.';

/** Whether the agent should respond to a note now, or only have it as context. */
function callsForResponse({ topic, event }: ContextNote, goalIsUnderWay: boolean): boolean {
  // A goal goes on by itself once it has its answer, or the wheel.
  if (event?.Type === 'confirmation') return !event.Answer || !event.Confirmation.GoalID;
  if (event?.Type === 'control') return !goalIsUnderWay && (!!event.Note || event.Change === 'help-dismissed');
  return topic === 'goal' || topic === 'ended';
}
