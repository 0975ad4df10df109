import { messageOf, type GoalProgress, type ToolChannel } from '@wheelhouse/base';
import type { ConversationItem } from '../realtime/protocol.ts';
import { runTool, toolNamed, type ToolReply } from '../tools/run-tool.ts';
import type { GoalWatch } from './goal-watch.ts';
import { resultItems } from './items.ts';
import { STOPPED_FOR_SPEECH } from './note-policy.ts';

const STILL_RUNNING: ToolReply = {
  success: true,
  text: 'Still running. Its result will follow: do not call it again.',
};

export interface Call {
  name: string;
  /** As JSON. */
  args: string;
  /** Gives the model this call's output. It is called once, unless the conversation is lost first. */
  answer(reply: ToolReply): void;
  /** Stops the call, if it has not ended. */
  signal?: AbortSignal;
}

interface Running extends Call {
  stop: AbortController;
  /** The goal that was running when the call was made. */
  goalBefore: AbortController | null;
  /** Set while the model awaits this call's output. */
  patience: NodeJS.Timeout | undefined;
}

interface CallsOwner {
  /** Takes the result of a call that has been acknowledged. */
  followUp(items: ConversationItem[]): void;
  onChange(): void;
}

/** Runs the model's calls. None keeps it from talking for long: a slow one is acknowledged, and its result follows. */
export class ToolCalls {
  readonly #running = new Set<Running>();
  /** A channel without notes has no other way to tell how a goal ended. */
  readonly #waitsForGoals: boolean;
  /** A model changes course by calling for a stop and a new goal together, and the goal must wait for the stop. */
  #lastStop = Promise.resolve();

  constructor(
    private readonly channel: ToolChannel,
    private readonly goal: GoalWatch,
    private readonly acknowledgeAfterMs: number,
    private readonly owner: CallsOwner,
  ) {
    this.#waitsForGoals = !channel.SubscribeToNotes;
  }

  /** Whether the model awaits an output, without which it should not be asked to speak. */
  get areAwaited(): boolean {
    return [...this.#running].some(({ patience }) => patience);
  }

  start(given: Call): void {
    const patience = setTimeout(() => this.#acknowledge(call), this.#lastsAGoal(given) ? 0 : this.acknowledgeAfterMs);
    const call: Running = { ...given, stop: new AbortController(), goalBefore: this.goal.current, patience };
    this.#running.add(call);
    if (beginsGoal(call)) this.goal.begin(call.stop);
    const stop = () => call.stop.abort();
    if (given.signal?.aborted) stop();
    given.signal?.addEventListener('abort', stop);
    const WaitForGoal = this.#waitsForGoals ? { OnProgress: (step: GoalProgress) => this.#noteStep(step) } : undefined;
    const run = () => runTool(this.channel, call.name, call.args, { Signal: call.stop.signal, WaitForGoal });
    const finished = (beginsGoal(call) ? this.#lastStop.then(run) : run())
      .catch((error: unknown): ToolReply => ({ success: false, text: messageOf(error) }))
      .then((reply) => {
        given.signal?.removeEventListener('abort', stop);
        this.#finish(call, reply);
      });
    if (toolNamed(call.name) === 'browser_StopGoal') this.#lastStop = finished;
  }

  /** An action is left to finish, since half of one helps nobody. A wait would hold up whatever is asked for next. */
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

  #lastsAGoal(call: Call): boolean {
    return beginsGoal(call) && (this.#waitsForGoals || toolNamed(call.name) === 'browser_DoTask');
  }

  #noteStep({ Step, Message }: GoalProgress): void {
    this.goal.follow({ topic: 'goal-progress', text: `Goal step ${Step}: ${JSON.stringify(Message)}` });
    this.owner.onChange();
  }

  #acknowledge(call: Running): void {
    if (!stopWaiting(call)) return;
    call.answer(STILL_RUNNING);
    this.owner.onChange();
  }

  #finish(call: Running, given: ToolReply): void {
    if (!this.#running.delete(call)) return;
    const goalIsOver = this.#lastsAGoal(call) || (beginsGoal(call) && !given.success);
    const wasInterrupted = goalIsOver && this.goal.isStopping && !given.success;
    const reply = wasInterrupted ? { ...given, text: `${given.text}\n${STOPPED_FOR_SPEECH}` } : given;
    if (goalIsOver) this.goal.end(call.stop);
    if (toolNamed(call.name) === 'browser_StopGoal' && given.success) this.goal.end(call.goalBefore);
    if (stopWaiting(call)) call.answer(reply);
    else this.owner.followUp(resultItems(call.name, call.args, reply));
    this.owner.onChange();
  }
}

function beginsGoal({ name }: Call): boolean {
  const tool = toolNamed(name);
  return tool === 'browser_AchieveGoal' || tool === 'browser_DoTask';
}

/** Says whether the model was waiting. */
function stopWaiting(call: Running): boolean {
  const wasAwaited = call.patience !== undefined;
  clearTimeout(call.patience);
  call.patience = undefined;
  return wasAwaited;
}
