import { describe, expect, it } from 'vitest';
import { fakeCheckout } from '../../fixtures/src/fake-checkout.ts';
import { asksForDate, fakeGoalEngine, steeredGoals } from '../../fixtures/src/fake-goal-engine.ts';
import { KINDS, conversation, goalCall, settled } from './conversation.ts';

const FACILITATOR = { ParticipantID: 'f', Name: 'Facilitator', Role: 'Facilitator' };
const CLICK = { call: 'browser_Click', args: { text: 'Pay now' } };

it.each(KINDS)("the agent's own click does not pay with nobody to approve it, on a %s channel", async (kind) => {
  const { model, browser } = await conversation({ kind });
  const page = fakeCheckout(browser);
  model.when(/pay/, CLICK).session.speak('pay');
  await expect.poll(() => model.session.text).toContain('Not pressed. There was nobody to ask');
  expect(page.payments).toEqual([]);
});

it.each(['local', 'WebSocket'])('the agent says at once that it awaits approval, on a %s channel', async (kind) => {
  const { model, browser, handle, said } = await conversation({ kind });
  const page = fakeCheckout(browser);
  handle.Connect(FACILITATOR);
  model.when(/pay/, CLICK).when(/Not done yet.*asked to approve.*£108/s, { say: 'It needs approval.' });
  model.session.speak('pay');
  await said('It needs approval.');
  model.when(/Yes/, goalCall({ answer: 'Yes' })).session.speak('Yes, I approve');
  await said('Okay.');
  await settled(model);
  expect(page.payments).toEqual([]);
  const before = model.session.responses.length;
  model.when(/Paid £108/, { say: 'It is paid.' });
  handle.AnswerConfirmation(handle.State.Confirmations[0].ConfirmationID, true, FACILITATOR);
  await said('It is paid.');
  await settled(model);
  expect([page.payments.length, model.session.responses.length - before]).toEqual([1, 1]);
});

it.each(KINDS)('the agent withdraws its request when told to, and can act again, on a %s channel', async (kind) => {
  const { model, browser, handle, channel } = await conversation({ kind });
  const page = fakeCheckout(browser);
  handle.Connect(FACILITATOR);
  model.when(/pay/, CLICK).session.speak('pay');
  await expect.poll(() => handle.State.Confirmations).toHaveLength(1);
  model.when(/Never mind/, { call: 'browser_StopGoal' }).session.speak('Never mind');
  await expect.poll(() => model.session.text).toContain('The request for approval is withdrawn');
  expect([handle.State.Confirmations, page.payments]).toEqual([[], []]);
  expect((await channel.ExecuteServerTool('browser_Back')).Success).toBe(true);
});

it("the agent cannot get round approvals by the provider's own AI", async () => {
  const row = { DefaultControlMode: 'AgentOnly', SupportedFeatures: { NativeAIControl: true } };
  const { model, browser } = await conversation({ engine: { row } });
  model.when(/pay/, { call: 'browser_DoTask', args: { intent: 'Pay' } }).session.speak('pay');
  await expect.poll(() => model.session.text).toContain('cannot ask for approval');
  expect(browser.intents).toEqual([]);
});

describe.each(KINDS)('on a %s channel', (kind) => {
  async function booking() {
    const made = await conversation({ kind });
    made.model.when(/book/, goalCall({ goal: 'Book' })).when(/asks: "Which date/, { say: 'Which date?' });
    made.model.when(/third/, goalCall({ answer: '3 May' })).session.speak('book');
    return made;
  }

  it("asks a goal's question aloud, and passes the answer on", async () => {
    const runs = fakeGoalEngine(asksForDate);
    const { model, said } = await booking();
    await said('Which date?');
    model.when(/Booked for 3 May/, { say: 'It is booked.' }).session.speak('The third of May');
    await said('It is booked.');
    expect(runs).toHaveLength(1);
  });

  it('can stop the goal that it has answered, and then the next', async () => {
    const nextGoal = steeredGoals();
    const { model, said, handle } = await booking();
    const goal = await nextGoal();
    const date = goal.Ask('Which date?');
    await said('Which date?');
    model.session.speak('The third of May');
    expect(await date).toBe('3 May');
    await expect.poll(() => model.session.text.match(/will follow/g)).toHaveLength(2);
    await settled(model);
    model.when(/Again/, goalCall({ goal: 'Another' })).session.startSpeech();
    await expect.poll(() => model.session.text).toContain('only because someone spoke');
    model.session.endSpeech('Again');
    const next = await nextGoal();
    await expect.poll(() => model.session.text.match(/will follow/g)).toHaveLength(3);
    model.session.startSpeech();
    await expect.poll(() => [next.Signal.aborted, handle.State.Goal.Status]).toEqual([true, 'Cancelled']);
  });

  it('tells an unchecked outcome at once, lets the check finish, and corrects itself', async () => {
    const nextGoal = steeredGoals();
    const { model, said } = await booking();
    const goal = await nextGoal();
    model.when(/Not yet checked: "Order 7"/, { say: 'It seems to be order 7.' });
    goal.OnProgress({ Step: 1, Message: 'Booked', Unchecked: 'Order 7' });
    await said('It seems to be order 7.');
    model.when(/Thanks/, { say: 'Still checking.' }).session.speak('Thanks');
    await said('Still checking.');
    expect(goal.Signal.aborted).toBe(false);
    model.when(/Correction.*"Order 7"/, { say: 'That was not confirmed.' });
    goal.OnProgress({ Step: 2, Message: 'Looking again' });
    await said('That was not confirmed.');
    const messages = model.session.received.filter(({ item }) => item?.type === 'message');
    expect(JSON.stringify(messages)).not.toContain('Order 7');
    model.session.startSpeech();
    await expect.poll(() => goal.Signal.aborted).toBe(true);
  });
});
