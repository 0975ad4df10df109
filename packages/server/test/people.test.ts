import { applyEvent } from '@wheelhouse/base';
import { describe, expect, it } from 'vitest';
import { RemoteBrowserChannel } from '../src/index.ts';
import { fakeSession, giveWheel, person } from './fake-engine.ts';

async function meeting(params?) {
  const made = await fakeSession(params);
  const { handle, report } = made;
  const channel = new RemoteBrowserChannel({ Session: handle.Session, Features: handle.Features });
  const drive = (name, ...steps) => {
    giveWheel(handle, name);
    for (const Summary of steps) report({ Type: 'human-step', Summary });
  };
  const turn = (name, ...steps) => {
    drive(name, ...steps);
    handle.YieldControl('Human', name);
  };
  const told = async (options?) => (await channel.ExecuteServerTool('browser_Inspect', {}, options)).Output;
  const steps = () => handle.Events.After(0).flatMap((event) => (event.Type === 'human-step' ? [event] : []));
  return { ...made, drive, turn, told, steps };
}

describe("the agent's notes", () => {
  it('keep every turn since its last call, through empty turns and a cancelled call, and tell each once', async () => {
    const { turn, drive, told } = await meeting();
    turn('A', 'Chose Monday');
    for (let count = 0; count < 30; count++) turn('Idle');
    turn('B', 'Chose Tuesday');
    drive('C');
    await told({ Signal: AbortSignal.abort() });
    const output = await told();
    expect(output).toMatch(
      /Earlier: .*"A"[^]*Monday[^]*Earlier: .*"B"[^]*Tuesday[^]*\] A human \("C"\) took the wheel/,
    );
    expect(output).not.toContain('Idle');
    expect(await told()).not.toContain('Chose');
  });

  it.each([
    ['turn', 'Step', 30],
    ['turn', 'Step'.padEnd(4000, '.'), 46],
    ['drive', 'Step', 41],
  ])('are bounded, and count what they leave out (%#)', async (how, step, leftOut) => {
    const made = await meeting();
    for (let count = 0; count < 50; count++) made[how](`P${count}`, step);
    made.handle.TakeControl(person('Host'));
    made.handle.GrantControl('Agent');
    const output = await made.told();
    expect(output).toContain(`in ${leftOut} earlier turns is left out`);
    expect(output.match(/- Step/g)).toHaveLength(50 - leftOut);
    expect(output).toContain('"P49"');
  });

  it('credit each step to whoever made it when the wheel passes straight on', async () => {
    const { handle, browser, report, drive, told, steps } = await meeting();
    const turns = [];
    browser.BeginTurn = (turn) => {
      if (turns.push(turn) === 2) report({ Type: 'human-step', Summary: 'Unfinished' });
    };
    drive('A', 'First');
    drive('B', ...Array.from({ length: 13 }, (_, count) => `Busy ${count}`));
    report({ Type: 'human-step', Summary: 'Late', Turn: turns[0] });
    handle.TakeControl(person('Host'));
    handle.YieldControl('Human', 'Host');
    expect(await told()).toMatch(
      /"Host"\) handed it back.\n.*\nA human \("A"\):\n- First\n- Unfinished\n- Late\nA human \("B"\):\n- \(1 earlier step\)\n- Busy 1\n/,
    );
    const byA = steps().filter(({ Who }) => Who.Name === 'A');
    expect(byA.map(({ Summary }) => Summary)).toEqual(['First', 'Unfinished', 'Late']);
  });

  it('say whose turn was private, and never tell a step that comes late from it', async () => {
    const { handle, browser, report, drive, told, steps } = await meeting();
    const turns = [];
    browser.BeginTurn = (turn) => turns.push(turn);
    drive('A');
    handle.SetPrivate(true);
    drive('B');
    handle.SetPrivate(false);
    report({ Type: 'human-step', Summary: 'hidden', Turn: turns[0] });
    handle.GrantControl('Agent');
    expect(await told()).toContain('A human ("A"):\nWhat they did in private is not told.\nThe page');
    expect(steps()).toEqual([]);
  });
});

describe('a name', () => {
  const as = (ParticipantID, Name) => ({ ParticipantID, Name, Role: 'Participant' });

  it('changes everywhere at once, and ends neither the turn nor its privacy', async () => {
    const { handle, browser, report, drive, told } = await meeting();
    const before = handle.State;
    const calls = [];
    for (const id of ['A', 'B']) handle.Connect(as(id, id));
    drive('A', 'Clicked');
    handle.RequestControl(person('B'));
    handle.SetPrivate(true);
    browser.BeginTurn = browser.SetPrivate = (given) => calls.push(given);
    handle.Connect(as('A', 'Driver'));
    handle.Connect(as('B', 'Waiter'));
    const [Holder, waiter] = [as('A', 'Driver'), as('B', 'Waiter')].map(({ Role: _role, ...named }) => named);
    expect(handle.State).toMatchObject({ Holder, PrivateTo: Holder, Requests: [waiter], People: [Holder, waiter] });
    expect(handle.Events.After(before.Sequence).reduce(applyEvent, before)).toEqual(handle.State);
    expect(calls).toEqual([]);
    expect(await told()).toContain('A human ("Driver"), earlier called "A", has the wheel. You cannot read');
    handle.SetPrivate(false);
    handle.GrantControl('Human', 'B');
    report({ Type: 'human-step', Summary: 'Typed' });
    handle.GrantControl('Agent');
    expect(await told()).toMatch(/"Driver"\):\n- Clicked[^]*"Waiter"\):\n- Typed/);
  });

  it('does not undo a reclaim under AutoGrant', async () => {
    const { handle } = await meeting({ AutoGrant: 'when-free' });
    for (const id of ['A', 'B']) handle.RequestControl(person(id));
    handle.GrantControl('Agent');
    handle.RequestControl(as('B', 'Renamed'));
    expect(handle.State).toMatchObject({ Holder: null, Requests: [{ Name: 'Renamed' }] });
  });

  it("is nobody else's, however it is written", async () => {
    const { handle } = await meeting();
    const asked = ['Sam', 'Sam', 'ｓam\u200b', 'Sam (2)'];
    for (const [id, name] of [...asked.entries(), ...asked.entries()]) handle.RequestControl(as(`${id}`, name));
    expect(handle.State.Requests.map(({ Name }) => Name)).toEqual(['Sam', 'Sam (2)', 'ｓam\u200b (3)', 'Sam (2) (2)']);
  });
});
