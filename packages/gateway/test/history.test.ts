import { SessionClient } from '@wheelhouse/client';
import { fakeGateway } from '@wheelhouse/fixtures/gateway';
import { partsOf } from '@wheelhouse/server';
import { expect, it, onTestFinished } from 'vitest';

async function served() {
  const gateway = await fakeGateway();
  const as = (role) =>
    new SessionClient({ url: gateway.url, sessionID: gateway.SessionID, token: gateway.Tokens[role] });
  return { ...gateway, as, session: partsOf(gateway.handle).session };
}

async function wholeHistory(client) {
  let { Events, Earlier } = await client.call('listEvents');
  while (Earlier === 'more') {
    const page = await client.call('listEvents', { Before: Events[0].Sequence });
    [Events, Earlier] = [[...page.Events, ...Events], page.Earlier];
  }
  return { Events, Earlier };
}

it('gives every event once, masked for secrets that came later, and nothing of a private turn', async () => {
  const { as, session, report } = await served();
  const [host, viewer] = [as('Facilitator'), await as('Viewer').connect()];
  onTestFinished(() => viewer.close());
  session.recordSpeech(null, 'The code is swordfish');
  await host.call('takeControl');
  await host.call('setPrivate', { Private: true });
  report({ Type: 'page', Url: 'https://clinic.test/results', Title: 'Results' });
  report({ Type: 'page', Url: 'https://a.test/', Title: 'Home' });
  await host.call('yieldControl');
  const lines = Array.from({ length: 5000 }, (_line, index) => `Line ${index}`);
  for (const line of lines) session.recordSpeech(null, line);
  await host.call('updateContext', { Context: { code: 'swordfish' } });

  const { Events, Earlier } = await wholeHistory(as('Viewer'));
  const said = Events.filter(({ Type }) => Type === 'speech').map(({ Text }) => Text);
  expect([said, Earlier]).toEqual([['The code is {{code}}', ...lines], 'none']);
  expect(JSON.stringify(Events)).not.toMatch(/clinic|Results/);
  await expect
    .poll(() => viewer.recentEvents.find(({ Type }) => Type === 'redacted')?.Events)
    .toMatchObject([{ Text: 'The code is {{code}}' }]);
  await expect(host.call('listEvents', { Before: 0 })).rejects.toThrow('Before');
});

it('drops the oldest past 32 MB, and says so', async () => {
  const { session } = await served();
  for (let line = 0; line < 400; line++) session.recordSpeech(null, `${line} `.padEnd(100_000, '.'));
  const oldest = session.events.pageFor('others', session.events.sequence - 380);
  const kept = session.events.pageFor('others', session.events.sequence - 300);
  expect([oldest, kept.Earlier, kept.Events.length]).toEqual([{ Events: [], Earlier: 'dropped' }, 'more', 1]);
});
