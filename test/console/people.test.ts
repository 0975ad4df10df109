import { expect, it } from 'vitest';
import { at, clickAt, heading, press, seriousFindings, useMeeting } from './meeting.ts';

const meeting = useMeeting({ engine: { HolderGraceMs: 60_000 } });
const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };

async function rename(page, name) {
  await page.getByRole('button', { name: /change your name/ }).click();
  await page.keyboard.type(`${name}\n`);
}

async function reopen(page, url) {
  const again = await page.context().newPage();
  await page.close();
  await again.goto(url);
  return again;
}

it('knows each guest through a rename, a closed tab and a removal', async () => {
  const { Links } = meeting.invitation;
  await meeting.show(`<title>Statement</title><input aria-label="To" ${at(100, 100)} oninput="tell(value)">`);
  const [host, first, second] = await Promise.all([
    meeting.join('Facilitator', 'Host'),
    meeting.browse(Links.Participant),
    meeting.browse(Links.Participant, PHONE),
  ]);
  for (const page of [first, second]) await press(page, 'Ask for the wheel');
  await rename(first, 'Sam');
  await press(host, 'Grant the wheel to Sam');
  await clickAt(first, 200, 120);
  await first.keyboard.type('Oslo');
  await expect.poll(() => meeting.told).toContain('Oslo');
  await rename(second, 'Sam');
  await press(host, 'Grant the wheel to Sam (2)');
  await heading(first, 'Sam (2) is driving');
  await host
    .getByRole('listitem')
    .filter({ hasText: 'Typed "Oslo"' })
    .getByText(/^Sam ·/)
    .waitFor();

  await press(second, 'Go private');
  await heading(host, 'Sam (2) is driving in private');
  await expect.poll(() => host.getByRole('banner').getByRole('status').textContent()).toBe('Private');
  const back = await reopen(second, Links.Participant);
  await heading(back, 'You are driving in private');
  await first.getByRole('button', { name: /change your name/ }).click();
  await press(first, 'Not you? Join as someone else');
  await first.getByRole('button', { name: 'Guest 3: change your name' }).waitFor();
  await first.getByText('The page is private to Sam (2)').waitFor();
  await press(back, 'Hand back');
  await heading(host, 'The agent is driving');
  expect(await meeting.ok('Inspect')).toMatch(
    /"Sam"\):\n- Typed "Oslo".*\nA human \("Sam \(2\)"\):\nWhat they did in private/,
  );

  const { Link } = await meeting.host.call('addParticipant', {
    Name: 'Deputy',
    Role: 'Facilitator',
    ExternalID: 'hr-7',
  });
  const deputy = await meeting.browse(Link, PHONE);
  const shownLink = () => deputy.getByRole('textbox', { name: /^Participant/ }).inputValue();
  await press(deputy, 'Invite');
  const old = await shownLink();
  await press(deputy, 'Reset the Participant link');
  await heading(deputy, 'Reset the Participant link?');
  await host.getByRole('heading', { name: '4 here' }).click();
  await host.getByText('Facilitator · hr-7').waitFor();
  await press(host, 'Remove Sam (2)');
  expect(await seriousFindings(host)).toEqual([]);
  await host.setViewportSize(PHONE.viewport);
  await press(host, 'Remove and reset the link');
  await deputy.getByText('The Participant link has been reset.').waitFor();
  await expect.poll(shownLink).not.toBe(old);
  expect(await deputy.getByRole('dialog').count()).toBe(1);
  await first.reload();
  await first.getByRole('button', { name: 'Guest 3: change your name' }).waitFor();
  await heading(back, 'You are no longer in this session');
  await back.evaluate(() => localStorage.clear());
  await back.reload();
  await heading(back, 'This link does not let you in');
  await back.goto(await shownLink());
  await heading(back, 'The agent is driving');
  await Promise.all([host, deputy, first, back].map((page) => page.context().close()));
});

it('keeps the person of an embed across a reload, unless the app names another', async () => {
  const { Participant } = await meeting.host.call('getLinks');
  for (const name of ['Customer', 'Other'])
    meeting.site.routes[`/${name}`] = `<script type="module" src="${meeting.gateway.url}/console/view.js"></script>
      <wheelhouse-view link="${Participant}" name="${name}"></wheelhouse-view>`;
  const app = await meeting.browse(`${meeting.site.url}/Customer`);
  await app.waitForFunction(() => document.querySelector('wheelhouse-view').connection);
  await app.locator('wheelhouse-view').evaluate((view) => view.connection.call('requestControl'));
  await meeting.host.call('grantControl', { To: 'Human' });
  meeting.handle.SetPrivate(true);
  await app.goto(`${meeting.site.url}/Other`);
  await app.locator('wheelhouse-view[covered]').waitFor();
  await app.goto(`${meeting.site.url}/Customer`);
  await app.locator('wheelhouse-view[driving]').waitFor();
  expect(meeting.handle.State).toMatchObject({ Holder: { Name: 'Customer' } });
  await app.context().close();
  meeting.handle.YieldControl('Human');
});

it('credits a step that a busy page reports after the wheel has passed on', async () => {
  const { handle, site } = meeting;

  const [first, second] = ['First', 'Second'].map((Name) => ({ ParticipantID: Name, Name }));
  await meeting.show(`<input aria-label="From" autofocus
    onkeydown="const request = new XMLHttpRequest(); request.open('GET', '/busy', false); request.send()">`);
  await meeting.ok('Click', { selector: 'input' });
  site.routes['/busy'] = (_request, response) => {
    handle.TakeControl(second);
    response.end();
  };
  handle.TakeControl(first);
  handle.RouteHumanInput({ Kind: 'key', Key: 'x' });
  await expect.poll(() => handle.State.Holder).toEqual(second);
  await handle.HandBack();
  expect(await meeting.ok('Inspect')).toContain('A human ("First"):\n- Typed "x" in textbox "From"');
});
