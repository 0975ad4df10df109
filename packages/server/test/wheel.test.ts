import { appendFileSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { RemoteBrowserChannel } from '../src/index.ts';
import { fakeSession, giveWheel, person } from './fake-engine.ts';

const move = { Kind: 'pointer-move', X: 1, Y: 1 };
const as = (name, Role = 'Participant') => ({ ...person(name), Role });
const changesOf = (handle) => handle.Events.After(0).flatMap((event) => (event.Type === 'control' ? event.Change : []));
const channelOf = (handle) => new RemoteBrowserChannel({ Session: handle.Session, Features: handle.Features });
afterEach(() => void vi.useRealTimers());

it('lets a facilitator decline, pass on and take the wheel', async () => {
  const { handle } = await fakeSession();
  for (const name of ['A', 'B', 'C']) handle.RequestControl(person(name));
  handle.DeclineControl(undefined, as('Host', 'Facilitator'));
  expect(handle.Events.After(0).at(-1)).toMatchObject({ Change: 'declined', Who: person('A'), By: person('Host') });
  expect(handle.DeclineControl('A')).toContain('has not asked');
  const holders = [
    () => handle.GrantControl('Human', 'C'),
    () => handle.GrantControl('Human'),
    () => handle.TakeControl(person('Host')),
  ];
  expect(holders.map((step) => step() ?? handle.State.Holder.Name)).toEqual(['C', 'B', 'Host']);
});

describe('a person who drops', () => {
  it('keeps the wheel for a grace, with nothing held down, and is not away while another connection lasts', async () => {
    const { handle, browser } = await fakeSession();
    vi.useFakeTimers();
    const [first, second] = [handle.Connect(as('Customer')), handle.Connect(as('Customer'))];
    giveWheel(handle);
    first();
    expect(handle.State.Away).toEqual([]);
    second();
    expect(browser.inputs).toEqual([{ Kind: 'release' }]);
    vi.advanceTimersByTime(14_999);
    const third = handle.Connect(as('Customer'));
    vi.advanceTimersByTime(60_000);
    expect(handle.FloorHolder).toBe('Human');
    third();
    vi.advanceTimersByTime(15_000);
    expect(changesOf(handle)).toEqual(['requested', 'granted', 'away', 'back', 'away', 'dropped']);
    expect(handle.Events.After(0).at(-1).Note).toContain('connection was lost');
  });

  it('loses their place in the queue after the grace', async () => {
    const { handle } = await fakeSession();
    vi.useFakeTimers();
    const leave = handle.Connect(as('A'));
    handle.RequestControl(person('A'));
    leave();
    vi.advanceTimersByTime(15_000);
    expect(handle.State).toMatchObject({ Requests: [], Away: [], People: [] });
  });
});

it('returns the wheel after a long idle, counted from the last input', async () => {
  const { handle } = await fakeSession();
  vi.useFakeTimers();
  giveWheel(handle);
  vi.advanceTimersByTime(299_000);
  handle.RouteHumanInput(move);
  vi.advanceTimersByTime(299_000);
  expect(handle.FloorHolder).toBe('Human');
  vi.advanceTimersByTime(1000);
  expect(changesOf(handle).at(-1)).toBe('idle');
});

describe('help and AutoGrant', () => {
  const askForHelp = (handle) =>
    channelOf(handle).ExecuteServerTool('browser_RequestHelp', { reason: 'Solve the CAPTCHA' });

  it.each([
    ['never', [undefined, undefined, undefined]],
    ['on-help', [undefined, 'A', undefined]],
    ['when-free', ['A', 'A', 'B']],
  ])('under %s', async (AutoGrant, expected) => {
    const { handle } = await fakeSession({ AutoGrant });
    const holders = [];
    for (const name of ['A', 'B']) handle.RequestControl(person(name));
    holders.push(handle.State.Holder?.Name);
    await askForHelp(handle);
    expect(handle.State.Help).toBe('Solve the CAPTCHA');
    holders.push(handle.State.Holder?.Name);
    handle.YieldControl('Human', 'A');
    expect([...holders, handle.State.Holder?.Name]).toEqual(expected);
    handle.RequestControl(person('C'));
    handle.GrantControl('Agent');
    expect(handle.State).toMatchObject({ Holder: null, Help: null });
  });

  it('says when nobody is there, and fails where nobody could help', async () => {
    expect((await askForHelp((await fakeSession()).handle)).Output).toContain('nobody who could take the wheel');
    const { handle } = await fakeSession({ ControlModeOverride: 'ViewOnly' });
    expect(await askForHelp(handle)).toEqual({ Success: false, Output: expect.stringContaining('ViewOnly') });
  });
});

describe('a private turn', () => {
  async function covered() {
    const made = await fakeSession();
    const { handle, engine, id, browser, report } = made;
    const frames = { shared: [], own: [] };
    const whispers = [];
    const channel = channelOf(handle);
    handle.Connect(as('Customer'), (message) => whispers.push(message));
    await engine.PipeScreencastToTrack(id, (frame) => frames.shared.push(frame));
    await engine.PipeScreencastToTrack(id, (frame) => frames.own.push(frame), { ParticipantID: 'Customer' });
    giveWheel(handle);
    expect(handle.SetPrivate(true, as('Other'))).toContain('Only the person driving');
    handle.SetPrivate(true, as('Customer'));
    browser.url = 'https://bank.test/hidden';
    report({ Type: 'page', Url: browser.url, Title: 'hidden' });
    report({ Type: 'dialog', Dialog: { Kind: 'alert', Message: 'hidden' } });
    report({ Type: 'human-step', Summary: 'hidden' });
    report({ Type: 'download', Download: { DownloadID: 'd1', FileName: 'hidden' } });
    browser.sink('hidden frame');
    return { ...made, channel, frames, whispers };
  }

  it('shows the page to its holder and to nobody else', async () => {
    const { handle, engine, id, channel, frames, whispers } = await covered();
    await engine.PipeScreencastToTrack(id, (frame) => frames.shared.push(frame));
    const replies = [];
    for (const tool of ['Inspect', 'GetPageText', 'Screenshot', 'Tabs', 'Back'])
      replies.push(await channel.ExecuteServerTool(tool));
    expect(replies).toEqual(Array(5).fill({ Success: false, Output: expect.stringContaining('private') }));
    await expect(handle.Session.GetSelectionText()).rejects.toThrow('private');
    const others = [
      replies,
      frames.shared,
      handle.State,
      handle.StateFor('Other'),
      handle.Events.After(0),
      handle.Session.GetCurrentUrl(),
    ];
    expect(JSON.stringify(others)).not.toContain('hidden');
    expect([frames.own, handle.StateFor('Customer').Title, whispers.length]).toEqual([['hidden frame'], 'hidden', 3]);
    expect(handle.SetPrivate(false, as('Host', 'Facilitator'))).toContain('Take the wheel back first');
  });

  it('ends with a hand-back, which tells where the page is but not the way there, and sends no frame from before', async () => {
    const { handle, browser, report, channel, frames } = await covered();
    const earlier = browser.sink;
    report({ Type: 'page', Url: (browser.url = 'https://bank.test/home'), Title: 'Home' });
    report({ Type: 'dialog', Dialog: null });
    handle.YieldControl('Human', 'Customer');
    earlier('hidden frame');
    await expect.poll(() => browser.screencastStarts).toBe(2);
    browser.sink('new frame');
    const { Output } = await channel.ExecuteServerTool('browser_Inspect');
    expect(Output).toContain('"Home" at https://bank.test/home');
    expect([frames.shared, handle.State.Title]).toEqual([['new frame'], 'Home']);
    expect(JSON.stringify([Output, handle.Events.After(0)])).not.toContain('hidden');
  });

  it.each(['Customer', 'Host'])('outlasts a reclaim, until %s lifts it', async (name) => {
    const { handle, channel } = await covered();
    handle.GrantControl('Agent');
    expect((await channel.ExecuteServerTool('browser_Back')).Success).toBe(false);
    giveWheel(handle, 'Other');
    expect([handle.RouteHumanInput(move, 'Other'), handle.SetPrivate(false, as('Other'))]).toEqual(
      Array(2).fill(expect.stringContaining('private to Customer')),
    );
    handle.YieldControl('Human', 'Other');
    expect(handle.State.PrivateTo).toEqual(person('Customer'));
    expect(handle.SetPrivate(false, as(name, name === 'Host' ? 'Facilitator' : 'Participant'))).toBeUndefined();
    expect(await channel.ExecuteServerTool('browser_Back')).toEqual({
      Success: true,
      Output: expect.stringContaining('no longer private'),
    });
  });

  it('stops a read that was under way', async () => {
    const { handle, browser } = await fakeSession();
    browser.respond = () => new Promise(() => undefined);
    giveWheel(handle);
    const reading = handle.Session.ExecuteAction({ Kind: 'inspect' });
    handle.SetPrivate(true);
    expect((await reading).Detail).toContain('private');
  });
});

describe('the audit log', () => {
  async function audited() {
    const AuditDir = mkdtempSync(join(tmpdir(), 'audit-'));
    onTestFinished(() => rmSync(AuditDir, { recursive: true }));
    const made = await fakeSession({ Context: { pin: 'canary-pin' } }, { AuditDir });
    return { ...made, file: join(AuditDir, `${made.id}.jsonl`) };
  }

  it('holds each control change, tool call and refusal, without secrets, also after the end and after a crash', async () => {
    const { engine, id, handle, file } = await audited();
    await channelOf(handle).ExecuteServerTool('browser_Back', { 'canary-pin': 1 });
    for (let count = 0; count < 100; count++) handle.RouteHumanInput(move, 'Other');
    giveWheel(handle);
    expect((await engine.GetAuditLog(id)).Entries).toHaveLength(4);
    await engine.EndSession(id);
    appendFileSync(file, '{"Type":"to');
    const log = await engine.GetAuditLog(id);
    expect(log).toMatchObject({ Format: 'wheelhouse-audit', Version: 1, SessionID: id });
    expect(log.Entries.map(({ Type }) => Type)).toEqual(['tool', 'refused', 'control', 'control', 'ended']);
    expect(log.Entries[0]).toMatchObject({
      Name: 'browser_Back',
      Success: false,
      Summary: expect.stringContaining('{{pin}}'),
    });
    expect(statSync(file).mode & 0o077).toBe(0);
  });

  it('opens version 1 as it was written, and refuses a later one and other paths by name', async () => {
    const { engine, id, file } = await audited();
    await engine.EndSession(id);
    const header = {
      Format: 'wheelhouse-audit',
      Version: 1,
      SessionID: id,
      ProviderName: 'P',
      ControlMode: 'ViewOnly',
      StartedAt: 1,
    };
    const entry = { Type: 'ended', Reason: 'Done.', Sequence: 1, At: 2 };
    writeFileSync(file, `\ufeff${JSON.stringify(header)}\r\n${JSON.stringify(entry)}\r\n`);
    expect(await engine.GetAuditLog(id)).toEqual({ ...header, Entries: [entry] });
    writeFileSync(file, `${JSON.stringify({ ...header, Version: 2 })}\n`);
    await expect(engine.GetAuditLog(id)).rejects.toThrow('upgrade Wheelhouse');
    await expect(engine.GetAuditLog(`../x/${id}`)).rejects.toMatchObject({ Code: 'not-found' });
  });
});
