import { messageOf, type GoalProgress, type ToolChannel } from '@wheelhouse/base';
import { resultItems } from '../protocol.ts';
import { runTool, toolNamed, type ToolReply } from '../tools.ts';
import { STOPPED_FOR_SPEECH, type Backlog, type GoalTracker } from './dialogue-state.ts';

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
  ackTimer: NodeJS.Timeout | undefined;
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

  #finish(call: Running, given: ToolReply): void {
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
