import {
  END_TOLD_APART,
  MAX_TURN_NOTES,
  NoteFeed,
  describeGoalEnd,
  describeRunningGoal,
  endedGoalOf,
  findToolName,
  isGoalOver,
  joined,
  messageOf,
  renderMessage,
  renderReply,
  tellAll,
  tellsOfTurns,
  type ContextNote,
  type GoalState,
  type NoteListener,
  type SessionEventListener,
  type ToolCallOptions,
  type ToolChannel,
  type ToolName,
  type ToolReply,
} from '@wheelhouse/base';
import { followGoal, type RemoteSession } from './remote-goal.ts';

/** Newer notes can arrive together with the reply that holds an older one. */
const KEPT_PER_TOPIC = MAX_TURN_NOTES + 20;
/** A call may wait for a person, whom the server gives a week at most. Each transport notices a dead server itself. */
const TOOL_TIMEOUT_MS = 8 * 86_400_000;

/**
 * A server's tools with a local channel's promises: a failure is a result, a call's signal stops the goal that it
 * began, and no note comes twice. Notes can be subscribed to only where there are events.
 */
export async function remoteTools(
  session: RemoteSession,
  subscribe?: (listener: SessionEventListener) => () => void,
): Promise<ToolChannel> {
  const definitions = await session.call('listTools');
  const names = definitions.map(({ Name }) => Name as ToolName);
  const listeners = new Set<NoteListener>();
  /** The server cannot know of these, and puts the last of each topic before its next output. */
  let told: ContextNote[] = [];
  /** Nor can it know of the last goal whose end was told here, or of the calls here that wait for one. */
  let toldGoalID: string | undefined;
  let following = 0;
  let lastFollowed: GoalState | undefined;
  function record(note: ContextNote, wasTold: boolean): void {
    if (wasTold) toldGoalID = endedGoalOf(note)?.GoalID ?? toldGoalID;
    const isAlike = (old: ContextNote) => old.topic === note.topic && tellsOfTurns(old) === tellsOfTurns(note);
    const others = told.filter((old) => !isAlike(old));
    const earlier = told.filter((old) => isAlike(old) && old.text !== note.text);
    told = [...others, ...earlier.slice(-KEPT_PER_TOPIC), ...(wasTold ? [note] : [])];
  }
  const feed = new NoteFeed((note) => record(note, tellAll(listeners, note)), session.state?.CurrentUrl);
  subscribe?.((event) => feed.hear(event));

  async function call(
    tool: ToolName | undefined,
    Name: string,
    Arguments: unknown,
    options: ToolCallOptions = {},
  ): Promise<ToolReply> {
    const startsGoal = tool === 'browser_AchieveGoal';
    // Cancelling this call could cross its reply, and leave running a goal that nobody knows of.
    const Signal = startsGoal && !options.Signal?.aborted ? undefined : options.Signal;
    const toldBefore = toldGoalID;
    const input = { Name, Arguments, WithParts: true, AsksApproval: options.AsksApproval };
    const { Success, Output, Parts } = await session.call('callTool', input, { Signal, TimeoutMs: TOOL_TIMEOUT_MS });
    const notes = Parts?.Notes.map(({ Topic, Text }) => ({ topic: Topic, text: Text })).filter(
      // The server may have put a mark before it.
      (note) => !told.some(({ text }) => note.text.endsWith(text)),
    );
    const collected = tool === 'browser_Wait' && Parts?.EndedGoalID;
    const callAgain = async (args: unknown) => {
      const again = await call(tool, Name, args, options);
      return { ...again, notes: [...(notes ?? []), ...(again.notes ?? [])] };
    };
    // The server took it for a wait for that goal, and now knows better.
    if (collected && collected === toldBefore) return callAgain(Arguments);
    if (collected && (collected === toldGoalID || following > 0))
      return { success: true, output: END_TOLD_APART, notes };
    const followed = startsGoal && Success && (await follow(options));
    if (!followed) return { success: Success, output: Parts?.Output ?? Output, notes, endedGoalID: Parts?.EndedGoalID };
    const { goal, answer } = followed;
    lastFollowed = goal;
    if (answer) return callAgain({ answer });
    if (!isGoalOver(goal))
      return { success: true, output: renderMessage(joined(describeRunningGoal(goal), '\n')), notes };
    const text = renderMessage(joined(describeGoalEnd(goal), '\n'));
    record({ topic: 'goal', text }, true);
    toldGoalID = goal.GoalID;
    return { success: goal.Status === 'Completed', output: text, notes, endedGoalID: goal.GoalID };
  }

  function follow(options: ToolCallOptions): ReturnType<typeof followGoal> {
    following++;
    return followGoal(session, subscribe, options, lastFollowed).finally(() => following--);
  }

  function SubscribeToNotes(listener: NoteListener): () => void {
    listeners.add(listener);
    return () => void listeners.delete(listener);
  }

  return {
    GetServerToolDefinitions: () => definitions,
    ExecuteServerTool(name, args, options) {
      const tool = typeof name === 'string' ? findToolName(name, names) : undefined;
      const run = () =>
        call(tool, name, args, options).catch((error: unknown): ToolReply => ({
          success: false,
          output: messageOf(error),
        }));
      return feed.during(tool, options, run).then(renderReply);
    },
    ...(subscribe && { SubscribeToNotes }),
  };
}
