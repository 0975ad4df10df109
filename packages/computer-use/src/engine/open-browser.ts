import { Secrets, WheelhouseError, domainsOfStartUrl, unlessAborted } from '@wheelhouse/base';
import type { BaseBrowserAdapter } from '../adapters/base-adapter.ts';
import { CdpBrowserAdapter } from '../adapters/cdp-adapter.ts';
import { AuthHandler, bindingsOf } from '../auth/auth-handler.ts';
import { GuardedBrowser } from '../browser/guarded-browser.ts';
import type { NavigationGuard } from '../browser/navigation-guard.ts';
import { Fault } from './faults.ts';
import type { RunComputerUseParams } from './params.ts';
import type { RunContext } from './run-context.ts';

export function defaultAdapter(params: Readonly<RunComputerUseParams>): CdpBrowserAdapter {
  const { StartUrl, AllowedDomains, BlockedDomains, StrictNetwork, PrivateHosts, AllowPrivate } = params;
  return new CdpBrowserAdapter({
    StartUrl,
    AllowedDomains,
    BlockedDomains,
    StrictNetwork,
    PrivateHosts,
    AllowPrivate,
    Auth: { Bindings: bindingsOf(params.Auth) },
  });
}

/** Gives the run a browser that has been launched, with its secrets and credentials. */
export async function attachBrowser(
  run: RunContext,
  adapter: BaseBrowserAdapter,
  guard: NavigationGuard,
  isDefault: boolean,
): Promise<AuthHandler> {
  const { Auth, Context, ContextDomains, StartUrl, BrowserConfig } = run.Params;
  const secrets = adapter instanceof CdpBrowserAdapter ? adapter.Secrets : new Secrets();
  if (adapter instanceof CdpBrowserAdapter && Auth && !isDefault) await adapter.AddAuth(bindingsOf(Auth));
  if (Context && Object.keys(Context).length > 0) {
    const domains = ContextDomains ?? domainsOfStartUrl(StartUrl);
    if (domains.length === 0)
      throw new WheelhouseError('bad-input', 'Context needs StartUrl or ContextDomains, to say where it may be typed.');
    secrets.Add(Context, domains);
  }
  const auth = new AuthHandler(Auth, adapter, secrets);
  run.Attach(new GuardedBrowser({ adapter, guard, auth, secrets, config: BrowserConfig, signal: run.Signal }), secrets);
  return auth;
}

/** Signs in, and opens the start address. A resumed run stays on the page that its browser has open. */
export async function reachStart(run: RunContext, auth: AuthHandler): Promise<void> {
  const { StartUrl, Resume } = run.Params;
  if (Resume?.History && run.Browser.url !== 'about:blank') return;
  await unlessAborted(run.Signal, () => auth.ApplyGlobalCallback(StartUrl));
  if (StartUrl) {
    const {
      Success,
      Category = 'NavigationTimeout',
      Error = '',
    } = await run.Browser.act({ Type: 'Navigate', Url: StartUrl });
    if (!Success) throw new Fault(Category, Error);
  }
  run.Recorder.startAt(StartUrl ? run.Redact(StartUrl) : run.Browser.url);
}
