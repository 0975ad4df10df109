import { expect, it } from 'vitest';
import { clickAt, colourSeen, colourShown, heading, press, useMeeting } from './console/meeting.ts';

const meeting = useMeeting();

const FORM = `<title>Order</title>
  <style>
    html { background: #f00 }
    html:has([name=item]:valid) { background: #0f0 }
    html:has([name=code]:valid) { background: #00f }
    [name=code] { position: fixed; left: 100px; top: 200px; width: 300px; height: 40px }
  </style>
  <form action="/ordered">
    <label>Item <input name="item" required></label>
    <label>Code <input name="code" required></label>
    <button>Order</button>
  </form>`;

it('lets an agent drive, a meeting watch, and a participant take the wheel and hand it back', async () => {
  await meeting.show(FORM, { '/ordered': '<h1>Thank you</h1>' });
  const { Links } = meeting.invitation;
  const facilitator = await meeting.browse(Links.Facilitator);
  const participant = await meeting.browse(Links.Participant);
  await heading(participant, 'The agent is driving');
  await expect.poll(() => colourSeen(participant)).toBe('red');
  expect(await participant.locator('wheelhouse-view').evaluate((view) => view.path)).toBe('webrtc');

  await meeting.ok('Fill', { fields: [{ label: 'Item', value: 'Lantern' }] });
  await expect.poll(() => colourShown(participant, 900, 500)).toBe('green');

  await press(participant, 'Ask for the wheel');
  await facilitator.getByRole('button', { name: /^Grant the wheel to/ }).click();
  await heading(participant, 'You are driving');
  await clickAt(participant, 250, 220);
  await participant.keyboard.type('A7-');
  expect(await meeting.tool('Fill', { fields: [{ label: 'Code', value: 'guess' }] })).toEqual({
    Success: false,
    Output: expect.stringContaining('is driving'),
  });
  await participant.keyboard.type('x.9');
  await expect.poll(() => colourSeen(facilitator)).toBe('blue');
  await expect.poll(() => meeting.ok('Inspect')).toContain('A7-x.9');

  await press(participant, 'Hand back');
  await heading(facilitator, 'The agent is driving');
  const reply = await meeting.ok('Click', { text: 'Order' });
  expect(reply).toContain('You have the wheel back');
  expect(reply).toContain('Thank you');
  expect(meeting.site.requests).toContain('/ordered?item=Lantern&code=A7-x.9');
});
