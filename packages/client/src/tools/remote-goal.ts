import {
  ignore,
  isGoalOver,
  progressSince,
  within,
  type Ask,
  type GoalState,
  type OperationOutput,
  type SessionEventListener,
  type SessionState,
  type ToolCallOptions,
} from '@wheelhouse/base';
import type { CallArguments } from '../transport.ts';

const POLL_MS = 250;
/** With events, polling only serves to notice a connection that has closed for good. */
const POLL_BESIDE_EVENTS_MS = 5000;

export interface RemoteSession {
  readonly state?: SessionState;
  call<Name extends 'listTools' | 'callTool' | 'getSession' | 'getGoal' | 'stopGoal'>(
    name: Name,
    ...rest: CallArguments<Name>
  ): Promise<OperationOutput<Name>>;
}

/** A goal that has ended, or that waits with a question. `answer` is what `Ask` said to that. */
interface Followed {
  goal: GoalState;
  answer?: string;
}

/**
 * Ties the goal that has just begun, or been answered, to its call's signal, and follows it if the call waits.
 * `before` is the goal as the caller last heard of it.
 */
export async function followGoal(
  session: RemoteSession,
  subscribe: ((listener: SessionEventListener) => () => void) | undefined,
  { Signal, WaitForGoal }: ToolCallOptions,
  before: GoalState | undefined,
): Promise<Followed | undefined> {
  let goal = (Signal ?? WaitForGoal) && (await session.call('getSession')).Goal;
  if (!goal) return undefined;
  const { GoalID } = goal;
  // It fails only if the goal or the session is out of reach, which the next call reports.
  const stop = () => void session.call('stopGoal', { GoalID }).catch(ignore);
  if (Signal?.aborted) stop();
  Signal?.addEventListener('abort', stop, { once: true });
  if (!WaitForGoal) return undefined;

  let wake: () => void = ignore;
  const unsubscribe = subscribe?.(({ Type }) => Type === 'goal' && wake());
  let question: Question | undefined;
  try {
    for (let known = before?.GoalID === GoalID ? before : undefined; ; known = goal) {
      const changed = new Promise<void>((resolve) => (wake = resolve));
      goal = await session.call('getGoal', { GoalID });
      if (isGoalOver(goal)) return { goal };
      const progress = progressSince(known, goal);
      if (progress) WaitForGoal.OnProgress?.(progress);
      if (goal.Question !== question?.text) {
        question?.open.abort();
        question = goal.Question ? pose(goal.Question, WaitForGoal.Ask, () => wake()) : undefined;
      } else if (question?.reply && !Signal?.aborted) return { goal, ...question.reply };
      await within(changed, subscribe ? POLL_BESIDE_EVENTS_MS : POLL_MS);
    }
  } finally {
    question?.open.abort();
    unsubscribe?.();
    // A goal that is left with its question still stops with the signal.
    if (isGoalOver(goal) || question?.reply?.answer) Signal?.removeEventListener('abort', stop);
  }
}

interface Question {
  text: string;
  open: AbortController;
  reply?: Pick<Followed, 'answer'>;
}

/** A callback that is missing or fails has no answer, which leaves the question to the agent. */
function pose(text: string, ask: Ask | undefined, onReply: () => void): Question {
  const question: Question = { text, open: new AbortController() };
  void Promise.resolve()
    .then(() => ask?.(text, question.open.signal))
    .catch(ignore)
    .then((answer) => {
      question.reply = { answer };
      onReply();
    });
  return question;
}
