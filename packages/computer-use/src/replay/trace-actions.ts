import type { BrowserAction } from '../actions/browser-action.ts';
import type { TraceAction } from './trace.ts';

/** An element to act on, and the point in it, if that matters. */
export interface Aim {
  Ref?: string;
  X?: number;
  Y?: number;
}

/** The actions that aim at nothing. A trace has them with the same fields, under another name. */
const UNAIMED = {
  keypress: 'Keypress',
  keyDown: 'KeyDown',
  keyUp: 'KeyUp',
  navigate: 'Navigate',
  goBack: 'GoBack',
  goForward: 'GoForward',
  refresh: 'Refresh',
  dialog: 'Dialog',
  tabs: 'Tabs',
  confirm: 'RequestConfirmation',
} satisfies Partial<Record<TraceAction['Method'], BrowserAction['Type']>>;

/** An action that aims at nothing, as a trace has it. One that only reads is left out. */
export function recordUnaimed({ Type, ...fields }: BrowserAction): TraceAction[] {
  const [Method] = Object.entries(UNAIMED).find(([, type]) => type === Type) ?? [];
  const onlyLists = 'Action' in fields && fields.Action === 'list';
  return Method && !onlyLists ? [{ Method, ...fields } as TraceAction] : [];
}

/** The action, in pixels, that a recorded one stands for. */
export function actionFor(
  recorded: Exclude<TraceAction, { Method: 'tool' }>,
  aim: Aim = {},
  to: Aim = {},
): BrowserAction {
  switch (recorded.Method) {
    case 'click': {
      const { Button, ClickCount, Modifiers } = recorded;
      return { Type: 'Click', ...aim, Button, ClickCount, Modifiers };
    }
    case 'type':
      return { Type: 'Type', ...aim, Text: recorded.Text, PressEnter: recorded.PressEnter };
    case 'fill':
      return { Type: 'Fill', Fields: [{ Ref: aim.Ref, Value: recorded.Value }] };
    case 'hover':
      return { Type: 'Hover', ...aim };
    case 'drag':
      return { Type: 'Drag', StartRef: aim.Ref, StartX: aim.X, StartY: aim.Y, EndRef: to.Ref, EndX: to.X, EndY: to.Y };
    case 'scroll':
      return { Type: 'Scroll', ...aim, ...recorded.At, DeltaX: recorded.DeltaX, DeltaY: recorded.DeltaY };
    case 'wait':
      return { Type: 'Wait', ...aim, DurationMs: recorded.DurationMs, Text: recorded.Text };
    default: {
      const { Method, Target: _awaited, ...fields } = recorded;
      return { Type: UNAIMED[Method], ...fields } as BrowserAction;
    }
  }
}
