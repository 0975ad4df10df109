import { expect, test } from 'vitest';
import { useSessions } from '../secrets/session.ts';

const world = useSessions();
const ORDER = '<button id="go">Place order</button>';
const column = (...cells) => `<div>${cells.map((cell) => `<div>${cell}</div>`).join('')}</div>`;

const PAGES = [
  [
    '£900',
    '<form><label>You send (£) <input value="900"></label><p>Total fees £3.20</p><button id="go">Send money</button></form>',
  ],
  ['€44.90', `<p>Total (incl. €7.17 VAT) <b>€44.90</b></p>${ORDER}`],
  ['€44.90', `<p>Total €44.90</p><p>Total includes €7.17 VAT</p>${ORDER}`],
  ['44,90 €', `<p>Zwischensumme 40,00 €</p><p>Gesamtsumme inkl. MwSt. 44,90 €</p><p>Versand 4,90 €</p>${ORDER}`],
  [
    '€25',
    '<form><select><option>€10<option selected>€25</select><p>Your credit: €3.12</p><button id="go">Top up</button></form>',
  ],
  [
    '$55.00',
    `<table><tr><th>Item<th>Total<tr><td>Mug<td>$20.00<tr><td>Lamp<td>$35.00</table><p>To be charged: $55.00</p>${ORDER}`,
  ],
  ['€44.90', `<main><p>Express shipping: €4.90</p>${ORDER}</main><aside>Your order comes to €44.90</aside>`],
  [
    ['€40.00', '€4.90', '€44.90'],
    column('Subtotal', 'Shipping', 'Total') + column('€40.00', '€4.90', '€44.90') + ORDER,
  ],
  [
    '50.00',
    '<form><p>Total balance $1,840.22</p><label>Payment amount <input value="50.00"></label><button id="go">Pay</button></form>',
  ],
  [
    '750',
    '<form><label>How much? <input value="750"></label><p>Daily limit £10,000</p><button id="go">Send money</button></form>',
  ],
  [
    ['750', '£20.00'],
    '<form><label>Amount <input value="750"></label><p>Total £20.00</p><button id="go">Pay</button></form>',
  ],
  [
    '$25',
    `<form>${[10, 25, 100].map((sum) => `<label><input type="radio" name="sum" ${sum === 25 ? 'checked' : ''}>$${sum}</label>`).join('')}<button id="go">Donate now</button></form>`,
  ],
  ['€44.90', `<p>Total <s>€59.90</s> €44.90</p>${ORDER}`],
  ['$44.90', `<p>Total $44<sup>90</sup></p>${ORDER}`],
  ['EUR 44.90', `<p>Total (EUR) 44.90</p>${ORDER}`],
  [
    '€12.00',
    '<table><tr><td>Invoice 1<td>€480.00<td><button>Pay</button><tr><td>Invoice 2<td>€12.00<td><button id="go">Pay</button></table><p>Total €492.00</p>',
  ],
  ['€180.00', '<p>Total €180.00</p><button id="go">PayPal</button>'],
  ['€15.00', '<p>Mug €15.00. Your saved card will be charged at once.</p><button id="go">Buy again</button>'],
  ['€9.99', '<div id="go" role="switch" aria-checked="false">Subscribe for €9.99 a month</div>'],
  [undefined, `<header>Free shipping over €50</header><main>${ORDER}</main>`],
];

test('a question shows the amount that is paid, or all that it may be', async () => {
  const { handle } = await world.start({ Approvals: 'always' });
  const shown = [];
  for (const [index, [, html]] of PAGES.entries()) {
    world.site.routes[`/amount-${index}`] = html;
    await handle.Session.Navigate(`${world.site.url}/amount-${index}`);
    const Confirm = (_reason, _signal, { Amount, Amounts }) => !shown.push([Amount ?? Amounts, html]);
    await handle.Session.ExecuteAction({ Kind: 'click', Selector: '#go' }, { Confirm });
  }
  expect(shown).toEqual(PAGES);
});
