import { clip } from '../prompts/templates.ts';
import type { TraceAction, TraceTarget } from './trace.ts';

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
