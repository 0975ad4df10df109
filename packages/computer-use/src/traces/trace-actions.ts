// Version 1 of a trace names actions and their fields as the specs do.
import { describeAction, type ActionTarget } from '@wheelhouse/base';
import {
  capitalize,
  fromBrowserAction,
  toBrowserAction,
  uncapitalize,
  type BrowserAction,
  type GoalAction,
} from '../adapters/spec-actions.ts';
import { clip } from '../models/templates.ts';
import type { TraceAction, TraceTarget } from './trace.ts';

/** An action as a trace has it, given what it was aimed at. A fill is recorded one field at a time. */
export function toTraceAction(action: GoalAction, Target?: TraceTarget, To?: TraceTarget): TraceAction {
  if (action.Kind === 'confirm') return { Method: 'confirm', Reason: action.Reason };
  if (action.Kind === 'fill') return { Method: 'fill', Target, Value: action.Fields[0]?.Value } as TraceAction;
  if (action.Kind === 'drag') return { Method: 'drag', Target, To } as TraceAction;
  const spec = toBrowserAction(action) as ActionTarget & { Type: string };
  const { Type, Ref: _ref, Selector: _selector, X, Y, Text, ...fields } = spec;
  const At = action.Kind === 'scroll' && X !== undefined ? { X, Y } : undefined;
  const typed = aimsByText(action) ? undefined : Text;
  return { Method: uncapitalize(Type), Target, ...fields, Text: typed, At } as TraceAction;
}

/** Elsewhere `Text` is what is typed, answered or waited for. */
export const aimsByText = ({ Kind }: GoalAction): boolean => !['type', 'wait', 'dialog'].includes(Kind);

/** The action that a recorded one stands for, aimed at the elements that have been found for it. */
export function fromTraceAction(
  recorded: Exclude<TraceAction, { Method: 'tool' }>,
  aim: ActionTarget = {},
  To: ActionTarget = {},
): GoalAction {
  if (recorded.Method === 'confirm') return { Kind: 'confirm', Reason: recorded.Reason };
  if (recorded.Method === 'fill') return { Kind: 'fill', Fields: [{ Ref: aim.Ref, Value: recorded.Value }] };
  if (recorded.Method === 'drag') return { Kind: 'drag', From: aim, To };
  const { Method, Target: _target, At, ...fields } = recorded as typeof recorded & { At?: object };
  return fromBrowserAction({ Type: capitalize(Method), ...aim, ...At, ...fields } as BrowserAction);
}

export function describeTarget({ Role, Name, Selector, Repeated, Context }: TraceTarget): string {
  const what = Name ? `${Role || 'the text'} "${clip(Name, 80)}"` : `${Role || 'element'} ${Selector}`;
  return Repeated && Context ? `${what} in "${Context}"` : what;
}

/** Written from the action, never from a model's reasoning, which may quote anything. */
export function instructionFor(recorded: TraceAction): string {
  if (recorded.Method === 'tool') return `Call ${recorded.ToolName}`;
  const action = fromTraceAction(recorded);
  if (action.Kind === 'confirm') return `Ask for confirmation: ${action.Reason}`;
  return describeAction(
    action,
    recorded.Target && describeTarget(recorded.Target),
    'To' in recorded ? describeTarget(recorded.To) : '',
  );
}
