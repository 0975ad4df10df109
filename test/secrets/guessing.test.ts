import { SessionClient } from '@wheelhouse/client';
import { startGateway } from '@wheelhouse/gateway';
import { expect, it, onTestFinished } from 'vitest';
import { useSessions } from './session.ts';

const world = useSessions();
const CARD = '4929718365027744';
const SHOWING = `<input aria-label="Reference" oninput="setAttribute('value', value); echo.textContent = echo.title = 'Paid with ' + value; echo.href = '/r?' + value">
  <a id="echo" href="/">Nothing yet</a>`;

/** Says whether the two guesses get replies that differ in more than the guess itself. */
async function tellsApart(ask, right, wrong) {
  const replies = [];
  for (const guess of [right, wrong]) replies.push(JSON.stringify(await ask(guess)).replaceAll(guess, 'GUESS'));
  return replies[0] !== replies[1] && replies;
}

it('answers a right guess at a secret, or at its start, as it does a wrong one', async () => {
  const { call } = await world.open(SHOWING, { Context: { card: CARD } });
  expect((await call('Fill', { fields: [{ label: 'Reference', value: '{{card}}' }] })).Output).toContain(
    'Paid with {{card}}',
  );
  const probes = {
    tool: (guess) => call(`${guess}…`),
    argument: (guess) => call('Click', { [guess]: 1 }),
    find: (guess) => call('Inspect', { find: guess }),
    text: (guess) => call('Hover', { text: `Paid with ${guess}` }),
    wait: (guess) => call('Wait', { text: guess, ms: 200 }),
    xpath: (guess) => call('Wait', { selector: `//a[contains(., "${guess}")]`, ms: 100 }),
    xpathAttribute: (guess) => call('Wait', { selector: `//*[@*[contains(., "${guess}")]]`, ms: 100 }),
    value: (guess) => call('Wait', { selector: `input[value^="${guess}"]`, ms: 100 }),
    link: (guess) => call('Wait', { selector: `body:has(a[href*="${guess}"])`, ms: 100 }),
    escaped: (guess) => call('Wait', { selector: `[\\74itle*="${guess}"]`, ms: 100 }),
    help: (guess) => call('RequestHelp', { reason: guess }),
  };
  for (const [name, ask] of Object.entries(probes))
    for (const [right, wrong] of [
      ['49297', '49287'],
      [CARD, CARD.replace(/4$/, '5')],
    ])
      expect([name, await tellsApart(ask, right, wrong)]).toEqual([name, false]);
  expect(await call('Hover', { selector: '//a[contains(., "Paid with")]' })).toMatchObject({ Success: true });
}, 120_000);

it("gives a viewer's name and the agent's words back as they were written", async () => {
  const gateway = await startGateway({ engine: world.engine, adminToken: 'admin-token-for-tests' });
  onTestFinished(() => gateway.close());
  const { SessionID: sessionID, Tokens, Links } = await gateway.createSession({ Context: { pin: '4821' } });
  const viewer = await (await SessionClient.join(Links.Viewer)).connect({ after: 0 });
  const agent = await new SessionClient({ url: gateway.url, sessionID, token: Tokens.Agent }).connect();
  onTestFinished(() => [viewer, agent].forEach((connection) => connection.close()));
  await viewer.call('join', { Name: '4820 4821' });
  await agent.call('callTool', { Name: 'browser_RequestHelp', Arguments: { reason: 'Is it 4821?' } });
  expect((await agent.call('getSession')).Help).toBe('Is it 4821?');
  expect(agent.state.Help).toBe('Is it 4821?');
  expect(await viewer.call('getSession')).toMatchObject({
    Help: 'Is it {{pin}}?',
    People: expect.arrayContaining([expect.objectContaining({ Name: '4820 4821' })]),
  });
  expect(viewer.state.People.map(({ Name }) => Name)).toContain('4820 4821');
  const { Entries } = await world.engine.GetAuditLog(sessionID);
  expect(JSON.stringify(Entries)).toContain('4820 {{pin}}');
});

it.each(['Harbour-lights-9', 'Harbour'])(
  'leaves the words of the page alone when a person types the password %s',
  async (password) => {
    const { person, output, url } = await world.open(`<title>Harbour Bank</title><h1>Welcome to Harbour Bank</h1>
    <input type="password" autofocus oninput="echo.textContent = 'You wrote ' + value"><p id="echo"></p>`);
    person.take();
    for (const key of password) {
      person.type(key);
      expect(await output('GetPageText')).toMatch(/Harbour Bank[^]*Welcome to Harbour Bank/);
    }
    await person.handBack();
    expect(await output('Inspect')).toMatch(/"Harbour Bank"[^]*Welcome to Harbour Bank[^]*You wrote \{\{password}}/);
    expect(await output('OpenUrl', { url: `${url}?again` })).toContain('Welcome to Harbour Bank');
  },
);

it('masks a value in the name that Chrome gives a download', async () => {
  const { output, leaks, handle } = await world.open(
    `<input aria-label="Reference" oninput="save.download = 'for ' + value + '.txt'"><a id="save" href="data:,x">Save</a>`,
    { Context: { key: 'zebra?quilt:7' } },
  );
  await output('Fill', { fields: [{ label: 'Reference', value: '{{key}}' }] });
  await output('Click', { text: 'Save' });
  await expect.poll(() => handle.Downloads).toMatchObject([{ State: 'completed', FileName: 'for {{key}}.txt' }]);
  await output('Inspect');
  expect(leaks(/zebra|quilt/)).toEqual([]);
});

it('works, and releases its browser, with a Context at its limit', async () => {
  const values = Array.from({ length: 1000 }, (_, index) => `v${index}:`.padEnd(10_000, `(x${index}`));
  const { handle, output } = await world.open(
    `<textarea aria-label="Key" oninput="echo.textContent = value"></textarea><p id="echo"></p>`,
    { Context: { values } },
  );
  expect(await output('Fill', { fields: [{ label: 'Key', value: '{{values[7]}}' }] })).toContain('+ "{{values[7]}}"');
  await world.engine.EndSession(handle.SessionID);
  expect(world.engine.GetSession(handle.SessionID)).toBeUndefined();
});
