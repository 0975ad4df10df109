// Several actions in one call: how its steps are read, and how their reports become one.
import { parseAction, type RemoteBrowserAction } from '../actions/actions.ts';
import { WheelhouseError } from '../errors.ts';
import { countOf, joined, quote, say, type Message } from '../results/message.ts';
import { describeNotice, describeView, type ActionReport } from '../results/report.ts';
import { jsonOr, parseJson } from '../schemas.ts';
import { findToolName, tools, type ToolArguments, type ToolName } from './tool-table.ts';

export type Steps = [RemoteBrowserAction, ...RemoteBrowserAction[]];

const ACTION_TOOLS = (Object.keys(tools) as ToolName[]).filter((name) => 'Action' in tools[name]);

/** Every step is checked before the first is taken. */
export const parseBatch = ({ steps }: ToolArguments<'browser_Batch'>): Steps => steps.map(parseStep) as Steps;

/** Models also write a step as they write a call, or put its arguments beside the tool's name. */
function parseStep(step: Record<string, unknown>, index: number): RemoteBrowserAction {
  const { tool, name, args, arguments: spelledOut, input, ...beside } = step;
  const named = tool ?? name;
  const found = typeof named === 'string' ? findToolName(named, ACTION_TOOLS) : undefined;
  const definition = found && tools[found];
  if (!definition || !('Action' in definition)) {
    const fault = typeof named === 'string' ? `${quote(named, 60)} cannot be a step` : 'It names no tool';
    throw new WheelhouseError(
      'bad-input',
      `Invalid step ${index + 1}. ${fault}. Use one of: ${ACTION_TOOLS.join(', ')}.`,
    );
  }
  const given = args ?? spelledOut ?? input ?? {};
  const nested = typeof given === 'string' && jsonOr(undefined, given) ? parseJson(given) : given;
  const all = typeof nested === 'object' ? { ...beside, ...nested } : nested;
  return parseAction(definition.Action, all, `arguments for ${found} in step ${index + 1}`);
}

/** One report for the steps that were tried, of `count` in all. Its first line says how far they got. */
export function batchReport(earlier: ActionReport[], last: ActionReport, count: number): ActionReport {
  if (count === 1) return last;
  const all = [...earlier, last];
  const left = count - all.length;
  const success = last.success && left === 0;
  const outcomes = joined(
    all.flatMap(({ outcome }) => (outcome === undefined ? [] : [outcome])),
    ' ',
  );
  const stop = `Stopped ${last.success ? 'after' : 'at'} step ${all.length} of ${count}.`;
  const untried =
    left > 0
      ? [
          say`${last.surprise ? say`${last.surprise} ` : ''}The remaining ${left === 1 ? 'step was' : `${countOf(left, 'step')} were`} not tried.`,
        ]
      : [];
  return {
    ...last,
    success,
    outcome: success ? outcomes : say`${stop} ${outcomes}`,
    remarks: [...untried, ...new Set(all.flatMap(({ remarks }) => remarks))],
    notices: [],
    body: [
      ...earlier.flatMap((report) => [...detailsOf(report), ...(report.view ? describeView(report.view) : [])]),
      ...detailsOf(last),
    ],
  };
}

const detailsOf = ({ notices, body, text }: ActionReport): Message[] => [
  ...notices.map(describeNotice),
  ...body,
  ...(text ? [JSON.stringify(text)] : []),
];
