import type { BrowserAction } from '../actions/browser-action.ts';
import { clip } from '../prompts/templates.ts';
import type { TraceAction, TraceTarget } from './trace.ts';

/** An element to act on, and the point in it, if that matters. */
export interface Aim {
  Ref?: string;
  X?: number;
  Y?: number;
}

export function describeTarget({ Role, Name, Selector, Repeated, Context }: TraceTarget): string {
  const what = Name ? `${Role || 'the text'} "${clip(Name, 80)}"` : `${Role || 'element'} ${Selector}`;
  return Repeated && Context ? `${what} in "${Context}"` : what;
}

/** Written from the action, never from a model's reasoning, which may quote anything. */
export function instructionFor(action: TraceAction): string {
  const target = action.Target ? describeTarget(action.Target) : 'the page';
  switch (action.Method) {
    case 'click':
      return `Click ${target}`;
    case 'type':
      return `Type into ${target}`;
    case 'fill':
      return `Fill in ${target}`;
    case 'hover':
      return `Point at ${target}`;
    case 'drag':
      return `Drag ${target} to ${describeTarget(action.To)}`;
    case 'keypress':
      return `Press ${action.Key}`;
    case 'keyDown':
      return `Hold ${action.Key}`;
    case 'keyUp':
      return `Let go of ${action.Key}`;
    case 'scroll':
      return `Scroll ${target}`;
    case 'wait':
      return action.Text ? `Wait for "${action.Text}"` : 'Wait';
    case 'navigate':
      return 'Open an address';
    case 'goBack':
      return 'Go back';
    case 'goForward':
      return 'Go forward';
    case 'refresh':
      return 'Reload the page';
    case 'dialog':
      return action.Accept ? 'Accept the dialog' : 'Dismiss the dialog';
    case 'tabs':
      return { list: 'List the tabs', switch: 'Switch tabs', new: 'Open a tab', close: 'Close a tab' }[action.Action];
    case 'confirm':
      return `Ask for confirmation: ${action.Reason}`;
    case 'tool':
      return `Call ${action.ToolName}`;
  }
}

/** The action, in pixels, that a recorded one stands for. */
export function actionFor(
  recorded: Exclude<TraceAction, { Method: 'tool' }>,
  aim: Aim = {},
  to: Aim = {},
): BrowserAction {
  switch (recorded.Method) {
    case 'click':
      return {
        Type: 'Click',
        ...aim,
        Button: recorded.Button,
        ClickCount: recorded.ClickCount,
        Modifiers: recorded.Modifiers,
      };
    case 'type':
      return { Type: 'Type', ...aim, Text: recorded.Text, PressEnter: recorded.PressEnter };
    case 'fill':
      return { Type: 'Fill', Fields: [{ Ref: aim.Ref, Value: recorded.Value }] };
    case 'hover':
      return { Type: 'Hover', ...aim };
    case 'drag':
      return { Type: 'Drag', StartRef: aim.Ref, StartX: aim.X, StartY: aim.Y, EndRef: to.Ref, EndX: to.X, EndY: to.Y };
    case 'keypress':
      return { Type: 'Keypress', Key: recorded.Key };
    case 'keyDown':
      return { Type: 'KeyDown', Key: recorded.Key };
    case 'keyUp':
      return { Type: 'KeyUp', Key: recorded.Key };
    case 'scroll':
      return { Type: 'Scroll', ...aim, ...recorded.At, DeltaX: recorded.DeltaX, DeltaY: recorded.DeltaY };
    case 'wait':
      return { Type: 'Wait', ...aim, DurationMs: recorded.DurationMs, Text: recorded.Text };
    case 'navigate':
      return { Type: 'Navigate', Url: recorded.Url };
    case 'goBack':
      return { Type: 'GoBack' };
    case 'goForward':
      return { Type: 'GoForward' };
    case 'refresh':
      return { Type: 'Refresh' };
    case 'dialog':
      return { Type: 'Dialog', Accept: recorded.Accept, Text: recorded.Text };
    case 'tabs':
      return { Type: 'Tabs', Action: recorded.Action, Tab: recorded.Tab, Url: recorded.Url };
    case 'confirm':
      return { Type: 'RequestConfirmation', Reason: recorded.Reason };
  }
}
