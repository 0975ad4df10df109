import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MediaServer } from '@wheelhouse/media';
import { ensureChrome } from '@wheelhouse/setup';
import { chromium } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect, it } from 'vitest';
import { TestHosts } from '../../apps/bench/src/video/test-hosts.ts';
import { colourSeen, heading, useMeeting } from '../console/meeting.ts';

const hosts = new TestHosts(Number(process.env.TEST_HOSTS_ID));
const MEDIA_PORT = 40_000;
const media = new MediaServer({ listenIp: hosts.serverAddress, port: MEDIA_PORT, maxFps: 10 });
const meeting = useMeeting({ gateway: { host: hosts.serverAddress, media }, engine: { HolderGraceMs: 8000 } });
let far;
let driver;
let watcher;

function run(host, command) {
  const [program, ...args] = [...host, ...command.split(' ')];
  execFileSync(program, args);
}

/** What is routed by this table goes out on the wire to a machine that is not there, so no error comes back. */
function addRoadToNowhere(host) {
  run(host, 'ip neighbour replace 198.18.0.9 lladdr 02:00:00:00:00:09 dev wire');
  run(host, 'ip route replace default via 198.18.0.9 dev wire onlink table 7');
}

const repairs = [];
const mend = () => repairs.splice(0).forEach((repair) => repair());

/** What is sent from or to this port is lost on the way, or with `unreachable` cannot be sent. */
function lose(port, fate = 'table 7') {
  for (const { host, other, end } of [
    { host: hosts.onServer, other: '198.18.0.2', end: 'sport' },
    { host: hosts.onViewer, other: hosts.serverAddress, end: 'dport' },
  ]) {
    addRoadToNowhere(host);
    run(host, `ip rule add to ${other} ${end} ${port} ${fate}`);
    repairs.push(() => run(host, `ip rule delete ${end} ${port}`));
  }
}

function unplug() {
  run(hosts.onViewer, 'ip link set wire down');
  repairs.push(() => {
    run(hosts.onViewer, 'ip link set wire up');
    run(hosts.onViewer, `ip route add default via ${hosts.serverAddress}`);
  });
}

beforeAll(async () => {
  const executablePath = join(meeting.folder, 'far-chrome');
  const script = `#!/bin/sh\nexec ${hosts.onViewer.join(' ')} '${await ensureChrome()}' "$@"\n`;
  writeFileSync(executablePath, script, { mode: 0o755 });
  far = await chromium.launch({ executablePath, args: ['--disable-gpu', '--no-proxy-server'] });
  watcher = await meeting.join('Viewer');
  const { Link } = await meeting.host.call('addParticipant', { Name: 'Traveller', Role: 'Facilitator' });
  driver = await far.newPage();
  await driver.goto(Link);
});
afterEach(mend);
afterAll(async () => {
  await far?.close();
  await media.close();
});

const presence = () => driver.locator('.presence').textContent();

/** Reports how long it took for the header to stop saying this. No test asserts on time. */
async function timeUntilNot(text, fault, annotate) {
  const noticed = driver.waitForFunction(
    (text) => document.querySelector('.presence').textContent !== text && Date.now(),
    text,
    { polling: 20 },
  );
  const start = Date.now();
  fault();
  await annotate(`Noticed after ${(await (await noticed).jsonValue()) - start} ms`);
}

async function driveOverWebRtc() {
  await driver.reload();
  await meeting.drive(
    driver,
    `<html style="background: red"><script>onkeydown = ({ key }) => { tell(key); document.documentElement.style.background = 'blue'; }</script>`,
  );
  await expect.poll(presence, { timeout: 60_000 }).toBe('Live · WebRTC');
}

it.for([
  ['the cable is pulled', unplug],
  ['the socket stalls', () => lose(meeting.gateway.port)],
  ['the socket and WebRTC stall', () => [meeting.gateway.port, MEDIA_PORT].forEach((port) => lose(port))],
])('tells the truth and comes back when %s', async ([, fault], { annotate }) => {
  await driveOverWebRtc();
  await Promise.all([timeUntilNot('Live · WebRTC', fault, annotate), driver.keyboard.type('lost')]);
  await heading(driver, 'You are offline');
  await driver.getByText(/The wheel returns to the agent in 0:0\d/).waitFor();
  await watcher.getByText('Their connection dropped.').waitFor();
  await driver.getByText('The wheel has gone back to the agent.').waitFor();
  await heading(watcher, 'The agent is driving');
  mend();
  await heading(driver, 'The agent is driving');
  await driver.getByText('what you last typed or clicked may be missing').waitFor();
  await expect.poll(presence).toMatch(/^Live/);
  expect(meeting.told).toEqual([]);
});

it.for([
  ['is cut', 'unreachable'],
  ['stalls', 'table 7'],
])('goes on over the socket when WebRTC %s, and returns to it', async ([, fate], { annotate }) => {
  await driveOverWebRtc();
  await timeUntilNot('Live · WebRTC', () => lose(MEDIA_PORT, fate), annotate);
  await driver.keyboard.press('k');
  await expect.poll(presence).toBe('Live · WebSocket');
  await expect.poll(() => colourSeen(driver)).toBe('blue');
  expect(meeting.told).toEqual(['k']);
  mend();
  await expect.poll(presence, { timeout: 60_000 }).toBe('Live · WebRTC');
});
