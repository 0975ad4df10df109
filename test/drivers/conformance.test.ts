import { partsOf } from '@wheelhouse/server';
// One suite for every driver. A cloud's runs against its stand-in, and against the service too when its key is set.
import { KEY_VARIABLES } from '@wheelhouse/base';
import { serveSite } from '@wheelhouse/fixtures';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { startDebuggableChrome } from '../../fixtures/src/debuggable-chrome.ts';
import { engineWith, onStandIn, takeOver } from './providers.ts';

const FORM = `<title>Form</title><input aria-label="Name" style="position: fixed; inset: 0; width: 200px; height: 50px"><br><br><br>
  <button onclick="window.open('').document.write('A popup')">Open</button>
  <input type="file" onchange="files[0].text().then((text) => this.after(files[0].type + ' ' + text))">`;

let site;
beforeAll(async () => void (site = await serveSite({ '/': FORM })));
afterAll(() => site.close());

const openLocally = ({ call }) => call('OpenUrl', { url: site.url });

/** A real service cannot reach this machine, so the page is written in place. */
async function openInPlace({ handle, call }) {
  const replies = new Map();
  const peer = await partsOf(handle).cdp.open({
    Send: (text) => replies.set(JSON.parse(text).id, JSON.parse(text).result),
    Close: () => undefined,
  });
  async function send(id, method, params, sessionId?) {
    peer.Send(JSON.stringify({ id, method, params, sessionId }));
    await expect.poll(() => replies.has(id)).toBe(true);
    return replies.get(id);
  }
  const { targetId } = (await send(1, 'Target.getTargets')).targetInfos.find(({ type }) => type === 'page');
  const { sessionId } = await send(2, 'Target.attachToTarget', { targetId, flatten: true });
  await send(
    3,
    'Runtime.evaluate',
    { expression: `document.documentElement.innerHTML = ${JSON.stringify(FORM)}` },
    sessionId,
  );
  peer.Close('The page is ready.');
  return call('Inspect');
}

async function remoteChrome() {
  const chrome = await startDebuggableChrome();
  onTestFinished(() => chrome.close());
  return engineWith({ Name: 'Remote Chrome', Configuration: { CdpEndpoint: chrome.http } });
}

const clouds = Object.keys(KEY_VARIABLES);
const cases = [
  ['Self-Hosted Chrome', () => engineWith({ Name: 'Self-Hosted Chrome' }), openInPlace],
  ['Remote Chrome', remoteChrome, openLocally],
  ...clouds.map((name) => [`${name}'s stand-in`, () => onStandIn(name), openLocally]),
  ...clouds
    .filter((name) => process.env[KEY_VARIABLES[name]])
    .map((Name) => [Name, () => engineWith({ Name }), openInPlace]),
];

it.each(cases)(
  '%s acts, observes, streams, hands over and releases',
  async (_name, provide, open) => {
    const { engine, errors, start, cloud } = await provide();
    const session = await start({ Viewport: { Width: 800, Height: 600 } });
    const { handle, call } = session;
    expect((await open(session)).Output).toContain('textbox "Name"');
    expect((await call('Fill', { fields: [{ label: 'Name', value: 'Agent' }] })).Output).toContain('value="Agent"');
    expect((await call('Upload', { files: [{ name: 'note.txt', text: 'Grüße' }] })).Output).toContain(
      'text/plain Grüße',
    );
    expect((await call('Click', { text: 'Open' })).Output).toContain('A popup');
    await call('Tabs', { action: 'close' });
    expect(Buffer.from(await handle.Session.CaptureScreenshot(), 'base64').readUInt32BE(16)).toBe(800);

    const frames = new Set();
    await engine.PipeScreencastToTrack(handle.SessionID, ({ DataBase64 }) => frames.add(DataBase64));
    await expect.poll(() => frames.size).toBeGreaterThan(0);
    const before = frames.size;
    takeOver(handle);
    handle.RouteHumanInput({ Kind: 'pointer-click', X: 190, Y: 25 });
    handle.RouteHumanInput({ Kind: 'text', Text: ' and person' });
    expect((await call('Key', { key: 'x' })).Success).toBe(false);
    await expect.poll(async () => (await call('Inspect')).Output).toContain('value="Agent and person"');
    await expect.poll(() => frames.size).toBeGreaterThan(before);
    handle.YieldControl('Human');
    expect((await call('Key', { key: '!' })).Output).toContain('value="Agent and person!"');

    await Promise.all([engine.EndSession(handle.SessionID), engine.Close()]);
    expect(errors).toEqual([]);
    await expect.poll(() => cloud?.sessions.filter(({ live }) => live) ?? []).toEqual([]);
  },
  120_000,
);
