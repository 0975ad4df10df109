// Fields that a page draws itself, each built as a family of component libraries builds it.
import { describe, expect, it } from 'vitest';
import { SAY, useAgent } from './agent.ts';

const agent = useAgent();
const fields = (label, value) => ({ fields: [{ label, value }] });
const fill = (label, value) => agent.ok('Fill', fields(label, value));
const NAMES = `const names = ['Java', 'JavaScript', 'Go', 'Rust', 'Zig'];`;

describe('a list of several choices', () => {
  const chips = ({ behind = '', removable = true, shown = 5 } = {}) => `${SAY}<label for="field">Skills</label>${behind}
    <div id="box"><span id="chips"></span><input id="field" role="combobox" aria-expanded="false" onclick="open_(true)"
      oninput="open_(true)" onkeydown="event.key === 'Escape' && open_(false)"></div>
    <div id="list" role="listbox" hidden style="position:absolute;background:#fff"></div><script>${NAMES}
    let chosen = ['JavaScript', 'Go'];
    const open_ = (open) => { field.ariaExpanded = open; list.hidden = !open; draw(); };
    function draw() {
      chips.innerHTML = chosen.map((name) => '<span>' + name + '<i data-name="' + name + '">×</i></span>').join('');
      const offered = names.filter((name) => !chosen.includes(name) && name.includes(field.value)).slice(0, ${shown});
      list.innerHTML = offered.map((name, at) => '<p role="option" aria-selected="' + !at + '">' + name).join('');
      for (const option of window.behind?.options ?? []) option.selected = chosen.includes(option.text);
      say('Chosen: ' + chosen);
    }
    chips.onclick = ({ target }) => { if (${removable}) chosen = chosen.filter((name) => name !== target.dataset.name); draw(); };
    list.onclick = ({ target }) => { chosen.push(target.textContent); field.value = ''; field.focus(); draw(); };
    window.behind?.append(...names.map((name) => new Option(name)));
    draw();</script>`;

  it('has its other chips taken out, and is closed', async () => {
    await agent.open(chips());
    const output = await fill('Skills', ['Java', 'Go']);
    expect(output).toContain('"Chosen: Go,Java"');
    expect(output).not.toContain('option');
    expect(await fill('Skills', 'Rust')).toContain('"Chosen: Rust"');
    expect(await fill('Skills', [])).toContain('"Chosen:"');
  });

  it('fails if an earlier choice will not go', async () => {
    await agent.open(chips({ removable: false }));
    expect(await agent.fails('Fill', fields('Skills', ['Go', 'Zig']))).toContain('holds "JavaScript, Go, Zig" instead');
  });

  it('is searched for an option that it does not show, and leaves its hidden select alone', async () => {
    const behind = '<select id="behind" multiple style="position:absolute;opacity:0;pointer-events:none"></select>';
    expect(await agent.open(chips({ behind, shown: 1 }))).not.toContain('options=');
    expect(await fill('Skills', ['Zig', 'Rust'])).toContain('"Chosen: Zig,Rust"');
    expect(await fill('Skills', 'Java, Zig')).toContain('"Chosen: Zig,Java"');
  });

  it('has its other marks taken off', async () => {
    await agent.open(`${SAY}<div role="listbox" aria-label="Skills" aria-multiselectable="true" id="list"></div><script>${NAMES}
      list.innerHTML = names.map((name) => '<p role="option" aria-selected="' + (name === 'Go') + '">' + name).join('');
      list.onclick = ({ target }) => { target.ariaSelected = target.ariaSelected !== 'true';
        say('Chosen: ' + [...list.querySelectorAll('[aria-selected=true]')].map((option) => option.textContent)); }</script>`);
    expect(await fill('Skills', ['Rust', 'Zig'])).toContain('"Chosen: Rust,Zig"');
    expect(await fill('Skills', 'Zig')).toContain('"Chosen: Zig"');
  });
});

it('chooses among boxes without a role, in a list that drops over the middle of its dialog', async () => {
  await agent.open(`<h1>Behind</h1><div style="position:fixed;inset:0;background:#0008"></div><div style="position:fixed;inset:0">
    <div role="dialog" aria-modal="true" style="margin:100px;height:300px;background:#fff">${SAY}
    <input role="combobox" aria-label="Size" readonly aria-expanded="false" aria-controls="twins" onclick="ariaExpanded = true; popup.hidden = false"></div></div>
    <div id="popup" hidden style="position:absolute;inset:200px;background:#fff;z-index:1"><div id="twins" role="listbox"></div>
    <p style="cursor:pointer" onclick="say('Chosen: ' + textContent)">Large</p></div>`);
  const output = await fill('Size', 'Large');
  expect(output).toContain('"Chosen: Large"');
  expect(output).not.toContain('Behind');
});

it('opens a list by its key where a click only focuses it', async () => {
  await agent.open(`${SAY}<label>Size <input role="combobox" readonly aria-expanded="false" onkeydown="ariaExpanded = true; large.hidden = false"></label>
    <p id="large" role="option" hidden onclick="say('Chosen')">Large</p>`);
  expect(await fill('Size', 'Large')).toContain('"Chosen"');
});

it('moves a slider by its keys, and says where it stopped', async () => {
  await agent.open(`<div role="slider" aria-label="Budget" tabindex="0" aria-valuemin="0" aria-valuemax="5000" aria-valuenow="20"
    style="height:20px" onkeydown="this.ariaValueNow -= -{ ArrowUp: 5, ArrowDown: -5, PageUp: 200, PageDown: -200 }[event.key]"></div>`);
  expect(await fill('Budget', 2015)).toContain('value="2015"');
  expect(await agent.fails('Fill', fields('Budget', 1996))).toContain('holds "1995" instead');
  expect(await agent.fails('Fill', fields('Budget', 9000))).toContain('from 0 to 5000');
});

it('fills the editor that stands in for a labelled text area', async () => {
  await agent.open(`<label for="area">Article</label><textarea id="area" hidden></textarea>
    <div><button>Bold</button><iframe srcdoc="<body contenteditable>Old</body>"></iframe></div>`);
  expect(await fill('Article', 'New')).toContain('value="New"');
});

it('waits for suggestions that leaving the field would cancel', async () => {
  await agent.open(`<input aria-label="Tag" oninput="window.timer = setTimeout(() => (tags.hidden = false), 60)"
    onblur="clearTimeout(timer)"><ul id="tags" hidden><li>wool</ul>`);
  expect(await fill('Tag', 'wo')).toContain('"wool"');
});

it('finds out that a date field drops the text, though its calendar is open', async () => {
  await agent.open(`<input aria-label="Due" onfocus="month.hidden = false" onblur="this.value = ''">
    <div id="month" hidden style="position:absolute"><button>1</button></div>`);
  expect(await agent.fails('Fill', fields('Due', 'soon'))).toContain('did not keep');
});
