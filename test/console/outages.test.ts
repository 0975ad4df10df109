import { flakyLine } from '@wheelhouse/fixtures/gateway';
import { expect, it, onTestFinished } from 'vitest';
import { colourShown, heading, press, useMeeting } from './meeting.ts';

const meeting = useMeeting({ engine: { HolderGraceMs: 4000 } });
const KEYS = `<html style="background: red"><script>
  onkeydown = ({ key }) => { tell(key); document.documentElement.style.background = 'blue'; }</script>`;

/** A console whose socket goes by one line, and whose WebRTC by another, over TCP. */
async function driveOverLines() {
  const signalling = await meeting.host.connect();
  const { port } = (await signalling.call('openMedia')).Transport.iceCandidates[0];
  signalling.close();
  const [line, video] = [await flakyLine(meeting.gateway.port), await flakyLine(port)];
  const { Link } = await meeting.host.call('addParticipant', { Name: 'Traveller', Role: 'Facilitator' });
  const page = await meeting.browse('about:blank');
  onTestFinished(() => page.context().close());
  await page.addInitScript((port) => {
    const set = Reflect.get(RTCPeerConnection.prototype, 'setRemoteDescription');
    RTCPeerConnection.prototype.setRemoteDescription = function ({ type, sdp }) {
      const overTcp = sdp.replace(/a=candidate.* udp .*\r\n/g, '').replace(/\d+(?= typ host)/g, port);
      return set.call(this, { type, sdp: overTcp });
    };
  }, new URL(video.url).port);
  await page.goto(Link.replace(meeting.gateway.url, line.url));
  await meeting.drive(page, KEYS);
  return { page, line, video, header: (text) => page.getByRole('banner').getByText(text).waitFor() };
}

it('takes neither a still page nor a busy tab for a stall, and leaves a track that has stalled', async () => {
  const { page, video, header } = await driveOverLines();
  await header('Live · WebRTC');
  const changes = await page.locator('wheelhouse-view').evaluate(async (view) => {
    let count = 0;
    view.addEventListener('picture', () => count++);
    for (const end = Date.now() + 3000; Date.now() < end;);
    await new Promise((resolve) => setTimeout(resolve, 500));
    return count;
  });
  expect([changes, meeting.handle.Events.After(0).filter(({ Change }) => Change === 'away')]).toEqual([0, []]);
  video.stall();
  await page.keyboard.press('k');
  await header('Live · WebSocket');
  await expect.poll(() => colourShown(page, 600, 300)).toBe('blue');
});

it('says when the wheel goes and that it has gone, and neither loses keys in silence nor sends them late', async () => {
  const { page, line, header } = await driveOverLines();
  line.stall();
  await page.keyboard.type('late');
  await heading(page, 'You are offline');
  await page.getByText(/The wheel returns to the agent in 0:0\d/).waitFor();
  await page.keyboard.type('r ');
  await expect.poll(() => meeting.handle.State.Away).toHaveLength(1);
  line.mend();
  await heading(page, 'You are driving');
  await page.keyboard.press('k');
  await expect.poll(() => meeting.told).toEqual(['k']);
  await page.getByRole('alert').getByText('what you last typed or clicked may be missing').waitFor();
  await press(page, 'Dismiss');

  line.cut();
  await header('Reconnecting…');
  const tried = [];
  page.on('websocket', (socket) => tried.push(socket.url()));
  await page.getByText('The wheel has gone back to the agent.').waitFor();
  await expect.poll(() => meeting.handle.FloorHolder).toBe('Agent');
  expect(tried.filter((url) => url.endsWith('/voice'))).toEqual([]);
  line.mend();
  await page.getByRole('alert').getByText('You were offline for too long').waitFor();
  await header('Live');
  await expect.poll(() => tried.at(-1)).toMatch(/voice$/);
});
