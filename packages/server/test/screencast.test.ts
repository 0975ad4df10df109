import { RemoteBrowserCapabilityNotSupportedError } from '@wheelhouse/base';
import { FakeDriver } from '@wheelhouse/fixtures';
import { describe, expect, it, vi } from 'vitest';
import { fakeSession } from './fake-engine.ts';

const frame = (SequenceNumber) => ({ DataBase64: '', Width: 2, Height: 2, SequenceNumber });
const seenBy = (sink) => sink.mock.calls.map(([{ SequenceNumber }]) => SequenceNumber);

it('feeds any number of sinks from one capture, which runs only while there is one', async () => {
  const { engine, id, browser } = await fakeSession();
  const [first, second, late] = [vi.fn(), vi.fn(), vi.fn()];
  expect(browser.screencastStarts).toBe(0);
  await Promise.all([engine.PipeScreencastToTrack(id, first), engine.PipeScreencastToTrack(id, second)]);
  browser.sink(frame(1));
  browser.sink(frame(2));
  await engine.PipeScreencastToTrack(id, late);
  await engine.StopScreencast(id, first);
  browser.sink(frame(3));
  expect([first, second, late].map(seenBy)).toEqual([
    [1, 2],
    [1, 2, 3],
    [2, 3],
  ]);
  await engine.StopScreencast(id);
  expect([browser.screencastStarts, browser.sink]).toEqual([1, undefined]);
});

it('keeps feeding the others when a sink throws or rejects', async () => {
  const { engine, id, browser, errors } = await fakeSession();
  const healthy = vi.fn();
  const throwing = () => {
    throw new Error('Threw.');
  };
  for (const sink of [throwing, () => Promise.reject(new Error('Rejected.')), healthy])
    await engine.PipeScreencastToTrack(id, sink);
  browser.sink(frame(1));
  expect(seenBy(healthy)).toEqual([1]);
  await expect.poll(() => errors.map(({ message }) => message)).toEqual(['Threw.', 'Rejected.']);
});

it('stops with the session, and refuses a sink afterwards', async () => {
  const { engine, id, browser } = await fakeSession();
  await engine.PipeScreencastToTrack(id, vi.fn());
  await engine.EndSession(id);
  expect(browser.sink).toBeUndefined();
  await expect(engine.PipeScreencastToTrack(id, vi.fn())).rejects.toMatchObject({ Code: 'not-found' });
});

describe('the capability gate', () => {
  const row = { DefaultControlMode: 'AgentOnly', SupportedFeatures: {} };

  it('stops a call in the engine, before the driver hears of it', async () => {
    const { engine, id, handle, browser } = await fakeSession({}, { row });
    const refusal = await engine.PipeScreencastToTrack(id, vi.fn()).catch((error) => error);
    expect(refusal).toBeInstanceOf(RemoteBrowserCapabilityNotSupportedError);
    expect(refusal).toMatchObject({ FeatureName: 'ScreenStreaming', ProviderName: 'Fake' });
    await expect(handle.Session.GetLiveViewUrl()).rejects.toMatchObject({ FeatureName: 'LiveView' });
    await expect(handle.Session.InvokeNativeAIControl('Pay')).rejects.toMatchObject({ FeatureName: 'NativeAIControl' });
    expect(() => handle.Session.GetCdpEndpoint()).toThrow(RemoteBrowserCapabilityNotSupportedError);
    expect([browser.screencastStarts, browser.intents]).toEqual([0, []]);
  });

  it("stops it again in the driver's RequireFeature", async () => {
    class Driver extends FakeDriver {
      stream = () => this.RequireFeature('ScreenStreaming');
    }
    expect((await fakeSession({}, { Driver, row })).handle.Driver.stream).toThrow(
      RemoteBrowserCapabilityNotSupportedError,
    );
    expect((await fakeSession({}, { Driver })).handle.Driver.stream).not.toThrow();
  });
});
