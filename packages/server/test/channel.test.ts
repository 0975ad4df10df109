import { partsOf } from '../src/index.ts';
import { ClassFactory, NoteWriter } from '@wheelhouse/base';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { fakeGoalEngine } from '../../../fixtures/src/fake-goal-engine.ts';
import {
  BaseRealtimeChannelServer,
  LoadRemoteBrowserChannel,
  RealtimeChannelServerHost,
  RemoteBrowserChannel,
} from '../src/index.ts';
import { fakeSession, giveWheel } from './fake-engine.ts';

async function fakeChannel(options = {}, deps = {}) {
  const made = await fakeSession({}, options);
  return {
    ...made,
    channel: new RemoteBrowserChannel({ Session: made.handle.Session, Features: made.handle.Features, ...deps }),
  };
}
const namesOf = (channel) => channel.GetServerToolDefinitions().map(({ Name }) => Name);
const failure = (text) => ({ Success: false, Output: expect.stringContaining(text) });

it.each([
  ['browser_OpenUrl', { url: 'https://a.test/' }, { Kind: 'navigate', Url: 'https://a.test/' }],
  ['browser_Click', { selector: '#go' }, { Kind: 'click', Selector: '#go' }],
  ['browser_Click', '{"x":"10","y":0,"selector":null}', { Kind: 'click', X: 10, Y: 0 }],
  ['browser_Type', { text: 'hi', ref: 'e2' }, { Kind: 'type', Text: 'hi', Ref: 'e2' }],
  ['browser_Key', { key: 'Enter' }, { Kind: 'key', Key: 'Enter' }],
  ['browser_Scroll', { delta_y: 200 }, { Kind: 'scroll', DeltaY: 200 }],
  ['browser_Back', '', { Kind: 'back' }],
  ['browser_Forward', undefined, { Kind: 'forward' }],
  ['browser_Wait', { ms: 5 }, { Kind: 'wait', Ms: 5 }],
])('%s with %j becomes its action', async (name, args, action) => {
  const { channel, browser } = await fakeChannel();
  expect((await channel.ExecuteServerTool(name, args)).Success).toBe(true);
  expect(browser.actions).toEqual([action]);
});

it('offers browser_DoTask only under the NativeAI strategy', async () => {
  const native = { row: { DefaultControlMode: 'AgentOnly', SupportedFeatures: { NativeAIControl: true } } };
  expect(namesOf((await fakeChannel()).channel)).not.toContain('browser_DoTask');
  expect(namesOf((await fakeChannel(native, { PreferredStrategy: 'ComputerUse' })).channel)).not.toContain(
    'browser_DoTask',
  );
  const { channel, browser, handle } = await fakeChannel(native);
  await channel.ExecuteServerTool('browser_DoTask', { intent: 'Pay' });
  expect([browser.intents, handle.FloorHolder]).toEqual([['Pay'], 'Agent']);
});

describe("a provider's own AI, where approvals apply", () => {
  const options = {
    row: { DefaultControlMode: 'AgentOnly', SupportedFeatures: { NativeAIControl: true } },
    Approvals: 'always',
  };

  it.each([
    [undefined, []],
    ['NativeAI', ['Pay', 'Order']],
  ])('is given, on a channel that prefers %s, %j', async (PreferredStrategy, intents) => {
    fakeGoalEngine(() => ({}));
    const { channel, browser } = await fakeChannel(options, { PreferredStrategy });
    await channel.ExecuteServerTool('browser_DoTask', { intent: 'Pay' });
    await channel.ExecuteServerTool('browser_AchieveGoal', { goal: 'Order' }, { WaitForGoal: {} });
    expect(browser.intents).toEqual(intents);
  });

  it("is not given the agent's new words by a resume", async () => {
    const runs = fakeGoalEngine(() => ({}));
    const { channel, browser, handle } = await fakeChannel(options);
    browser.InvokeNativeAIControl = async () => ({ Success: false });
    await handle.Goals.Achieve('Look', { PreferredStrategy: 'NativeAI' });
    await channel.ExecuteServerTool('browser_AchieveGoal', { goal: 'Pay', resume: true }, { WaitForGoal: {} });
    expect(runs).toMatchObject([{ Goal: 'Pay' }]);
  });
});

describe('never throws', () => {
  it.each([
    ['browser_Fly', {}, 'Unknown tool'],
    ['browser_OpenUrl', '{"url":', 'not valid JSON'],
    ['browser_OpenUrl', {}, 'url'],
    ['browser_Click', {}, 'No target'],
    ['browser_Click', { x: 1 }, 'both x and y'],
  ])('for %s with %j', async (name, args, cause) => {
    const { channel, browser } = await fakeChannel();
    expect(await channel.ExecuteServerTool(name, args)).toEqual(failure(cause));
    expect(browser.actions).toEqual([]);
  });

  it('for any arguments to any tool', async () => {
    const { channel } = await fakeChannel();
    const name = fc.oneof(fc.constantFrom(...namesOf(channel)), fc.anything());
    const property = fc.asyncProperty(name, fc.anything(), async (tool, args) => {
      expect(await channel.ExecuteServerTool(tool, args)).toEqual({
        Success: expect.any(Boolean),
        Output: expect.any(String),
      });
    });
    await fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('without a session, with a driver that throws, or after the end', async () => {
    expect(await new RemoteBrowserChannel().ExecuteServerTool('browser_Back')).toEqual(failure('no browser session'));
    const { channel, browser, engine, id } = await fakeChannel();
    browser.respond = browser.CaptureScreenshot = () => {
      throw new Error('Broken.');
    };
    for (const tool of ['browser_Back', 'browser_Screenshot'])
      expect(await channel.ExecuteServerTool(tool)).toEqual(failure('Broken.'));
    await engine.EndSession(id);
    expect(await channel.ExecuteServerTool('browser_Back')).toEqual(failure('has ended'));
  });
});

describe('context notes', () => {
  it('reach the host: the address after an action, and each hand-over', async () => {
    const { channel, handle } = await fakeChannel();
    const notes = [];
    const host = new RealtimeChannelServerHost({ SendContextNote: (note) => notes.push(note) }).AddChannel(channel);
    await host.ExecuteServerTool('browser_OpenUrl', { url: 'https://a.test/' });
    giveWheel(handle);
    handle.YieldControl('Human');
    host.Dispose();
    giveWheel(handle);
    expect(notes).toEqual(
      ['https://a.test/', 'took the wheel', 'wheel back'].map((text) => expect.stringContaining(text)),
    );
  });

  it('reach a subscriber once, in place of the next output, until it unsubscribes', async () => {
    const { channel, handle, report } = await fakeChannel();
    const host = new RealtimeChannelServerHost().AddChannel(channel);
    const topics = [];
    giveWheel(handle);
    const unsubscribe = host.SubscribeToNotes(({ topic, event }) => topics.push([topic, event?.Change]));
    report({ Type: 'page', Url: 'about:blank', Title: 'Only the title is new' });
    handle.YieldControl('Human');
    expect((await host.ExecuteServerTool('browser_Back')).Output).toMatch(/^Done/);
    unsubscribe();
    giveWheel(handle);
    expect(topics).toEqual([
      ['control', 'granted'],
      ['control', 'yielded'],
      ['address', undefined],
    ]);
    expect(JSON.parse((await host.ExecuteServerTool('browser_Screenshot')).Output).Notes).toEqual([
      expect.stringContaining('took the wheel'),
    ]);
  });

  it('tell what a relaunch has lost, once the new browser is ready', () => {
    const noteFor = (State) => new NoteWriter().noteFor({ Type: 'relaunch', State, Reason: 'Chrome crashed.' });
    expect([noteFor('starting'), noteFor('ready').text]).toEqual([
      undefined,
      expect.stringMatching(/^Chrome crashed\..*refs are gone/),
    ]);
  });

  it('come once, before the next output, when there is no host to take them', async () => {
    const { channel, handle } = await fakeChannel();
    giveWheel(handle);
    handle.YieldControl('Human');
    expect((await channel.ExecuteServerTool('browser_Back')).Output).toMatch(
      /^\[remote-browser] You have the wheel back.*\nDone/s,
    );
    expect((await channel.ExecuteServerTool('browser_Back')).Output).toMatch(/^Done/);
  });
});

it('redacts a secret in outputs, state and events', async () => {
  const { channel, handle } = await fakeChannel();
  partsOf(handle).session.secrets.Protect('pin', 'a b&c');
  const reply = await channel.ExecuteServerTool('browser_OpenUrl', { url: 'https://a.test/?q=a%20b%26c' });
  handle.Driver.Context.Report({ Type: 'page', Url: 'https://a.test/', Title: 'a b&c' });
  expect([reply.Output, handle.State.CurrentUrl, handle.Events.After(1)[0].Title]).toEqual(
    Array(3).fill(expect.stringContaining('{{pin}}')),
  );
});

it('is found in the registry after LoadRemoteBrowserChannel', () => {
  LoadRemoteBrowserChannel();
  expect(ClassFactory.CreateInstance(BaseRealtimeChannelServer, 'RemoteBrowserChannelServer')).toBeInstanceOf(
    RemoteBrowserChannel,
  );
});
