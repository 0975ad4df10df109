import { SessionClient, WheelhouseClient } from '@wheelhouse/client';
import { fakeProvider } from '@wheelhouse/fixtures';
import { ADMIN, fakeGateway } from '@wheelhouse/fixtures/gateway';
import { RemoteBrowserChannel } from '@wheelhouse/server';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { fakeCheckout } from '../../../fixtures/src/fake-checkout.ts';
import { asksForDate, fakeGoalEngine } from '../../../fixtures/src/fake-goal-engine.ts';

const CLICK = { Name: 'browser_Click', Arguments: { text: 'Pay now' } };

async function checkout(sessionOptions = {}, engineOptions = {}) {
  const served = await fakeGateway({}, sessionOptions, engineOptions);
  const { url, SessionID: sessionID, Tokens, handle } = served;
  const as = (role) => new SessionClient({ url, sessionID, token: Tokens[role] ?? ADMIN });
  async function connect(role) {
    const connection = await as(role).connect();
    onTestFinished(() => connection.close());
    return connection;
  }
  const question = () => vi.waitUntil(() => handle.State.Confirmations[0], { timeout: 15_000, interval: 5 });
  const click = (AsksApproval?) => as('Agent').call('callTool', { ...CLICK, AsksApproval });
  return { ...served, page: fakeCheckout(served.browser), as, connect, question, click };
}

it.each([
  [undefined, undefined, 1],
  [undefined, true, 0],
  ['always', undefined, 0],
  ['always', false, 0],
  ['never', true, 1],
])('with Approvals %s and AsksApproval %s, an unapproved click pays %i times', async (Approvals, asks, times) => {
  const { click, page } = await checkout({ Approvals });
  await click(asks);
  expect(page.payments).toHaveLength(times);
});

it("takes the server's settings for a session that chooses none", async () => {
  const { handle, url, engine } = await checkout({}, { Approvals: 'always', Approvers: 'participants' });
  expect(handle.State).toMatchObject({ Approvals: 'always', Approvers: 'participants' });
  const admin = new WheelhouseClient({ url, token: ADMIN });
  const { SessionID } = await admin.call('createSession', { ProviderName: 'Fake', Approvals: 'never' });
  expect(engine.GetSession(SessionID).State).toMatchObject({ Approvals: 'never', Approvers: 'participants' });
  await expect(admin.call('createSession', { Approvals: 'off' })).rejects.toMatchObject({ Code: 'bad-input' });
});

it("gives the agent's token no way to switch approvals off", async () => {
  const features = { ...fakeProvider.SupportedFeatures, NativeAIControl: true };
  const { as, handle, browser, click, question, page } = await checkout(
    { Approvals: 'always', Approvers: 'participants', AgentSessionID: 'call-1' },
    { Providers: [{ ...fakeProvider, SupportedFeatures: features }] },
  );
  const agent = as('Agent');
  const refusalOf = (name, input) => agent.call(name, input).catch(({ Code }) => Code);
  expect(await refusalOf('createSession', { AgentSessionID: 'call-1', Approvals: 'never' })).toBe('forbidden');
  expect(await refusalOf('startGoal', { Goal: 'Pay', Approvals: 'never' })).toBe('bad-input');
  expect(await refusalOf('startGoal', { Goal: 'Pay', PreferredStrategy: 'NativeAI' })).toBe('forbidden');
  expect(await refusalOf('addParticipant', { Name: 'Me', Role: 'Participant' })).toBe('forbidden');
  const task = await agent.call('callTool', { Name: 'browser_DoTask', Arguments: { intent: 'Pay' } });
  expect([task.Output, browser.intents]).toEqual([expect.stringContaining('cannot ask for approval'), []]);

  await as('Facilitator').call('getSession');
  const clicking = click();
  const { ConfirmationID } = await question();
  expect(await refusalOf('answerConfirmation', { ConfirmationID, Approve: true })).toBe('forbidden');
  await as('Facilitator').call('answerConfirmation', { ConfirmationID, Approve: false });
  expect([(await clicking).Success, page.payments, handle.State.Approvals]).toEqual([false, [], 'always']);
});

it("puts a library call's approval to its Confirm, with the control", async () => {
  const { handle, page } = await checkout();
  const Confirm = (_reason, _signal, { Amount }) => Amount === '£108.00';
  const channel = new RemoteBrowserChannel(handle);
  await channel.ExecuteServerTool(CLICK.Name, CLICK.Arguments, { AsksApproval: true, Confirm });
  page.Amount = '£486.00';
  await channel.ExecuteServerTool(CLICK.Name, CLICK.Arguments, { AsksApproval: true, Confirm });
  expect(page.payments).toEqual(['£108.00']);
});

describe('an open question', () => {
  it('takes the first of two answers', async () => {
    const { connect, click, question, page } = await checkout();
    const people = [await connect('Facilitator'), await connect('Admin')];
    const clicking = click(true);
    const { ConfirmationID } = await question();
    const answers = await Promise.allSettled(
      people.map((person) => person.call('answerConfirmation', { ConfirmationID, Approve: true })),
    );
    expect(answers.flatMap(({ reason }) => reason?.Code ?? [])).toEqual(['not-found']);
    expect([(await clicking).Success, page.payments]).toEqual([true, ['£108.00']]);
  });

  it("can be asked and answered across a facilitator's reload", async () => {
    const { connect, click, question, page, handle } = await checkout();
    (await connect('Facilitator')).close();
    await expect.poll(() => handle.State.People).toEqual([]);
    const clicking = click(true);
    const { ConfirmationID } = await question();
    (await connect('Facilitator')).close();
    await expect.poll(() => handle.State.People).toEqual([]);
    const back = await connect('Facilitator');
    expect(back.state.Confirmations).toMatchObject([{ ConfirmationID, Control: { Amount: '£108.00' } }]);
    await back.call('answerConfirmation', { ConfirmationID, Approve: true });
    expect([(await clicking).Success, page.payments.length]).toEqual([true, 1]);
  });

  it('is withdrawn by a takeover, after which an approval does nothing', async () => {
    const { connect, click, question, page } = await checkout();
    const host = await connect('Facilitator');
    const clicking = click(true);
    const { ConfirmationID } = await question();
    await host.call('takeControl');
    await expect(host.call('answerConfirmation', { ConfirmationID, Approve: true })).rejects.toThrow('not open');
    expect([(await clicking).Success, page.payments]).toEqual([false, []]);
  });

  it.each([
    ['facilitators', 'Participant', false, 'forbidden'],
    ['participants', 'Participant', true, 'forbidden'],
    ['participants', 'Viewer', false, 'forbidden'],
    ['participants', 'Participant', false, 'Booked for 3 May'],
  ])('with Approvers %s, from a %s, with a facilitator there %s: %s', async (Approvers, role, isThere, outcome) => {
    fakeGoalEngine(asksForDate);
    const { as, connect, question, handle } = await checkout({ Approvers });
    if (isThere) await connect('Facilitator');
    const { GoalID } = await handle.Goals.Start('Book', { AgentRelays: true });
    const { ConfirmationID } = await question();
    const answering = as(role).call('answerConfirmation', { ConfirmationID, Answer: '3 May' });
    const booked = async () => (await handle.Goals.Result(GoalID)).Answer;
    expect(await answering.then(booked, ({ Code }) => Code)).toBe(outcome);
  });
});

describe.each(['HTTP', 'WebSocket'])('a tool call that waits for a person, over %s', (way) => {
  async function waiting(options?) {
    const made = await checkout({}, { ConfirmationTimeoutMs: 3_600_000 });
    await made.connect('Facilitator');
    const tools = await (way === 'HTTP' ? made.as('Agent') : await made.connect('Agent')).tools();
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    const clicking = tools.ExecuteServerTool(CLICK.Name, CLICK.Arguments, { AsksApproval: true, ...options });
    const { ConfirmationID } = await made.question();
    await vi.advanceTimersByTimeAsync(600_000);
    return { ...made, clicking, ConfirmationID };
  }

  it("outlasts the client's usual deadline", async () => {
    const { handle, ConfirmationID, clicking } = await waiting();
    handle.AnswerConfirmation(ConfirmationID, true);
    expect(await clicking).toEqual({ Success: true, Output: expect.stringContaining('Paid £108.00') });
  });

  it('takes its question with it when it is cancelled', async () => {
    const cancel = new AbortController();
    const { handle, clicking, page } = await waiting({ Signal: cancel.signal });
    cancel.abort();
    expect((await clicking).Success).toBe(false);
    await expect.poll(() => handle.State.Confirmations).toEqual([]);
    expect(page.payments).toEqual([]);
  });
});

it('keeps the HTTP reply of a waiting tool call from falling silent', async () => {
  const { url, SessionID, Tokens, connect, question, handle } = await checkout({ Approvals: 'always' });
  await connect('Facilitator');
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const calling = fetch(`${url}/v1/sessions/${SessionID}/tools/browser_Click`, {
    method: 'POST',
    headers: { authorization: `Bearer ${Tokens.Agent}` },
    body: JSON.stringify(CLICK.Arguments),
  });
  const { ConfirmationID } = await question();
  await vi.advanceTimersByTimeAsync(15_000);
  const response = await calling;
  await vi.advanceTimersByTimeAsync(15_000);
  handle.AnswerConfirmation(ConfirmationID, true);
  const text = await response.text();
  expect([text.slice(0, 3), JSON.parse(text).Success]).toEqual(['  {', true]);
});
