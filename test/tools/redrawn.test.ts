import { expect, it } from 'vitest';
import { SAY, refOf, useAgent } from './agent.ts';

const agent = useAgent();

/** Opens a page that draws `first`, and `second` in its place when Redraw is pressed. Returns the first outline. */
async function redrawn(first, second, alsoDo = '') {
  const page = await agent.open(`${SAY}<template id="next">${second}</template>
    <button onclick="app.innerHTML = next.innerHTML; ${alsoDo}">Redraw</button><main id="app">${first}</main>`);
  await agent.ok('Click', { ref: refOf(page, 'Redraw') });
  return page;
}
const refsOf = (page, text) => page.split('\n').flatMap((line) => (line.includes(text) ? refOf(line, text) : []));
const list = (...rows) =>
  `<ul>${rows.map((row) => `<li>${row} <input aria-label="Note" oninput="say('noted ${row}')"><button onclick="say('deleted ${row}')">Delete</button>`).join('')}</ul>`;

it('finds a redrawn element in its own row, for each kind of action', async () => {
  const page = await redrawn(list('Tea, 5 minutes ago', 'Milk'), list('Jam', 'Milk', 'Tea, 6 minutes ago'));
  const [ref] = refsOf(page, '"Delete"');
  expect(await agent.ok('Click', { ref })).toContain('"deleted Tea');
  expect(await agent.ok('Fill', { fields: [{ ref: refsOf(page, '"Note"')[1], value: 'x' }] })).toContain(
    '"noted Milk"',
  );
  await agent.ok('Wait', { ref, ms: 0 });
  const { Elements } = await agent.handle.Session.ExecuteAction({ Kind: 'elements', Ref: ref });
  expect(Elements).toMatchObject([{ Name: 'Delete', Context: 'Tea, 6 minutes ago Delete' }]);
});

it('finds a redrawn button outside any row, though the text near it has changed', async () => {
  const form = (note) => `<form><p>${note}</p><button type="button" onclick="say('saved')">Delete</button></form>`;
  const page = await redrawn(form('Unsaved'), form('Checked'));
  expect(await agent.ok('Click', { ref: refOf(page, '"Delete"') })).toContain('"saved"');
});

it('goes by the row that a reused element was last shown in', async () => {
  const page = await agent.open(`${SAY}<button onclick="document.querySelector('b').textContent = 'Jam'">Rename</button>
    <button onclick="app.innerHTML = next.innerHTML">Redraw</button>
    <template id="next">${list('Tea', 'Jam')}</template><main id="app">${list('<b>Tea</b>', 'Milk')}</main>`);
  for (const name of ['Rename', 'Redraw']) await agent.ok('Click', { ref: refOf(page, name) });
  expect(await agent.ok('Click', { ref: refOf(page, '"Delete"') })).toContain('"deleted Jam"');
});

it.each([
  ['a row above it has gone', ['Milk', 'Jam', ''], 'Jam'],
  ['the rows have moved down', ['Rice', 'Salt', 'Milk'], 'Salt'],
])('refuses a ref once, if its element is reused when %s', async (_name, names, now) => {
  const row = (name) =>
    `<li><b>${name}</b> <button onclick="say('deleted ' + parentNode.firstChild.textContent)">Delete</button>`;
  const page = await agent.open(`${SAY}<ul>${['Tea', 'Milk', 'Jam'].map(row).join('')}</ul>
    <button onclick='document.querySelectorAll("b").forEach((b, at) => (b.textContent = ${JSON.stringify(names)}[at]))'>Redraw</button>`);
  await agent.ok('Click', { ref: refOf(page, 'Redraw') });
  const ref = refsOf(page, '"Delete"')[1];
  expect(await agent.fails('Click', { ref })).toContain(`[${ref}] in "${now} Delete"`);
  expect(await agent.ok('Click', { ref })).toContain(`"deleted ${now}"`);
});

it('keeps a ref whose row has only been edited', async () => {
  const row = (name) => `<li>${name}: <b>0</b> <button onclick="previousElementSibling.textContent++">More</button>`;
  const ref = refOf(await agent.open(`<ul>${row('Tea')}${row('Milk')}</ul>`), '"More"');
  for (const count of [1, 2]) expect(await agent.ok('Click', { ref })).toContain(`Tea: ${count}`);
});

const alone = (text) => `<div>${text}<div><button onclick="say('deleted')">Delete</button></div></div>`;

it.each([
  ['its row has gone', list('Invoice 1041', 'Invoice 1042'), list('Invoice 1042')],
  ['its only row has been replaced', list('Invoice 1041'), list('Invoice 1042')],
  ['its row is there twice', list('Tea'), list('Tea', 'Tea')],
  ['one of two identical rows has gone', list('Tea', 'Tea'), list('Tea')],
  ['a row that differed only in a number is left', list('Tea, 1', 'Tea, 2'), list('Tea, 2')],
  ['its name has grown', list('Tea'), list('Tea').replace('>Delete', '>Delete all')],
  ['the view has another heading', alone('<h1>Tea</h1>'), alone('<h1>Milk</h1>')],
  ['the view is of another record', alone('<p>Invoice 1041</p>'), alone('<p>Invoice 1042</p>')],
  ['the view has another address', alone(''), alone(''), "history.pushState(0, '', '/other')"],
  [
    'another dialog asks',
    `<dialog open>${alone('Drop Tea?')}</dialog>`,
    `<dialog open>${alone('Drop Milk?')}</dialog>`,
  ],
])('refuses the ref if %s', async (_name, first, second, alsoDo) => {
  const page = await redrawn(first, second, alsoDo);
  expect(await agent.fails('Click', { ref: refOf(page, '"Delete"') })).toContain('no longer on the page');
});
