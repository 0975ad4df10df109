// Forms as real sites build them: loose labels, lists without roles, date pickers, and fields that are drawn afresh.
import { describe, expect, it } from 'vitest';
import { SAY, refOf, useAgent } from './agent.ts';

const agent = useAgent();
const fields = (values) => ({ fields: Object.entries(values).map(([label, value]) => ({ label, value })) });
const fill = (values) => agent.ok('Fill', fields(values));
const refusal = (values) => agent.fails('Fill', fields(values));

describe('a label that no markup ties to its field', () => {
  const RIGHT = '<input name="right">';
  it.each([
    [
      'a link in a cell',
      `<table><tr><td>Other<td><input><tr><td><a href="#">Title</a><td>${RIGHT}<tr><td>Last<td><input></table>`,
    ],
    ['a cell, before a hint', `<table><tr><td>Title<td>Keep it short<td>${RIGHT}</table>`],
    ["a column's name", `<table><tr><th>Other<th>Title<tr><td><input><td>${RIGHT}</table>`],
    [
      'a label above a placeholder',
      `<div><label>Title</label><div style="cursor:pointer"><div>Select one.</div>${RIGHT}</div></div>`,
    ],
    [
      'a box above a hint',
      `<div>Title</div><div><div>Shown in lists</div>${RIGHT}</div><div>Other</div><div><input></div>`,
    ],
    ['bare words', `Other: <input> Title: ${RIGHT}<br>Last: <input>`],
    ['words with marks', `<p><b>*</b> <span>Title</span> (required):</p>${RIGHT}<p>Other</p><input>`],
    ['a heading', `<h3>Title</h3><p>Shown in lists.</p>${RIGHT}<h3>Other</h3><input>`],
    ['a legend', `<fieldset><legend>Title *</legend>${RIGHT}</fieldset><input>`],
    ['a term', `<dl><dt>Other<dd><input><dt>Title<dd>${RIGHT}</dl>`],
    [
      'one of a row of labels',
      `<div style="display:grid;grid-template-columns:200px 200px"><b>Other</b><b>Title</b><input>${RIGHT}</div>`,
    ],
    ['words that a menu has too', `<nav><a href="#">Title</a></nav><input><p><span>Title</span> ${RIGHT}`],
    ['longer words', `<p>Title of the page ${RIGHT}<p>Other <input>`],
    ['words in a shadow root', `<div><template shadowrootmode="open"><p>Title</p>${RIGHT}</template></div>`],
  ])('is %s', async (_name, html) => {
    await agent.open(html);
    expect(await fill({ Title: 'x' })).toMatch(/hint="right" value="x"/);
  });

  it('may follow its checkbox, or head some radios', async () => {
    await agent.open(`<input type="checkbox" name="news"> News <input type="checkbox" name="offers"> Offers
      <p>Speed</p><label><input type="radio" name="s">Slow</label><label><input type="radio" name="s">Fast</label>`);
    expect(await fill({ News: true, Speed: 'Fast' })).toMatch(/"news" checked[^]*"Fast" \[e\d+\] checked/);
  });

  it.each([
    ['a heading', '<h3>Title</h3><p>Main <input><p>Short <input>'],
    ['a legend', '<fieldset><legend>Title</legend><input><input></fieldset>'],
    ['words', '<p>Title <input> <input>'],
    ['the same words', '<p>Title <input><p>Title <input>'],
  ])('is refused as %s before two fields', async (_name, html) => {
    await agent.open(html);
    expect(await refusal({ Title: 'x' })).toContain('2 elements match the label "Title"');
  });

  it("does not take the next row's field", async () => {
    await agent.open('<table><tr><td>Plan<td>Free<tr><td>Email<td><input></table>');
    expect(await refusal({ Plan: 'x' })).toContain('Nothing visible matches');
  });
});

describe('suggestions', () => {
  const page = ({
    field = 'role="combobox" aria-controls="list"',
    list = 'role="listbox"',
    item = 'li role="option"',
    chosen = 'city.value = name',
    extra = '',
  } = {}) =>
    `${SAY}<div><span id="chip"></span><input id="city" aria-label="City" ${field}>
    <ul id="list" ${list} hidden style="position:absolute;margin:0;background:#fff"></ul></div><p><input aria-label="Next"><script>
    const names = ['Lisbon<br>Portugal', 'Paris, France', 'Paris, Texas'];
    city.oninput = () => setTimeout(() => { list.hidden = false; list.innerHTML = names.filter((name) => name.includes(city.value))
      .map((name) => '<${item}>' + name).join('') || '<${item}>No match for ' + city.value; }, 20);
    const choose = (item) => { const name = item.innerText.replace('\\n', ' '); ${chosen}; list.hidden = true; say('Chosen: ' + name); };
    list.onmousedown = ({ target }) => choose(target); ${extra}</script>`;

  it.each([
    ['in the field', {}],
    ['as a code', { chosen: `city.value = 'Portugal'` }],
    ['beside the field', { chosen: `chip.textContent = name; city.value = ''` }],
    ['from a list without roles', { field: 'autocomplete="off"', list: '', item: 'li' }],
  ])('have the only one chosen, which the page shows %s', async (_name, build) => {
    await agent.open(page(build));
    expect(await fill({ City: 'Lis', Next: 'x' })).toMatch(/Chose the suggestion "Lisbon Portugal"[^]*"Chosen: Lisbon/);
  });

  it('are listed when none is chosen', async () => {
    await agent.open(page());
    expect(await fill({ City: 'Paris' })).toContain('offered "Paris, France", "Paris, Texas", and none was chosen');
    expect(await fill({ City: 'Oslo' })).not.toContain('Chosen:');
  });

  it.each([
    ['in the field', 'city.value = name'],
    ['beside it', `chip.textContent = name; city.value = ''`],
  ])('may be chosen by the page as the field is left, and shown %s', async (_name, chosen) => {
    await agent.open(page({ chosen, extra: 'city.onblur = () => choose(list.firstChild)' }));
    const output = await fill({ City: 'Paris', Next: 'x' });
    expect(output).toContain('took it as a choice: combobox "City" shows "Paris, France"');
    expect(output).not.toContain('none was chosen');
  });

  it('are no excuse for text that the page throws away', async () => {
    await agent.open(
      page({ extra: `city.onblur = () => { chip.textContent = city.value + ' is unknown'; city.value = ''; }` }),
    );
    expect(await refusal({ City: 'Oslo', Next: 'x' })).toContain('did not keep the value of combobox "City"');
  });

  it('are not taken from a search box, or from rows that a field filters', async () => {
    await agent.open(page({ field: 'name="query"' }));
    expect(await fill({ City: 'Lis' })).not.toContain('Chosen:');
    await agent.open(`${SAY}<input aria-label="Name" oninput="rows.innerHTML = '<li>Ada'">
      <ul id="rows" style="cursor:pointer" onclick="say('Opened')"><li>Ada<li>Bob<li>Cy</ul>`);
    expect(await fill({ Name: 'Ada' })).not.toContain('Opened');
  });

  it('are not needed for a chip', async () => {
    await agent.open(
      `<div><span id="chip"></span><input aria-label="Tags" onchange="chip.textContent = value; value = ''"></div>`,
    );
    expect(await fill({ Tags: 'wool' })).toContain('shows "wool"');
  });
});

it.each(['a href="#"', 'div'])('ticks and unticks the items of a list that are <%s>', async (tag) => {
  const item = (name) => `<${tag} class="item"><svg width="9" height="9"></svg> ${name}</${tag.split(' ')[0]}>`;
  await agent.open(`${SAY}<style>.item { display: block } .item:not(.on) svg { visibility: hidden }</style>
    <div id="box" role="combobox" aria-label="People" tabindex="0" aria-expanded="false"><b>Assign</b>
    <div id="list" role="listbox" hidden>${['ada', 'bob', 'bobby'].map(item).join('')}</div></div><script>
    box.onclick = () => { list.hidden = false; box.ariaExpanded = true; };
    list.onclick = (event) => { event.preventDefault(); event.target.closest('.item').classList.toggle('on');
      say('Chosen:' + [...list.querySelectorAll('.on')].map((on) => on.textContent)); };</script>`);
  expect(await fill({ People: 'bob' })).toContain('"Chosen: bob"');
  expect(await fill({ People: 'bob' })).not.toContain('Chosen');
  expect(await fill({ People: ['ada', 'bobby'] })).toContain('"Chosen: ada, bobby"');
});

describe('a read-only date', () => {
  /** Six weeks, with the days of the neighbouring months. The 10th is closed, and 2030 is the last year. */
  const picker = ({
    lang = 'en',
    arrows = ['‹', '›'],
    opener = 'day',
    done = 'pop.hidden = true',
    title = 'named',
  } = {}) => `<meta charset="utf-8">
    <div lang="${lang}"><input id="day" aria-label="Day" readonly><button id="icon" aria-label="Open calendar"></button></div>
    <div id="pop" hidden style="position:absolute;background:#fff"><button id="a">${arrows[0]}</button><span id="head"></span><button id="b">${arrows[1]}</button>
    <div id="grid" style="display:grid;grid-template-columns:repeat(7,30px);cursor:pointer"></div></div><p><input aria-label="Next"><script>
    let [year, month] = [2029, 10];
    function draw() {
      const first = new Date(year, month);
      const named = first.toLocaleDateString('${lang}', { month: 'long', year: 'numeric' });
      const lists = '<select onchange="month = selectedIndex; draw()">' + Array.from({ length: 12 }, (_, at) => '<option' + (at === first.getMonth() ? ' selected>' : '>') + new Date(0, at).toLocaleDateString('en', { month: 'short' })).join('') +
        '</select><select onchange="year = +value; draw()">' + [1985, 2029].map((at) => '<option' + (at === year ? ' selected>' : '>') + at).join('') + '</select>';
      head.innerHTML = ${title};
      b.disabled = first >= new Date(2030, 11);
      grid.replaceChildren(...Array.from({ length: 42 }, (_, at) => {
        const date = new Date(year, month, at - first.getDay() + 1);
        return Object.assign(document.createElement('div'), { textContent: date.getDate(), className: date.getDate() === 10 ? 'day disabled' : 'day',
          onclick() { day.value = date.toLocaleDateString('${lang}'); ${done}; } });
      }));
    }
    a.onclick = () => draw(month--); b.onclick = () => draw(month++);
    ${opener}.onclick = () => { pop.hidden = false; draw(); };
    onkeydown = ({ key }) => { pop.hidden ||= key === 'Escape'; };</script>`;

  it.each([
    ['arrows', {}, '2030-01-30', '1/30/2030'],
    ['Czech months', { lang: 'cs' }, '2029-07-01', '1. 7. 2029'],
    ['Japanese months', { lang: 'ja' }, '2029-10-02', '2029/10/2'],
    [
      'nameless arrows',
      { arrows: ['<svg width=9 height=9></svg>', '<svg width=9 height=9></svg>'] },
      '9 Dec 2029',
      '12/9/2029',
    ],
    ['lists of months and years', { title: 'lists' }, '1985-07-04', '7/4/1985'],
    ['a button, and no end of its own', { opener: 'icon', done: '' }, '2029-11-03', '11/3/2029'],
  ])('is set through a picker with %s', async (_name, build, Day, shown) => {
    await agent.open(picker(build));
    const output = await fill({ Day, Next: 'x' });
    expect(output).toContain(`value="${shown}"`);
    expect(output).not.toContain('"15"');
  });

  it('is refused by name if the picker does not offer it', async () => {
    await agent.open(picker());
    expect(await refusal({ Day: '2029-11-10' })).toMatch(/"2029-11-10": .* disabled.* "2029-11-09 or 2029-11-11"/);
    expect(await refusal({ Day: '2031-01-05' })).toContain('does not go to that month');
    expect(await refusal({ Day: '03/04/2030' })).toContain('ambiguous');
  });

  it('fails if the page keeps another day', async () => {
    await agent.open(picker({ done: `day.value = '11/4/2029'; pop.hidden = true` }));
    expect(await refusal({ Day: '2029-11-03' })).toContain('holds "11/4/2029" instead');
  });
});

describe('a field that the page draws afresh', () => {
  const address = (
    redraw,
  ) => `<select aria-label="Country" onchange="${redraw}"><option>US<option>UK</select><div id="rest"></div><script>
    const draw = (code) => { rest.innerHTML = '<p><input name="street" aria-label="Street"><p><input name="code" aria-label="' + code + '">'; };
    draw('ZIP');</script>`;

  it.each([
    ['at once', `draw('Postcode')`],
    ['after it was filled', `setTimeout(draw, 300, 'Postcode')`],
    ['after a gap', `rest.textContent = ''; setTimeout(draw, 100, 'Postcode')`],
  ])('%s is found again', async (_name, redraw) => {
    const page = await agent.open(address(redraw));
    const given = Object.entries({ Country: 'UK', Street: 'Mill Lane', ZIP: 'N1' });
    const output = await agent.ok('Fill', {
      fields: given.map(([name, value]) => ({ ref: refOf(page, name), value })),
    });
    expect(output).toMatch(/"Street" \[e\d+\] value="Mill Lane"[^]*"Postcode" \[e\d+\] value="N1"/);
  });

  it('fails if it loses its value every time', async () => {
    await agent.open(`<p oninput="innerHTML += ''"><input aria-label="Name"></p>`);
    expect(await refusal({ Name: 'Ada' })).toContain('did not keep');
  });

  it("is not mistaken for the next step's", async () => {
    await agent.open(
      `<form onchange="innerHTML = '<h2>Second</h2><input aria-label=Answer>'"><h2>First</h2><input aria-label="Answer"></form>`,
    );
    expect(await fill({ Answer: 'Yes' })).not.toContain('value="Yes"');
  });
});

it('takes no button that an edit brings up for a suggestion', async () => {
  await agent.open(`${SAY}<input aria-label="Status" oninput="bar.hidden = false">
    <div id="bar" hidden style="position:absolute"><button onclick="say('Pressed')">Cancel</button></div>`);
  expect(await fill({ Status: 'Cancel' })).not.toContain('Pressed');
});
