import { WheelhouseError, type MouseButton, type RemoteBrowserAction } from '@wheelhouse/base';
import type { BrowserAction } from './browser-action.ts';

export const DEFAULT_PAUSE_MS = 1000;

export const BUTTONS = { Left: 'left', Right: 'right', Middle: 'middle' } satisfies Record<string, MouseButton>;

/** An action, already in pixels, in the vocabulary that a session carries out. */
export function toRemoteAction(action: BrowserAction): RemoteBrowserAction {
  switch (action.Type) {
    case 'Click': {
      const { Ref, Selector, Text, X, Y, Button = 'Left', ClickCount: Count } = action;
      const Modifiers = action.Modifiers?.map((key) => (key === 'ControlOrMeta' ? 'Control' : key));
      return { Kind: 'click', Ref, Selector, Text, X, Y, Button: BUTTONS[Button], Count, Modifiers };
    }
    case 'Type':
      return { ...action, Kind: 'type', Submit: action.PressEnter };
    case 'Keypress':
      return { Kind: 'key', Key: action.Key };
    case 'KeyDown':
      return { Kind: 'key', Key: action.Key, Hold: 'down' };
    case 'KeyUp':
      return { Kind: 'key', Key: action.Key, Hold: 'up' };
    case 'Scroll':
      return { ...action, Kind: 'scroll' };
    case 'Wait': {
      const { Ref, Selector, Text, DurationMs } = action;
      const Ms = DurationMs ?? ((Ref ?? Selector ?? Text) ? undefined : DEFAULT_PAUSE_MS);
      return { Kind: 'wait', Ref, Selector, Text, Ms };
    }
    case 'Navigate':
      return { Kind: 'navigate', Url: action.Url };
    case 'GoBack':
      return { Kind: 'back' };
    case 'GoForward':
      return { Kind: 'forward' };
    case 'Refresh':
      return { Kind: 'reload' };
    case 'Hover':
      return { ...action, Kind: 'hover' };
    case 'Drag':
      return {
        Kind: 'drag',
        From: { Ref: action.StartRef, X: action.StartX, Y: action.StartY },
        To: { Ref: action.EndRef, X: action.EndX, Y: action.EndY },
      };
    case 'Fill':
      return { Kind: 'fill', Fields: action.Fields };
    case 'Inspect':
      return { ...action, Kind: 'inspect' };
    case 'GetPageText':
      return { ...action, Kind: 'getPageText' };
    case 'Dialog':
      return { ...action, Kind: 'dialog' };
    case 'Tabs':
      return { ...action, Kind: 'tabs' };
    default:
      throw new WheelhouseError('bad-input', `A browser has no action ${JSON.stringify(action.Type)}.`);
  }
}

const ACTION_NAMES: Record<string, string> = {
  OpenUrl: 'Navigate',
  Key: 'Keypress',
  Back: 'GoBack',
  Forward: 'GoForward',
  Screenshot: 'the screenshot',
};

/** A session's advice names its tools, which a controller knows as actions. */
export const inControllerTerms = (detail: string): string =>
  detail.replace(/\bbrowser_([A-Z]\w+)/g, (_tool, name: string) => ACTION_NAMES[name] ?? name);
