import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { recordScreen, screenOf } from '@wheelhouse/media';
import { describe, expect, it, onTestFinished } from 'vitest';
import { children } from '../../packages/media/test/harness.ts';
import { clickAt, colourSeen, colourShown, useMeeting } from '../console/meeting.ts';

const meeting = useMeeting();
const COLOURS = { red: '#e00', green: '#0e0', blue: '#00e' };
const solid = (colour, more = '') => `<body style="margin: 0; height: 100vh; background: ${COLOURS[colour]}" ${more}>`;
const turns = (colour) => `onclick="this.style.background = '${COLOURS[colour]}'"`;

const pathOf = (page) => page.locator('wheelhouse-view').evaluate((view) => view.path);
const sees = (page, colour) => expect.poll(() => colourSeen(page)).toBe(colour);
const sizeOf = (page) =>
  page.locator('wheelhouse-view').evaluate(({ sample }) => [sample.videoWidth, sample.videoHeight]);

/** The example from the docs, in a page of another site. For the WebSocket path, it is given no address to connect to. */
async function embed(Role, path) {
  const { Link } = await meeting.host.call('addParticipant', { Name: Role, Role });
  const [, example] = /```html\n([^]*?)```/.exec(readFileSync('docs/screen-share.md', 'utf8'));
  const scripts = `<script>
    window.meeting = { publish: (track) => (window.published = track) };
    window.blocked = ${path === 'websocket'};
    const { setRemoteDescription } = RTCPeerConnection.prototype;
    RTCPeerConnection.prototype.setRemoteDescription = function ({ type, sdp }) {
      return setRemoteDescription.call(this, { type, sdp: blocked ? sdp.replace(/a=candidate.*\\r\\n/g, '') : sdp });
    };
  </script>`;
  meeting.site.routes['/embed'] =
    scripts + example.replace('VIEWER_LINK', Link).replace('WHEELHOUSE_URL', meeting.gateway.url);
  const page = await meeting.browse(`${meeting.site.url}/embed`, { viewport: { width: 640, height: 400 } });
  onTestFinished(() => page.context().close());
  return page;
}

async function watcherAs(Role, path) {
  const page = await embed(Role, path);
  await expect.poll(() => pathOf(page)).toBe(path);
  return page;
}

const call = (page, ...args) =>
  page.locator('wheelhouse-view').evaluate((view, args) => view.connection.call(...args), args);

describe.each(['webrtc', 'websocket'])('over %s', (path) => {
  it('shows a still page to a late joiner, and follows navigations, popups, tabs and sizes', async () => {
    await meeting.show(solid('red'));
    const page = await watcherAs('Viewer', path);
    await sees(page, 'red');
    expect(await colourShown(page, 600, 300)).toBe('red');

    meeting.site.routes['/popup'] = solid('blue', 'onclick="window.close()"');
    meeting.site.routes['/elsewhere'] = solid('green', `onclick="window.open('/popup')"`);
    await meeting.ok('OpenUrl', { url: `${meeting.site.crossSiteUrl}/elsewhere` });
    await sees(page, 'green');
    await meeting.ok('Click', { x: 50, y: 50 });
    await sees(page, 'blue');
    const [opener, popup] = meeting.handle.State.Tabs.map(({ Tab }) => Tab);
    await meeting.ok('Tabs', { action: 'switch', tab: opener });
    await sees(page, 'green');
    await meeting.ok('Tabs', { action: 'switch', tab: popup });
    await sees(page, 'blue');
    await expect.poll(() => sizeOf(page)).toEqual([1280, 720]);
    await meeting.ok('Click', { x: 50, y: 50 });
    await sees(page, 'green');

    for (const [width, height] of [
      [391, 845],
      [1280, 720],
    ]) {
      await meeting.ok('Resize', { width, height });
      await expect.poll(() => sizeOf(page)).toEqual([width, height]);
      await sees(page, 'green');
    }
    expect(await pathOf(page)).toBe(path);
  });

  it('takes input from the holder only, and shows a private page to nobody else', async () => {
    await meeting.show(
      solid('red', `onclick="this.style.background = ['#00e', '#0e0'][(window.n = (window.n ?? -1) + 1)]"`),
    );
    const [holder, watcher] = [await watcherAs('Facilitator', path), await watcherAs('Viewer', path)];
    const frames = [];
    await meeting.engine.PipeScreencastToTrack(meeting.handle.SessionID, (frame) => frames.push(frame), {});
    onTestFinished(() => meeting.engine.StopScreencast(meeting.handle.SessionID));
    await sees(watcher, 'red');
    await expect(call(holder, 'sendInput', { Kind: 'pointer-click', X: 5, Y: 5 })).rejects.toThrow('agent is driving');

    await call(holder, 'takeControl');
    await call(holder, 'setPrivate', { Private: true });
    const before = frames.length;
    await expect.poll(() => pathOf(holder)).toBe(path);
    await clickAt(holder, 600, 300);
    await sees(holder, 'blue');
    const late = await embed('Viewer', path);
    await late.waitForFunction(() => document.querySelector('wheelhouse-view').connection);
    await clickAt(holder, 600, 300);
    await sees(holder, 'green');
    expect([await colourSeen(watcher), await colourSeen(late), frames.length]).toEqual(['red', 'none', before]);

    await call(holder, 'setPrivate', { Private: false });
    for (const page of [watcher, late, holder]) await sees(page, 'green');
    await meeting.host.call('grantControl', { To: 'Agent' });
  });
});

it('ends a burst on its last frame, at no more than the frame rate', async () => {
  const flicker = `let left = 60; const step = () => { this.style.background = left-- ? 'rgb(' + 4 * left + ',0,0)' : '#00e';
    left < 0 ? tell('done') : requestAnimationFrame(step) }; step()`;
  await meeting.show(solid('green', `onclick="${flicker}"`));
  const page = await watcherAs('Viewer', 'webrtc');
  const times = [];
  const sink = () => times.push(performance.now());
  await meeting.engine.PipeScreencastToTrack(meeting.handle.SessionID, sink);
  await meeting.ok('Click', { x: 50, y: 50 });
  await sees(page, 'blue');
  await meeting.engine.StopScreencast(meeting.handle.SessionID, sink);
  // The kept frame, Chrome's three in flight and a final refresh come on top.
  expect(times.length).toBeLessThan(8 + (30 * (times.at(-1) - times[0])) / 1000);
});

it('leaves the page and the other viewers alone when one goes, and stops encoding with the last', async () => {
  await meeting.show(solid('red', turns('green')));
  const [leaving, staying] = [await watcherAs('Viewer', 'webrtc'), await watcherAs('Viewer', 'webrtc')];
  await leaving.close();
  await meeting.ok('Click', { x: 50, y: 50 });
  await sees(staying, 'green');
  await staying.close();
  await expect.poll(() => children('encoder.js')).toEqual([]);
});

it('keeps its published track while the path changes, both ways', async () => {
  await meeting.show(solid('red', turns('blue')));
  const page = await watcherAs('Facilitator', 'webrtc');
  await sees(page, 'red');
  // A private turn makes the view open anew.
  const reopen = async (blocked) => {
    await page.evaluate((value) => (window.blocked = value), blocked);
    await call(page, 'setPrivate', { Private: blocked });
    await expect.poll(() => pathOf(page)).toBe(blocked ? 'websocket' : 'webrtc');
  };
  await call(page, 'takeControl');
  await reopen(true);
  await clickAt(page, 600, 300);
  await sees(page, 'blue');
  await reopen(false);
  await meeting.host.call('grantControl', { To: 'Agent' });
  await meeting.show(solid('green'));
  await sees(page, 'green');
  expect(await page.evaluate(() => document.querySelector('wheelhouse-view').stream.getTracks()[0] === published)).toBe(
    true,
  );
});

it('records with the encode that viewers get, and never a private frame', async () => {
  await meeting.show(solid('red', turns('blue')));
  const page = await watcherAs('Facilitator', 'webrtc');
  const file = join(meeting.folder, 'session.webm');
  const recording = await recordScreen(screenOf(meeting.engine, meeting.handle.SessionID), file, { maxFps: 10 });
  await expect.poll(() => statSync(file).size).toBeGreaterThan(0);
  expect(children('encoder.js')).toHaveLength(1);
  await call(page, 'takeControl');
  await call(page, 'setPrivate', { Private: true });
  await call(page, 'sendInput', { Kind: 'pointer-click', X: 5, Y: 5 });
  await sees(page, 'blue');
  await recording.close();
  await call(page, 'setPrivate', { Private: false });
  await meeting.host.call('grantControl', { To: 'Agent' });
  const player = await meeting.browse('about:blank');
  onTestFinished(() => player.context().close());
  const last = await player.evaluate(
    async (bytes) => {
      const video = Object.assign(document.createElement('video'), { muted: true });
      video.src = URL.createObjectURL(new Blob([new Uint8Array(bytes)]));
      await Promise.all([video.play(), new Promise((resolve) => video.addEventListener('ended', resolve))]);
      const context = new OffscreenCanvas(1, 1).getContext('2d');
      context.drawImage(video, 0, 0, 1, 1);
      return [...context.getImageData(0, 0, 1, 1).data].map((value) => value > 200);
    },
    [...readFileSync(file)],
  );
  expect(last).toEqual([true, false, false, true]);
});
