import { tools, type ActionKind, type SessionEvent, type ToolName } from '@wheelhouse/base';

type AgentEvent = Extract<SessionEvent, { Type: 'tool' | 'action' }>;

const ATTEMPTS: Partial<Record<ActionKind | ToolName, string>> = {
  navigate: 'open a page',
  click: 'click something',
  fill: 'fill in a form',
  type: 'type',
  key: 'press a key',
  scroll: 'scroll',
  hover: 'point at something',
  drag: 'drag something',
  back: 'go back',
  forward: 'go forward',
  reload: 'reload the page',
  tabs: 'change tabs',
  dialog: "answer the page's question",
  upload: 'upload a file',
  browser_Batch: 'take several steps',
  browser_AchieveGoal: 'work on a goal',
  browser_DoTask: 'work on a goal',
  browser_RequestHelp: 'ask for help',
};
const LOOKS = new Set<string>(['inspect', 'getPageText', 'browser_Screenshot']);
/** When they work, these have events of their own. */
const TOLD_APART = new Set<string>([
  'browser_RequestHelp',
  'browser_AchieveGoal',
  'browser_StopGoal',
  'browser_DoTask',
]);

function kindOf(event: AgentEvent): ActionKind | ToolName {
  if (event.Type === 'action') return event.Kind;
  const tool = Object.hasOwn(tools, event.Name) ? tools[event.Name as ToolName] : undefined;
  return tool && 'Action' in tool ? (tool.Action as ActionKind) : (event.Name as ToolName);
}

/** A failure's own words tell a model what to do next, and it may have had an effect, so people hear only what was tried. */
export function agentText(event: AgentEvent): string | undefined {
  const kind = kindOf(event);
  if (kind === 'wait') return undefined;
  if (LOOKS.has(kind)) return event.Success ? 'Looked at the page' : 'Tried to look at the page';
  if (!event.Success) return `Tried to ${ATTEMPTS[kind] ?? 'use the browser'}`;
  return TOLD_APART.has(kind) ? undefined : event.Text || 'Used the browser';
}
