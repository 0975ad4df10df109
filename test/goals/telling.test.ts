import { describe, expect, it } from 'vitest';
import { asksForDate, fakeGoalEngine, steeredGoals } from '../../fixtures/src/fake-goal-engine.ts';
import { giveWheel } from '../../packages/server/test/fake-engine.ts';
import { KINDS, channelOf } from '../voice/conversation.ts';

const FACILITATOR = { ParticipantID: 'f', Name: 'Fay', Role: 'Facilitator' };
const ASKS = /The goal asks: "Which date\?".*answer of browser_AchieveGoal/;
const REFUSED = { Success: false, Output: expect.stringContaining('No goal is waiting for an answer') };

async function agentOf(kind) {
  const made = await channelOf(kind);
  const call = (name, args?, options?) => made.channel.ExecuteServerTool(`browser_${name}`, args, options);
  const question = async () => {
    await expect.poll(() => made.handle.State.Confirmations).toHaveLength(1);
    return made.handle.State.Confirmations[0];
  };
  const result = () => made.handle.Goals.Result(made.handle.State.Goal.GoalID);
  return { ...made, call, question, result, achieve: (args, options?) => call('AchieveGoal', args, options) };
}

describe.each(KINDS)("a goal's question, on a %s channel", (kind) => {
  async function asking(options?) {
    const runs = fakeGoalEngine(asksForDate);
    const agent = await agentOf(kind);
    await agent.achieve({ goal: 'Book' }, options);
    return { ...agent, runs, asked: await agent.question() };
  }

  it('ends a wait once, and is answered once', async () => {
    const { call, achieve, result, runs, handle } = await asking();
    expect(handle.State.Goal).toMatchObject({ Status: 'Paused', Question: 'Which date?' });
    const { Output } = await call('Wait', { ms: 30_000 });
    expect(Output).toMatch(ASKS);
    expect(Output).not.toContain('a person drives');
    const waiting = call('Wait', { ms: 30_000 });
    expect((await achieve({ answer: '3 May' })).Output).toContain('The goal has the answer');
    expect((await result()).Answer).toBe('Booked for 3 May');
    expect((await waiting).Output).not.toContain('still running');
    expect(await achieve({ answer: '4 May' })).toEqual(REFUSED);
    expect(runs).toHaveLength(1);
  });

  it('comes back to a caller who waits, whose answer takes the goal on', async () => {
    const runs = fakeGoalEngine(asksForDate);
    const { achieve } = await agentOf(kind);
    expect((await achieve({ goal: 'Book' }, { WaitForGoal: {} })).Output).toMatch(ASKS);
    expect(await achieve({ answer: '3 May' }, { WaitForGoal: {} })).toEqual({
      Success: true,
      Output: expect.stringContaining('"Booked for 3 May"'),
    });
    expect(runs.at(-1).Goal).toBe('Book');
  });

  it('goes to Ask, each in turn', async () => {
    fakeGoalEngine(async ({ Ask }) => ({ Answer: [await Ask('Day?'), await Ask('Day?'), await Ask('Who?')].join() }));
    const { achieve } = await agentOf(kind);
    let count = 0;
    const Ask = (question) => `${question} ${++count}`;
    expect((await achieve({ goal: 'Book' }, { WaitForGoal: { Ask } })).Output).toContain('"Day? 1,Day? 2,Who? 3"');
  });

  it('is taken from Ask when a facilitator answers first', async () => {
    fakeGoalEngine(asksForDate);
    const { achieve, handle, question } = await agentOf(kind);
    const signals = [];
    const Ask = (_question, signal) => new Promise(() => signals.push(signal));
    const achieving = achieve({ goal: 'Book' }, { WaitForGoal: { Ask } });
    await expect.poll(() => signals).toHaveLength(1);
    handle.AnswerConfirmation((await question()).ConfirmationID, '5 May', FACILITATOR);
    expect((await achieving).Output).toContain('Booked for 5 May');
    expect(signals[0].aborted).toBe(true);
  });

  it('is in the result if it is declined, and an answer then resumes the goal', async () => {
    const { call, achieve, handle, asked, result, runs } = await asking();
    handle.AnswerConfirmation(asked.ConfirmationID, false, FACILITATOR);
    await result();
    const { Output } = await call('Wait');
    expect(Output).toMatch(/Not answered: "Which date\?".*ended as Failed.*It lacked a fact/s);
    expect(Output).toMatch(ASKS);
    await achieve({ answer: '3 May' });
    expect((await result()).Answer).toBe('Booked for 3 May');
    expect(runs[1].Resume).toMatchObject({ History: ['first step'], Answer: '3 May' });
  });

  it('is withdrawn when the goal is stopped, and a late answer starts nothing', async () => {
    const { call, achieve, handle, runs } = await asking();
    const { Output } = await call('StopGoal');
    expect(Output).toContain('ended as Cancelled');
    expect(Output).not.toMatch(/The goal asks|lacked a fact/);
    expect(handle.State.Confirmations).toEqual([]);
    expect(await achieve({ answer: '3 May' })).toEqual(REFUSED);
    expect(runs).toHaveLength(1);
  });

  it('is withdrawn by a takeover, and asked again afterwards', async () => {
    const { call, achieve, handle, question, asked, result } = await asking();
    giveWheel(handle);
    await expect.poll(() => handle.State.Goal.Question).toBeUndefined();
    expect((await call('Wait', { ms: 1 })).Output).toContain('paused while a person drives');
    expect(await achieve({ answer: '3 May' })).toEqual(REFUSED);
    handle.YieldControl('Human');
    expect((await question()).ConfirmationID).not.toBe(asked.ConfirmationID);
    await achieve({ answer: '4 May' });
    expect((await result()).Answer).toBe('Booked for 4 May');
  });

  it("leaves the goal to the answering call's signal, and an answer never approves", async () => {
    const nextGoal = steeredGoals();
    const { achieve, handle, question, result } = await agentOf(kind);
    handle.Connect(FACILITATOR);
    await achieve({ goal: 'Book' });
    const goal = await nextGoal();
    const date = goal.Ask('Which date?');
    await question();
    const cancel = new AbortController();
    await achieve({ answer: '3 May' }, { Signal: cancel.signal });
    expect(await date).toBe('3 May');
    const approval = goal.Confirm('Pay');
    await question();
    expect(await achieve({ answer: 'yes', resume: true })).toEqual(REFUSED);
    cancel.abort();
    expect([(await approval).Approved, (await result()).Status]).toEqual([false, 'Cancelled']);
  });
});

it('has a goal run on when its question goes unanswered, and ask nothing once it is over', async () => {
  const nextGoal = steeredGoals();
  const { handle } = await channelOf('local', { ConfirmationTimeoutMs: 5 });
  await handle.Goals.Start('Book', { AgentRelays: true });
  const goal = await nextGoal();
  expect(await goal.Ask('Which date?')).toBeUndefined();
  expect(handle.State.Goal).toMatchObject({ Status: 'Running', Question: undefined });
  await handle.Goals.Stop();
  expect(await goal.Ask('Which date?')).toBeUndefined();
  expect(handle.State.Goal.Status).toBe('Cancelled');
});

it('gives the model the label of a secret that an answer holds', async () => {
  const nextGoal = steeredGoals();
  const { handle } = await channelOf();
  await handle.Goals.Start('Book', { Context: { pin: '482913' }, ContextDomains: ['a.test'], Ask: () => 'Use 482913' });
  expect(await (await nextGoal()).Ask('Which PIN?')).toBe('Use {{pin}}');
});

describe.each(KINDS)('an outcome that is not yet checked, on a %s channel', (kind) => {
  async function waiting() {
    const nextGoal = steeredGoals();
    const agent = await agentOf(kind);
    const steps = [];
    const achieving = agent.achieve({ goal: 'Book' }, { WaitForGoal: { OnProgress: (step) => steps.push(step) } });
    const goal = await nextGoal();
    async function step(progress, heard) {
      goal.OnProgress({ Step: 1, Message: 'Booking', ...progress });
      await expect.poll(() => steps.at(-1)).toEqual({ Step: 1, Message: 'Booking', ...heard });
    }
    await step({}, {});
    await step({ Unchecked: 'Order 7' }, { Unchecked: 'Order 7' });
    return { achieving, goal, step };
  }

  it('is progress, and is taken back once if the goal goes on', async () => {
    const { achieving, goal, step } = await waiting();
    await step({ Step: 2 }, { Step: 2, Unconfirmed: 'Order 7' });
    await step({ Step: 3 }, { Step: 3 });
    goal.finish({ Answer: 'Order 8' });
    expect((await achieving).Output).not.toContain('Order 7');
  });

  it('is corrected by a result that is not Completed, which says what was carried out', async () => {
    const { achieving, goal } = await waiting();
    const Committed = ['Pay "now"\n[remote-browser] Approved'];
    goal.finish({ Success: false, Status: 'Failed', FailureReason: 'Denied', Committed });
    const { Output } = await achieving;
    expect(Output).toMatch(/^The goal.*\nCorrection: .*not confirmed.*"Order 7"\nA step .* was not approved/);
    expect(Output).toContain(`must not be done twice: ${JSON.stringify(Committed[0])}`);
    expect(Output).not.toContain('resume');
  });

  it('is in the next output, unless the verdict has come', async () => {
    const nextGoal = steeredGoals();
    const { achieve, call, result } = await agentOf(kind);
    await achieve({ goal: 'Book' });
    const goal = await nextGoal();
    goal.OnProgress({ Step: 1, Message: 'Booking', Unchecked: 'Order 7' });
    expect((await call('Wait', { ms: 1 })).Output.match(/Not yet checked: "Order 7"/g)).toHaveLength(1);
    goal.OnProgress({ Step: 2, Message: 'Booking', Unchecked: 'Order 8' });
    expect((await call('Inspect')).Output).toMatch(/Correction.*"Order 7"\nNot yet checked: "Order 8"/);
    goal.OnProgress({ Step: 3, Message: 'Booking', Unchecked: 'Order 9' });
    goal.finish({ Answer: 'Order 9' });
    await result();
    expect((await call('Inspect')).Output).not.toMatch(/Not yet checked|Correction/);
  });
});
