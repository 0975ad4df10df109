import { inspect } from 'node:util';
import { WheelhouseClient } from '@wheelhouse/client';
import { startGateway } from '@wheelhouse/gateway';
import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { CLOUD_KEY } from '../../fixtures/src/cloud/cloud.ts';
import { engineWith, onStandIn, takeOver } from './providers.ts';

afterEach(() => void vi.unstubAllEnvs());
const failureOf = (starting) =>
  starting.then(
    () => undefined,
    (error) => error,
  );

describe.each(['Browserbase', 'Steel', 'Browserless', 'Hyperbrowser'])('%s', (name) => {
  /** Browserless has no call for it: its browser ends with the connection. */
  const once = name === 'Browserless' ? 0 : 1;

  it('is active once its key is set', async () => {
    const variable = `${name.toUpperCase()}_API_KEY`;
    vi.stubEnv(variable, '');
    await expect(engineWith({ Name: name }).start()).rejects.toThrow(`Set ${variable}`);
    vi.stubEnv(variable, 'set');
    const { engine } = engineWith({ Name: name });
    await engine.Config();
    expect(engine.Base.ProviderByName(name).Status).toBe('Active');
  });

  it('says that a key was refused, without quoting it', async () => {
    const error = await failureOf((await onStandIn(name, { ApiKey: 'mistyped-key' })).start());
    expect(error.message).toContain('It refused the key');
    expect(inspect(error)).not.toContain('mistyped-key');
  });

  it('reports a lasting 429 as too many, and refuses StrictNetwork before it is billed', async () => {
    const { cloud, start } = await onStandIn(name);
    await expect(start({ StrictNetwork: true, AllowedDomains: ['a.test'] })).rejects.toThrow('StrictNetwork');
    cloud.faults.statuses = Array(5).fill(429);
    await expect(start()).rejects.toMatchObject({ Code: 'too-many' });
    expect(cloud.sessions).toEqual([]);
  });

  it('releases a browser that it could not attach to, once', async () => {
    const { cloud, start } = await onStandIn(name);
    cloud.faults.refuseSockets = true;
    const error = await failureOf(start());
    expect([error.message, inspect(error).includes(CLOUD_KEY)]).toEqual([expect.stringContaining('HTTP 502'), false]);
    expect(cloud.sessions.map(({ releases }) => releases)).toEqual(Array(once).fill(1));
  });

  it('outlasts a brief 429 and a slow start, and replaces a browser whose socket drops, releasing each once', async () => {
    const { cloud, start, engine, errors } = await onStandIn(name, { LifetimeMinutes: '10' });
    Object.assign(cloud.faults, { statuses: [429], startDelayMs: 300 });
    const { handle, call } = await start();
    const waiting = call('Wait', { ms: 30_000 });
    cloud.dropSockets();
    expect(await waiting).toEqual({
      Success: false,
      Output: expect.stringContaining(`The connection to ${name} was lost`),
    });
    expect((await call('Inspect')).Success).toBe(true);
    await engine.EndSession(handle.SessionID);
    const released = { releases: once, live: false, options: { lifetimeMs: 600_000 } };
    await expect.poll(() => cloud.sessions).toMatchObject([released, released]);
    expect(errors).toEqual([]);
  });
});

it.each(['Browserbase', 'Hyperbrowser'])('does not ask %s again for a browser whose reply was lost', async (name) => {
  const { cloud, start } = await onStandIn(name);
  cloud.faults.loseReply = true;
  await expect(start()).rejects.toThrow('gave no browser');
  expect(cloud.sessions).toHaveLength(1);
});

it.each([
  ['Browserbase', {}, false, false],
  ['Browserbase', { browserSettings: { recordSession: true } }, true, false],
  ['Browserbase', { browserSettings: { logSession: true } }, false, true],
  ['Hyperbrowser', {}, false, false],
  ['Hyperbrowser', { enableWebRecording: true, enableLogCapture: true }, true, true],
  ['Hyperbrowser', { enableVideoWebRecording: true }, true, false],
  ['Browserless', {}, false, false],
  ['Browserless', { replay: true }, true, false],
])('has %s record and log only what SessionOptions of %j ask for', async (name, SessionOptions, recording, log) => {
  const { cloud, start } = await onStandIn(name, { SessionOptions });
  await start();
  expect(cloud.sessions[0].options.keeps).toEqual({ recording, log });
});

it.each(['Browserbase', 'Steel'])('does not sit out a long Retry-After from %s', async (name) => {
  const { cloud, start } = await onStandIn(name);
  Object.assign(cloud.faults, { statuses: [429], retryAfter: { 'retry-after': '3600' } });
  await expect(start()).rejects.toMatchObject({ Code: 'too-many' });
});

it('refuses a lifetime that Browserbase does not give, before asking', async () => {
  const { cloud, start } = await onStandIn('Browserbase', { LifetimeMinutes: 361 });
  await expect(start()).rejects.toThrow('at most 360');
  expect(cloud.calls).toEqual([]);
});

it.each(['Browserbase', 'Steel', 'Hyperbrowser'])('takes a browser that %s does not know as released', async (Name) => {
  const { cloud } = await onStandIn(Name);
  const { engine } = engineWith({ Name, Configuration: { ApiKey: CLOUD_KEY, BaseUrl: `${cloud.url}/` } });
  await engine.ReleaseAbandoned({ ProviderName: Name, Receipt: 'unknown' });
  expect(cloud.calls).toEqual([expect.stringContaining('/unknown')]);
});

it('releases a Steel browser whose reply was lost', async () => {
  const { cloud, start } = await onStandIn('Steel');
  cloud.faults.loseReply = true;
  await expect(start()).rejects.toThrow('gave no browser');
  expect(cloud.sessions).toMatchObject([{ releases: 1, live: false }]);
});

it("gives the vendor's live view to the admin alone, and says what a remote browser lacks", async () => {
  const { engine, cloud } = await onStandIn('Browserbase', {
    SessionOptions: { region: 'eu-central-1', browserSettings: { blockAds: true } },
  });
  const gateway = await startGateway({ engine, adminToken: 'admin-token' });
  onTestFinished(() => gateway.close());
  const admin = new WheelhouseClient({ url: gateway.url, token: 'admin-token' });
  const { SessionID, Tokens } = await admin.call('createSession', { ProviderName: 'browserbase' });
  expect((await admin.session(SessionID).call('getAdminLinks')).VendorLiveView).toContain(`${cloud.url}/live/`);
  const facilitator = admin.session(SessionID, Tokens.Facilitator);
  await expect(facilitator.call('getAdminLinks')).rejects.toMatchObject({ Code: 'forbidden' });
  expect((await facilitator.call('getSession')).Limits[0]).toContain('network policy');
  expect(JSON.stringify(await admin.call('listProviders'))).not.toContain(CLOUD_KEY);
  expect(cloud.sessions[0].options).toMatchObject({
    region: 'eu-central-1',
    browserSettings: { blockAds: true, viewport: { width: 1280 } },
  });
});

it("runs Hyperbrowser's agent on our session, and after a takeover shows it as stopping until it has", async () => {
  const { cloud, start } = await onStandIn('Hyperbrowser');
  const { handle, call } = await start();
  const OnProgress = vi.fn();
  const first = handle.Goals.Achieve('Find the price', {
    StartUrl: 'about:blank',
    MaxSteps: 4,
    OnProgress,
    PreferredStrategy: 'NativeAI',
  });
  await expect.poll(() => cloud.jobs.length).toBe(1);
  expect(cloud.jobs[0].asked).toEqual({
    task: 'Find the price',
    sessionId: cloud.sessions[0].id,
    keepBrowserOpen: true,
    maxSteps: 4,
  });
  Object.assign(cloud.jobs[0], {
    status: 'completed',
    data: { steps: [{ agentOutput: { thoughts: 'Reading' } }], finalResult: '12 euros' },
  });
  expect(await first).toMatchObject({
    Success: true,
    Strategy: 'NativeAI',
    Status: 'Completed',
    StepCount: 1,
    Detail: '12 euros',
  });
  expect(OnProgress).toHaveBeenCalledWith({ Step: 1, Message: 'Reading' });

  // The vendor ends a browser that is left with no page.
  expect((await call('Tabs', { action: 'close' })).Success).toBe(true);
  expect(cloud.sessions).toMatchObject([{ live: true }]);

  const second = call('DoTask', { intent: 'Buy it' });
  await expect.poll(() => cloud.jobs.length).toBe(2);
  expect((await call('Inspect')).Success).toBe(true);
  takeOver(handle);
  await expect.poll(() => cloud.calls.filter((made) => made.endsWith('/status')).length).toBeGreaterThan(1);
  expect([cloud.jobs[1].stops, handle.State.Goal]).toMatchObject([1, { Status: 'Running', Stopping: true }]);
  cloud.jobs[1].status = 'stopped';
  expect(await second).toEqual({ Success: false, Output: expect.stringContaining('confirmed that its agent stopped') });
  expect(handle.State.Goal).toMatchObject({ Status: 'Cancelled', Stopping: undefined });
});
