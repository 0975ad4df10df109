import {
  WheelhouseError,
  type ActionTarget,
  describeGoalEnd,
  type SessionServices,
  type ToolCallOptions,
  type IRemoteBrowserSession,
  type RemoteBrowserAction,
  type RemoteBrowserActionResult,
  type ToolArguments,
  type ToolName,
} from '@wheelhouse/base';

/** `Data` replaces `Detail` for the tools that reply in JSON. */
export type ToolOutcome = RemoteBrowserActionResult & { Data?: Record<string, unknown> };
type Handler<Args> = (args: Args, session: IRemoteBrowserSession, options?: ToolCallOptions) => Promise<ToolOutcome>;

function execute(session: IRemoteBrowserSession, action: RemoteBrowserAction, options?: ToolCallOptions) {
  return session.ExecuteToolAction?.(action, options) ?? session.ExecuteAction(action, options);
}

function servicesOf(session: IRemoteBrowserSession): SessionServices {
  if (session.Goals) return session as IRemoteBrowserSession & SessionServices;
  throw new WheelhouseError('unsupported', "This tool needs a session that an engine started. Use a handle's Session.");
}

const acts =
  <Args>(toAction: (args: Args) => RemoteBrowserAction): Handler<Args> =>
  (args, session, options) =>
    execute(session, toAction(args), options);

/** Models often send an empty string for an argument that they do not use. */
function target({ ref, selector, text, x, y }: ToolArguments<'browser_Hover'>): ActionTarget {
  if (ref) return { Ref: ref };
  if (selector) return { Selector: selector };
  if (text) return { Text: text };
  if ((x === undefined) !== (y === undefined)) throw new WheelhouseError('bad-input', 'Give both x and y, or neither.');
  return x === undefined ? {} : { X: x, Y: y };
}

function someTarget(
  args: ToolArguments<'browser_Hover'>,
  choices = 'a ref, a selector, visible text, or x and y',
): ActionTarget {
  const given = target(args);
  if (Object.keys(given).length > 0) return given;
  throw new WheelhouseError('bad-input', `No target was given. Give ${choices}.`);
}

export const toolHandlers: { [Name in ToolName]: Handler<ToolArguments<Name>> } = {
  browser_OpenUrl: acts(({ url }) => ({ Kind: 'navigate', Url: url })),
  browser_Back: acts(() => ({ Kind: 'back' })),
  browser_Forward: acts(() => ({ Kind: 'forward' })),
  browser_Inspect: acts(({ find, cursor }) => ({ Kind: 'inspect', Find: find, Cursor: cursor })),
  browser_Click: acts((args) => ({
    Kind: 'click',
    ...someTarget(args),
    Button: args.button,
    Count: args.count,
    Modifiers: args.modifiers,
  })),
  browser_Hover: acts((args) => ({ Kind: 'hover', ...someTarget(args) })),
  browser_Drag: acts(({ from, to }) => ({ Kind: 'drag', From: someTarget(from), To: someTarget(to) })),
  browser_Type: acts(({ text, submit, ...field }) => ({ Kind: 'type', ...target(field), Text: text, Submit: submit })),
  browser_Key: acts(({ key }) => ({ Kind: 'key', Key: key })),
  browser_Fill: acts(({ fields }) => ({
    Kind: 'fill',
    Fields: fields.map(({ label, value, ...element }) => ({
      ...(label && !element.ref && !element.selector
        ? { Label: label }
        : someTarget(element, 'each field a ref, a selector or a label')),
      Value: Array.isArray(value) ? value : String(value),
    })),
  })),
  browser_Scroll: acts((args) => ({ Kind: 'scroll', DeltaX: args.deltaX, DeltaY: args.deltaY, ...target(args) })),
  browser_Wait: acts((args) => {
    const awaited = target(args);
    if (args.ms === undefined && Object.keys(awaited).length === 0) {
      throw new WheelhouseError('bad-input', 'Nothing to wait for. Give text, a selector, a ref or ms.');
    }
    return { Kind: 'wait', Ms: args.ms, ...awaited, Gone: args.gone };
  }),
  browser_Tabs: acts(({ action, tab, url }) => ({
    Kind: 'tabs',
    Action: action ?? (url ? 'new' : tab ? 'switch' : 'list'),
    Tab: tab,
    Url: url,
  })),
  browser_Dialog: acts(({ accept, text }) => ({ Kind: 'dialog', Accept: accept, Text: text })),
  browser_Upload: acts((args) => ({
    Kind: 'upload',
    ...target(args),
    Files: args.files.map(({ name, text, base64 }) => ({ Name: name, Text: text, Base64: base64 })),
  })),
  browser_Resize: acts(({ width, height }) => ({ Kind: 'resize', Width: width, Height: height })),

  async browser_GetPageText({ cursor }, session, options) {
    const result = await execute(session, { Kind: 'getPageText', Cursor: cursor }, options);
    if (!result.Success) return result;
    const CurrentUrl = result.CurrentUrl ?? session.GetCurrentUrl();
    return { Success: true, Data: { CurrentUrl, Notice: result.Detail, ...result.Page } };
  },

  async browser_Screenshot(_args, session) {
    const ScreenshotBase64 = await session.CaptureScreenshot();
    return { Success: true, Data: { CurrentUrl: session.GetCurrentUrl(), ScreenshotBase64 } };
  },

  async browser_AchieveGoal({ goal, startUrl, resume }, session, options) {
    if (!goal && !resume)
      throw new WheelhouseError('bad-input', 'Give the goal in words, or resume to go on with the last.');
    const { Goals } = servicesOf(session);
    const started = await Goals.Start(goal, {
      StartUrl: startUrl || undefined,
      Resume: resume,
      OnTakeover: 'resume',
      Signal: options?.Signal,
      ...options?.WaitForGoal,
    });
    if (!options?.WaitForGoal) {
      return {
        Success: true,
        Detail: 'Working on the goal. Its progress and result will follow; browser_StopGoal stops it.',
      };
    }
    const result = await Goals.Result(started.GoalID);
    return { Success: result.Success, Detail: describeGoalEnd(Goals.Get(started.GoalID) ?? { ...started, ...result }) };
  },

  async browser_StopGoal(_args, session) {
    const stopped = await servicesOf(session).Goals.Stop(undefined, 'It was stopped by the agent.');
    return { Success: true, Detail: stopped ? describeGoalEnd(stopped) : 'No goal is running.' };
  },

  browser_RequestHelp: async ({ reason }, session) => ({
    Success: true,
    Detail: servicesOf(session).RequestHelp(reason),
  }),

  browser_DoTask: ({ intent }, session, options) =>
    session.InvokeNativeAIControl(intent, { Signal: options?.Signal, OnProgress: options?.WaitForGoal?.OnProgress }),
};
