import { expect, it } from 'vitest';
import { runTypedHost } from './typed-usage.ts';

/** What a program written for MemberJunction's or MANTYX's packages imports. */
const NAMES = {
  index: `RemoteBrowserEngine RemoteBrowserEngineBase RemoteBrowserChannel LoadRemoteBrowserChannel RealtimeChannelServerHost
    BaseRealtimeChannelServer BaseRemoteBrowserProvider dispatchRemoteBrowserGoal resolveControlStrategy RegisterClass
    isControlModeSupported RemoteBrowserCapabilityNotSupportedError ClassFactory CdpRemoteBrowserSession`,
  base: 'RemoteBrowserEngineBase BaseRemoteBrowserProvider resolveControlStrategy isControlModeSupported',
  cdp: 'CdpRemoteBrowserSession',
  'computer-use': `ComputerUseEngine RunComputerUseParams ModelConfig BrowserConfig BaseBrowserAdapter RunContext ErrorCategory
    ComputerUseTool ToolProvider NavigationGuard AuthHandler HybridJudge HeuristicJudge LLMJudge JudgeVerdictCache
    EveryStepFrequency EveryNStepsFrequency OnStagnationFrequency ComputerUseAuthConfig DomainAuthBinding BasicAuthMethod
    BearerTokenAuthMethod APIKeyHeaderAuthMethod OAuthClientCredentialsAuthMethod CookieInjectionAuthMethod
    LocalStorageInjectionAuthMethod CustomCallbackAuthMethod runComputerUse defineComputerUseTools
    buildComputerUseSystemPrompt denormalizeCoordinate`,
  playwright: 'PlaywrightBrowserAdapter PlaywrightController',
};
const built = (entry) => import(`../../dist/${entry}.js`);

it.each(Object.keys(NAMES))('the built %s entry point has the names that programs import', async (entry) => {
  const exported = await built(entry);
  expect(NAMES[entry].split(/\s+/).filter((name) => !(name in exported))).toEqual([]);
});

it('the default engine composes the default base, whose providers Config loads once', async () => {
  const [{ RemoteBrowserEngine }, { RemoteBrowserEngineBase }] = await Promise.all([built('index'), built('base')]);
  const { Instance } = RemoteBrowserEngine;
  expect(Instance.Base).toBe(RemoteBrowserEngineBase.Instance);
  await Instance.Config(false, { ID: 7 });
  const { Providers } = RemoteBrowserEngineBase.Instance;
  expect(Providers[0].Name).toBe('Self-Hosted Chrome');
  await Instance.Config(false);
  expect(Instance.Providers).toBe(Providers);
  await Instance.Config(true);
  expect(Instance.Providers).not.toBe(Providers);
});

it("runs a TypeScript host's own engine, adapter and tool", async () => {
  expect(await runTypedHost()).toEqual(['900 wide', 'Enter', '{"fare":36}', 'Completed: Price the trip', 'closed']);
});
