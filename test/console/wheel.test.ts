import { flakyLine } from '@wheelhouse/fixtures/gateway';
import { beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { SetGoalEngineFactory } from '../../src/index.ts';
import { at, clickAt, colourShown, heading, onScreen, press, seriousFindings, useMeeting } from './meeting.ts';

const meeting = useMeeting({ engine: { HolderGraceMs: 60_000 } });
let host;
let customer;

beforeAll(async () => {
  [host, customer] = await Promise.all([meeting.join('Facilitator', 'Host'), meeting.join('Participant', 'Customer')]);
});
beforeEach(() => meeting.host.call('grantControl', { To: 'Agent' }));

const FIELD = `<textarea aria-label="Notes" ${at(100, 100, 600, 200)}></textarea>`;
const inTimeline = (page, text) =>
  page
    .getByRole('list', { name: /^Activity/ })
    .getByText(text)
    .first()
    .waitFor();

async function grant(page = customer, name = 'Customer') {
  await press(page, 'Ask for the wheel');
  await press(host, `Grant the wheel to ${name}`);
  await heading(page, 'You are driving');
}

describe('the hand-over', () => {
  it('stops the agent in the middle of a word, and tells it afterwards what the person did', async () => {
    await meeting.show(
      `${FIELD}<script>onkeydown = ({ key }) => { tell(key); for (const end = Date.now() + 20; Date.now() < end; ); }</script>`,
    );
    await press(customer, 'Ask for the wheel');
    const typing = meeting.tool('Type', { selector: 'textarea', text: 'a'.repeat(2000) });
    await expect.poll(() => meeting.told.length).toBeGreaterThan(2);
    await host.locator('[part=agent-cursor]').waitFor();
    await press(host, 'Grant the wheel to Customer');
    expect(await typing).toMatchObject({ Success: false, Output: expect.stringContaining('"Customer"') });
    await heading(customer, 'You are driving');
    await heading(host, 'Customer is driving');
    await host.keyboard.type('h');
    await clickAt(host, 200, 500);
    await customer.keyboard.type('mine'.repeat(8));
    await press(customer, 'Hand back');
    await heading(host, 'The agent is driving');
    await expect.poll(() => meeting.told.join('')).toMatch(/^a+(mine){8}$/);
    expect(await meeting.ok('Inspect')).toMatch(/You have the wheel back[^]*Typed "a+/);
  });

  it('keeps the wheel for a holder whose line drops, and lets go of what they held', async () => {
    const tellType = (type) => `on${type} = ({ key, shiftKey }) => tell(['${type}', key ?? '', shiftKey].join());`;
    await meeting.show(`<script>${['keydown', 'keyup', 'mousedown', 'mouseup'].map(tellType).join('')}</script>`);
    const line = await flakyLine(meeting.gateway.port);
    const { Link } = await meeting.host.call('addParticipant', { Name: 'Traveller', Role: 'Participant' });
    const traveller = await meeting.browse(Link.replace(meeting.gateway.url, line.url));
    await grant(traveller, 'Traveller');
    await traveller.keyboard.down('Shift');
    await traveller.mouse.move(...(await onScreen(traveller, 300, 300)));
    await traveller.mouse.down();
    await expect.poll(() => meeting.told).toEqual(['keydown,Shift,true', 'mousedown,,true']);
    await host.clock.setSystemTime(Date.now() + 3_600_000);
    await host.reload();
    line.cut();
    await traveller.getByRole('banner').getByText('Reconnecting…').waitFor();
    await host.getByText(/Their connection dropped.* in (1:00|0:[1-5]\d)/).waitFor();
    await expect.poll(() => meeting.told.slice(2).sort()).toEqual(['keyup,Shift,false', 'mouseup,,false']);
    await traveller.keyboard.up('Shift');
    await traveller.mouse.up();
    line.mend();
    await traveller.locator('wheelhouse-view[driving]').waitFor();
    await traveller.keyboard.press('k');
    await expect.poll(() => meeting.told.slice(4)).toEqual(['keydown,k,false', 'keyup,k,false']);
    await traveller.reload();
    await heading(traveller, 'You are driving');
    await traveller.context().close();
  });

  it('tells a person why they were declined, or lost the wheel', async () => {
    await press(customer, 'Ask for the wheel');
    await press(host, 'Decline Customer');
    await customer.getByRole('alert').getByText('The facilitator declined your request').waitFor();
    await grant();
    await host.getByRole('button', { name: 'Take the wheel' }).dblclick({ delay: 150 });
    await customer.getByRole('alert').getByText('Host has the wheel now.').waitFor();
    expect(await customer.locator('wheelhouse-view[driving]').count()).toBe(0);
    expect(meeting.handle.State.Holder.Name).toBe('Host');
  });

  it("shows the agent's call for help", async () => {
    await meeting.ok('RequestHelp', { reason: 'The site wants a code from your phone.' });
    await heading(customer, 'The agent needs a person');
    expect(await customer.getByText('The site wants a code from your phone.', { exact: true }).count()).toBe(1);
    await press(host, 'Let it carry on');
    await heading(customer, 'The agent is driving');
  });
});

it('covers the page for everyone else in a private turn, until someone shows it again', async () => {
  await meeting.show(`<html style="background: red"><title>Public</title>${FIELD}
    <select ${at(800, 100)}><option>Savings</select>
    <script>oninput = () => { document.title = 'Statement'; document.documentElement.style.background = 'blue'; }</script>`);
  await expect.poll(() => colourShown(host, 1100, 600)).toBe('red');
  await grant();
  await press(customer, 'Go private');
  await host.getByText('The page is private to Customer').waitFor();
  await clickAt(customer, 900, 120);
  await customer.getByRole('option', { name: 'Savings' }).click();
  await customer.getByRole('listbox').waitFor({ state: 'detached' });
  await clickAt(customer, 200, 120);
  await customer.keyboard.type('for my eyes');
  await customer.getByRole('button', { name: 'Statement', exact: true }).waitFor();
  await expect.poll(() => colourShown(customer, 1100, 600)).toBe('blue');
  expect(await colourShown(host, 1100, 600)).toBe('dark');
  expect(await host.getByLabel('Address').inputValue()).toBe('');
  expect(await host.getByText('Statement').count()).toBe(0);

  await press(host, 'Return to the agent');
  await heading(host, 'The agent is waiting for the page');
  await press(host, 'Show the page');
  await heading(host, "Show Customer's private page?");
  await press(host, 'Keep it private');
  expect(meeting.handle.State.PrivateTo).toMatchObject({ Name: 'Customer' });
  await press(host, 'Show the page');
  await press(host, 'Show it to everyone');
  await customer.getByText('Host showed everyone the private page of Customer').waitFor();
  await expect.poll(() => colourShown(host, 1100, 600)).toBe('blue');
  expect(JSON.stringify(meeting.handle.Events.After(0))).not.toMatch(/for my|Savings/);
});

describe('goals', () => {
  const aborted = (signal) => new Promise((resolve) => signal.addEventListener('abort', resolve));
  const runs = [];
  beforeAll(() =>
    SetGoalEngineFactory(() => ({
      async RunGoal(run) {
        runs.push(run);
        run.OnProgress({ Step: runs.length, Message: `Thinking, round ${runs.length}.` });
        const approved = run.Resume?.Note?.includes('Typed') && (await run.Confirm('Pay the fare?')).Approved;
        if (approved)
          return { Success: true, Status: 'Completed', StepCount: runs.length, Answer: 'The fare is paid.' };
        await aborted(run.Signal);
        return { Success: false, Status: 'Cancelled', StepCount: runs.length, History: [] };
      },
    })),
  );

  it('starts one, pauses it for a person in the middle of a model call, and approves its risky step', async () => {
    await meeting.show(`${FIELD}<script>oninput = () => tell('typed')</script>`);
    await host.getByLabel('A goal for the agent').fill('Pay for the ferry');
    await host.keyboard.press('Enter');
    await inTimeline(customer, 'Thinking, round 1.');
    await grant();
    await host.getByText('Paused', { exact: true }).waitFor();
    expect(runs[0].Signal.aborted).toBe(true);
    await clickAt(customer, 200, 120);
    await customer.keyboard.type('2');
    await expect.poll(() => meeting.told).toEqual(['typed']);
    await press(customer, 'Hand back');
    await heading(customer, 'Waiting for the facilitator');
    await press(customer, 'Ask for the wheel');
    await host.getByRole('button', { name: 'Grant the wheel to Customer' }).waitFor();
    expect(await seriousFindings(host)).toEqual([]);
    await press(customer, 'Cancel request');
    await press(host, 'Approve');
    await inTimeline(customer, 'Done: The fare is paid.');
  });

  it('labels a replay, and stops and resumes it', async () => {
    await meeting.host.call('startGoal', { Goal: 'Do it again', Trace: {} });
    await customer.getByText('Replay', { exact: true }).waitFor();
    expect(await customer.getByRole('button', { name: 'Stop', exact: true }).count()).toBe(0);
    await press(host, 'Stop');
    await press(host, 'Resume');
    await expect.poll(() => runs.at(-1)).toMatchObject({ Goal: 'Do it again', Resume: { History: [] } });
    await press(host, 'Stop');
    await customer.getByText('Stopped', { exact: true }).waitFor();
  });
});
