import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { ADMIN, at, clickAt, colourShown, heading, press, seriousFindings, useMeeting } from './meeting.ts';

const meeting = useMeeting();
const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };

it('keeps markup as text, wherever a page or a person puts it', async () => {
  const markup = '<img src=x onerror=alert(1)>';
  const page = await meeting.join('Facilitator', markup, PHONE);
  await meeting.drive(
    page,
    `<a download="${markup}" href="data:,x" ${at(100, 100)}>${markup.replace('<', '&lt;')}</a>
     <button ${at(100, 300)} onclick="alert(document.title)">Speak</button>
     <script>document.title = location.hash = '${markup}'</script>`,
  );
  await clickAt(page, 200, 120);
  await page.getByRole('button', { name: /^Save .img src=x/ }).waitFor();
  await press(page, 'Dismiss');
  await clickAt(page, 200, 320);
  await page.getByRole('dialog').getByText(markup).waitFor();
  expect(await seriousFindings(page)).toEqual([]);
  await press(page, 'OK');
  await page.getByRole('button', { name: `Close ${markup}` }).waitFor();
  for (const line of [`${markup} took the wheel`, `Clicked link "${markup}"`]) await page.getByText(line).waitFor();
  expect(decodeURI(await page.getByLabel('Address').inputValue())).toContain(markup);
  expect(await page.locator('img[src=x]').count()).toBe(0);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.viewport.width);
  await press(page, 'Hand back');
  await page.context().close();
});

it("runs the manual's example of the bare element, which answers prompts by itself", async () => {
  const manual = readFileSync(new URL('../../docs/console.md', import.meta.url), 'utf8');
  meeting.site.routes['/app'] = /```html\n([^]*?)```/
    .exec(manual)[1]
    .replace('PARTICIPANT_LINK', meeting.invitation.Links.Participant)
    .replace('http://127.0.0.1:8787', meeting.gateway.url);
  await meeting.show(`<html style="background: lime">
    <select ${at(100, 100)} onchange="tell(prompt(value))"><option>Out<option>Back</select>`);
  const app = await meeting.browse(`${meeting.site.url}/app`);
  await expect.poll(() => colourShown(app, 900, 400)).toBe('green');
  await press(app, 'Ask for the wheel');
  await expect.poll(() => meeting.handle.State.Requests).toMatchObject([{ Name: 'Customer' }]);
  await meeting.host.call('grantControl', { To: 'Human' });
  await app.locator('wheelhouse-view[driving]').waitFor();
  await clickAt(app, 200, 120);
  await app.getByRole('option', { name: 'Back' }).click();
  await app.getByLabel('Your answer').fill('Sunday');
  await press(app, 'OK');
  await expect.poll(() => meeting.told).toEqual(['Sunday']);
  await press(app, 'Hand back');
  await expect.poll(() => meeting.handle.FloorHolder).toBe('Agent');
  await app.context().close();
});

it('lets the admin start a session, invite and remove a guest, and end it', async () => {
  meeting.site.routes['/quay'] = '<title>Quay</title>';
  const admin = await meeting.browse(meeting.gateway.url);
  await admin.getByLabel('Admin token').fill('a guess');
  await press(admin, 'Sign in');
  await admin.getByText('That is not the admin token.').waitFor();
  await admin.getByLabel('Admin token').fill(ADMIN);
  await press(admin, 'Sign in');
  await admin.getByLabel('Start address').fill(`${meeting.site.url}/quay`);
  expect(await seriousFindings(admin)).toEqual([]);
  await press(admin, 'Start a session');
  await press(admin, 'Invite');
  const link = await admin.getByRole('textbox', { name: /^Viewer/ }).inputValue();

  const guest = await meeting.browse(link.slice(0, -5));
  await heading(guest, 'This link does not let you in');
  await guest.goto(link);
  await guest.getByText('Live · WebRTC').waitFor();
  await guest.getByRole('button', { name: /change your name/ }).click();
  await guest.keyboard.type('Observer\n');
  await guest.getByRole('button', { name: 'Observer: change your name' }).waitFor();
  expect(await guest.getByRole('button', { name: /wheel|Invite|End/ }).count()).toBe(0);

  await press(admin, 'Reset the Viewer link');
  await press(admin, 'Reset the link');
  await expect.poll(() => admin.getByRole('textbox', { name: /^Viewer/ }).inputValue()).not.toBe(link);
  const renewed = await admin.getByRole('textbox', { name: /^Viewer/ }).inputValue();
  await press(admin, 'Close');
  await admin.getByRole('heading', { name: '2 here' }).click();
  await press(admin, 'Remove Observer');
  await press(admin, 'Remove');
  await heading(guest, 'You are no longer in this session');
  await guest.goto(renewed);
  await heading(guest, 'The agent is driving');

  await admin.goto(meeting.gateway.url);
  await press(admin, 'End Quay');
  await press(admin, 'End for everyone');
  await heading(guest, 'This session has ended');
  expect(await seriousFindings(guest)).toEqual([]);
  await admin.getByText('Quay', { exact: true }).waitFor({ state: 'detached' });
});
