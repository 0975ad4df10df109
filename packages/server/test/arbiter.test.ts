import { describe, expect, it } from 'vitest';
import { fakeSession, giveWheel, person } from './fake-engine.ts';

const click = { Kind: 'pointer-click', X: 3, Y: 4 };

describe.each(['AgentOnly', 'ViewOnly'])('%s', (ControlModeOverride) => {
  it('denies RequestControl', async () => {
    const { engine, id, handle } = await fakeSession({ ControlModeOverride });
    expect(engine.RequestControl(id)).toBe(false);
    expect(handle.HumanControlRequested).toBe(false);
  });

  it("denies GrantControl('Human'), also after a request", async () => {
    const { engine, id, handle } = await fakeSession({ ControlModeOverride });
    engine.RequestControl(id);
    expect(engine.GrantControl(id, 'Human')).toBe(false);
    expect(handle.FloorHolder).toBe('Agent');
  });

  it('drops human input', async () => {
    const { engine, id, handle, browser } = await fakeSession({ ControlModeOverride });
    giveWheel(handle);
    expect(engine.RouteHumanInput(id, click)).toBe(false);
    handle.Session.RouteHumanInput(click);
    expect(browser.inputs).toEqual([]);
  });
});

describe('Collaborative', () => {
  it('accepts RequestControl, which leaves the agent driving', async () => {
    const { engine, id, handle } = await fakeSession();
    expect(engine.RequestControl(id)).toBe(true);
    expect([handle.HumanControlRequested, handle.FloorHolder]).toEqual([true, 'Agent']);
  });

  it("accepts GrantControl('Human') only after a request, which it uses up", async () => {
    const { engine, id, handle } = await fakeSession();
    expect(engine.GrantControl(id, 'Human')).toBe(false);
    engine.RequestControl(id);
    expect(engine.GrantControl(id, 'Human')).toBe(true);
    expect([handle.HumanControlRequested, handle.FloorHolder]).toEqual([false, 'Human']);
    engine.YieldControl(id, 'Human');
    expect(engine.GrantControl(id, 'Human')).toBe(false);
  });

  it('routes human input only while the human holds the floor', async () => {
    const { engine, id, browser } = await fakeSession();
    const steps = [
      () => true,
      () => engine.RequestControl(id),
      () => engine.GrantControl(id, 'Human'),
      () => engine.YieldControl(id, 'Human'),
    ];
    expect(steps.map((step) => step() && engine.RouteHumanInput(id, click))).toEqual([false, false, true, false]);
    expect(browser.inputs).toEqual([click]);
  });

  it('queues people in order, once each, and lets the facilitator choose among them', async () => {
    const { engine, id, handle } = await fakeSession();
    for (const name of ['A', 'B', 'A', 'C']) engine.RequestControl(id, person(name));
    expect(engine.GrantControl(id, 'Human', 'D')).toBe(false);
    engine.GrantControl(id, 'Human', 'B');
    expect(handle.State).toMatchObject({ Holder: person('B'), Requests: [person('A'), person('C')] });
    expect(['A', 'B'].map((name) => engine.RouteHumanInput(id, click, name))).toEqual([false, true]);
    engine.YieldControl(id, 'Human', 'C');
    engine.GrantControl(id, 'Human');
    expect(handle.State).toMatchObject({ Holder: person('A'), Requests: [] });
  });
});

it.each(['AgentOnly', 'ViewOnly', 'Collaborative'])(
  "GrantControl('Agent') always succeeds in %s",
  async (ControlModeOverride) => {
    const { engine, id, handle } = await fakeSession({ ControlModeOverride });
    expect(engine.GrantControl(id, 'Agent')).toBe(true);
    giveWheel(handle);
    expect(engine.GrantControl(id, 'Agent')).toBe(true);
    expect(handle.FloorHolder).toBe('Agent');
  },
);

it('refuses everything for a session that has ended, and bad words by name', async () => {
  const { engine, id, handle } = await fakeSession();
  giveWheel(handle);
  expect(() => engine.GrantControl(id, 'Robot')).toThrow(/Agent.*Human/);
  expect(() => engine.RouteHumanInput(id, { Kind: 'pointer-click', X: 1 })).toThrow('Y');
  await engine.EndSession(id);
  expect([engine.RequestControl(id), engine.GrantControl(id, 'Agent'), engine.RouteHumanInput(id, click)]).toEqual([
    false,
    false,
    false,
  ]);
  expect(handle.RouteHumanInput(click)).toContain('ended');
});

describe('turns', () => {
  it("a grant aborts the agent's running action before it returns, and fails the queued ones", async () => {
    const { handle, browser } = await fakeSession();
    let signal;
    browser.respond = (_action, turn) => new Promise(() => (signal = turn.Signal));
    const calls = [handle.Session.ExecuteAction({ Kind: 'back' }), handle.Session.ExecuteAction({ Kind: 'forward' })];
    await expect.poll(() => signal).toBeDefined();
    handle.GrantControl('Agent');
    expect(signal.aborted).toBe(false);
    giveWheel(handle);
    expect(signal.aborted).toBe(true);
    expect(await Promise.all(calls)).toMatchObject([
      { Success: false, Detail: expect.stringMatching(/^Interrupted.*Customer/) },
      { Success: false, Detail: expect.stringMatching(/^A human.*Customer/) },
    ]);
    expect(browser.actions).toEqual([{ Kind: 'back' }]);
  });

  it('the agent may read but not act while a person drives', async () => {
    const { handle, browser } = await fakeSession();
    giveWheel(handle);
    expect((await handle.Session.Navigate('https://a.test/')).Success).toBe(false);
    expect((await handle.Session.ExecuteAction({ Kind: 'inspect' })).Success).toBe(true);
    expect(browser.actions).toEqual([{ Kind: 'inspect' }]);
  });

  it('64 actions run one at a time, in arrival order', async () => {
    const { handle, browser } = await fakeSession();
    const log = [];
    browser.respond = async ({ Key }) => {
      log.push(Key);
      await new Promise(setImmediate);
      log.push(Key);
      return { Success: true };
    };
    const keys = Array.from({ length: 64 }, (_, index) => String(index));
    await Promise.all(keys.map((Key) => handle.Session.ExecuteAction({ Kind: 'key', Key })));
    expect(log).toEqual(keys.flatMap((key) => [key, key]));
  });
});
