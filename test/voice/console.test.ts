import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { WheelhouseClient } from '@wheelhouse/client';
import { serveSite } from '@wheelhouse/fixtures';
import { fakeGateway } from '@wheelhouse/fixtures/gateway';
import { NEVER, serveModel } from '@wheelhouse/fixtures/model';
import { ensureChrome } from '@wheelhouse/setup';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { serveCommand } from '../../fixtures/src/command.ts';
import { voiceAudio } from '../../fixtures/src/realtime-model.ts';
import { clickAt, heading, press } from '../console/meeting.ts';
import { click, doing, finishing } from '../goals/setting.ts';
import { goalCall, realtimeModel } from './conversation.ts';

const PORTAL = {
  '/bills': `<title>Bills</title><h1>Bills</h1><button onclick="this.textContent = 'Chosen'">Choose May</button>
    <a href="/sign-in">Pay</a>`,
  '/sign-in': `<title>Sign in</title><form action="/account" method="post"><h1>Sign in to pay</h1>
    <input type="password" name="password" aria-label="Password" style="position: fixed; inset: 200px 100px; height: 40px">
    </form>`,
  '/account': '<title>Account</title><a href="/paid">Pay now</a>',
  '/paid': '<title>Paid</title><h1>Receipt 7</h1>',
};

let browser, folder;

/** A WAV file of 16-bit mono PCM at 24 kHz. */
function wave(samples) {
  const header = Buffer.from('RIFF....WAVEfmt ....................data....');
  const fields = {
    4: 36 + samples.length,
    16: 16,
    20: 0x1_0001,
    24: 24_000,
    28: 48_000,
    32: 0x10_0002,
    40: samples.length,
  };
  for (const [offset, value] of Object.entries(fields)) header.writeUInt32LE(value, Number(offset));
  return Buffer.concat([header, samples]);
}

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), 'microphone-'));
  // Chromium plays it in a loop. In the agent's own pitch it would be cancelled as an echo.
  const file = join(folder, 'utterance.wav');
  writeFileSync(file, wave(voiceAudio(2000, 410)));
  const args = [
    '--use-fake-ui-for-media-stream',
    '--use-fake-device-for-media-stream',
    `--use-file-for-fake-audio-capture=${file}`,
  ];
  // Its sound library leaves a folder behind.
  const env = { ...process.env, TMPDIR: folder };
  browser = await chromium.launch({ executablePath: await ensureChrome(), args, env });
});
afterAll(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true });
});

/** Opens a link, and notes in the page each sound that is started, and each that is stopped early. */
async function open(link) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  const faults = [];
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  page.on('pageerror', (error) => faults.push(error));
  page.on('console', (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
  await page.addInitScript(() => {
    const sound = (window.sound = { loudSeconds: 0, stopped: 0 });
    const { start, stop } = Object.getOwnPropertyDescriptors(AudioScheduledSourceNode.prototype);
    AudioBufferSourceNode.prototype.start = function (when) {
      if (this.buffer.getChannelData(0).some((level) => level > 0.1)) sound.loudSeconds += this.buffer.duration;
      start.value.call(this, when);
    };
    AudioBufferSourceNode.prototype.stop = function () {
      sound.stopped++;
      stop.value.call(this);
    };
  });
  await page.goto(link);
  return page;
}

const sound = (page) => page.evaluate(() => window.sound);
const inTimeline = (page, text) => page.locator('.timeline').getByText(text, { exact: true }).waitFor();

it('talks, browses, is interrupted, resumes, asks for help and goes on', async () => {
  const [site, voice, goals] = await Promise.all([serveSite(PORTAL), realtimeModel(), serveModel()]);
  onTestFinished(() => Promise.all([site.close(), goals.close()]));
  const env = { ...goals.env, ...voice.env, WHEELHOUSE_TOKEN: 'admin-token' };
  const server = await serveCommand(['--allow-private'], env);
  onTestFinished(() => server.stop());
  const { Links } = await new WheelhouseClient({ url: server.url, token: 'admin-token' }).call('createSession');
  const [host, viewer] = await Promise.all([open(Links.Facilitator), open(Links.Viewer)]);
  await viewer.locator('header').click({ position: { x: 2, y: 2 } });
  async function say(words) {
    voice.words.push(words);
    await press(host, 'Talk');
    await expect.poll(() => voice.session?.hearsSpeech, { timeout: 30_000 }).toBe(true);
    await press(host, 'Talk');
    await inTimeline(viewer, words);
  }

  voice.when(/my bills/, { call: 'browser_OpenUrl', args: { url: `${site.url}/bills` } });
  voice.when(/Choose May/, { say: 'Here are your bills.', ms: 500 });
  await say('Open my bills');
  await inTimeline(host, 'Here are your bills.');
  expect(site.requests).toEqual(['/bills']);
  for (const page of [host, viewer])
    await expect.poll(async () => (await sound(page)).loudSeconds).toBeGreaterThan(0.4);

  goals.script({ controller: [doing(click('Choose May')), NEVER, finishing(click('Pay'))] });
  voice.when(/for May/, goalCall({ goal: 'Get as far as paying the bill for May' }));
  voice.when(/will follow/, { say: 'I am on it, and this is a long story.', ms: 120_000 });
  await host.getByLabel('Message to the agent').fill('Pay the bill for May');
  await press(host, 'Send');
  await expect.poll(() => goals.of('controller')).toHaveLength(2);
  await viewer.getByText('Agent speaking').waitFor();

  voice.when(/Cancelled after 1 step.*How is it going/s, { say: 'May is chosen.' }, goalCall({ resume: true }));
  voice.when(/Completed/, { call: 'browser_RequestHelp', args: { reason: 'Please sign in.' } });
  await say('How is it going?');
  await inTimeline(host, 'May is chosen.');
  expect(goals.of('controller')[1].aborted).toBe(true);
  expect((await sound(viewer)).stopped).toBeGreaterThan(0);
  expect(voice.session.received.map(({ type }) => type)).toContain('conversation.item.truncate');
  await expect.poll(() => voice.session.text).toContain('can see your reason');
  expect(goals.of('controller')[2].text).toContain('Clicked button "Choose May"');

  voice.when(/wheel back.*\/account/s, { call: 'browser_Click', args: { text: 'Pay now' } });
  voice.when(/Receipt 7/, { say: 'It is paid.' });
  await host.getByRole('button', { name: 'Take the wheel' }).first().click();
  await heading(host, 'You are driving');
  await clickAt(host, 150, 220);
  await host.keyboard.type('swordfish\n');
  await expect.poll(() => voice.session.text).toContain('/account');
  await press(host, 'Hand back');
  await inTimeline(viewer, 'It is paid.');
  expect(site.requests).toEqual(['/bills', '/sign-in', '/account', '/paid']);
  expect(voice.session.text).not.toContain('swordfish');
  expect([voice.sessions.length, server.said.err]).toEqual([1, '']);
  expect(await viewer.getByRole('button', { name: 'Talk' }).count()).toBe(0);
}, 180_000);

it('says what to set when the server has no key', async () => {
  const { Links } = await fakeGateway({ consoleDir: join(import.meta.dirname, '../../dist/assets/console') });
  const page = await open(Links.Facilitator);
  await press(page, 'Talk');
  await page.getByText('The voice agent is not set up on this server.').waitFor();
  await page.getByText('Technical details').click();
  await expect.poll(() => page.locator('.technical').innerText()).toContain('Set OPENAI_API_KEY');
});
