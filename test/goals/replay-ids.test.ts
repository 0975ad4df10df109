import { DONE } from '@wheelhouse/fixtures/model';
import { expect, it } from 'vitest';
import { outcomes, useRecording } from './recording.ts';
import { click, doing, finishing } from './setting.ts';

const { setting, record, replayOn, sent } = useRecording();

const SHOP = `<form action="/create"><label>Title <input name="title"></label><button>Create</button></form>`;
const titled = (Value) => ({ Type: 'Fill', Fields: [{ Label: 'Title', Value }] });

/** From now on, creating something leads to this address. */
function creates(address, id) {
  const { routes, url } = setting.site;
  routes['/create'] = (_request, response) => response.writeHead(303, { location: address }).end();
  routes[new URL(address, url).pathname] = `<h1>Order ${id} has been placed</h1>
    <ul><li>Order ${id} <button onclick="fetch('/sent?${id}')">Pay</button><li>Order 900 <button>Pay</button></ul>`;
  routes['/home'] = 'Home';
}

const EXAMPLES = [
  ['/orders/ID', '5012', '5013'],
  ['/orders/ID', '1', '2'],
  ['/done?order=ID&step=3', '5012', '61000'],
  ['/app#/orders/ID/summary', 'a81f3c', 'cdbefa'],
  ['/o/order-ID', '77', '78'],
  ['/orders/ID', '3f2b8c1e-0d4a-4b6f-9a3e-7c5d1e2f4a6b', '9a1c8c1e-0d4a-4b6f-9a3e-7c5d1e2f4a00'],
  ['/orders/ID', 'brave-otter', 'calm-heron'],
];

it.each(EXAMPLES)('follows a new id through later steps: %s with %s', async (shape, first, second) => {
  creates(shape.replace('ID', first), first);
  const open = (path) => ({ Type: 'Navigate', Url: setting.site.url + path });
  const controller = [
    doing(click('Create')),
    doing(open('/home'), open(shape.replace('ID', first))),
    finishing({ Type: 'Click', Selector: 'li:first-child button' }),
  ];
  const judge = ({ text }) => ({
    ...DONE,
    done: text.includes('It asks for your verdict.'),
    evidence: `Order ${first} has been placed`,
  });
  const { trace, replay } = await record(SHOP, controller, {}, { judge });
  expect(trace.GoalPostconditions[1].Target.Name).toBe('has been placed');
  creates(shape.replace('ID', second), second);
  const { Status, Detail } = await replay();
  expect([Status, sent()], Detail).toEqual(['Completed', [`/sent?${second}`]]);
});

it('follows a slug that was made from a variable', async () => {
  creates('/posts/my-first-post', '');
  const { trace, replay } = await record(SHOP, finishing(titled('My First Post'), click('Create')), {
    VariableValues: { title: 'My First Post' },
  });
  expect(JSON.stringify(trace)).not.toMatch(/first/i);
  creates('/posts/another-2', '');
  expect((await replay(SHOP, { VariableValues: { title: 'Another' } })).Status).toBe('Completed');
});

it.each([
  ['/orders/5012', '/orders/declined'],
  ['/orders/5012', '/baskets/5013'],
  ['/checkout?step=3', '/checkout?step=2'],
  ['/checkout/thank-you', '/checkout/try-later'],
])('does not take %s for %s', async (first, second) => {
  creates(first, '');
  const { replay } = await record(SHOP, finishing(click('Create')));
  creates(second, '');
  expect(outcomes(await replay())).toEqual(['diverged']);
});

const linkTo = (address) => `<a href="${address}">Open</a>`;

it('holds a link to the id in its own address, but not to one that it is sent on to', async () => {
  const { replay } = await record(linkTo('/invoices/1041'), finishing(click('Open')));
  expect(outcomes(await replay(linkTo('/invoices/1042')))).toEqual(['diverged']);
  creates('/orders/5012', '');
  const creating = await record(linkTo('/create'), finishing(click('Open')));
  creates('/orders/5013', '');
  expect((await creating.replay()).Status).toBe('Completed');
});

it('follows a link to what the step before has made', async () => {
  const page = (id) =>
    `<button onclick="made.hidden = false">Create</button><p id="made" hidden>Order ${id} is placed. ${linkTo(`/orders/${id}`)}`;
  const { replay } = await record(page(5012), [doing(click('Create')), finishing(click('Open'))]);
  expect((await replay(page(5013))).Status).toBe('Completed');
});

it.each([
  ['Order ID has been placed at 10:30', '5012', '5013'],
  ['Thank you!</p><p>Your reference is ID.', 'WH-41A', 'WH-77C'],
])('follows an id that only the words "%s" give', async (words, first, second) => {
  const row = (id) => `<li>Parcel ${id} <button onclick="fetch('/sent?${id}')">Pay</button>`;
  const page = (id, said = words) => `<button onclick="made.hidden = false">Create</button>
    <div id="made" hidden><p>${said.replace('ID', id)}</p><ul>${row(id)}${row(first + 0)}</ul></div>`;
  const { replay } = await record(page(first), [
    doing(click('Create')),
    finishing({ Type: 'Click', Selector: 'li:first-child button' }),
  ]);
  const { Status, Detail } = await replay(page(second));
  expect([Status, sent()], Detail).toEqual(['Completed', [`/sent?${second}`]]);
  expect([outcomes(await replay(page(second, 'Order ID was declined'))), sent()]).toEqual([['diverged'], []]);
});

it('does not take the id of a search result for a new one', async () => {
  const page = (id) => `<button onclick="found.hidden = false">Search</button>
    <ul id="found" hidden><li>Invoice ${id}, created in March <button onclick="fetch('/sent?${id}')">Pay</button></ul>`;
  const { replay } = await record(page(1041), [doing(click('Search')), finishing(click('Pay'))]);
  expect([outcomes(await replay(page(1042))), sent()]).toEqual([['hit', 'diverged'], []]);
});

const version1 = (Target, recorded, pattern = recorded) => {
  const { url } = setting.site;
  const UrlPattern = `${url}/orders/${pattern}`;
  return {
    Version: 1,
    StartUrl: setting.page(''),
    RecordedAt: '2027-01-02T13:32:10.825Z',
    Steps: [
      { Action: { Method: 'click', Target }, Postcondition: { UrlPattern } },
      { Action: { Method: 'navigate', Url: `${url}/orders/${recorded}` } },
    ],
    GoalPostconditions: [
      { Kind: 'url', UrlPattern },
      { Kind: 'visible', Target: { Name: `Order ${recorded} has been placed` } },
    ],
  };
};

it.each([
  ['5012', '5013', '5012'],
  [EXAMPLES[5][1], EXAMPLES[5][2], '{uuid}'],
])('gives a version 1 trace the same tolerance: %s', async (first, second, pattern) => {
  creates(`/orders/${second}`, second);
  const result = await replayOn(version1({ Role: 'button', Name: 'Create' }, first, pattern), SHOP);
  expect(result, result.Detail).toMatchObject({
    Status: 'Completed',
    FinalUrl: `${setting.site.url}/orders/${second}`,
  });
});

it('holds a trace that was written by hand to its ids', async () => {
  creates('/orders/5013', '5013');
  const trace = { ...version1({ Role: 'button', Name: 'Create' }, '5012'), RecordedAt: undefined };
  expect(outcomes(await replayOn(trace, SHOP))).toEqual(['diverged']);
});

it("holds a version 1 trace's link to its id", async () => {
  creates('/orders/5013', '5013');
  const trace = version1({ Role: 'link', Name: 'Open' }, '5012');
  expect(outcomes(await replayOn(trace, linkTo('/orders/5013')))).toEqual(['diverged']);
  expect((await replayOn(trace, linkTo('/create'))).Status).toBe('Completed');
});
