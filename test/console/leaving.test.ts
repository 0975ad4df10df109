import { text } from 'node:stream/consumers';
import { beforeAll, expect, it } from 'vitest';
import { DRAFT, form, serveOrders } from '../tools/orders.ts';
import { at, clickAt, colourShown, heading, press, seriousFindings, useMeeting } from './meeting.ts';

const meeting = useMeeting({ audits: true });
let person;
let watcher;

beforeAll(async () => {
  [person, watcher] = await Promise.all([meeting.join('Facilitator', 'Host'), meeting.join('Facilitator', 'Watcher')]);
});

const card = (page, name) => page.getByRole('dialog', { name, exact: true });
const tab = (title) => person.getByRole('button', { name: title, exact: true });
const timeline = () => watcher.locator('.timeline').innerText();
const tabs = () => meeting.handle.State.Tabs;
async function answer(name, button) {
  await card(watcher, name).waitFor();
  await card(person, name).getByRole('button', { name: button }).click();
  await Promise.all([person, watcher].map((page) => card(page, name).waitFor({ state: 'detached' })));
}
const AGAIN = 'Send the form again?';
const LEAVE = 'Leave this page?';

it('asks before a form is sent again, whichever way a person comes to it', async () => {
  const orders = serveOrders(meeting.site);
  await meeting.drive(person, form('/order?no-store'));
  await clickAt(person, 50, 20);
  await tab('Order 1').waitFor();
  for (const key of ['F5', 'Control+r', 'Control+Shift+R']) {
    await person.keyboard.press(key);
    await answer(AGAIN, 'Cancel');
  }
  await clickAt(person, 50, 20);
  await card(person, AGAIN).waitFor();
  expect(await seriousFindings(person)).toEqual([]);
  // A key that was meant for the page is no yes.
  await person.keyboard.press('Enter');
  await card(watcher, AGAIN).waitFor({ state: 'detached' });
  expect(await timeline()).not.toContain('Reloaded');
  expect(orders).toHaveLength(1);

  await press(person, 'Reload');
  await press(person, 'Reload');
  await answer(AGAIN, 'Send again');
  await tab('Order 2').waitFor();
  await expect.poll(timeline).toContain('Reloaded the page');

  await clickAt(person, 150, 20);
  await tab('Help').waitFor();
  await person.keyboard.press('Alt+ArrowLeft');
  await card(person, AGAIN).waitFor();
  await person.keyboard.press('Alt+ArrowRight');
  await tab('Help').waitFor();
  await press(person, 'Back');
  await answer(AGAIN, 'Cancel');
  await person.getByLabel('Address').press('Enter');
  await tab('Order 2').waitFor();
  expect(orders).toEqual(['item=tea', 'item=tea']);
});

it('leaves the question open when the wheel is taken away, and sends nothing', async () => {
  const orders = serveOrders(meeting.site);
  await meeting.drive(person, form('/order'));
  await clickAt(person, 50, 20);
  await tab('Order 1').waitFor();
  await press(person, 'Reload');
  await card(person, AGAIN).waitFor();
  expect(await meeting.handBackNote()).not.toContain('Reloaded');
  expect((await meeting.tool('Inspect')).Output).toContain("whether to send this page's form again");
  await meeting.ok('Click', { text: 'Help' });
  expect(orders).toHaveLength(1);
});

it('opens a tab behind for a middle or Control click, and asks before one with a draft is closed', async () => {
  await meeting.drive(
    person,
    `${DRAFT}<a ${at(0, 0)} href="/help">Help</a><a ${at(0, 100)} href="/help" target="_blank">New</a>`,
  );
  await clickAt(person, 50, 20, { button: 'middle' });
  await person.keyboard.down('Control');
  await clickAt(person, 50, 120);
  await person.keyboard.up('Control');
  await expect
    .poll(() => tabs().map(({ Title, Active }) => [Title, Active]))
    .toEqual([
      ['Draft', true],
      ['Help', false],
      ['Help', false],
    ]);
  await clickAt(person, 50, 70);
  await clickAt(person, 50, 120);
  await expect.poll(() => tabs()[3]).toMatchObject({ Title: 'Help', Active: true });

  await press(person, 'Close Draft');
  await answer(LEAVE, 'Cancel');
  await expect.poll(timeline).toContain('Cancelled leaving the page');
  for (let left = 3; left > 0; left--) {
    await person.getByRole('button', { name: 'Close Help' }).first().click();
    await expect.poll(() => tab('Help').count()).toBe(left - 1);
  }
  await press(person, 'Close Draft');
  await answer(LEAVE, 'Cancel');
  expect(tabs()).toMatchObject([{ Title: 'Draft' }]);
  expect(await timeline()).not.toMatch(/Closed tab \d+ "Draft"/);
  await press(person, 'Close Draft');
  await answer(LEAVE, 'Leave');
  await expect.poll(timeline).toMatch(/Closed tab \d+ "Draft"/);
  await expect.poll(tabs).toMatchObject([{ Url: 'about:blank' }]);
});

it('tells of a middle click, and shows the whole of the tab that it opened', async () => {
  await meeting.drive(person, `<a ${at(0, 0)} href="/edges">Edges</a>`, {
    '/edges':
      '<title>Edges</title><body style="background: lime"><div style="position: fixed; inset: 690px 0 0; background: red">',
  });
  await clickAt(person, 50, 20, { button: 'middle' });
  await tab('Edges').click();
  await expect.poll(() => colourShown(person, 640, 705)).toBe('red');
  expect(await colourShown(person, 640, 15)).toBe('green');
  await press(person, 'Close Edges');
  expect(await meeting.handBackNote()).toContain('Middle-clicked link "Edges"');
});

it("shows a popup its opener's dialog, and gives back a long default whole", async () => {
  await meeting.drive(
    person,
    `<title>Shop</title><button ${at(0, 0)} onclick="window.open('/popup', '', 'width=400,height=400')">Open</button>
    <script>function ask() { tell(confirm('Keep the basket?')); for (const size of [5000, 100000]) tell(prompt('Note ' + size, 'x'.repeat(size)).length) }</script>`,
    {
      '/popup': `<title>Popup</title><button ${at(0, 0)} onclick="opener.ask(); document.title = 'Free'">Ask</button>`,
    },
  );
  await clickAt(person, 50, 20);
  await tab('Popup').waitFor();
  await clickAt(person, 50, 20);
  await card(watcher, 'Another tab says').getByText('Keep the basket?').waitFor();
  await person.getByText('This page waits for the tab “Shop”.').waitFor();
  await press(person, 'OK');
  await person.getByLabel('Your answer').press('End');
  await person.keyboard.type('!\n');
  await person.getByText('Note 100000', { exact: true }).waitFor();
  await press(person, 'OK');
  await tab('Free').waitFor();
  await expect.poll(() => meeting.told).toEqual([true, 5001, 100_000]);
  await press(person, 'Close Free');
  await expect.poll(tabs).toMatchObject([{ Title: 'Shop' }]);
});

it("gives a card that is typed in private into another site's frame to that site alone", async () => {
  const { site, handle } = meeting;
  const payments = [];
  await meeting.host.call('grantControl', { To: 'Agent' });
  await meeting.show(
    `<html style="background: red"><title>Checkout</title><iframe ${at(100, 100, 600, 300)} src="${site.crossSiteUrl}/card"></iframe>
    <p id="receipt"></p><script>onmessage = ({ data }) => {
      receipt.textContent = document.title = 'Paid with ' + data; document.documentElement.style.background = 'blue'; }</script>`,
    {
      '/card': `<form method="post" action="/charge"><input name="a" ${at(0, 0)}><input name="b" ${at(0, 50)}>
        <input name="c" ${at(0, 100)}><button ${at(0, 150)}>Pay</button></form>`,
      '/charge': async (request, response) => {
        const paid = Object.fromEntries(new URLSearchParams(await text(request)));
        payments.push(paid);
        response.writeHead(200, { 'content-type': 'text/html' });
        response.end(`Thanks, ${paid.b}. Card ${paid.a}<script>parent.postMessage('${paid.a}', '*')</script>`);
      },
    },
  );
  const customer = await meeting.join('Participant', 'Customer');
  const heard = [];
  const network = await watcher.context().newCDPSession(watcher);
  network.on('Network.webSocketFrameReceived', ({ response }) => heard.push(response.payloadData));
  await network.send('Network.enable');
  await press(customer, 'Ask for the wheel');
  await expect.poll(() => handle.State.Requests).toHaveLength(1);
  await meeting.host.call('grantControl', { To: 'Human' });
  await press(customer, 'Go private');
  await heading(customer, 'You are driving in private');
  await clickAt(customer, 200, 120);
  for (const [value, key] of [
    ['4242 4242 4242 4242', 'Tab'],
    ['Zelda Quill', 'Tab'],
    ['7391', 'Enter'],
  ]) {
    await customer.keyboard.type(value);
    await customer.keyboard.press(key);
  }
  await expect.poll(() => payments).toEqual([{ a: '4242 4242 4242 4242', b: 'Zelda Quill', c: '7391' }]);
  await expect.poll(() => colourShown(customer, 1100, 600)).toBe('blue');
  expect(await colourShown(watcher, 1100, 600)).toBe('dark');
  const during = await meeting.tool('Inspect');
  expect(during.Success).toBe(false);

  await press(customer, 'Hand back');
  await heading(watcher, 'The agent is driving');
  const after = [
    await meeting.ok('Inspect'),
    await meeting.ok('GetPageText'),
    await meeting.ok('Tabs', { action: 'list' }),
  ];
  expect(after[0]).toMatch(/Thanks, \{\{.*Card \{\{/);
  await watcher.getByRole('button', { name: /^Paid with/ }).waitFor();
  const audit = await meeting.host.call('getAudit');
  expect(JSON.stringify(audit)).toContain('Paid with');
  expect(heard.join()).toContain('Paid with');
  const shown = [during, after, heard, audit, handle.Events.After(0), await watcher.locator('body').ariaSnapshot()];
  expect(JSON.stringify(shown).match(/.{0,80}(4242.?4242|Zelda|Quill|(?<![\w:.-])7391(?![\w-])).{0,40}/g)).toBeNull();
  expect(payments).toHaveLength(1);
});
