import { FakeDriver } from '@wheelhouse/fixtures';
import { describe, expect, it, vi } from 'vitest';
import { fakeEngine, fakeSession } from './fake-engine.ts';

describe('StartSession refuses, before any browser starts,', () => {
  it.each([
    ['no selector', {}, { ProviderName: undefined }, 'exactly one'],
    ['both selectors', {}, { DriverClass: 'RecordedDriver' }, 'exactly one'],
    ['an unknown name', {}, { ProviderName: 'Absent' }, /"Absent".*"Fake"/],
    ['an unknown driver class', {}, { ProviderName: undefined, DriverClass: 'Absent' }, /DriverClass "Absent"/],
    ['a disabled provider', { Status: 'Disabled' }, {}, 'is Disabled'],
    ['ViewOnly without LiveView', { SupportedFeatures: {} }, { ControlModeOverride: 'ViewOnly' }, 'lacks LiveView'],
    [
      'Collaborative without HumanTakeover',
      { SupportedFeatures: { LiveView: true } },
      { ControlModeOverride: 'Collaborative' },
      'lacks HumanTakeover',
    ],
    [
      'Collaborative without LiveView',
      { SupportedFeatures: { HumanTakeover: true } },
      { ControlModeOverride: 'Collaborative' },
      'lacks LiveView',
    ],
    ["a default mode that the provider can't serve", { SupportedFeatures: {} }, {}, 'Collaborative is not supported'],
    ['an unknown mode', {}, { ControlModeOverride: 'Shared' }, 'ControlModeOverride'],
    [
      'a driver that is not registered',
      { DriverClass: 'Unregistered' },
      {},
      'No driver is registered as "Unregistered"',
    ],
    ['a Configuration that is not JSON', { Configuration: '{key' }, {}, 'must be a JSON object'],
    ['an unknown option', {}, { StartPage: 'x' }, 'StartPage'],
    ['a viewport out of range', {}, { Viewport: { Width: 1, Height: 720 } }, 'Viewport.Width'],
  ])('%s', async (_case, row, params, message) => {
    const { start, drivers, engine } = fakeEngine({ row });
    await expect(start(params)).rejects.toThrow(message);
    expect([drivers, engine.ActiveSessions]).toEqual([[], []]);
  });

  it('a session past MaxSessions, until one ends', async () => {
    const { start, engine, id } = await fakeSession({}, { MaxSessions: 1 });
    await expect(start()).rejects.toMatchObject({ Code: 'too-many' });
    await engine.EndSession(id);
    await expect(start()).resolves.toBeDefined();
  });
});

describe('StartSession', () => {
  it('gives the driver its context, by name or by driver class', async () => {
    const { engine, drivers } = fakeEngine({ row: { Configuration: '{"Region":"eu"}' } });
    const contextUser = { ID: 7 };
    await engine.StartSession({ ProviderName: ' fake ', contextUser });
    await engine.StartSession({ DriverClass: 'RecordedDriver', ControlModeOverride: 'viewonly' });
    const Features = { LiveView: true, HumanTakeover: true, ScreenStreaming: true };
    expect(drivers.map(({ Context }) => Context)).toMatchObject([
      {
        Features,
        ProviderType: 'Service',
        ControlMode: 'Collaborative',
        Configuration: { Region: 'eu' },
        ContextUser: contextUser,
      },
      { ControlMode: 'ViewOnly' },
    ]);
  });

  it('releases the driver when Connect fails', async () => {
    class Driver extends FakeDriver {
      Connect = () => Promise.reject(new Error('No browser.'));
    }
    const { start, drivers, engine } = fakeEngine({ Driver });
    await expect(start()).rejects.toThrow('No browser.');
    expect([drivers[0].disconnects, engine.ActiveSessions]).toEqual([1, []]);
  });

  it('closes the browser when StartUrl does not open', async () => {
    class Driver extends FakeDriver {
      async Connect() {
        this.session.respond = async () => ({ Success: false, Detail: 'No such host.' });
        return this.session;
      }
    }
    const { start, drivers } = fakeEngine({ Driver });
    await expect(start({ StartUrl: 'https://a.test/' })).rejects.toThrow('No such host.');
    expect([drivers[0].session.closes, drivers[0].disconnects]).toEqual([1, 1]);
  });

  it('uses the warm spare, replaces it, and releases the last on Close', async () => {
    const { engine, start, drivers } = fakeEngine();
    await engine.KeepWarm('Fake');
    expect((await start()).Driver).toBe(drivers[0]);
    await expect.poll(() => drivers.length).toBe(2);
    await engine.Close();
    expect(drivers.map(({ disconnects }) => disconnects)).toEqual([1, 1]);
  });
});

describe('agent sessions', () => {
  it('share one launch among concurrent starts, and get a new browser after the end', async () => {
    const { engine, drivers } = fakeEngine();
    const start = (instance?) => engine.StartSessionForAgentSession('call-1', undefined, 'Fake', instance);
    const sessions = await Promise.all([start(), start(), start()]);
    expect([new Set(sessions).size, drivers.length]).toEqual([1, 1]);
    expect(engine.GetSessionForAgentSession('call-1')).toBe(sessions[0]);
    expect(await start('second')).not.toBe(sessions[0]);
    expect(await engine.EndSessionForAgentSession('call-1')).toBe(true);
    expect(engine.GetSessionForAgentSession('call-1')).toBeUndefined();
    expect(await start()).not.toBe(sessions[0]);
  });

  it('release a browser that is ended while it is still starting', async () => {
    let connect;
    class Driver extends FakeDriver {
      Connect = () => new Promise((resolve) => (connect = () => resolve(this.session)));
    }
    const { engine, drivers } = fakeEngine({ Driver });
    const starting = engine.StartSessionForAgentSession('call-1', undefined, 'Fake').catch((error) => error);
    await expect.poll(() => connect).toBeDefined();
    const ending = engine.EndSessionForAgentSession('call-1');
    connect();
    expect([await ending, (await starting).Code]).toEqual([true, 'not-found']);
    expect([drivers[0].session.closes, drivers[0].disconnects]).toEqual([1, 1]);
  });
});

describe('EndSession', () => {
  it('closes once, settles running calls, and says whether there was a session', async () => {
    const { engine, id, handle, browser } = await fakeSession();
    browser.respond = () => new Promise(() => undefined);
    const running = handle.Session.ExecuteAction({ Kind: 'back' });
    expect(await Promise.all([engine.EndSession(id), engine.EndSession(id), engine.EndSession('absent')])).toEqual([
      true,
      false,
      false,
    ]);
    expect(await running).toMatchObject({ Success: false, Detail: expect.stringContaining('has ended') });
    expect([browser.closes, handle.Driver.disconnects, engine.GetSession(id)]).toEqual([1, 1, undefined]);
  });

  it('still disconnects when Close throws', async () => {
    const { engine, id, handle, browser, errors } = await fakeSession();
    browser.Close = () => Promise.reject(new Error('Stuck.'));
    await engine.EndSession(id);
    expect([handle.Driver.disconnects, errors[0].message]).toEqual([1, 'Stuck.']);
  });

  it('follows a lost browser that may not be replaced, and tells subscribers why', async () => {
    const { engine, handle, report } = await fakeSession({}, { MaxRelaunches: 0 });
    const events = [];
    handle.Events.Subscribe((event) => events.push(event));
    report({ Type: 'lost', Reason: 'Chrome crashed.' });
    expect([events, engine.ActiveSessions]).toMatchObject([[{ Type: 'ended', Reason: 'Chrome crashed.' }], []]);
    await expect.poll(() => handle.Driver.disconnects).toBe(1);
  });
});

it('ReconcileOrphans ends the sessions that match, or all of them', async () => {
  const { engine, start, drivers } = fakeEngine();
  for (const AgentSessionID of ['a', 'b', 'c']) await start({ AgentSessionID });
  expect(await engine.ReconcileOrphans((handle) => handle.AgentSessionID === 'b')).toBe(1);
  expect(drivers.map(({ session }) => session.closes)).toEqual([0, 1, 0]);
  expect([await engine.ReconcileOrphans(), await engine.ReconcileOrphans()]).toEqual([2, 0]);
});

it('releases the browser though masking, the screen share and closing all throw', async () => {
  const { engine, handle, errors } = await fakeSession();
  handle.Events.Subscribe(() => undefined);
  await handle.Session.StartScreencast(() => undefined);
  const { Context, session } = handle.Driver;
  const disconnect = vi.spyOn(handle.Driver, 'Disconnect');
  Context.Secrets.Redact =
    session.StopScreencast =
    session.Close =
      () => {
        throw new Error('Broken');
      };
  await engine.EndSession(handle.SessionID);
  expect(disconnect).toHaveBeenCalledOnce();
  expect([engine.ActiveSessions, errors.length > 0]).toEqual([[], true]);
});
