import {
  ComputerUseEngine,
  EveryNStepsFrequency,
  HeuristicJudge,
  JudgeVerdictCache,
  LLMJudge,
  OnStagnationFrequency,
} from '@wheelhouse/computer-use';
import { DONE, FINISHED, NEVER, NOT_DONE } from '@wheelhouse/fixtures/model';
import { describe, expect, it, vi } from 'vitest';
import { PaperAdapter, TAP, runOnPaper as run } from './paper-adapter.ts';
import { doing, finishing, useSetting } from './setting.ts';

const setting = useSetting();
const judgedSteps = ({ Steps }) => Steps.flatMap(({ StepNumber, JudgeVerdict }) => (JudgeVerdict ? StepNumber : []));

describe('judging', () => {
  it('happens every N steps, or on stagnation', async () => {
    setting.model.script({ controller: doing(TAP) });
    expect(judgedSteps(await run({ MaxSteps: 7, JudgeFrequency: new EveryNStepsFrequency(3) }))).toEqual([3, 6]);
    setting.model.script({ controller: [doing(TAP), doing(TAP), doing({ Type: 'Wait' })] });
    const stuck = await run({ MaxSteps: 5, JudgeFrequency: new OnStagnationFrequency(3) });
    expect([judgedSteps(stuck), stuck.FailureReason]).toEqual([[4, 5], 'LoopDetected']);
  });

  const visit = (path) => doing(TAP, { Type: 'Navigate', Url: `https://shop.test/${path}` });
  it.each([
    ['identical', [doing({ Type: 'Wait' })], 2],
    ['navigation loop', ['a', '', 'a'].map(visit), 3],
    ['navigation loop', ['a', 'b', '', 'a', 'b'].map(visit), 5],
    ['errors', [doing(TAP, { Type: 'Navigate', Url: 'file:///notes.txt' })], 3],
  ])('notices "%s" without a model', async (words, controller, MaxSteps) => {
    setting.model.script({ controller });
    const { FinalJudgeVerdict } = await run({ MaxSteps });
    expect(FinalJudgeVerdict).toMatchObject({ Done: false, Confidence: 0.8, Reason: expect.stringContaining(words) });
    expect(setting.model.of('judge')).toHaveLength(MaxSteps - 1);
  });

  it('uses the judge that it is given', async () => {
    setting.model.script({ controller: [doing({ Type: 'Wait' }), doing({ Type: 'Wait' }), FINISHED] });
    expect(await run({ Judge: new HeuristicJudge() })).toMatchObject({ Success: true, Usage: { ModelCalls: 3 } });
    setting.model.script({ controller: doing({ Type: 'Wait' }) });
    await run({ Judge: new LLMJudge(), MaxSteps: 4 });
    expect(setting.model.of('judge')).toHaveLength(4);
  });

  it('overlaps the next controller call, whose actions wait for the verdict', async () => {
    let overlap;
    const overlapped = new Promise((resolve) => (overlap = resolve));
    setting.model.script({
      controller: [doing(TAP), () => (overlap(), doing(TAP))],
      judge: () => overlapped.then(() => DONE),
    });
    expect(await run()).toMatchObject({
      Status: 'Completed',
      TotalSteps: 1,
      adapter: { actions: [{ Type: 'Click' }] },
    });
  });

  it('calls a goal impossible when the controller gives up, or at a second verdict', async () => {
    const judge = { ...NOT_DONE, impossible: true, reason: 'Access is refused.' };
    setting.model.script({ controller: { giveUp: 'No access.' }, judge });
    expect(await run()).toMatchObject({
      Status: 'Impossible',
      FailureReason: 'NotPossible',
      Detail: 'No access.',
      TotalSteps: 1,
    });
    expect(setting.model.of('judge')).toEqual([]);
    setting.model.script({ controller: doing(TAP), judge });
    expect(await run()).toMatchObject({ Status: 'Impossible', TotalSteps: 2 });
  });

  it('asks again for a verdict that cannot be read', async () => {
    setting.model.script({ judge: ['Looks fine!', { ...DONE, confidence: 90, answer: ['a', 'b'] }] });
    expect(await run()).toMatchObject({ TotalSteps: 1, Answer: '["a","b"]', FinalJudgeVerdict: { Confidence: 0.9 } });
    expect(setting.model.of('judge')[1].text).toContain('Reply with one JSON object');
  });

  it('shares verdicts through a bounded cache', async () => {
    const [engine, cache] = [new ComputerUseEngine(), new JudgeVerdictCache({ MaxEntries: 2 })];
    engine.SetJudgeCache(cache);
    const calls = [];
    for (const Goal of ['A', 'A', 'B', 'C', 'A']) calls.push((await run({ Goal }, engine)).Usage.ModelCalls);
    expect([calls, cache.Size]).toEqual([[2, 1, 2, 2, 2], 2]);
  });
});

describe('stopping', () => {
  it.each(['controller', 'judge'])("cancels the %s's request, and no action follows", async (role) => {
    setting.model.script({ controller: doing(TAP), [role]: NEVER });
    const engine = new ComputerUseEngine();
    const running = run({}, engine);
    await expect.poll(() => setting.model.of(role).length).toBe(1);
    expect((await engine.Run({ Goal: 'Another' })).Detail).toContain('running already');
    engine.Stop();
    const { Status, Error, adapter } = await running;
    expect([Status, Error.Category, engine.IsStopped]).toEqual(['Cancelled', 'Cancelled', true]);
    expect(adapter.actions).toHaveLength(role === 'judge' ? 1 : 0);
    await expect.poll(() => setting.model.of(role)[0].aborted).toBe(true);
  });

  it('ends a batch, and does not wait for an adapter that hangs', async () => {
    setting.model.script({ controller: finishing(TAP, TAP) });
    const engine = new ComputerUseEngine();
    const ExecuteAction = vi.fn(() => new Promise(() => engine.Stop()));
    const result = await run({}, engine, Object.assign(new PaperAdapter(), { ExecuteAction }));
    expect([result.Status, ExecuteAction.mock.calls.length]).toEqual(['Cancelled', 1]);
  });

  it('launches nothing for a signal that has aborted, and can run again', async () => {
    const engine = new ComputerUseEngine();
    expect(await run({ Signal: AbortSignal.abort() }, engine)).toMatchObject({
      Status: 'Cancelled',
      adapter: { calls: [] },
    });
    expect([(await run({}, engine)).Status, engine.IsStopped]).toEqual(['Completed', false]);
  });

  it('keeps to a time budget', async () => {
    setting.model.script({ controller: NEVER });
    const engine = new ComputerUseEngine();
    expect([(await run({ MaxExecutionTimeMs: 50 }, engine)).Status, engine.IsStopped]).toEqual([
      'TimeBudgetExceeded',
      true,
    ]);
  });

  it('resumes from a history that has been stored as JSON', async () => {
    setting.model.script({ controller: [{ ...doing(TAP), memory: 'Row 4' }, FINISHED] });
    const { History } = JSON.parse(JSON.stringify(await run({ MaxSteps: 1 })));
    expect(await run({ Resume: { History } })).toMatchObject({
      Success: true,
      TotalSteps: 2,
      Usage: { ModelCalls: 4 },
    });
    expect(setting.model.of('controller')[1].text).toMatch(/Step 1: .*Row 4.*This is step 2/s);
  });
});

describe('confirmation', () => {
  const asking = finishing({ Type: 'RequestConfirmation', Reason: 'Pay $5' }, TAP);
  it.each([
    ['is denied with nobody to ask', undefined, 0],
    ['is denied by a no', () => false, 0],
    ['is denied by anything but a yes', () => 'no', 0],
    ['is denied by a callback that fails', () => Promise.reject(new Error('Gone.')), 0],
    ['lets the actions after it run', (reason) => reason === 'Pay $5', 1],
  ])('%s', async (_name, Confirm, clicks) => {
    setting.model.script({ controller: asking });
    const { adapter, Steps } = await run({ Confirm });
    expect([adapter.actions.length, Steps[0].Error?.Category]).toEqual([
      clicks,
      clicks ? undefined : 'ConfirmationDenied',
    ]);
  });
});
