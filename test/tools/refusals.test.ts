import { expect, it } from 'vitest';
import { useAgent } from './agent.ts';

const agent = useAgent();

it.each(['_self', '_blank'])('stays on the page when a link to %s is refused', async (target) => {
  const { Session } = await agent.engine.StartSession({
    ProviderName: 'Self-Hosted Chrome',
    BlockedDomains: ['localhost'],
  });
  agent.site.routes['/links'] = `<a href="${agent.site.crossSiteUrl}/denied" target="${target}">Away</a>`;
  await Session.Navigate(`${agent.site.url}/links`);
  const result = await Session.ExecuteAction({ Kind: 'click', Text: 'Away' });
  expect(result).toMatchObject({ Fault: 'blocked', CurrentUrl: `${agent.site.url}/links` });
  expect(result.Detail).toContain('A request to localhost was blocked.');
  expect(await Session.CaptureScreenshot()).toMatch(/^iVBOR/);
  expect(agent.site.requests).not.toContain('/denied');
});
