import type { BrowserAction } from '../actions/browser-action.ts';
import type { PageView } from '../browser/guarded-browser.ts';
import type { ToolCall } from '../tools/custom-tools.ts';

/** What to do in one step. */
export interface Decision {
  reasoning: string;
  toolCalls: ToolCall[];
  actions: BrowserAction[];
  /** Why the reply, or what followed `actions` in it, could not be read. */
  flaw?: string;
  claim?: 'done' | 'stuck';
  answer?: string;
  memory?: string;
  /** The run ends here, with no judge. */
  isFinal?: boolean;
}

export type Controller = (stepNumber: number, view: PageView, signal: AbortSignal) => Promise<Decision>;
