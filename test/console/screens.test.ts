import { serveModel, NEVER } from '@wheelhouse/fixtures/model';
import { partsOf } from '@wheelhouse/server';
import { openVoiceAgent } from '@wheelhouse/voice';
import { OpenAI } from 'openai';
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { steeredGoals } from '../../fixtures/src/fake-goal-engine.ts';
import { serveRealtimeModel } from '../../fixtures/src/realtime-model.ts';
import { click, doing } from '../goals/setting.ts';
import { gate } from '../voice/conversation.ts';
import { ADMIN, at, clickAt, heading, press, seriousFindings, useMeeting } from './meeting.ts';

const PHONE = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true };
const JARGON = /browser_|token|caller|<html|502|OPENAI|AllowedDomains|beforeunload|selector/i;

let model, host, guest;
const voice = (channel, options) =>
  openVoiceAgent(channel, { ...options, client: new OpenAI(model.clientOptions), slowAfterMs: 1000 });
const meeting = useMeeting({ gateway: { voice } });
beforeAll(async () => {
  model = await serveRealtimeModel();
  [host, guest] = await Promise.all([meeting.join('Facilitator', 'Host'), meeting.join('Participant', 'Guest', PHONE)]);
});
afterAll(() => model.close());

const sees = (page, part, text) => page.locator(part).getByText(text).first().waitFor();
const timelineOf = (page) => page.locator('.timeline').innerText();

async function startGoal(text) {
  await host.getByLabel('A goal for the agent').fill(text);
  await press(host, 'Start');
}

async function type(page, text) {
  await page.getByLabel('Message to the agent').fill(text);
  await page.keyboard.press('Enter');
}

it('says what a goal waits for, and does not tell a denied payment as made', async () => {
  const goals = await serveModel();
  onTestFinished(() => goals.close());
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const [name, value] of Object.entries(goals.env)) vi.stubEnv(name, value);
  await meeting.show('<form onsubmit="return false"><p>Total: $42.00</p><button>Pay now</button></form>');
  goals.script({ controller: [{ ...doing(click('Pay now')), reasoning: 'Paying $42.00' }, NEVER] });
  await startGoal('Pay the bill');
  await sees(guest, '.goal', 'Waiting for approval');
  await press(host, 'Deny');
  await sees(guest, '.timeline', 'The goal ended without taking that step.');
  expect(await timelineOf(guest)).not.toContain('Paying');

  await startGoal('Look at the bill');
  await sees(guest, '.goal', 'Working');
  await guest.evaluate(() => {
    const { now } = Date;
    Date.now = () => now() + 11_000;
  });
  await sees(guest, '.goal', 'No answer yet');
  await press(host, 'Stop');
  await sees(guest, '.timeline', 'It was stopped by Host.');

  const nextGoal = steeredGoals();
  await press(host, 'Resume');
  await sees(guest, '.timeline', 'Resumed the goal: Look at the bill');
  (await nextGoal()).finish({ Success: false, Status: 'Error', Detail: '502 <html>Bad Gateway</html>' });
  await sees(host, '.goal', 'ran into a problem');
  await meeting.tool('Click', { selector: '[[' });
  await meeting.tool('Click', { stray: 1 });
  await meeting.tool('OpenUrl', { url: 'file:///nothing' });
  await sees(host, '.timeline', 'Tried to open a page');
  for (const page of [host, guest]) expect(await page.locator('aside').innerText()).not.toMatch(JARGON);
  await host.locator('.goal').getByText('Technical details').click();
  await sees(host, '.goal', 'Bad Gateway');
  expect(await seriousFindings(host)).toEqual([]);
});

it('tells a Back or a Reload only once it has happened, and a reload as no lost connection', async () => {
  await meeting.drive(
    host,
    `<button ${at(100, 100)} onclick="onbeforeunload = (e) => e.preventDefault()">Edit</button>`,
  );
  await clickAt(host, 200, 120);
  await sees(guest, '.timeline', 'Clicked button "Edit"');
  const send = (input) => meeting.handle.RouteHumanInput(input);
  async function tryTo(Kind, Accept) {
    send({ Kind });
    await expect.poll(() => meeting.handle.State.Dialog?.Kind).toBe('beforeunload');
    send({ Kind: 'dialog', Accept });
    await expect.poll(() => meeting.handle.State.Dialog).toBeNull();
  }
  await tryTo('back', false);
  await tryTo('reload', false);
  await host.reload();
  await heading(host, 'You are driving');
  await press(host, 'Hand back');
  expect((await meeting.tool('Back')).Success).toBe(false);
  await meeting.ok('Dialog', { accept: false });
  await sees(guest, '.timeline', 'Dismissed the dialog');
  expect(await timelineOf(guest)).not.toMatch(/Went back|Reloaded|connection|is away/);

  await press(host, 'Take the wheel');
  await heading(host, 'You are driving');
  await tryTo('reload', true);
  await sees(guest, '.timeline', 'Reloaded the page');
  await press(host, 'Hand back');
});

it("shows the voice agent's trouble while it lasts, keeps a message, and stops a facilitator's goal", async () => {
  const notice = (page) => page.locator('.talk').getByRole('alert');
  model.refuseWith = 502;
  await type(guest, 'Are you there?');
  await sees(guest, '.talk', 'did not get through');
  expect(await guest.getByLabel('Message to the agent').inputValue()).toBe('Are you there?');
  expect(await notice(guest).innerText()).toBe('The voice agent cannot be reached. Try again in a moment.');

  model.refuseWith = undefined;
  const thinking = gate();
  model.when(/there/, thinking, { say: 'I am, and it is a long story.', ms: 120_000 });
  await press(guest, 'Send');
  await sees(host, '.talk', 'is not answering');
  thinking.open();
  await notice(host).waitFor({ state: 'detached' });
  model.session.send('error', { error: { type: 'server_error', message: '<html>502</html>' } });
  await sees(guest, '.talk', 'ran into a problem');

  const nextGoal = steeredGoals();
  await startGoal('Find the timetable');
  const { Signal } = await nextGoal();
  model.when(/Hurry/, { say: 'It is on its way.' });
  await type(guest, 'Hurry');
  await sees(host, '.timeline li:has-text("a long story")', 'interrupted before it had said all this');
  await sees(host, '.timeline', 'It is on its way.');
  expect([Signal.aborted, await notice(guest).count()]).toEqual([false, 0]);
  await type(host, 'Wait');
  await sees(guest, '.goal', 'stopped because Host spoke');
  await expect.poll(() => model.session.text).toContain('only because someone spoke');
});

it('loads the whole timeline as one scrolls, also after a reload, and masks what has become a secret', async () => {
  const { session } = partsOf(meeting.handle);
  await host.context().close();
  session.recordSpeech(null, 'The code is swordfish');
  for (let line = 0; line < 1100; line++) session.recordSpeech(null, `Line ${line}`);
  session.recordSpeech(null, `${'A long answer. '.repeat(100)}That is all.`);
  await guest.reload();
  await press(guest, 'Show all');
  await sees(guest, '.timeline', 'That is all.');
  expect(await guest.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.viewport.width);
  const scrolled = () =>
    guest.evaluate(() => {
      const list = document.querySelector('.timeline ol');
      list.scrollTop = list.scrollHeight;
      return list.lastElementChild.textContent;
    });
  await expect.poll(scrolled, { timeout: 60_000 }).toContain('Opened http');
  expect((await timelineOf(guest)).match(/^Line \d+$/gm)).toEqual(
    Array.from({ length: 1100 }, (_line, index) => `Line ${1099 - index}`),
  );
  await meeting.host.call('updateContext', { Context: { code: 'swordfish' } });
  await sees(guest, '.timeline', 'The code is {{code}}');
  await guest.context().close();
});

it('gives each way out its own words, and leads the admin back', async () => {
  const admin = await meeting.browse(meeting.gateway.url.replace('127.0.0.1', 'localhost'));
  await admin.getByLabel('Admin token').fill(ADMIN);
  await press(admin, 'Sign in');
  await admin.getByRole('button', { name: /^Open / }).click();
  await admin.getByRole('link', { name: 'All sessions' }).waitFor();

  const invite = (more) => meeting.host.call('addParticipant', { Name: 'Visitor', Role: 'Participant', ...more });
  const [unwanted, brief, last] = [await invite(), await invite({ ExpiresInSeconds: 1 }), await invite()];
  const page = await meeting.browse(unwanted.Link, PHONE);
  await press(page, 'Ask for the wheel');
  await sees(admin, '.timeline', 'Visitor asked for the wheel');
  await meeting.host.call('removeParticipant', { ParticipantID: unwanted.ParticipantID });
  await sees(page, 'main', 'has removed you');
  await page.reload();
  await sees(page, 'main', 'has removed you');
  await sees(admin, '.timeline', 'removed Visitor');
  expect(await timelineOf(admin)).not.toMatch(/is away|declined/);
  await meeting.host.call('revokeLink', { Role: 'Viewer' });
  await page.goto(meeting.invitation.Links.Viewer);
  await sees(page, 'main', 'This link has been replaced.');
  await page.goto(brief.Link);
  await sees(page, 'main', 'Your link has expired.');
  await page.goto(last.Link);
  await heading(page, 'The agent is driving');

  await press(admin, 'End session');
  await press(admin, 'End for everyone');
  await heading(admin, 'You ended this session');
  await sees(page, 'main', 'ask whoever invited you');
  expect(await admin.locator('main').innerText()).not.toContain('ask');
  expect(await page.getByRole('link').count()).toBe(0);
  await admin.getByRole('link', { name: 'All sessions' }).click();
  await sees(admin, 'main', 'No session is running.');
});
