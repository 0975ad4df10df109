import { partsOf } from '@wheelhouse/server';
import { PNG } from 'pngjs';
import { beforeEach, describe, expect, test } from 'vitest';
import { useSessions } from '../secrets/session.ts';
import { FACILITATOR, FERRY, paymentsOn, questionOf, questionsIn } from './shop.ts';

const world = useSessions();
const payments = () => paymentsOn(world.site);
beforeEach(() => {
  world.site.requests.length = 0;
  Object.assign(world.site.routes, { '/pay': 'Paid', '/elsewhere': '<h1>Timetable</h1>' });
});

async function open(html = FERRY, options = {}) {
  const session = await world.open(html, { Approvals: 'always', ...options });
  const leave = session.handle.Connect(FACILITATOR);
  const answer = async (said) =>
    session.handle.AnswerConfirmation((await questionOf(session.handle)).ConfirmationID, said, FACILITATOR);
  return { ...session, leave, answer };
}

const focusingPay = ['Type', { selector: '[name=name]', text: '\t' }];
const ROUTES = {
  'a selector': [['Click', { selector: '#pay' }]],
  'its text': [['Click', { text: 'Pay now' }]],
  'the text inside it': [['Click', { selector: '#pay span' }]],
  coordinates: [['Click', { x: 310, y: 210 }]],
  'a double click': [['Click', { text: 'Pay now', count: 2 }]],
  'a double click at a point': [['Click', { x: 310, y: 210, count: 2 }]],
  'a drag within it': [['Drag', { from: { x: 310, y: 210 }, to: { x: 330, y: 220 } }]],
  'submit while typing': [['Type', { selector: '[name=name]', text: 'A', submit: true }]],
  'a typed line end': [['Type', { selector: '[name=name]', text: 'A\n' }]],
  'a typed tab and space': [['Type', { selector: '[name=name]', text: 'A\t ' }]],
  'Enter in a field': [
    ['Click', { selector: '[name=name]' }],
    ['Key', { key: 'return' }],
  ],
  'Enter on it': [focusingPay, ['Key', { key: 'Enter' }]],
  'Space on it': [focusingPay, ['Key', { key: 'Space' }]],
  'submit after filling': [['Fill', { fields: [{ label: 'Name', value: 'A' }], submit: true }]],
  'a step of a batch': [
    [
      'Batch',
      {
        steps: [
          { tool: 'Hover', args: { text: 'Timetable' } },
          { tool: 'Click', args: { text: 'Pay now' } },
        ],
      },
    ],
  ],
};

describe.each(Object.entries(ROUTES))('by %s', (_route, calls) => {
  async function take({ call }) {
    let result;
    for (const [tool, args] of calls) result = await call(tool, args);
    return result;
  }

  test('a payment waits for approval, and is made once', async () => {
    const session = await open();
    const paying = take(session);
    expect((await questionOf(session.handle)).Control).toMatchObject({ Name: 'Pay now', Amount: '£54' });
    expect(payments()).toEqual([]);
    await session.answer(true);
    expect((await paying).Output).toContain('Payment received');
    expect(payments()).toHaveLength(1);
  });

  test('a control that was denied stays refused', async () => {
    const session = await open(FERRY, { Approvals: 'goals' });
    const asking = session.handle.Session.Confirm('Pay for the ticket');
    await session.answer(false);
    await asking;
    expect(await take(session)).toMatchObject({ Success: false, Output: expect.stringContaining('was denied') });
    expect(payments()).toEqual([]);
  });
});

test('the question says what the live page says, and the picture marks the control', async () => {
  const { call, handle, answer } = await open();

  const warmth = async () => {
    const { data, width } = PNG.sync.read(Buffer.from(await handle.Session.CaptureScreenshot(), 'base64'));
    const [red, , blue] = data.subarray((210 * width + 310) * 4);
    return red - blue;
  };
  await call('Fill', { fields: [{ label: 'Tickets', value: 9 }] });
  const paying = call('Click', { text: 'Pay now' });
  const { Reason, Control } = await questionOf(handle);
  const Site = `127.0.0.1:${world.site.port}`;
  expect(Reason).toBe(`Press "Pay now" for £486 on ${Site}?`);
  expect(Control).toEqual({ Name: 'Pay now', Amount: '£486', Site, Box: { X: 300, Y: 200, Width: 200, Height: 60 } });
  await expect.poll(warmth).toBeGreaterThan(50);
  await answer(false);
  await paying;
  await expect.poll(warmth).toBe(0);
});

test('while a question is open the agent can read, and do nothing else', async () => {
  const { call, handle, answer } = await open();
  const paying = call('Click', { text: 'Pay now' });
  await questionOf(handle);
  for (const [tool, args] of [
    ['Click', { text: 'Pay now' }],
    ['Fill', { fields: [{ label: 'Tickets', value: 9 }] }],
    ['OpenUrl', { url: `${world.site.url}/pay` }],
  ])
    expect((await call(tool, args)).Output).toContain('A person is being asked');
  expect((await call('Inspect')).Output).toContain('Pay now');
  await answer(true);
  await paying;
  expect(payments()).toEqual(['/pay?tickets=1&name=']);
});

test('an approval is spent by one activation', async () => {
  const { call, handle, answer } = await open(FERRY.replace('Payment received', ''));
  const first = call('Click', { text: 'Pay now' });
  await answer(true);
  await first;
  const second = call('Click', { text: 'Pay now' });
  expect((await questionOf(handle)).Reason).toContain('The same was approved and pressed earlier.');
  await answer(false);
  expect((await second).Success).toBe(false);
  expect(payments()).toHaveLength(1);
});

describe("the agent's own request", () => {
  test('and its click are one question', async () => {
    const { call, handle, answer } = await open();
    const asking = handle.Session.Confirm('Buy one ferry ticket');
    expect((await questionOf(handle)).Reason).toMatch(/^Buy one ferry ticket \(This presses "Pay now" for £54 on /);
    await answer(true);
    await asking;
    await call('Click', { text: 'Pay now' });
    expect([payments().length, questionsIn(handle).length]).toEqual([1, 1]);
  });

  test('does not outlast another click, which may have changed what is bought', async () => {
    const { call, handle, answer } = await open();
    const asking = handle.Session.Confirm('Buy one ferry ticket');
    await answer(true);
    await asking;
    await call('Click', { text: 'Add to basket' });
    const paying = call('Click', { text: 'Pay now' });
    await answer(false);
    await paying;
    expect(payments()).toEqual([]);
  });

  test('does not cover a form that it has changed since', async () => {
    const { call, handle, answer } = await open();
    const asking = handle.Session.Confirm('Buy one ferry ticket');
    await answer(true);
    await asking;
    await call('Fill', { fields: [{ label: 'Tickets', value: 9 }] });
    const paying = call('Click', { text: 'Pay now' });
    expect((await questionOf(handle)).Control.Amount).toBe('£486');
    await answer(false);
    await paying;
    expect(payments()).toEqual([]);
  });
});

describe('when the page changes under a question', () => {
  /** Runs the script once the test says so. */
  const changing = (script, html) =>
    open(
      `${html}<script>const listen = () => new EventSource('/cue').onmessage = () => { ${script} }</script><button onclick="listen()">Listen</button>`,
    );
  let cue;
  beforeEach(() => {
    cue = new Promise((resolve) => {
      world.site.routes['/cue'] = (_request, response) => {
        response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
        resolve(() => response.write('data: now\n\n'));
      };
    });
  });

  test.each([
    ['its total', "total.textContent = '£486'"],
    ['a field', "document.forms[0].tickets.value = '2'"],
    ['the time of the sailing', "sails.textContent = '14:00'"],
  ])('a change of %s withdraws it', async (_what, script) => {
    const { call, handle } = await changing(script, FERRY.replace('<p>Total', '<p id="sails">09:30</p><p>Total'));
    await call('Click', { text: 'Listen' });
    const paying = call('Click', { text: 'Pay now' });
    await questionOf(handle);
    (await cue)();
    expect((await paying).Output).toContain('The page changed while a person was asked');
    expect([handle.State.Confirmations, payments()]).toEqual([[], []]);
  });

  test('a banner, a count of viewers and a renewed token do not', async () => {
    const lively = FERRY.replace(
      '<p>Total',
      '<p id="viewers">3 people are looking</p><input type="hidden" id="state" value="a1b2c3d4e5f6"><p>Total',
    );
    const script = `banner.textContent = 'Cabins from £99'; viewers.textContent = '12 people are looking'; state.value = 'f6e5d4c3b2a1'; fetch('/turned')`;
    const { call, handle, answer } = await changing(script, `<header id="banner">Sale</header>${lively}`);
    await call('Click', { text: 'Listen' });
    const paying = call('Click', { text: 'Pay now' });
    await questionOf(handle);
    (await cue)();
    await expect.poll(() => world.site.requests).toContain('/turned');
    await answer(true);
    expect((await paying).Success).toBe(true);
  });

  test('a countdown and a redrawing do not', async () => {
    const ticking = `let left = 599; setInterval(() => { held.textContent = '9:' + (--left % 60); document.forms[0].outerHTML += ''; if (left === 597) fetch('/ticked') }, 1000)`;
    const { call, handle, answer } = await changing(
      ticking,
      FERRY.replace('<p>Total', '<p>Held for <b id="held">9:59</b></p><p>Total'),
    );
    await call('Click', { text: 'Listen' });
    const paying = call('Click', { text: 'Pay now' });
    await questionOf(handle);
    (await cue)();
    await expect.poll(() => world.site.requests, { timeout: 10_000 }).toContain('/ticked');
    await answer(true);
    expect((await paying).Success).toBe(true);
    expect([payments().length, questionsIn(handle).length]).toEqual([1, 1]);
  });
});

test.each([
  ['when the field is left', FERRY.replace('oninput', 'onchange')],
  ['after a pause', FERRY.replace(/oninput="(.*?)"/, 'oninput="setTimeout(() => $1, 800)"')],
])('a total that follows an edit %s is waited for', async (_when, html) => {
  const { call, handle, answer } = await open(html);
  await call('Type', { selector: '[name=tickets]', text: '0' });
  const paying = call('Click', { text: 'Pay now' });
  expect((await questionOf(handle)).Control.Amount).toBe('£540');
  await answer(true);
  await paying;
  expect(payments()).toEqual(['/pay?tickets=10&name=']);
});

test('a denial leaves the rest of the page usable, and ends when the page is left', async () => {
  const { call, handle, answer, url } = await open();
  const paying = call('Click', { text: 'Pay now' });
  await answer(false);
  expect((await paying).Output).toContain('"Facilitator" denied it.');
  expect((await call('Click', { text: 'Pay now' })).Output).toContain('was denied');
  expect((await call('Click', { text: 'Add to basket' })).Success).toBe(true);
  await call('Fill', { fields: [{ label: 'Name', value: 'A note' }] });
  expect((await call('Click', { text: 'Pay now' })).Output).toContain('was denied');
  expect(questionsIn(handle)).toHaveLength(1);
  await call('Click', { text: 'Timetable' });
  await call('OpenUrl', { url });
  const again = call('Click', { text: 'Pay now' });
  await answer(true);
  await again;
  expect(payments()).toHaveLength(1);
});

test('a takeover withdraws the question, and the person may press the control', async () => {
  const { call, handle, person } = await open();
  const paying = call('Click', { text: 'Pay now' });
  await questionOf(handle);
  person.take();
  expect((await paying).Success).toBe(false);
  expect(handle.State.Confirmations).toEqual([]);
  person.click(310, 210);
  await expect.poll(payments).toHaveLength(1);
});

test("a facilitator's reload denies nothing", async () => {
  const { call, handle, leave, answer } = await open();
  leave();
  const paying = call('Click', { text: 'Pay now' });
  await questionOf(handle);
  handle.Connect(FACILITATOR)();
  await answer(true);
  expect((await paying).Success).toBe(true);
});

test('with nobody to ask, nothing is paid', async () => {
  const { call } = await world.open(FERRY, { Approvals: 'always' });
  expect((await call('Click', { text: 'Pay now' })).Output).toContain('There was nobody to ask');
  expect(payments()).toEqual([]);
});

test.each([undefined, 'never'])("with Approvals %s, a host's own call is not held back", async (Approvals) => {
  const { call, handle } = await open(FERRY, { Approvals });
  await call('Click', { text: 'Pay now' });
  expect([payments().length, questionsIn(handle)]).toEqual([1, []]);
});

test("a button in a payment provider's frame has the amount of the page around it", async () => {
  world.site.routes['/wallet'] = `<button onclick="fetch('/pay')">Pay with Wallet</button>`;
  const { call, handle, answer } = await open(
    `<p>Order total: 1.234,50 €</p><iframe src="${world.site.crossSiteUrl}/wallet"></iframe>`,
  );
  const paying = call('Click', { text: 'Pay with Wallet' });
  expect((await questionOf(handle)).Control).toMatchObject({ Name: 'Pay with Wallet', Amount: '1.234,50 €' });
  await answer(true);
  await paying;
  expect(payments()).toHaveLength(1);
});

test('a button that shows only under the pointer is seen before it is clicked', async () => {
  const { call, handle, answer } =
    await open(`<style>button { visibility: hidden } li:hover button { visibility: visible }</style>
    <ul><li style="position: fixed; left: 0; top: 0"><button onclick="fetch('/pay')">Delete forever</button> report.pdf</li></ul>`);
  await call('Hover', { x: 600, y: 400 });
  const deleting = call('Click', { x: 20, y: 10 });
  expect((await questionOf(handle)).Control).toMatchObject({ Name: 'Delete forever', Context: 'report.pdf' });
  await answer(false);
  await deleting;
  expect(payments()).toEqual([]);
});

describe("the browser's own dialog", () => {
  const asking = (name) =>
    `<button onclick="confirm('Delete the draft? This cannot be undone.') && fetch('/pay')">${name}</button>`;

  test('is held back when it is what commits', async () => {
    const { call, handle, answer } = await open(asking('🗑'));
    await call('Click', { selector: 'button' });
    const accepting = call('Dialog', { accept: true });
    expect((await questionOf(handle)).Control.Context).toBe('Delete the draft? This cannot be undone.');
    await answer(false);
    expect((await accepting).Success).toBe(false);
    expect((await call('Dialog', { accept: false })).Success).toBe(true);
    expect(payments()).toEqual([]);
  });

  test('belongs to the click that was approved', async () => {
    const { call, handle, answer } = await open(asking('Delete permanently'));
    const deleting = call('Click', { selector: 'button' });
    await answer(true);
    await deleting;
    await call('Dialog', { accept: true });
    await expect.poll(payments).toHaveLength(1);
    expect(questionsIn(handle)).toHaveLength(1);
  });
});

test('relayed CDP only reads while a question is open, and after a denial', async () => {
  const { call, handle, answer } = await open();
  const replies = new Map();
  const relay = await partsOf(handle).cdp.open({
    Send: (text) => replies.get(JSON.parse(text).id)?.(JSON.parse(text)),
    Close() {},
  });
  const send = (method, params, sessionId?) =>
    new Promise((resolve) =>
      relay.Send(JSON.stringify({ id: replies.set(replies.size, resolve).size - 1, method, params, sessionId })),
    );
  const { targetId } = (await send('Target.getTargets', {})).result.targetInfos.find(({ title }) => title === 'Ferry');
  const { sessionId } = (await send('Target.attachToTarget', { targetId, flatten: true })).result;
  const press = () => send('Runtime.evaluate', { expression: 'pay.click()' }, sessionId);
  const paying = call('Click', { text: 'Pay now' });
  await questionOf(handle);
  expect((await press()).error.message).toContain('A person is being asked');
  expect((await send('DOM.getDocument', {}, sessionId)).result.root).toBeDefined();
  await answer(false);
  await paying;
  expect((await press()).error.message).toContain('was denied');
  expect(payments()).toEqual([]);
  await call('Click', { text: 'Timetable' });
  await expect
    .poll(async () => (await send('Runtime.evaluate', { expression: '6 * 7' }, sessionId)).result?.result.value)
    .toBe(42);
});

test('a denied step ends its batch, and each repeat of a key is asked about', async () => {
  const { call, answer } = await open();
  const steps = ['Pay now', 'Add to basket'].map((text) => ({ tool: 'Click', args: { text } }));
  const [denied] = await Promise.all([call('Batch', { steps }), answer(false)]);
  expect(denied.Output).toMatch(/^Stopped at step 1 of 2\..*approval/m);
  expect(world.site.requests).not.toContain('/basket');

  const session = await open();
  await session.call(...focusingPay);
  const pressing = session.call('Key', { key: 'Enter', count: 3 });
  await session.answer(true);
  await expect.poll(payments).toHaveLength(1);
  await session.answer(false);
  expect((await pressing).Output).toContain('Pressed Enter 1 of 3 times.');
  expect(payments()).toHaveLength(1);
});
