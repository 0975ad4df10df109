import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SessionClient } from '@wheelhouse/client';
import { serveSite } from '@wheelhouse/fixtures';
import { startGateway } from '@wheelhouse/gateway';
import { MediaServer } from '@wheelhouse/media';
import { ensureChrome } from '@wheelhouse/setup';
import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect } from 'vitest';
import { RemoteBrowserEngine } from '../../src/index.ts';

export const ADMIN = 'admin-token-for-tests';

/** One server with real Chrome and real mediasoup, and a second browser in which people open the console. */
export function useMeeting({ session = {}, engine = {}, gateway = {}, audits = false } = {}) {
  const faults = [];
  const onError = (error) => faults.push(error);
  let pages = 0;
  const meeting = {
    tool: (name, args) => meeting.agent.call('callTool', { Name: `browser_${name}`, Arguments: args }),
    async ok(name, args) {
      const { Success, Output } = await meeting.tool(name, args);
      expect(Success, Output).toBe(true);
      return Output;
    },
    /** Serves a page at an address of its own, and has the agent open it. What it passes to `tell` is in `told`. */
    show(html, routes = {}) {
      const path = `/page-${++pages}`;
      const told = (meeting.told = []);
      const hear = (request, response) => {
        const [place, value] = JSON.parse(decodeURIComponent(request.url.split('?')[1]));
        told[place] = value;
        response.end();
      };
      const tell = `<script>let told = 0; const tell = (value) => void fetch('${path}/told?' + encodeURIComponent(JSON.stringify([told++, value])));</script>`;
      Object.assign(meeting.site.routes, routes, { [path]: html + tell, [`${path}/told`]: hear });
      return meeting.ok('OpenUrl', { url: meeting.site.url + path });
    },
    /** Shows a page, and has the facilitator on this console take the wheel. */
    async drive(page, html, routes) {
      await meeting.host.call('grantControl', { To: 'Agent' });
      await meeting.show(html, routes);
      await press(page, 'Take the wheel');
      await page.locator('wheelhouse-view[driving]').waitFor();
    },
    /** Takes the wheel back, and returns what the agent is told of the person's turn. */
    async handBackNote() {
      await meeting.host.call('grantControl', { To: 'Agent' });
      return meeting.handle.Events.After(0).findLast(({ Note }) => Note).Note;
    },
    async browse(url, options = {}) {
      const context = await meeting.browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
      const page = await context.newPage();
      page.setDefaultTimeout(30_000);
      page.on('pageerror', onError);
      await page.addInitScript(() =>
        addEventListener('securitypolicyviolation', ({ violatedDirective, blockedURI }) =>
          reportError(new Error(`${violatedDirective} refused ${blockedURI}`)),
        ),
      );
      await page.goto(url);
      return page;
    },
    async join(Role, Name = Role, options = {}) {
      const { Link } = await meeting.host.call('addParticipant', { Name, Role });
      const page = await meeting.browse(Link, options);
      await page.locator('wheelhouse-view').waitFor();
      return page;
    },
  };
  beforeAll(async () => {
    meeting.folder = mkdtempSync(join(tmpdir(), 'meeting-'));
    meeting.site = await serveSite();
    const settings = { AllowPrivate: true, Providers: [], DownloadsDir: meeting.folder, OnError: onError };
    meeting.engine = new RemoteBrowserEngine({ ...settings, ...(audits && { AuditDir: meeting.folder }), ...engine });
    meeting.media = new MediaServer({ listenIp: '127.0.0.1', maxFps: 10, onError });
    meeting.gateway = await startGateway({
      engine: meeting.engine,
      media: meeting.media,
      adminToken: ADMIN,
      allowedOrigins: [meeting.site.url],
      consoleDir: join(import.meta.dirname, '../../dist/assets/console'),
      ...gateway,
    });
    const executablePath = await ensureChrome();
    [meeting.invitation, meeting.browser] = await Promise.all([
      meeting.gateway.createSession(session),
      // Its sound library leaves a folder behind.
      chromium.launch({ executablePath, args: ['--disable-gpu'], env: { ...process.env, TMPDIR: meeting.folder } }),
      meeting.media.start(),
    ]);
    const { SessionID: sessionID, Tokens } = meeting.invitation;
    meeting.handle = meeting.engine.GetSession(sessionID);
    meeting.agent = new SessionClient({ url: meeting.gateway.url, sessionID, token: Tokens.Agent });
    meeting.host = new SessionClient({ url: meeting.gateway.url, sessionID, token: Tokens.Facilitator });
  });
  afterAll(async () => {
    await meeting.browser?.close();
    await meeting.engine.Close();
    await Promise.all([meeting.gateway.close(), meeting.media.close(), meeting.site.close()]);
    rmSync(meeting.folder, { recursive: true });
    expect(faults).toEqual([]);
  });
  return meeting;
}

export const press = (page, name) => page.getByRole('button', { name, exact: true }).click();
export const heading = (page, name) => page.getByRole('heading', { name, exact: true }).waitFor();

/** What axe finds that is serious or worse, in light and in dark. */
export async function seriousFindings(page) {
  await page.evaluate(axe.source);
  const findings = [];
  for (const colorScheme of ['dark', 'light']) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ['violations'] }));
    for (const { id, impact, nodes } of violations)
      if (impact === 'serious' || impact === 'critical')
        findings.push(...nodes.map(({ html }) => `${colorScheme} ${id} ${html}`));
  }
  return findings;
}

/** A style that puts an element at a known place. */
export const at = (x, y, width = 200, height = 40) =>
  `style="position: absolute; box-sizing: border-box; left: ${x}px; top: ${y}px; width: ${width}px; height: ${height}px"`;

/** Where a point of the shared page is on a person's screen. */
export async function onScreen(page, x, y, { Width, Height } = { Width: 1280, Height: 720 }) {
  const box = await page.locator('wheelhouse-view').boundingBox();
  const scale = Math.min(box.width / Width, box.height / Height);
  return [box.x + box.width / 2 + (x - Width / 2) * scale, box.y + box.height / 2 + (y - Height / 2) * scale];
}

export const clickAt = async (page, x, y, options) => page.mouse.click(...(await onScreen(page, x, y)), options);

/** The colour that a screenshot of this person's window has at a point of the shared page. */
export async function colourShown(page, pageX, pageY) {
  const [x, y] = await onScreen(page, pageX, pageY);
  const png = await page.screenshot({ clip: { x, y, width: 1, height: 1 } });
  return page.evaluate(
    async (bytes) => {
      const context = new OffscreenCanvas(1, 1).getContext('2d');
      context.drawImage(await createImageBitmap(new Blob([new Uint8Array(bytes)])), 0, 0);
      const channels = context.getImageData(0, 0, 1, 1).data;
      return ['red', 'green', 'blue'].filter((_name, index) => channels[index] > 200).join() || 'dark';
    },
    [...png],
  );
}

/** The strongest colour in the bottom right corner of the video that this person's browser has decoded. */
export function colourSeen(page) {
  return page.locator('wheelhouse-view').evaluate(async (view) => {
    if (!view.path) return 'none';
    const video = (view.sample ??= Object.assign(document.createElement('video'), { muted: true }));
    video.srcObject ??= view.stream;
    void video.play().catch(() => undefined);
    if (video.readyState < video.HAVE_CURRENT_DATA) return 'none';
    const context = new OffscreenCanvas(16, 9).getContext('2d');
    context.drawImage(video, 0, 0, 16, 9);
    const channels = [...context.getImageData(14, 7, 1, 1).data].slice(0, 3);
    const strong = ['red', 'green', 'blue'].filter((_name, index) => channels[index] > 150);
    return strong.length === 1 ? strong[0] : 'none';
  });
}
