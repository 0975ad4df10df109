import { readFileSync } from 'node:fs';
import { flakyLine } from '@wheelhouse/fixtures/gateway';
import { expect, it, onTestFinished } from 'vitest';
import { at, clickAt, heading, onScreen, press, seriousFindings, useMeeting } from './meeting.ts';

const meeting = useMeeting({ session: { AutoGrant: 'when-free' } });
const PHONE = { viewport: { width: 390, height: 800 }, hasTouch: true, isMobile: true };
const SIDEWAYS = { width: 844, height: 390 };
const exampleOf = (file) => /```html\n([^]*?)```/.exec(readFileSync(file, 'utf8'))[1];
const BARE = exampleOf('docs/console.md');
const WHOLE = exampleOf('docs/embedding.md');

async function embed(html, options) {
  await meeting.host.call('grantControl', { To: 'Agent' });
  meeting.site.routes['/app'] =
    `<html lang="en"><title>App</title><meta name="viewport" content="width=device-width">${html}`
      .replace('PARTICIPANT_LINK', meeting.invitation.Links.Participant)
      .replace('http://127.0.0.1:8787', meeting.gateway.url);
  const app = await meeting.browse(`${meeting.site.url}/app`, options);
  onTestFinished(() => app.context().close());
  return app;
}

async function drive(app) {
  await press(app, 'Ask for the wheel');
  await app.locator('wheelhouse-view[driving]').waitFor();
}

it('joins once the network is there, and gives the bare element the keyboard, every download, and a fit that follows a rotation', async () => {
  const line = await flakyLine(meeting.gateway.port);
  line.cut();
  const link = meeting.invitation.Links.Participant.replace(meeting.gateway.url, line.url);
  const app = await embed(BARE.replace('PARTICIPANT_LINK', link), PHONE);
  await app.getByRole('status').getByText('Wheelhouse').waitFor();
  line.mend();
  await meeting.show(`<script>onkeydown = ({ key }) => tell(key)</script>
    <a download="out.txt" href="data:,out" ${at(0, 0)}>Out</a><a download="back.txt" href="data:,back" ${at(300, 0)}>Back</a>`);
  await drive(app);
  await app.keyboard.type('a b');
  await expect.poll(() => meeting.told).toEqual(['a', ' ', 'b']);
  for (const x of [100, 400]) await clickAt(app, x, 20);
  await expect.poll(() => app.getByRole('button', { name: 'Save' }).count()).toBe(2);
  await press(app, 'Hand back');
  for (const name of ['out.txt', 'back.txt']) {
    const save = app.getByRole('status').filter({ hasText: name }).getByRole('button', { name: 'Save' });
    const [download] = await Promise.all([app.waitForEvent('download'), save.click()]);
    expect(`${readFileSync(await download.path(), 'utf8')}.txt`).toBe(name);
  }

  await drive(app);
  await press(app, 'Fit to me');
  await expect.poll(() => meeting.handle.State.Viewport).toEqual({ Width: 374, Height: 728 });
  await app.setViewportSize(SIDEWAYS);
  await expect.poll(() => meeting.handle.State.Viewport).toEqual({ Width: 828, Height: 318 });
  await press(app, 'Full size');
  await expect.poll(() => meeting.handle.State.Viewport.Width).toBe(1280);
});

it("runs the manual's example with the bar, the tabs and the address", async () => {
  const app = await embed(`${WHOLE}<input aria-label="Chat">`, { viewport: { width: 700, height: 700 } });
  let answer;
  await meeting.show('<title>Quay</title><a href="/slow?token=abc" style="font-size: 200px">Slow</a>', {
    '/slow': (_request, response) => (answer = () => response.end('<title>Slow</title>')),
  });
  await app.getByLabel('Chat').fill('One mom');
  await app.locator('wheelhouse-view').evaluate(async (view) => {
    if (!view.connection) await new Promise((resolve) => view.addEventListener('connected', resolve));
    await view.connection.call('requestControl');
  });
  await heading(app, 'You are driving');
  await app.keyboard.type('ent');
  expect(await app.getByLabel('Chat').inputValue()).toBe('One moment');
  const handBack = app.getByRole('button', { name: 'Hand back' });
  expect(await handBack.evaluate((button) => getComputedStyle(button).borderRadius)).toBe('20px');
  expect(await seriousFindings(app)).toEqual([]);

  const address = app.getByLabel('Address');
  const shown = () => address.inputValue();
  const before = await shown();
  await clickAt(app, 100, 100);
  await expect.poll(shown).toBe(`${meeting.site.url}/slow`);
  await press(app, 'Stop loading');
  await expect.poll(shown).toBe(before);
  await press(app, 'Go private');
  await heading(app, 'You are driving in private');
  answer = undefined;
  await address.fill(`${meeting.site.url}/slow?mine`);
  await address.press('Enter');
  await app.getByText('Opening').waitFor();
  expect(await shown()).toBe(`${meeting.site.url}/slow?mine`);
  expect(JSON.stringify([meeting.handle.State, meeting.handle.Events.After(0)])).not.toMatch(/mine|token=/);
  await expect.poll(() => answer).toBeDefined();
  answer();
  await press(app, 'Show the page');

  const open = (view) =>
    Promise.all(Array.from({ length: 10 }, () => view.connection.call('sendInput', { Kind: 'new-tab' })));
  await app.locator('wheelhouse-view').evaluate(open);
  await expect.poll(() => app.getByRole('listitem').count(), { timeout: 40_000 }).toBe(11);
  const inSight = (tab) => {
    const [own, strip] = [tab, tab.parentNode].map((element) => element.getBoundingClientRect());
    return own.left >= strip.left - 1 && own.right <= strip.right + 1;
  };
  await expect.poll(() => app.locator('[part~=active-tab]').evaluate(inSight)).toBe(true);
  await handBack.click();
  await heading(app, 'The agent is driving');
  await meeting.ok('Tabs', { action: 'switch', tab: 1 });
  await expect.poll(() => app.getByRole('listitem').first().evaluate(inSight)).toBe(true);
});

it('lets a finger open a date field and slide sliders, with large targets and small bars', async () => {
  const phone = await meeting.join('Facilitator', 'Phone user', PHONE);
  onTestFinished(() => phone.context().close());
  await meeting.drive(
    phone,
    `<body style="height: 3000px" onscroll="tell('scrolled')">
     <input type="date" aria-label="Day" ${at(100, 50, 400, 60)}>
     <input type="range" ${at(100, 200, 400, 60)} onchange="tell(value)">
     <iframe src="${meeting.site.crossSiteUrl}/own" ${at(700, 200, 500, 200)}></iframe>
     <script>onmessage = ({ data }) => tell(data)</script>`,
    {
      '/own': `<div ${at(0, 0, 400, 60)} onmousedown="onmouseup = () => top.postMessage('slid', '*')"><b role="slider"></b></div>`,
    },
  );
  const screen = await phone.context().newCDPSession(phone);
  async function touch(...path) {
    const points = await Promise.all(path.map(([x, y]) => onScreen(phone, x, y)));
    const timestamp = Date.now() / 1000;
    const send = (type, ...held) =>
      screen.send('Input.dispatchTouchEvent', { type, timestamp, touchPoints: held.map(([x, y]) => ({ x, y })) });
    for (const [index, point] of points.entries()) await send(index ? 'touchMove' : 'touchStart', point);
    await send('touchEnd');
  }
  await touch([130, 80]);
  await phone.getByRole('dialog', { name: 'Day' }).waitFor();
  await meeting.host.call('grantControl', { To: 'Agent' });
  await press(phone, 'Take the wheel');
  await phone.locator('wheelhouse-view[driving]').waitFor();
  await touch([300, 230], [400, 230], [600, 230]);
  await expect.poll(() => meeting.told).toEqual(['100']);
  await touch([750, 230], [850, 230], [950, 230]);
  await expect.poll(() => meeting.told).toEqual(['100', 'slid']);
  await touch([200, 230], [200, 130], [200, 30]);
  await expect.poll(() => meeting.told.slice(0, 3)).toEqual(['100', 'slid', 'scrolled']);

  const tooSmall = (targets) =>
    targets.flatMap((target) => {
      const { width, height } = target.getBoundingClientRect();
      return Math.min(width, height) < 44 ? [target.outerHTML.slice(0, 100)] : [];
    });
  const targets = phone.locator(':is(button, input, summary):visible');
  expect(await targets.evaluateAll(tooSmall)).toEqual([]);
  await press(phone, 'Fit to me');
  await phone.getByRole('button', { name: 'Full size' }).waitFor();
  await phone.setViewportSize(SIDEWAYS);
  await expect.poll(() => meeting.handle.State.Viewport.Width).toBe(SIDEWAYS.width);
  expect(meeting.handle.State.Viewport.Height).toBeGreaterThan(0.75 * SIDEWAYS.height);
  expect(await targets.evaluateAll(tooSmall)).toEqual([]);
});
