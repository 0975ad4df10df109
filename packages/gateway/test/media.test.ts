import { SessionClient } from '@wheelhouse/client';
import { fakeGateway } from '@wheelhouse/fixtures/gateway';
import { expect, it, onTestFinished, vi } from 'vitest';

async function connect({ url, SessionID, Tokens }, role = 'Viewer') {
  const connection = await new SessionClient({ url, sessionID: SessionID, token: Tokens[role] }).connect();
  onTestFinished(() => connection.close());
  const [frames, onClosed] = [[], vi.fn()];
  connection.on('media-data', (data) => frames.push(Buffer.from(data).toString()));
  connection.on('media-closed', onClosed);
  /** A reply comes after whatever was sent before it. */
  const received = () => connection.call('getSession').then(() => frames);
  return { connection, call: connection.call.bind(connection), received, onClosed };
}

const show = ({ browser }, text) => browser.sink({ DataBase64: Buffer.from(text).toString('base64') });

async function withViewers() {
  const viewers = [];
  const openViewer = async () => {
    let end;
    const closed = new Promise((resolve) => (end = resolve));
    const transportOptions = { id: `t${viewers.length}` };
    viewers.push({ routerRtpCapabilities: {}, transportOptions, closed, close: vi.fn(async () => end()) });
    return viewers.at(-1);
  };
  return { viewers, ...(await connect(await fakeGateway({ media: { openViewer } }))) };
}

it('holds one viewer for each socket, reports its loss, and closes it with the socket', async () => {
  const { viewers, connection, call, onClosed } = await withViewers();
  await expect(call('connectMedia', { DtlsParameters: {} })).rejects.toThrow('openMedia');
  await call('openMedia');
  expect((await call('openMedia')).Transport.id).toBe('t1');
  expect(viewers[0].close).toHaveBeenCalledOnce();
  await viewers[1].close();
  await expect.poll(() => onClosed).toHaveBeenCalledOnce();
  await call('openMedia');
  connection.close();
  await expect.poll(() => viewers[2].close).toHaveBeenCalledOnce();
});

it('sends a viewer whose link was too slow to the frames', async () => {
  const { viewers, call, onClosed } = await withViewers();
  await call('openMedia');
  await Object.assign(viewers[0], { tooSlow: true }).close();
  await expect.poll(() => onClosed).toHaveBeenCalledOnce();
  await expect(call('openMedia')).rejects.toThrow(/too slow.*openFrames/);
});

it('sends frames without mediasoup: only the newest, and only as they are acknowledged', async () => {
  const served = await fakeGateway();
  const [slow, quick] = [await connect(served), await connect(served)];
  await expect(slow.call('openMedia')).rejects.toMatchObject({ Code: 'unsupported' });
  // One that answers no frame buys no credit.
  await Promise.all([slow.call('openFrames'), quick.call('openFrames'), slow.call('acknowledgeFrame')]);
  for (const text of ['one', 'two', 'three']) {
    show(served, text);
    await quick.call('acknowledgeFrame');
  }
  expect([await slow.received(), await quick.received()]).toEqual([['one'], ['one', 'two', 'three']]);
  await slow.call('acknowledgeFrame');
  expect(await slow.received()).toEqual(['one', 'three']);
  await slow.call('closeFrames');
  quick.connection.close();
  await expect.poll(() => served.browser.sink).toBeUndefined();
});

it('captures at the highest rate that any sink asks for', async () => {
  const { engine, SessionID, browser } = await fakeGateway();
  const start = vi.spyOn(browser, 'StartScreencast');
  const fast = vi.fn();
  await engine.PipeScreencastToTrack(SessionID, vi.fn());
  await engine.PipeScreencastToTrack(SessionID, vi.fn(), { MaxFps: 5 });
  await engine.PipeScreencastToTrack(SessionID, fast, { MaxFps: 60 });
  await engine.StopScreencast(SessionID, fast);
  expect(start.mock.calls.map(([, { MaxFps }]) => MaxFps)).toEqual([30, 60, 30]);
  await expect(engine.PipeScreencastToTrack(SessionID, fast, { MaxFps: 0 })).rejects.toThrow('MaxFps');
});
