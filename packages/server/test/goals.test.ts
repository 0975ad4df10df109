import { partsOf } from '../src/index.ts';
import { describe, expect, it, vi } from 'vitest';
import { fakeGoalEngine, oneStepThenWait, untilAborted } from '../../../fixtures/src/fake-goal-engine.ts';
import { RemoteBrowserChannel, dispatchRemoteBrowserGoal } from '../src/index.ts';
import { fakeEngine, fakeSession, giveWheel, person } from './fake-engine.ts';

const facilitator = { ...person('Host'), Role: 'Facilitator' };
const begun = (handle) => expect.poll(() => handle.State.Goal?.StepCount).toBe(1);

describe('dispatchRemoteBrowserGoal', () => {
  const session = () => ({
    RunComputerUseGoal: vi.fn(async () => ({ Success: true, Status: 'Completed' })),
    InvokeNativeAIControl: vi.fn(async () => ({ Success: true, CurrentUrl: 'https://a.test/' })),
  });
  const native = { NativeAIControl: true };

  it.each([
    [native, {}, 'NativeAI'],
    [native, { PreferredStrategy: 'ComputerUse' }, 'ComputerUse'],
    [{}, { PreferredStrategy: 'NativeAI' }, 'ComputerUse'],
    [native, { Context: { pin: '4821' } }, 'ComputerUse'],
    [native, { Trace: {} }, 'ComputerUse'],
  ])('with %j and %j takes %s', async (features, options, Strategy) => {
    const target = session();
    expect(await dispatchRemoteBrowserGoal(target, features, 'Pay', options)).toMatchObject({
      Strategy,
      Status: 'Completed',
    });
    expect(target.InvokeNativeAIControl).toHaveBeenCalledTimes(Strategy === 'NativeAI' ? 1 : 0);
  });

  it('refuses a demanded harness any goal with secrets', async () => {
    const target = session();
    const result = await dispatchRemoteBrowserGoal(target, native, 'Pay', {
      Context: { pin: '4821' },
      PreferredStrategy: 'NativeAI',
    });
    expect(result).toMatchObject({ Success: false, Status: 'Error', Detail: expect.stringContaining('Context') });
    expect(target.InvokeNativeAIControl).not.toHaveBeenCalled();
  });
});

it('AchieveGoal starts a browser, gives the engine labels only, and leaves the browser open', async () => {
  const runs = fakeGoalEngine((run) => {
    run.OnProgress({ Step: 1, Message: `Typed hunter22 ${'x'.repeat(200)}` });
    return { Answer: 'It was hunter22' };
  });
  const { engine, drivers } = fakeEngine();
  const OnProgress = vi.fn();
  const options = { ProviderName: 'Fake', StartUrl: 'https://a.test/', Context: { pw: 'hunter22' }, OnProgress };
  const result = await engine.AchieveGoal('call-1', 'Sign in with hunter22', options);
  expect(result).toMatchObject({ Success: true, Strategy: 'ComputerUse', StepCount: 1, Answer: 'It was {{pw}}' });
  expect([runs[0].Goal, runs[0].Context, runs[0].Browser.SecretLabels]).toEqual([
    'Sign in with {{pw}}',
    undefined,
    ['{{pw}}'],
  ]);
  expect(OnProgress.mock.calls[0][0].Message).toMatch(/^Typed \{\{pw}} x{147}$/);
  expect([drivers[0].session.closes, engine.ActiveSessions.length]).toEqual([0, 1]);
  expect(await runs[0].Browser.ExecuteAction({ Kind: 'back' })).toMatchObject({ Success: false });
});

it.each(['contextUser', 'ContextUser'])('tells the goal engine whose goal it is, given %s', async (name) => {
  const runs = fakeGoalEngine(() => ({}));
  const { engine } = fakeEngine();
  const [user, ids] = [{ ID: 7 }, { AgentRunID: 'run-1', AgentRunStepID: 'step-2' }];
  await engine.AchieveGoal('call-1', 'Pay', { ProviderName: 'Fake', [name]: user, ...ids });
  const [{ Session, Features, ContextUser }] = engine.ActiveSessions;
  await dispatchRemoteBrowserGoal(Session, Features, 'Pay', { [name]: user, ...ids });
  expect(ContextUser).toBe(user);
  expect(runs).toMatchObject(Array(2).fill({ ContextUser: user, ...ids }));
});

it.each([
  ['its signal', ({ stop }) => stop.abort(), 'called off'],
  ['Stop', ({ handle }) => handle.Goals.Stop(), 'was stopped'],
  ['a takeover', ({ handle }) => giveWheel(handle), 'Customer'],
  ['the end of the session', ({ engine, id }) => engine.EndSession(id), 'has ended'],
])('%s cancels a goal, and no action follows', async (_cause, interrupt, reason) => {
  fakeGoalEngine(async (run) => {
    const outcome = await oneStepThenWait(run);
    await run.Browser.ExecuteAction({ Kind: 'back' });
    return outcome;
  });
  const made = await fakeSession();
  const stop = new AbortController();
  const result = made.handle.Session.RunComputerUseGoal('Pay', { Signal: stop.signal });
  await begun(made.handle);
  made.handle.GrantControl('Agent');
  expect(made.handle.State.Goal.Status).toBe('Running');
  await interrupt({ ...made, stop });
  expect(await result).toMatchObject({
    Success: false,
    Status: 'Cancelled',
    StepCount: 1,
    Detail: expect.stringContaining(reason),
  });
  expect(made.browser.actions).toEqual([]);
});

it('does not begin with an aborted signal, beside another goal, under a person, or without a model', async () => {
  const runs = fakeGoalEngine(oneStepThenWait, { WhyNotReady: ({ MaxSteps }) => MaxSteps && 'Set a key.' });
  const { handle } = await fakeSession();
  const { Goals } = handle;
  expect((await Goals.Achieve('A', { Signal: AbortSignal.abort() })).Status).toBe('Cancelled');
  await expect(Goals.Start('B', { MaxSteps: 1 })).rejects.toThrow('Set a key.');
  const [first, second] = await Promise.allSettled([Goals.Start('C'), Goals.Start('D')]);
  expect([first.status, second.reason.message]).toEqual(['fulfilled', expect.stringContaining('"C" is still running')]);
  await begun(handle);
  giveWheel(handle);
  expect(await Goals.Achieve('E')).toMatchObject({ Status: 'Error', Detail: expect.stringContaining('is driving') });
  expect(runs.map(({ Goal }) => Goal)).toEqual(['C']);
});

it('resumes a stopped goal with its history, not from its start', async () => {
  const runs = fakeGoalEngine(oneStepThenWait);
  const { handle } = await fakeSession();
  await handle.Goals.Start('Pay', { StartUrl: 'https://a.test/', MaxSteps: 7 });
  await begun(handle);
  await handle.Goals.Stop();
  expect(await handle.Goals.Achieve(undefined, { Resume: true })).toMatchObject({ Success: true, StepCount: 2 });
  expect(runs[1]).toMatchObject({ Goal: 'Pay', MaxSteps: 7, StartUrl: undefined, Resume: { History: ['first step'] } });
  await expect(handle.Goals.Start(undefined, { Resume: true })).rejects.toThrow('no unfinished goal');
});

it('browser_AchieveGoal answers at once, waits out a takeover, and goes on from what the person did', async () => {
  const runs = fakeGoalEngine(oneStepThenWait);
  const { handle, report } = await fakeSession();
  const channel = new RemoteBrowserChannel({ Session: handle.Session, Features: handle.Features });
  const notes = [];
  channel.Initialize({ SendContextNote: (note, topic) => notes.push([topic, note]) });
  expect((await channel.ExecuteServerTool('browser_AchieveGoal', { goal: 'Pay' })).Success).toBe(true);
  await begun(handle);
  giveWheel(handle);
  await expect.poll(() => handle.State.Goal.Status).toBe('Paused');
  report({ Type: 'human-step', Summary: 'Clicked button "Sign in"' });
  handle.YieldControl('Human');
  await expect.poll(() => handle.State.Goal.Status).toBe('Completed');
  expect(runs[1].Resume.Note).toContain('Clicked button "Sign in"');
  expect(notes[0]).toEqual(['goal-progress', expect.stringContaining('Opened the form')]);
  expect(notes.at(-1)).toEqual(['goal', expect.stringMatching(/Completed after 2 steps.*"Finished"/s)]);
  expect((await channel.ExecuteServerTool('browser_StopGoal')).Output).toBe('No goal is running.');
});

it('stops a paused goal, and one whose engine throws ends as an error', async () => {
  fakeGoalEngine((run) => (run.Goal === 'Pay' ? oneStepThenWait(run) : Promise.reject(new Error('Broken.'))));
  const { handle } = await fakeSession();
  expect(await handle.Goals.Achieve('Other')).toMatchObject({ Status: 'Error', Detail: 'Broken.' });
  await handle.Goals.Start('Pay', { OnTakeover: 'resume' });
  await begun(handle);
  giveWheel(handle);
  await expect.poll(() => handle.State.Goal.Status).toBe('Paused');
  expect(await handle.Goals.Stop()).toMatchObject({ Status: 'Cancelled', StepCount: 1, Detail: 'It was stopped.' });
});

describe('a confirmation', () => {
  async function ask(prepare, goalOptions = {}, engineOptions = {}) {
    let answer;
    fakeGoalEngine(async (run) => void (answer = await run.Confirm('Buy it')));
    const { handle } = await fakeSession({}, engineOptions);
    prepare(handle);
    await handle.Goals.Achieve('Shop', goalOptions);
    expect(handle.State.Confirmations).toEqual([]);
    return answer;
  }
  const answering = (react) => (handle) => {
    handle.Connect(facilitator);
    handle.Events.Subscribe(
      (event) => event.Type === 'confirmation' && !event.Answer && react(handle, event.Confirmation),
    );
  };
  const denied = (text) => ({ Approved: false, Detail: expect.stringContaining(text) });

  it.each([true, false])('goes to the facilitator, who answers %s', async (approve) => {
    const react = (handle, { ConfirmationID }) => handle.AnswerConfirmation(ConfirmationID, approve, facilitator);
    expect(await ask(answering(react))).toEqual({ Approved: approve, Detail: expect.stringContaining('Host') });
  });

  it("goes to the caller's callback, where only true approves", async () => {
    const verdicts = [];
    for (const Confirm of [() => true, () => 'no', () => Promise.reject(new Error('Down'))]) {
      verdicts.push((await ask(() => undefined, { Confirm })).Approved);
    }
    expect(verdicts).toEqual([true, false, false]);
  });

  it('is denied with nobody to ask, when nobody answers, and when the goal stops', async () => {
    expect(await ask((handle) => handle.Connect({ ...facilitator, Role: 'Participant' }))).toEqual(
      denied('nobody to ask'),
    );
    expect(
      await ask((handle) => partsOf(handle).session.hearFrom(facilitator), {}, { ConfirmationTimeoutMs: 5 }),
    ).toEqual(denied('Nobody answered'));
    expect(await ask(answering((handle) => handle.Goals.Stop()))).toEqual({ ...denied('withdrawn'), Withdrawn: true });
  });
});

it('gives up on an engine that ignores its signal', async () => {
  fakeGoalEngine(() => untilAborted(new AbortController().signal));
  const { handle } = await fakeSession();
  await handle.Goals.Start('Hang');
  vi.useFakeTimers();
  const stopped = handle.Goals.Stop();
  await vi.advanceTimersByTimeAsync(45_000);
  vi.useRealTimers();
  expect((await stopped).Status).toBe('Cancelled');
});
