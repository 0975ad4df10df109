import {
  WheelhouseError,
  describeGoalEnd,
  fromActionResult,
  parseAction,
  parseInput,
  reportOf,
  toActionResult,
  tools,
  type ActionReport,
  type GoalState,
  type IRemoteBrowserSession,
  type SessionServices,
  type ToolArguments,
  type ToolCallOptions,
  type ToolName,
  type ToolReply,
  type Turn,
} from '@wheelhouse/base';

/** `data` stands in for the report's words, for the tools that reply in JSON. */
export type ToolOutcome = ActionReport & Pick<ToolReply, 'endedGoalID'> & { data?: Record<string, unknown> };

type Options = ToolCallOptions & Pick<Turn, 'Reader'>;
type Handler<Args> = (args: Args, session: IRemoteBrowserSession, options: Options) => Promise<ToolOutcome>;
type OtherTool = { [Name in ToolName]: (typeof tools)[Name] extends { Action: string } ? never : Name }[ToolName];

export async function runTool(
  name: ToolName,
  args: unknown,
  session: IRemoteBrowserSession,
  options: Options,
): Promise<ToolOutcome> {
  const tool = tools[name];
  const subject = `arguments for ${name}`;
  if (!('Action' in tool))
    return handlers[name as OtherTool](parseInput(tool.Arguments, args, subject) as never, session, options);
  const action = parseAction(tool.Action, args, subject);
  const report = await (session.Perform?.(action, options) ??
    session.ExecuteAction(action, options).then(fromActionResult));
  if (action.Kind !== 'getPageText' || !report.success) return report;
  const Notice = toActionResult(report).Detail;
  return { ...reportOf(true), data: { CurrentUrl: report.url ?? session.GetCurrentUrl(), Notice, ...report.text } };
}

function servicesOf(session: IRemoteBrowserSession): SessionServices {
  if (session.Goals) return session as IRemoteBrowserSession & SessionServices;
  throw new WheelhouseError('unsupported', "This tool needs a session that an engine started. Use a handle's Session.");
}

function endOf(goal: GoalState, success: boolean): ToolOutcome {
  const [outcome, ...remarks] = describeGoalEnd(goal);
  return { ...reportOf(success, outcome, { remarks }), endedGoalID: goal.GoalID };
}

/** The tools that are more than an action. */
const handlers: { [Name in OtherTool]: Handler<ToolArguments<Name>> } = {
  async browser_Screenshot(_args, session) {
    const ScreenshotBase64 = await session.CaptureScreenshot();
    return { ...reportOf(true), data: { CurrentUrl: session.GetCurrentUrl(), ScreenshotBase64 } };
  },

  async browser_AchieveGoal({ goal, startUrl, resume }, session, { Signal, WaitForGoal }) {
    if (!goal && !resume)
      throw new WheelhouseError('bad-input', 'Give the goal in words, or resume to go on with the last.');
    const { Goals } = servicesOf(session);
    const started = await Goals.Start(goal, {
      StartUrl: startUrl || undefined,
      Resume: resume,
      OnTakeover: 'resume',
      Signal,
      ...WaitForGoal,
    });
    if (!WaitForGoal)
      return reportOf(true, 'Working on the goal. Its progress and result will follow; browser_StopGoal stops it.');
    const result = await Goals.Result(started.GoalID);
    return endOf(Goals.Get(started.GoalID) ?? { ...started, ...result }, result.Success);
  },

  async browser_StopGoal(_args, session) {
    const stopped = await servicesOf(session).Goals.Stop(undefined, 'It was stopped by the agent.');
    return stopped ? endOf(stopped, true) : reportOf(true, 'No goal is running.');
  },

  browser_RequestHelp: async ({ reason }, session) => reportOf(true, servicesOf(session).RequestHelp(reason)),

  browser_DoTask: ({ intent }, session, { Signal, WaitForGoal }) =>
    session.InvokeNativeAIControl(intent, { Signal, OnProgress: WaitForGoal?.OnProgress }).then(fromActionResult),
};
