// Each page has the build of a kind of widget that component libraries share.
import { describe, expect, it } from 'vitest';
import { bundledApp } from '../../fixtures/src/bundled-app.ts';
import { SAY, contentOf, refOf, useAgent } from './agent.ts';

const agent = useAgent();
const component = (name, shadow, setUp = '') => `<script>customElements.define('${name}', class extends HTMLElement {
  connectedCallback() { const root = this.attachShadow({ mode: 'open' }); root.innerHTML = \`${shadow}\`; ${setUp} } })</script>`;

describe('web components', () => {
  it('are listed as the controls inside them, once', async () => {
    const page = await agent.open(
      `${component('x-button', '<button><slot></slot></button>', "this.addEventListener('click', () => {})")}
      ${component('x-tabs', '<div><slot></slot></div>', "root.firstChild.addEventListener('click', () => {})")}
      <x-button style="cursor:pointer">Book</x-button><x-tabs><b role="tab">One</b><p>First panel</p></x-tabs>`,
    );
    expect(contentOf(page)).toBe('button "Book" [e]\ntab "One" [e]\n"First panel"');
  });

  it('have their slotted radios filled', async () => {
    await agent.open(
      `${component('x-group', '<label id="l" onclick="0">Seat</label><div role="radiogroup" aria-labelledby="l"><slot></slot></div>')}
      <x-group onclick="event.target.ariaChecked = true"><p role="radio">Aisle</p><p role="radio">Window</p></x-group>`,
    );
    const output = await agent.ok('Fill', { fields: [{ label: 'Seat', value: 'window' }] });
    expect(output).toMatch(/radio "Window" \[e\d+\] checked/);
    expect(await agent.ok('Inspect')).not.toContain('clickable "Seat"');
  });

  it('are awaited while they animate slotted content away', async () => {
    const close = `this.hide = async () => { await root.firstChild.animate({ opacity: [1, 0.5] }, 250).finished; this.remove(); }`;
    await agent.open(
      `${component('x-dialog', '<div style="position:fixed;inset:0;background:#0008"><slot></slot></div>', close)}
      <h1>Behind</h1><x-dialog id="d"><button onclick="d.hide()">Yes</button></x-dialog>`,
    );
    expect(await agent.ok('Click', { text: 'Yes' })).toContain('heading "Behind"');
  });
});

describe('the outline says nothing twice, and nothing idle', () => {
  it.each([
    [
      'an app whose root listens for everything',
      `<div id="app"><button>Save</button></div><script>for (const type of ['click', 'drop']) app.addEventListener(type, () => {})</script>`,
      'button "Save" [e]',
    ],
    [
      'a drawing area that listens for its shapes',
      `<svg id="area" width="1200" height="600"><text y="40">Start</text></svg><script>area.addEventListener('mousedown', () => {})</script>`,
      '"Start"',
    ],
    [
      'a list that listens for its items',
      `<ul id="list"><li>Alpha<li>Beta</ul><script>list.addEventListener('pointerdown', () => {})</script>`,
      'clickable "Alpha" [e]\nclickable "Beta" [e]',
    ],
    [
      'a list of boxes that listens for them',
      `<div id="list"><div class="card">Alpha</div><div class="card">Beta</div></div><script>list.addEventListener('pointerdown', () => {})</script>`,
      'clickable "Alpha" [e]\nclickable "Beta" [e]',
    ],
    [
      'a calendar that listens for its days',
      `<div id="month">${[1, 2, 3].map((day) => `<b style="cursor:pointer">${day}</b>`).join(' ')}</div><script>month.addEventListener('click', () => {})</script>`,
      'clickable "1" [e]\nclickable "2" [e]\nclickable "3" [e]',
    ],
    [
      'a clickable around a clickable',
      `<div onclick="0"><span onclick="0">Price</span></div>`,
      'clickable "Price" [e]',
    ],
    [
      'a card',
      `<div style="cursor:pointer"><p>Ferry</p><p>Leaves at nine</p><button>Book</button></div>`,
      'clickable "Ferry" [e]\n "Leaves at nine"\n button "Book" [e]',
    ],
    [
      'classes that only style',
      `<input class="form-control"><select disabled><option>Only</select><button class="btn btn-primary px-2 css-8mmkcg" style="padding:9px"></button>
      <button class="btn" id=":r1:" style="padding:9px"><i class="fa fa-fw fa-trash"></i></button>`,
      'textbox [e]\ncombobox [e] value="Only" disabled\nbutton [e]\nbutton [e] hint="fa-trash"',
    ],
    [
      'a grid that draws only some rows, in any order',
      `<div role="grid" aria-rowcount="500">${[2, 1]
        .map(
          (row) =>
            `<div role="row" aria-rowindex="${row}"><div><p role="gridcell">Item ${row}</p></div><div><p role="gridcell">Oslo</p><p role="gridcell">7</p></div></div>`,
        )
        .join('')}</div>`,
      'grid rows=500\n row "Item 1 | Oslo | 7"\n row "Item 2 | Oslo | 7"',
    ],
  ])('for %s', async (_name, html, outline) => {
    expect(contentOf(await agent.open(html))).toBe(outline);
  });

  it('and keeps the ref of a card, and the text of its title', async () => {
    const page = await agent.open(
      `${SAY}<div onclick="say('opened')"><p>Ferry</p><p>At nine</p><button>Book</button></div>`,
    );
    expect(JSON.parse(await agent.ok('GetPageText')).Text).toBe('Ferry\nAt nine\nBook');
    expect(await agent.ok('Click', { ref: refOf(page, 'Ferry') })).toContain('"opened"');
  });
});

describe('the outline shows what a person sees', () => {
  it.each([
    ['an old price', `<p>Now <del>$40 <b>net</b></del> $30</p>`, '"Now ~~$40 net~~ $30"'],
    [
      'a finished task',
      `<label style="text-decoration:line-through"><input type="checkbox">Milk</label>`,
      'checkbox "Milk" [e] unchecked struck-out',
    ],
    [
      'states that only a class gives',
      `<ul><li class="page disabled"><a href="#">Back</a><li class="active"><a href="#">1</a><li class="not-active"><a href="#">2</a></ul>`,
      'link "Back" [e] disabled\nlink "1" [e] current\nlink "2" [e]',
    ],
    [
      'the column that a table is sorted by',
      `<table><tr><th>Name<th aria-sort="descending">Price</table>`,
      'table\n columns "Name | Price ↓"',
    ],
    [
      'the words of a document that is painted on a canvas',
      `<div style="position:relative"><canvas></canvas><div style="color:transparent">${['Dear ', 'Ada']
        .map((word, at) => `<span style="position:absolute;top:9px;left:${at * 40}px">${word}</span>`)
        .join('')}</div></div><p style="color:transparent">Unseen</p>`,
      'canvas [e] at=8,8 size=300x150\n"Dear Ada"',
    ],
  ])('in %s', async (_name, html, outline) => {
    expect(contentOf(await agent.open(html))).toBe(outline);
  });

  it.each([
    ['moved', 'list.prepend(list.lastChild)'],
    ['drawn afresh', `list.innerHTML = '<p>Cod<p>Ale<p>Bun'`],
  ])('when lines are %s in another order', async (_name, sort) => {
    await agent.open(`<button onclick="${sort}">Sort</button><div id="list"><p>Ale<p>Bun<p>Cod</div>`);
    expect(await agent.ok('Click', { text: 'Sort' })).toMatch(/"Cod"\n~ "Ale"\n~ "Bun"\n\(Lines have moved/);
  });

  it("when the browser's bubble stops a form, and not when the page checks quietly", async () => {
    await agent.open(`<form><input aria-label="Email" required><button>Send</button>
      <button type="button" onclick="form.checkValidity()">Check</button></form>`);
    for (const _time of [1, 2])
      expect(await agent.ok('Click', { text: 'Send' })).toMatch(/holds the form back. At textbox "Email" .* "Please/);
    expect(await agent.ok('Click', { text: 'Check' })).not.toContain('holds the form');
  });

  it('when a drawer on the left is a modal', async () => {
    const page = await agent.open(`<h1>Behind</h1><div style="position:fixed;inset:0;background:#0008"></div>
      <div role="dialog" aria-modal="true" style="position:fixed;inset:0 70% 0 0;background:#fff">Settings</div>`);
    expect(page).toContain('"Settings"');
    expect(page).not.toContain('Behind');
  });
});

it('presses the words that were named, in a box that listens for all of its parts', async () => {
  await agent.open(`${SAY}<div onclick="say('at ' + event.target.textContent)"><p>One</p><p>Two</p><p>Three</p></div>`);
  expect(await agent.ok('Click', { text: 'Three' })).toContain('"at Three"');
});

it('says that a search may have missed rows that are not drawn', async () => {
  await agent.open('<div role="grid" aria-rowcount="500"><p role="row">Item 1</p></div>');
  expect(await agent.ok('Inspect', { find: 'Item 400' })).toContain('only the rows in view');
});

it('takes a dialog in a clear layer over a tint for a modal', async () => {
  const page = await agent.open(`<h1>Behind</h1><div style="position:fixed;inset:0">
    <div style="position:fixed;inset:0;z-index:-1;background:#0008"></div>
    <div style="height:100%;display:grid;place-items:center"><div role="dialog" style="background:#fff">Subscribe?</div></div></div>`);
  expect(page).toContain('"Subscribe?"');
  expect(page).not.toContain('Behind');
});

it('sets a slider whose input is hidden behind its thumb', async () => {
  await agent.open(`${SAY}<span style="position:relative;display:block;width:20px;height:20px;background:blue">
    <input type="range" aria-label="Volume" oninput="say('at ' + this.value)" style="position:absolute;clip:rect(0 0 0 0);width:100%"></span>`);
  expect(await agent.ok('Fill', { fields: [{ label: 'Volume', value: 40 }] })).toContain('"at 40"');
});

describe('a list with a text field', () => {
  const list = (attributes) => `${SAY}<div onclick="options.hidden = false" style="position:relative;height:30px">
    <input role="combobox" aria-label="City" ${attributes} oninput="setTimeout(() => { options.hidden = false; }, 100)"></div>
    <ul id="options" role="listbox" hidden><li role="option">Paris<li role="option" aria-selected="true">Prague<li role="option">Rome</ul>
    <script>options.onclick = ({ target }) => { target.ariaSelected = target.ariaSelected !== 'true'; options.hidden = true;
      say('Chosen: ' + [...options.querySelectorAll('[aria-selected=true]')].map((option) => option.textContent)); }</script>`;
  const fill = (value) => agent.ok('Fill', { fields: [{ label: 'City', value }] });

  it('has the option of that name chosen, and keeps other text as typed', async () => {
    await agent.open(list(''));
    expect(await fill('Par')).toMatch(/none was chosen[^]*value="Par"[^]*option "Paris"/);
    expect(await fill('rome')).toContain('"Chosen: Prague,Rome"');
  });

  it('has no suggestion chosen if it is a search box', async () => {
    await agent.open(list('type="search"'));
    expect(await fill('Rome')).not.toContain('Chosen');
  });

  it('takes several options, though its field is invisible', async () => {
    await agent.open(list('style="position:absolute;opacity:0;z-index:-1"'));
    expect(await fill(['Paris', 'Prague', 'Rome'])).toContain('"Chosen: Paris,Prague,Rome"');
    expect(await fill(['Paris', 'Rome'])).toContain('"Chosen: Paris,Rome"');
  });
});

it('reads, fills and types in a code editor that draws its own text', async () => {
  const page = await agent.open(`<main></main><output></output><script src="/app.js"></script>`, {
    '/app.js': await bundledApp('code-editor'),
  });
  expect(contentOf(page)).toBe('textbox "Code editor" [e] value="let a = 1;\\nlet b = 2;"');
  const ref = refOf(page, 'textbox');
  expect(await agent.ok('Type', { ref, text: ' //' })).toContain('"Model: let·a·=·1;|let·b·=·2;·//"');
  expect(await agent.ok('Fill', { fields: [{ ref, value: 'if (x) {\n  go("a"\n}' }] })).toContain(
    'Model: if·(x)·{|··go(\\"a\\"|}',
  );
  await agent.ok('Fill', { fields: [{ ref, value: 'next();\n'.repeat(300) }] });
});
