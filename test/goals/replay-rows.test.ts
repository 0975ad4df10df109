import { describe, expect, it } from 'vitest';
import { outcomes, useRecording } from './recording.ts';
import { click, finishing } from './setting.ts';

const { setting, record, replayOn, sent } = useRecording();

const remove = (key, at, label = 'Delete') =>
  `<button id="del-${at}" onclick="location = '/sent?${key}'">${label}</button>`;
const each = (row) => (items) => items.map((item, at) => row(item, at)).join('');
const table = (row) => (items) => `<table><tr><th>What<th>More<th>Action${each(row)(items)}</table>`;
const LONG = 'Payment for the design, build and upkeep of the site, as agreed in the contract. '.repeat(8);

const LAYOUTS = {
  table: table((id, at) => `<tr><td>Invoice ${id}<td>Acme<td><a href="#">Edit</a> ${remove(id, at)}`),
  'table with bare ids': table((id, at) => `<tr><td>Acme<td>${id}<td>${remove(id, at)}`),
  list: (ids) => `<ul>${each((id, at) => `<li>Invoice ${id} ${remove(id, at)}`)(ids)}</ul>`,
  'long rows': each((id, at) => `<div><p>${LONG} Invoice ${id}</p>${remove(id, at)}</div>`),
  cards: each((id, at) => `<div><b>Invoice ${id}</b><div><span>Unpaid</span><div>${remove(id, at)}</div></div></div>`),
  'rows without a wrapper': each((id, at) => `Invoice ${id} ${remove(id, at)}<br>`),
  'words after the button': each((id, at) => `${remove(id, at)} Invoice ${id}<br>`),
  'headings alone': each((id, at) => `<h2>Invoice ${id}</h2>${remove(id, at)}`),
  'tables under headings': each(
    (id, at) => `<h2>Invoice ${id}</h2><table><tr><td>Delivery<td>${remove(id, at)}</table>`,
  ),
  icons: table(
    (id, at) => `<tr><td>Invoice ${id}<td><button class="pencil">&nbsp;</button><td>${remove(id, at, '&nbsp;')}`,
  ),
  'a list of actions in each row': table(
    (id, at) => `<tr><td>Invoice ${id}<td><ul><li><a href="#">Edit</a> ${remove(id, at)}</ul>`,
  ),
  'a heading that counts': (ids) => `<h2>${ids.length} invoice${ids[1] ? 's' : ''}</h2>${LAYOUTS.list(ids)}`,
  'rows of fields': each((id, at) => `<div><input aria-label="Title" value="Invoice ${id}">${remove(id, at)}</div>`),
};
const deleting = (at) => finishing({ Type: 'Click', Selector: `#del-${at}` });

async function expectOnly(id, replay, page, { hit, missed }) {
  for (const items of hit) {
    const { Status, Detail } = await replay(page(items));
    expect([Status, sent()], `${JSON.stringify(items)}: ${Detail}`).toEqual(['Completed', [`/sent?${id}`]]);
  }
  for (const items of missed)
    expect([outcomes(await replay(page(items))), sent()], JSON.stringify(items)).toEqual([['diverged'], []]);
}

describe.each(Object.entries(LAYOUTS))('%s', (_name, page) => {
  it('keeps to the recorded row, wherever it goes', async () => {
    const { replay } = await record(page([1040, 1041, 1042]), deleting(1));
    const hit = [[1039, 1040, 1041, 1042], [1041, 1040], [1041]];
    await expectOnly(1041, replay, page, { hit, missed: [[1040, 1042], [1042]] });
  });
});

it.each(['table', 'list', 'cards', 'rows without a wrapper'])('keeps to a row that was alone: %s', async (name) => {
  const page = LAYOUTS[name];
  const { replay } = await record(page([1041]), deleting(0));
  await expectOnly(1041, replay, page, { hit: [[1042, 1041]], missed: [[1042, 1043]] });
  if (name !== 'cards') await expectOnly(1041, replay, page, { hit: [], missed: [[1042]] });
});

const described = table(([what, more], at) => `<tr><td>${what}<td>${more}<td>${remove(what.at(-1), at)}`);

it.each([
  ['opened 5 minutes ago', 'opened 2 hours ago'],
  ['just now', '3d ago'],
  ['vor 1 Minute', 'vor 3 Tagen'],
  ['12 in stock', '7 in stock'],
  ['1 comment', '1,204 comments'],
  ['Lager: 4', 'Lager: 19'],
  ['now', 'last week'],
  ['<time aria-label="4 May, 15:16">2 minutes ago</time>', '<time>3 minutes ago</time>'],
  ['0 open issues', '1 open issues'],
])('knows a row whose "%s" has become "%s"', async (before, after) => {
  const { replay } = await record(
    described([
      ['Invoice 1', before],
      ['Invoice 2', before],
    ]),
    deleting(0),
  );
  const hit = [
    [
      ['Invoice 2', before],
      ['Invoice 1', after],
    ],
  ];
  await expectOnly(1, replay, described, { hit, missed: [[['Invoice 2', before]]] });
});

it.each([
  ['250 g', '500 g'],
  ['3 March', '4 March'],
  ['10:30', '11:30'],
  ['£12.00', '£40.00'],
  ['100', '250'],
  ['10 EUR', '500 EUR'],
  ['12 High Street', '14 High Street'],
  ['Amount: 10', 'Amount: 900'],
])('does not take a row with "%s" for one with "%s"', async (before, after) => {
  const { replay } = await record(
    described([
      ['Tea', before],
      ['Milk', before],
    ]),
    deleting(0),
  );
  expect([outcomes(await replay(described([['Tea', after]]))), sent()]).toEqual([['diverged'], []]);
});

it.each([
  ['its column', (count) => `<td>${count}`, 'In stock'],
  ['its icon', (count) => `<td><a href="#"><svg width="9" height="9"></svg> ${count}</a>`, ''],
])('knows a bare number for a count by %s', async (_name, cell, heading) => {
  const page = (rows) =>
    table(([id, count], at) => `<tr><td>Invoice ${id}${cell(count)}<td>${remove(id, at)}`)(rows).replace(
      'More',
      heading,
    );
  const { replay } = await record(
    page([
      [1, 8],
      [2, 8],
    ]),
    deleting(0),
  );
  await expectOnly(1, replay, page, {
    hit: [
      [
        [2, 8],
        [1, 11],
      ],
    ],
    missed: [[[2, 8]]],
  });
});

it('tells identical rows apart by the card that holds them', async () => {
  const page = each(
    (id, at) =>
      `<div><b>Order ${id}</b><div><p>Tea ${remove(id, at)}</p><p>Milk <button>Delete</button></p></div></div>`,
  );
  const { replay } = await record(page([1040, 1041]), deleting(1));
  await expectOnly(1041, replay, page, { hit: [[1041, 1040]], missed: [[1040, 1042]] });
});

it('does not take the bar of actions in a lone card for its row', async () => {
  const page = each(
    (id, at) => `<div class="card"><p>Invoice ${id}</p><div><button>Edit</button>${remove(id, at)}</div></div>`,
  );
  const { replay } = await record(page([1041]), deleting(0));
  await expectOnly(1041, replay, page, { hit: [[1040, 1041]], missed: [[1042]] });
});

it('follows a row that the run has made, though it shows another time', async () => {
  const page = (time) => `<input aria-label="Title" id="entry">
    <button onclick="made.cells[0].textContent = entry.value; made.cells[1].textContent = ${time}">Add</button>
    <table><tr><td>Tea<td>9:15<td>${remove('Tea', 0)}<tr id="made"><td><td><td>${remove('Milk', 1)}</table>`;
  const adding = [{ Type: 'Fill', Fields: [{ Label: 'Title', Value: 'Milk' }] }, click('Add'), ...deleting(1).actions];
  const { replay } = await record(page('new Date().toLocaleString()'), finishing(...adding));
  await expectOnly('Milk', replay, page, { hit: ["'1 May 2031, 23:59'"], missed: [] });
});

it('follows rows through a list that reuses its elements', async () => {
  const page = (names) => `<ul id="list">${each(() => '<li><b></b> <button>Delete</button>')(names)}</ul><script>
    const names = ${JSON.stringify(names)};
    const draw = () => [...list.children].forEach((row, at) => names[at] ? (row.firstChild.textContent = names[at]) : row.remove());
    [...list.children].forEach((row, at) => (row.lastChild.onclick = () => (fetch('/sent?' + names.splice(at, 1)), draw())));
    draw();</script>`;
  const nth = (at) => ({ Type: 'Click', Selector: `li:nth-child(${at}) button` });
  const { replay } = await record(page(['Tea', 'Milk', 'Jam']), finishing(nth(1), nth(1)));
  const { Status, Detail } = await replay(page(['Salt', 'Tea', 'Jam', 'Milk', 'Rice']));
  expect([Status, sent()], Detail).toEqual(['Completed', ['/sent?Tea', '/sent?Milk']]);
});

it('takes a lone card that has gained a message, but not one of another product', async () => {
  const card = (title, more = '') =>
    `<div class="card"><p>${title}</p>${more}<button onclick="location = '/sent'">Buy</button></div>`;
  const { replay } = await record(card('Tea'), finishing(click('Buy')));
  expect(outcomes(await replay(card('Tea', '<p>Free delivery</p>')))).toEqual(['hit']);
  expect(outcomes(await replay(card('Tea set')))).toEqual(['diverged']);
});

it('follows a row that is itself the link, though its age has changed', async () => {
  const page = table(
    ([id, age]) => `<tr onclick="location = '/sent?${id}'"><td>Invoice ${id}<td>${age} minutes ago<td>Acme`,
  );
  const { replay } = await record(
    page([
      [1, 5],
      [2, 6],
    ]),
    ({ ref }) => finishing({ Type: 'Click', Ref: ref('Invoice 1') }),
  );
  await expectOnly(1, replay, page, {
    hit: [
      [
        [3, 5],
        [1, 9],
      ],
    ],
    missed: [[[2, 5]]],
  });
});

it('keeps to the row of a word that only the list listens for', async () => {
  const page = (ids) => `${each((id) => `<p>Invoice ${id} <b>Delete</b></p>`)(ids)}
    <script>onclick = ({ target }) => (location = '/sent?' + target.parentNode.textContent.split(' ')[1])</script>`;
  const ids = Array.from({ length: 12 }, (_, at) => 1040 + at);
  const { replay } = await record(page(ids), finishing({ Type: 'Click', Selector: 'p:nth-of-type(11) b' }));
  await expectOnly(1050, replay, page, { hit: [ids, [1050, 1040]], missed: [ids.filter((id) => id !== 1050)] });
});

it('counts a small number when nothing else tells two rows apart', async () => {
  const page = LAYOUTS['table with bare ids'];
  const { replay } = await record(page([7, 8]), deleting(0));
  await expectOnly(7, replay, page, { hit: [[9, 8, 7]], missed: [[8]] });
});

it('goes by order among identical elements, while there are as many', async () => {
  const page = each((id, at) => `<p>Backup ${remove(id, at)}</p>`);
  const { replay } = await record(page(['a', 'b']), deleting(1));
  await expectOnly('b', replay, page, { hit: [['a', 'b']], missed: [['c', 'a', 'b'], ['a']] });
});

it.each([
  ['no name', (field) => field],
  ['the same name', (field) => `<label>Quantity ${field}</label>`],
])("fills the recorded product's quantity, in fields with %s", async (_name, labelled) => {
  const row = (name, at) =>
    `<div><b>${name}</b><div>${labelled(`<input name="qty[${at}]" type="number" onchange="location = '/sent?${name}'">`)}</div></div>`;
  const controller = finishing({ Type: 'Fill', Fields: [{ Selector: '[name="qty[0]"]', Value: '3' }] });
  const { replay } = await record(each(row)(['Tea', 'Milk']), controller);
  await expectOnly('Tea', replay, each(row), { hit: [['Milk', 'Tea'], ['Tea']], missed: [['Milk']] });
});

it('keeps to the row of a version 1 trace, and heals it as version 1', async () => {
  const Target = { Role: 'button', Name: 'Delete', Selector: '#del-0', Context: 'Invoice 1041 Delete' };
  const trace = { Version: 1, StartUrl: setting.page(''), Steps: [{ Action: { Method: 'click', Target } }] };
  const replay = (html) => replayOn(trace, html);
  await expectOnly(1041, replay, LAYOUTS.list, {
    hit: [
      [1041, 1042],
      [1040, 1041],
    ],
    missed: [[1040, 1042], [1042]],
  });
  expect(trace.Steps[0].Action.Target).toEqual({ ...Target, Selector: '#del-1' });
});

describe('a click on blank space', () => {
  const blank = { Type: 'Click', X: 720, Y: 20 };
  const page = (age) => `<div style="height: 60px">opened ${age} ago</div>${remove('done', 0)}`;

  it('is left out if it did nothing', async () => {
    const { trace } = await record(page('5 minutes'), finishing(blank, click('Delete')));
    expect(trace.Steps.map(({ Action }) => Action.Target.Name)).toEqual(['Delete']);
  });

  it('is replayed at its spot if it closed something, unless a control is there now', async () => {
    const menu = `<p id="menu" style="position: fixed; inset: 60px 0 0; margin: 0">Menu</p><script>onclick = () => menu.remove()</script>`;
    const { trace, replay } = await record(page('5 minutes') + menu, finishing(blank, click('Delete')));
    expect(JSON.stringify(trace.Steps[0])).not.toContain('opened');
    expect(outcomes(await replay(page('2 hours') + menu))).toEqual(['hit', 'hit']);
    const inTheWay = `<a href="/sent?advert" style="position: fixed; inset: 0 0 auto; height: 50px">Advert</a>`;
    expect([outcomes(await replay(page('2 hours') + menu + inTheWay)), sent()]).toEqual([['diverged'], []]);
  });
});
