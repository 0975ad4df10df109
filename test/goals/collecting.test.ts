import { describe, expect, it, vi } from 'vitest';
import { steeredGoals } from '../../fixtures/src/fake-goal-engine.ts';
import { KINDS, channelOf } from '../voice/conversation.ts';

async function running(kind, options?) {
  const nextGoal = steeredGoals();
  const made = await channelOf(kind);
  const call = (name, args?, more?) => made.channel.ExecuteServerTool(`browser_${name}`, args, more);
  const achieving = call('AchieveGoal', { goal: 'Shop' }, options);
  const goal = await nextGoal();
  const end = (outcome?) => (goal.finish(outcome), made.handle.Goals.Result(made.handle.State.Goal.GoalID));
  /** Resolves, to the call, once the server is waiting in it. */
  async function collect(args?, more?) {
    const subscribe = vi.spyOn(made.handle.Session, 'Subscribe').mockClear();
    const reply = call('Wait', args, more);
    await expect.poll(() => subscribe).toHaveBeenCalled();
    return { reply };
  }
  if (!options?.WaitForGoal) await achieving;
  return { ...made, call, achieving, goal, end, collect };
}

describe.each(KINDS)('browser_Wait on a %s channel', (kind) => {
  it("waits for the goal without holding up the goal's actions, and tells its result once", async () => {
    const { call, goal, end, collect, browser } = await running(kind);
    expect(await call('Wait', { ms: 1 })).toEqual({ Success: true, Output: expect.stringContaining('still running') });
    const { reply } = await collect({ ms: 30_000 });
    await goal.Browser.Act({ Kind: 'back' });
    await end({ Answer: 'Order 7' });
    expect((await reply).Output.match(/Order 7/g)).toHaveLength(1);
    expect((await call('Wait', { ms: 1 })).Output).not.toContain('Order 7');
    expect(browser.actions).toEqual([{ Kind: 'back' }, { Kind: 'wait', Ms: 1 }]);
  });

  it('gives an end that came between calls, and fails as the goal did', async () => {
    const { call, end } = await running(kind);
    await end({ Success: false, Status: 'Impossible' });
    expect(await call('Wait')).toEqual({ Success: false, Output: expect.stringMatching(/^The goal.*as Impossible/) });
    expect((await call('Wait')).Output).toMatch(/^Nothing to wait for/);
  });

  it('still waits for the page when it has a target', async () => {
    const { call, browser } = await running(kind);
    await call('Wait', { text: 'Paid' });
    expect(browser.actions).toEqual([{ Kind: 'wait', Text: 'Paid' }]);
  });

  it('does not repeat a result that the call which began the goal gives', async () => {
    const { achieving, end, collect } = await running(kind, { WaitForGoal: {} });
    const { reply } = await collect();
    await end({ Answer: 'Order 7' });
    expect([(await achieving).Output, (await reply).Output]).toEqual([
      expect.stringContaining('Order 7'),
      expect.stringMatching(/^The goal has ended/),
    ]);
  });
});

describe.each(['local', 'WebSocket'])('a subscriber to a %s channel', (kind) => {
  async function subscribed() {
    const made = await running(kind);
    const ends = [];
    made.channel.SubscribeToNotes(({ topic, text }) => topic === 'goal' && ends.push(text));
    return { ...made, ends };
  }

  it('gets the result as a note, and its wait ends with the goal', async () => {
    const { end, collect, ends } = await subscribed();
    const { reply } = await collect();
    await end({ Answer: 'Order 7' });
    expect((await reply).Output).toMatch(/^The goal has ended/);
    expect(ends).toEqual([expect.stringContaining('Order 7')]);
  });

  it('gets a plain pause once it has been told', async () => {
    const { end, call, ends, browser } = await subscribed();
    await end({ Answer: 'Order 7' });
    await expect.poll(() => ends).toHaveLength(1);
    expect((await call('Wait', { ms: 1 })).Output).not.toContain('goal');
    expect(browser.actions).toEqual([{ Kind: 'wait', Ms: 1 }]);
  });
});

it("puts an open question to a later wait, and takes the first caller's late answer", async () => {
  const patience = new AbortController();
  const questions = [];
  const asker = (who) => (_reason, signal) => new Promise((answer) => questions.push({ who, signal, answer }));
  const WaitForGoal = { Until: patience.signal, Confirm: asker('first') };
  const { achieving, goal, end, collect } = await running('local', { WaitForGoal });
  const asked = goal.Confirm('Buy it');
  await expect.poll(() => questions).toHaveLength(1);
  patience.abort();
  expect((await achieving).Output).toContain('still running');
  const { reply } = await collect({}, { WaitForGoal: { Confirm: asker('second') } });
  await expect.poll(() => questions.map(({ who }) => who)).toEqual(['first', 'second']);
  questions[0].answer(true);
  expect([(await asked).Approved, questions[1].signal.aborted]).toEqual([true, true]);
  await end();
  expect((await reply).Success).toBe(true);
});

it("leaves the goal's end to the next wait when one is cancelled", async () => {
  const { call, end } = await running('local');
  await end({ Answer: 'Order 7' });
  expect((await call('Wait', {}, { Signal: AbortSignal.abort() })).Success).toBe(false);
  expect((await call('Wait')).Output).toContain('Order 7');
});
