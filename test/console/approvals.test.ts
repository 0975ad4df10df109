import { beforeAll, expect, it } from 'vitest';
import { asksForDate, fakeGoalEngine, steeredGoals } from '../../fixtures/src/fake-goal-engine.ts';
import { heading, press, seriousFindings, useMeeting } from './meeting.ts';

const meeting = useMeeting({ session: { Approvals: 'always', Approvers: 'participants' } });
const PHONE = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true };
const CHECKOUT = `<title>Checkout</title><h1>Checkout</h1>
  <form onsubmit="tell(total.textContent); return false">
    <p>2 ferry tickets to North Sound</p><p>Total: <b id="total">£108.00</b></p><button>Pay now</button>
  </form>
  <script>fetch('/reprice').then(() => (total.textContent = '£486.00'))</script>`;

let host, customer, viewer;
beforeAll(async () => {
  host = await meeting.join('Facilitator', 'Host');
  customer = await meeting.join('Participant', 'Customer', PHONE);
  viewer = await meeting.join('Viewer');
});

const inTimeline = (page, text) => page.locator('.timeline').getByText(text).first().waitFor();
const inGoal = (page, text) => page.locator('.goal').getByText(text).first().waitFor();
const controlsOf = (page) => page.locator('.call').locator('button, input').count();
const factsOn = (page) => page.getByLabel('What the page says').innerText();

async function answer(page, text) {
  await page.getByLabel('Your answer').fill(text);
  await press(page, 'Answer');
}

/** Has the agent press Pay. `reprice` changes the page's total. */
async function paying() {
  let reprice;
  const repriced = new Promise((resolve) => (reprice = resolve));
  await meeting.show(CHECKOUT, { '/reprice': (_request, response) => repriced.then(() => response.end()) });
  return { reprice, clicking: meeting.tool('Click', { text: 'Pay now' }) };
}

it('shows what the page says, withdraws it when that changes, and keeps the next across a reload', async () => {
  const { reprice, clicking } = await paying();
  await heading(host, 'Your approval is needed');
  expect(await factsOn(host)).toMatch(/Pay now.*£108\.00.*127\.0\.0\.1/s);
  await heading(customer, 'Waiting for the facilitator');
  expect([await controlsOf(customer), await controlsOf(viewer)]).toEqual([0, 0]);
  expect(await seriousFindings(host)).toEqual([]);
  reprice();
  await host.getByRole('alert').getByText('withdrawn, because the page changed').waitFor();
  await inTimeline(customer, /^Withdrawn: .*£108/);
  expect((await clicking).Success).toBe(false);

  const again = meeting.tool('Click', { text: 'Pay now' });
  await expect.poll(() => factsOn(host)).toContain('£486.00');
  await host.reload();
  await press(host, 'Approve');
  expect((await again).Success).toBe(true);
  await expect.poll(() => meeting.told).toEqual(['£486.00']);
});

it("takes the answer to a goal's question, while it waits and after it has ended", async () => {
  fakeGoalEngine(asksForDate);
  await meeting.host.call('startGoal', { Goal: 'Book the ferry' });
  await heading(host, 'The agent has a question');
  await heading(customer, 'Waiting for an answer');
  await inGoal(customer, 'It asks: Which date?');
  expect([await controlsOf(customer), await seriousFindings(host)]).toEqual([0, []]);
  await answer(host, '3 May');
  await inTimeline(customer, 'Answered: Which date?');
  await inGoal(customer, 'Booked for 3 May');

  await meeting.host.call('startGoal', { Goal: 'Book the return' });
  await press(host, 'Decline');
  await inGoal(host, 'Needs an answer');
  await answer(host, '9 May');
  await inGoal(customer, 'Booked for 9 May');
  expect(await customer.locator('.timeline').innerText()).not.toContain('a person drives');
});

it('shows an unchecked outcome, its correction and what was paid, and resumes after an error', async () => {
  const nextGoal = steeredGoals();
  await meeting.host.call('startGoal', { Goal: 'Buy two tickets' });
  const goal = await nextGoal();
  goal.OnProgress({ Step: 1, Message: 'Paying', Unchecked: 'Booking FX-204 is confirmed.' });
  await inGoal(customer, 'Not yet checked: Booking FX-204');
  const Committed = ['Pressed "Pay now" for £108.00 on ferry.test'];
  goal.finish({ Success: false, Status: 'Error', Detail: 'The model is overloaded.', History: [], Committed });
  await inGoal(customer, 'Not confirmed: Booking FX-204');
  await inGoal(customer, 'Carried out: Pressed "Pay now"');
  await inTimeline(customer, 'Not confirmed: Booking FX-204');
  expect(await seriousFindings(host)).toEqual([]);
  await press(host, 'Resume');
  const resumed = await nextGoal();
  expect(resumed.Resume.History).toEqual([]);
  resumed.finish({ Success: false, Status: 'Failed', FailureReason: 'Denied' });
  await inGoal(customer, 'Not approved');
});

it('lets a participant answer and approve once no facilitator is connected', async () => {
  fakeGoalEngine(asksForDate);
  await meeting.host.call('startGoal', { Goal: 'Book the ferry' });
  await heading(customer, 'Waiting for an answer');
  await host.close();
  await heading(customer, 'The agent has a question');
  await answer(customer, '4 May');
  await inGoal(viewer, 'Booked for 4 May');

  const { reprice, clicking } = await paying();
  await heading(viewer, 'Waiting for approval');
  expect(await controlsOf(viewer)).toBe(0);
  await press(customer, 'Approve');
  expect((await clicking).Success).toBe(true);
  await expect.poll(() => meeting.told).toEqual(['£108.00']);
  reprice();
});
