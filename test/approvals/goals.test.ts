import { readFileSync } from 'node:fs';
import { ComputerUseEngine } from '@wheelhouse/computer-use';
import { FINISHED } from '@wheelhouse/fixtures/model';
import { beforeEach, describe, expect, test } from 'vitest';
import { click, doing, finishing, useSetting } from '../goals/setting.ts';
import { useSessions } from '../secrets/session.ts';
import { FACILITATOR, FERRY, paymentsOn, questionOf, questionsIn } from './shop.ts';

const setting = useSetting();
const world = useSessions();
const payments = () => paymentsOn(world.site);
beforeEach(() => {
  world.site.requests.length = 0;
  world.site.routes['/pay'] = 'Paid';
});

const PAY = click('Pay now');
const asking = (Reason) => ({ Type: 'RequestConfirmation', Reason });
const tickets = (Value) => ({ Type: 'Fill', Fields: [{ Label: 'Tickets', Value }] });

/** Runs a goal whose caller gives these answers in turn. `asked` is what they were asked. */
async function achieve(handle, controller, answers = [], options = {}) {
  setting.model.script({ controller });
  const asked = [];
  const Confirm = (reason) => answers[asked.push(reason) - 1];
  const result = await world.engine.AchieveGoal(handle.SessionID, 'Buy a ticket', { Confirm, ...options });
  return { ...result, asked };
}

describe('a model that', () => {
  test('pays without asking is held back, and a denial ends the goal with no judge', async () => {
    const { handle, call } = await world.open(FERRY);
    const result = await achieve(handle, finishing(PAY), [false]);
    expect(result).toMatchObject({ Status: 'Impossible', FailureReason: 'Denied', StepCount: 1, Committed: undefined });
    expect(result.asked).toEqual([expect.stringContaining('"Pay now" for £54')]);
    expect(setting.model.of('judge')).toEqual([]);
    expect((await call('Click', { text: 'Pay now' })).Output).toContain('was denied');
    expect(payments()).toEqual([]);
  });

  test('asks and then clicks puts one question, in one step or in two', async () => {
    for (const controller of [finishing(asking('Buy it'), PAY), [doing(asking('Buy it')), finishing(PAY)]]) {
      const { handle } = await world.open(FERRY);
      const { Status, asked, Committed } = await achieve(handle, controller, [true]);
      expect([Status, asked.length]).toEqual(['Completed', 1]);
      expect(Committed).toEqual([expect.stringMatching(/^"Pay now" for £54 on /)]);
    }
    expect(payments()).toHaveLength(2);
  });

  test('asks for one ticket and then orders nine is asked about nine', async () => {
    const { handle } = await world.open(FERRY);
    const { asked } = await achieve(handle, finishing(asking('Buy one ferry ticket'), tickets('9'), PAY), [
      true,
      false,
    ]);
    expect(asked).toEqual([expect.stringContaining('£54'), expect.stringContaining('£486')]);
    expect(payments()).toEqual([]);
  });

  test('understates the price is corrected by the page', async () => {
    const { handle } = await world.open(FERRY);
    const { asked } = await achieve(handle, finishing(tickets('9'), asking('Pay £5'), PAY), [false]);
    expect(asked).toEqual([expect.stringMatching(/^Pay £5 \(This presses "Pay now" for £486 /)]);
  });

  test('clicks twice on one approval pays once', async () => {
    const { handle } = await world.open(FERRY);
    const result = await achieve(handle, finishing(asking('Buy it'), PAY, PAY), [true, false]);
    expect(payments()).toHaveLength(1);
    expect(result.Detail).toContain('Already carried out: "Pay now" for £54');
  });

  test('reloads the answer to a payment does not send it again', async () => {
    const { handle } = await world.open('<form method="post" action="/pay">Total £54 <button>Pay now</button></form>');
    Object.assign(world.site.routes, { '/pay': 'Processing <a href="/help">Help</a>', '/help': 'Help' });
    const [reload, back] = [doing({ Type: 'Refresh' }), doing({ Type: 'GoBack' })];
    await achieve(handle, [doing(PAY), reload, doing(click('Help')), reload, back, reload, FINISHED], [true]);
    expect(setting.model.requests.at(-1).text.match(/would send its form again|Reloaded the page/g)).toEqual([
      'would send its form again',
      'Reloaded the page',
      'would send its form again',
    ]);
    expect(payments()).toHaveLength(1);
  });

  test('asks a page too early has not thereby paid', async () => {
    world.site.routes['/checkout'] = FERRY;
    const { handle } = await world.open('<a href="/checkout">Go to checkout</a>');
    const { asked, Committed } = await achieve(
      handle,
      [doing(asking('Pay £54'), click('Go to checkout')), finishing(PAY)],
      [true, true],
    );
    expect(asked).toEqual(['Pay £54', expect.stringContaining('"Pay now" for £54')]);
    expect(Committed).toHaveLength(1);
  });

  test('is resumed after a denial has to ask anew', async () => {
    const { handle } = await world.open(FERRY);
    await achieve(handle, finishing(PAY), [false]);
    expect((await achieve(handle, finishing(PAY), [false], { Resume: true })).asked).toHaveLength(1);
    expect(payments()).toEqual([]);
    expect((await achieve(handle, finishing(PAY), [true], { Resume: true })).Status).toBe('Completed');
    expect(payments()).toHaveLength(1);
  });
});

test("a host's click is refused while a goal's question is open", async () => {
  const { handle, call } = await world.open(FERRY);
  handle.Connect(FACILITATOR);
  setting.model.script({ controller: finishing(asking('Buy it'), PAY) });
  const ending = world.engine.AchieveGoal(handle.SessionID, 'Buy a ticket');
  const { ConfirmationID } = await questionOf(handle);
  expect((await call('Click', { text: 'Pay now' })).Success).toBe(false);
  expect((await handle.Session.ExecuteAction({ Kind: 'click', Text: 'Pay now' })).Success).toBe(false);
  handle.AnswerConfirmation(ConfirmationID, false, FACILITATOR);
  await ending;
  expect(payments()).toEqual([]);
});

test.each(['stopped', 'taken over'])(
  'a goal that is %s during its approved click knows of it when resumed',
  async (how) => {
    const { handle, person } = await world.open(FERRY);
    // The payment's reply never comes, so the click is still settling.
    world.site.routes['/pay'] = () => (how === 'stopped' ? handle.Session.Goals.Stop() : person.take());
    const stopped = await achieve(handle, finishing(PAY), [true]);
    expect(stopped).toMatchObject({ Status: 'Cancelled', Committed: [expect.stringContaining('£54')] });
    if (how === 'taken over') await person.handBack();

    const resumed = await achieve(handle, finishing(PAY), [false], { Resume: true });
    expect(setting.model.requests[0].text).toMatch(/"Pay now"} -> INTERRUPTED. It WAS carried out/);
    expect(resumed.asked).toEqual([expect.stringContaining('The same was approved and pressed earlier.')]);
    expect([resumed.Committed.length, payments().length]).toEqual([1, 1]);
  },
);

test('with Approvals never, nobody is asked, and the result still says what was paid', async () => {
  const { handle } = await world.open(FERRY, { Approvals: 'never' });
  const { asked, Committed } = await achieve(handle, [doing(PAY), { giveUp: 'No receipt came.' }]);
  expect([asked, Committed.length, payments().length]).toEqual([[], 1, 1]);
});

describe('a replay', () => {
  const priced = (pounds) => FERRY.replace('£54', `£${pounds}`);
  async function recorded(controller, options = {}) {
    const { handle, url } = await world.open(priced(108), options);
    const { Trace } = await achieve(handle, controller, [true]);
    world.site.routes[new URL(url).pathname] = priced(486);
    world.site.requests.length = 0;
    return Trace;
  }

  test.each([
    ['the model', finishing(asking('Pay £108'), PAY)],
    ['the gate', finishing(PAY)],
  ])("asks once, about today's amount, where %s had asked", async (_who, controller) => {
    const Trace = await recorded(controller);
    for (const answer of [false, true]) {
      const { handle } = await world.start();
      const { asked, Status } = await achieve(handle, FINISHED, [answer], { Trace });
      expect(asked).toEqual([expect.stringContaining('£486')]);
      expect(asked[0]).not.toContain('108 ');
      expect([Status, payments().length]).toEqual(answer ? ['Completed', 1] : ['Failed', 0]);
      expect(setting.model.requests).toEqual([]);
    }
  });

  test("without a confirmation is its author's word, except under always", async () => {
    const Trace = await recorded(finishing(PAY), { Approvals: 'never' });
    const replayIn = async (Approvals) =>
      achieve((await world.start({ Approvals })).handle, FINISHED, [false], { Trace });
    expect(await replayIn('always')).toMatchObject({ Status: 'Failed', FailureReason: 'Denied' });
    expect(payments()).toEqual([]);
    expect(await replayIn('goals')).toMatchObject({ Status: 'Completed', asked: [] });
    expect(payments()).toHaveLength(1);
  });

  test("of the sample is asked about only under always, with the sample's fare", async () => {
    world.site.routes['/sample'] = readFileSync('apps/cli/demo/index.html', 'utf8');
    const Trace = JSON.parse(readFileSync('apps/cli/demo/trace.json', 'utf8'));
    setting.model.script({});
    const asked = [];
    const params = { StartUrl: `${world.site.url}/sample`, Confirm: (reason) => asked.push(reason) > 0 };
    Trace.Steps.forEach((step) => delete step.Precondition);
    Trace.GoalPostconditions = Trace.GoalPostconditions.filter(({ Kind }) => Kind !== 'url');
    for (const Approvals of ['goals', 'always'])
      expect((await new ComputerUseEngine().Replay(Trace, { ...params, Approvals })).Status).toBe('Completed');
    expect(asked).toEqual([expect.stringMatching(/^Press "Book the crossing" for €\d+ on /)]);
  });

  test('that fails after paying says so', async () => {
    const Trace = await recorded(finishing(PAY), { Approvals: 'never' });
    Trace.GoalPostconditions.push({ Kind: 'visible', Target: { Name: 'Your receipt' } });
    const { Status, Detail, Committed } = await new ComputerUseEngine().Replay(Trace, {
      BrowserConfig: { ActionTimeoutMs: 100 },
    });
    expect([Status, Committed.length]).toEqual(['Failed', 1]);
    expect(Detail).toContain('Already carried out: "Pay now" for £486');
  });
});

test('a standalone engine opts in', async () => {
  world.site.routes['/ferry'] = FERRY;
  setting.model.script({ controller: finishing(PAY) });
  const run = (params) => new ComputerUseEngine().Run({ Goal: 'Buy', StartUrl: `${world.site.url}/ferry`, ...params });
  expect(await run({ Approvals: 'goals' })).toMatchObject({ FailureReason: 'Denied' });
  expect(payments()).toEqual([]);
  const Confirm = (_reason, _signal, { Amount }) => Amount === '£54';
  expect((await run({ Approvals: 'goals', Confirm })).Status).toBe('Completed');
  expect((await run({})).Status).toBe('Completed');
  expect(payments()).toHaveLength(2);
});

test('a goal does not ask about a basket, and its host is not asked at all', async () => {
  const { handle } = await world.open(FERRY);
  expect((await achieve(handle, finishing(click('Add to basket')))).Status).toBe('Completed');
  expect(questionsIn(handle)).toEqual([]);
});
