// The real engine, arbiter, goals and input device, over a page that only records what it is sent.
import { BaseRemoteBrowserProvider, ClassFactory, applyEvent } from '@wheelhouse/base';
import { FakeDriver, fakeProvider } from '@wheelhouse/fixtures';
import { RemoteBrowserChannel, RemoteBrowserEngine } from '@wheelhouse/server';
import fc from 'fast-check';
import { deepStrictEqual, ok } from 'node:assert';
import { expect, it, onTestFinished, vi } from 'vitest';
import { fakeGoalEngine } from '../../fixtures/src/fake-goal-engine.ts';
import { InputDevice } from '../../packages/cdp/src/input/input-device.ts';
import { chordOf, keyFor } from '../../packages/cdp/src/input/keys.ts';

const RUNS = 10_000;
const PEOPLE = ['A', 'B', 'C'];
const MODIFIERS = { A: 'Shift', B: 'Alt', C: 'Control', Agent: 'Shift' };
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** `whose` is whoever the code that is running acts for. */
class RecordingDriver extends FakeDriver {
  pressed = new Map();
  onInput = (_whose) => undefined;

  constructor() {
    super();
    const device = new InputDevice();
    const pageFor = (whose) => ({
      send: async (_method, { type, key, button } = {}) => {
        if (type === 'keyUp' || type === 'mouseReleased') return void this.pressed.delete(key ?? button);
        if (type) this.onInput(whose);
        if (type && type !== 'mouseMoved') this.pressed.set(key ?? button, whose);
      },
    });
    const point = { x: 1, y: 1 };
    // It never looks at the turn itself, so only the gate and the device can stop it.
    this.session.respond = async ({ Kind }, turn) => {
      const page = pageFor('Agent');
      if (Kind === 'key') await device.hold(page, turn, keyFor(MODIFIERS.Agent), true);
      if (Kind === 'drag') await device.down(page, turn, point);
      for (let count = 0; count < 3; count++) {
        await pause(10);
        if (Kind === 'type') await device.press(page, turn, chordOf('x'));
      }
      if (Kind === 'drag') await device.up(page, turn, point);
      return { Success: true };
    };
    this.session.BeginTurn = () => device.releaseAll();
    this.session.RouteHumanInput = ({ Kind, Key }, turn) => {
      if (Kind === 'release') return device.releaseAll();
      void device.hold(pageFor(Key), turn, keyFor(MODIFIERS[Key]), true);
      void device.down(pageFor(Key), turn, point);
    };
  }
}

const who = fc.constantFrom(...PEOPLE);
const step = (kind, argument = fc.constant(undefined), weight = 1) => ({
  arbitrary: fc.tuple(fc.constant(kind), argument),
  weight,
});
const steps = fc.array(
  fc.oneof(
    ...['request', 'input'].map((kind) => step(kind, who, 8)),
    ...['take', 'decline', 'yield', 'drop', 'connect', 'cover', 'uncover'].map((kind) => step(kind, who, 3)),
    step('grant', fc.option(who, { nil: undefined }), 8),
    step('tool', fc.constantFrom('Type', 'Drag', 'Key', 'Inspect', 'AchieveGoal', 'StopGoal', 'RequestHelp'), 14),
    step('time', fc.constantFrom(0, 10, 20, 8000, 200_000), 12),
    ...['reclaim', 'goal', 'cancel'].map((kind) => step(kind, undefined, 3)),
    step('end'),
  ),
  { minLength: 10, maxLength: 30 },
);
const ARGUMENTS = {
  Type: { text: 'x' },
  Drag: { from: { ref: 'e1' }, to: { ref: 'e2' } },
  Key: { key: 'Shift' },
  AchieveGoal: { goal: 'Work' },
  RequestHelp: { reason: 'Stuck' },
};

async function play(engine, AutoGrant, script, tally) {
  const handle = await engine.StartSession({ ProviderName: 'Fake', AutoGrant });
  const { pressed } = handle.Driver;
  const channel = new RemoteBrowserChannel({ Session: handle.Session, Features: handle.Features });
  const as = (name) => ({ ParticipantID: name, Name: name, Role: name === 'A' ? 'Facilitator' : 'Participant' });
  const connections = new Map(PEOPLE.map((name) => [name, handle.Connect(as(name))]));
  const faults = [];
  let cancel = new AbortController();
  let ended = false;
  let unsettled = 0;
  // The model: what a client knows from the events alone.
  let seen = handle.State;
  handle.Events.Subscribe((event) => {
    seen = applyEvent(seen, event);
    if (event.Change) tally.add(event.Change);
  });
  const driver = () => (ended ? 'nobody' : (seen.Holder?.Name ?? 'Agent'));
  handle.Driver.onInput = (whose) => {
    tally.add(`input by ${whose}`);
    if (whose !== driver() || (seen.PrivateTo && seen.PrivateTo.Name !== whose))
      faults.push(`${whose} under ${driver()}`);
  };
  const track = (call) => void (unsettled++, call.then(() => unsettled--));
  const act = {
    request: (name) => handle.RequestControl(as(name)),
    take: (name) => handle.TakeControl(as(name)),
    decline: (name) => handle.DeclineControl(name),
    grant: (name) => handle.GrantControl('Human', name),
    reclaim: () => handle.GrantControl('Agent'),
    yield: (name) => handle.YieldControl('Human', name),
    drop: (name) => (connections.get(name)?.(), connections.delete(name)),
    connect: (name) => connections.has(name) || connections.set(name, handle.Connect(as(name))),
    cover: (name) => handle.SetPrivate(true, as(name)),
    uncover: (name) => handle.SetPrivate(false, as(name)),
    input: (name) => handle.RouteHumanInput({ Kind: 'key', Key: name }, name),
    tool: (name) => track(channel.ExecuteServerTool(name, ARGUMENTS[name], { Signal: cancel.signal })),
    goal: () => track(handle.Goals.Achieve('Work')),
    cancel: () => (cancel.abort(), (cancel = new AbortController())),
    end: () => ((ended = true), track(engine.EndSession(handle.SessionID))),
  };
  for (const [kind, argument] of script) {
    if (kind === 'time') for (let left = argument, turns = 0; turns++ < 3; left = 0) await elapse(left);
    else act[kind](argument);
    deepStrictEqual(faults, []);
    if (ended) break;
    const state = handle.State;
    deepStrictEqual(
      [seen.Holder, seen.Requests, seen.Away, seen.PrivateTo, seen.Goal],
      [state.Holder, state.Requests, state.Away, state.PrivateTo, state.Goal],
    );
    const places = [state.Holder ?? [], state.Requests].flat().map(({ Name }) => Name);
    ok(new Set(places).size === places.length, 'One person has two places.');
    const mayHold = state.Away.some(({ ParticipantID }) => ParticipantID === driver()) ? 'nobody' : driver();
    ok(
      [...pressed.values()].every((whose) => whose === mayHold),
      'Something stayed pressed.',
    );
  }
  const goal = handle.State.Goal;
  if (goal) track(handle.Goals.Result(goal.GoalID));
  if (!ended) act.end();
  for (let turns = 0; turns < 20 && (unsettled > 0 || vi.getTimerCount() > 0); turns++) await elapse(10);
  deepStrictEqual([faults, unsettled, vi.getTimerCount()], [[], 0, 0]);
}

async function elapse(ms) {
  vi.advanceTimersByTime(ms);
  await new Promise((resolve) => process.nextTick(resolve));
}

it(`holds the wheel's promises through ${RUNS} random interleavings`, { timeout: 240_000 }, async () => {
  ClassFactory.Register(BaseRemoteBrowserProvider, RecordingDriver, 'RecordingDriver');
  const engine = new RemoteBrowserEngine({ Providers: [{ ...fakeProvider, DriverClass: 'RecordingDriver' }] });
  fakeGoalEngine(async ({ Browser, Confirm }) => {
    await Browser.ExecuteAction({ Kind: 'type' });
    await Confirm('Go on?');
    return { ...(await Browser.ExecuteAction({ Kind: 'drag' })), History: [] };
  });
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const tally = new Set();
  const policies = fc.constantFrom('never', 'on-help', 'when-free');
  await fc.assert(
    fc.asyncProperty(policies, steps, (policy, script) => play(engine, policy, script, tally)),
    { seed: 1, numRuns: RUNS },
  );
  // The interleavings really reached all of these.
  const reached = [
    'dropped',
    'idle',
    'reclaimed',
    'back',
    'covered',
    'paused',
    'resumed',
    'input by Agent',
    'input by C',
  ];
  expect([...tally]).toEqual(expect.arrayContaining(reached));
});
