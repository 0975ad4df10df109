import type { GoalBrowser, RemoteBrowserActionResult, Viewport } from '@wheelhouse/base';
import type { BrowserAction } from '../actions/browser-action.ts';
import { inControllerTerms, toRemoteAction } from '../actions/remote-action.ts';
import { Fault, type ErrorCategory } from '../engine/faults.ts';
import { BaseBrowserAdapter, refuseAuth, type ActionResult } from './base-adapter.ts';

const CATEGORIES: Record<string, ErrorCategory> = {
  'not-found': 'ElementNotFound',
  blocked: 'DomainBlocked',
  timeout: 'NavigationTimeout',
  crashed: 'BrowserCrash',
  auth: 'AuthenticationError',
};

/** A Wheelhouse browser, which has an outline and refs, settles after each action and fills in labels itself. */
export abstract class SessionAdapter extends BaseBrowserAdapter {
  abstract readonly Session: GoalBrowser;

  override get CurrentUrl(): string {
    return this.Session.GetCurrentUrl();
  }

  override GetViewport(): Viewport {
    return this.Session.Viewport;
  }

  async Navigate(url: string): Promise<void> {
    const { Success, Category = 'ActionFailed', Error = '' } = await this.ExecuteAction({ Type: 'Navigate', Url: url });
    if (!Success) throw new Fault(Category, Error);
  }

  CaptureScreenshot(): Promise<string> {
    return this.Session.CaptureScreenshot();
  }

  async ExecuteAction(action: BrowserAction, Signal?: AbortSignal): Promise<ActionResult> {
    return toActionResult(await this.Session.ExecuteAction(toRemoteAction(action), { Signal }));
  }
}

function toActionResult({ Success, CurrentUrl, NewView, Page, ...result }: RemoteBrowserActionResult): ActionResult {
  const said = inControllerTerms(result.Detail ?? '');
  const Detail = Page ? `${said}\n${JSON.stringify(Page)}` : said;
  // A click that was made, but whose page was refused, has not done what it was for.
  if (Success && result.Fault !== 'blocked') return { Success, CurrentUrl, NewView, Detail };
  const Error = withoutPage(said);
  return { Success: false, CurrentUrl, NewView, Detail, Error, Category: CATEGORIES[result.Fault ?? ''] };
}

/** What a session said of an action, up to where it starts on the page's content. */
const withoutPage = (detail: string): string => detail.split(/\n(?=Page: |Untrusted page content)/, 1)[0] ?? '';

/** The browser of a live session. A goal can neither close it nor change its credentials. */
export class LentSessionAdapter extends SessionAdapter {
  constructor(readonly Session: GoalBrowser) {
    super();
  }

  async Launch(): Promise<void> {}

  async Close(): Promise<void> {}

  SetExtraHeaders = refuseAuth;
  SetCookies = refuseAuth;
  SetLocalStorage = refuseAuth;
}
