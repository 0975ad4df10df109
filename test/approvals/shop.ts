import { expect } from 'vitest';

export const FACILITATOR = { ParticipantID: 'host', Name: 'Facilitator', Role: 'Facilitator' };

/** Each payment is a request to `/pay`, so the site's server knows what was really bought. */
export const FERRY = `<title>Ferry</title><h1>Ferry tickets</h1>
  <form onsubmit="event.preventDefault(); fetch('/pay?' + new URLSearchParams(new FormData(this))).then(() => done.textContent = 'Payment received')">
    <label>Tickets <input name="tickets" value="1" oninput="total.textContent = '£' + 54 * this.value"></label>
    <label>Name <input name="name"></label>
    <p>Total <b id="total">£54</b></p>
    <button id="pay"  style="position: fixed; left: 300px; top: 200px; width: 200px; height: 60px"><span>Pay now</span></button>
  </form>
  <button onclick="fetch('/basket')">Add to basket</button> <a href="/elsewhere">Timetable</a> <p id="done" role="status"></p>`;

export const paymentsOn = (site) => site.requests.filter((request) => request.startsWith('/pay'));

/** The question that is open, once there is one. */
export async function questionOf(handle) {
  await expect.poll(() => handle.State.Confirmations, { timeout: 10_000 }).toHaveLength(1);
  return handle.State.Confirmations[0];
}

/** How many questions people have been asked. */
export const questionsIn = (handle) =>
  handle.Events.After(0).flatMap((event) => (event.Type === 'confirmation' && !event.Answer ? event.Confirmation : []));
