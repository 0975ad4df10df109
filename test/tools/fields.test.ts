import { describe, expect, it } from 'vitest';
import { bundledApp } from '../../fixtures/src/bundled-app.ts';
import { SAY, answerAfter, refOf, useAgent } from './agent.ts';

const agent = useAgent();
const fields = (values) => ({ fields: Object.entries(values).map(([label, value]) => ({ label, value })) });
const openApp = async (name, routes) =>
  agent.open(
    '<style>[contenteditable] { white-space: pre-wrap; min-height: 40px }</style><main></main><output></output><script src="/app.js"></script>',
    { '/app.js': await bundledApp(name), ...routes },
  );

describe('filling', () => {
  it('reaches the state of a React app', async () => {
    await openApp('react-form', { '/search': answerAfter(150, '3 boats found') });
    const filled = await agent.ok(
      'Fill',
      fields({ name: 'Zoë 李 🚢', plan: 'team', terms: true, day: '2027-03-09', phone: '5551234' }),
    );
    expect(filled).toContain('State: Zoë 李 🚢|Team|true|2027-03-09|(555) 1234|');
    expect(filled).toContain('The page changed the value: textbox "phone" holds "(555) 1234"');
    expect(await agent.ok('Type', { selector: '[aria-label=query]', text: 'boat' })).toContain('"3 boats found"');
    expect(await agent.ok('Fill', fields({ name: '', terms: false }))).toContain('State: |Team|false|');
  });

  it.each(['lexical-editor', 'quill-editor'])('reaches the model of a %s, newlines included', async (app) => {
    const ref = refOf(await openApp(app), 'textbox');
    await agent.ok('Fill', { fields: [{ ref, value: 'A draft' }] });
    expect(await agent.ok('Fill', { fields: [{ ref, value: 'Dear all,\r\n你好\nBye' }] })).toContain(
      '"Model: Dear all, / 你好 / Bye"',
    );
    expect(await agent.ok('Type', { ref, text: ' now' })).toContain('/ Bye now"');
  });

  it('sets radios, multiple selects, times, ranges and a select that depends on another', async () => {
    await agent.open(`${SAY}<form oninput="say([...new FormData(this).values()].join())">
      <fieldset><legend>Speed</legend><label><input type="radio" name="s" value="slow">Slow</label><label><input type="radio" name="s" value="fast">Express</label></fieldset>
      <select aria-label="Extras" name="e" multiple><option>Box<option>Bow<option>Card</select>
      <input aria-label="At" name="t" type="time"><input aria-label="Level" name="l" type="range">
      <select aria-label="Country" onchange="setTimeout(() => city.add(new Option('Lyon')), 200)"><option><option>France</select>
      <select aria-label="City" id="city" name="c"><option></select></form>`);
    const output = await agent.ok(
      'Fill',
      fields({ Speed: 'express', Extras: ['Box', 'Card'], At: '2:30 PM', Level: 70, Country: 'France', City: 'Lyon' }),
    );
    expect(output).toContain('"fast,Box,Card,14:30,70,Lyon"');
  });

  it('spreads a code over one-digit boxes', async () => {
    const page = await agent.open(`${SAY}<div id="code">${'<input maxlength="1" size="1">'.repeat(6)}</div>
      <script>code.oninput = ({ target }) => { target.nextElementSibling?.focus(); say([...code.children].map((box) => box.value).join('')); }</script>`);
    expect(await agent.ok('Fill', { fields: [{ ref: refOf(page, 'textbox'), value: '049 817' }] })).toContain(
      '"{{one-time-code}}"',
    );
  });

  it('chooses from a list that the page draws itself', async () => {
    await agent.open(`<div role="combobox" aria-label="Colour" id="box" tabindex="0" onclick="list.hidden=false">None</div>
      <ul role="listbox" id="list" hidden onclick="box.textContent=event.target.textContent; this.hidden=true"><li role="option">Red<li role="option">Teal</ul>`);
    expect(await agent.ok('Fill', fields({ Colour: 'teal' }))).toContain('value="Teal"');
  });

  it('fails when the page does not keep a value, and never shows a password', async () => {
    await agent.open(`<input aria-label="Short" maxlength="3"><input aria-label="Whole" oninput="this.value=this.value.replace('.','')">
      <input aria-label="Reset" onblur="setTimeout(() => this.value='', 100)"><input aria-label="Pin" type="password" maxlength="4">`);
    expect(await agent.fails('Fill', fields({ Short: 'abcdef' }))).toContain('holds "abc" instead');
    expect(await agent.fails('Fill', fields({ Whole: '12.5' }))).toContain('holds "125" instead');
    expect(await agent.fails('Fill', fields({ Reset: 'gone' }))).toContain('holds "" instead');
    const pin = await agent.fails('Fill', fields({ Pin: 'hunter2' }));
    expect(pin).toContain('holds 4 characters');
    expect(pin).not.toContain('hunt');
  });

  it('stops at a field that cannot take its value, and says how far it got', async () => {
    await agent.open(
      '<input aria-label="A"><input aria-label="When" type="date"><select aria-label="Size"><option>Small</select>',
    );
    expect(await agent.fails('Fill', fields({ A: 'x', When: '03/04/2027' }))).toMatch(
      /^Filled 1 of 2 fields.*\n.*ambiguous/,
    );
    expect(await agent.fails('Fill', fields({ Size: 'Huge' }))).toContain('It offers "Small"');
  });

  it('follows a select that submits its form', async () => {
    await agent.open(
      '<form action="/sorted"><select aria-label="Sort" name="by" onchange="this.form.submit()"><option>Name<option>Price</select></form>',
      { '/sorted': answerAfter(100, '<h1>Sorted</h1>') },
    );
    expect(await agent.ok('Fill', fields({ Sort: 'Price' }))).toContain('heading "Sorted"');
  });
});

describe('typing', () => {
  it('sends a key event for each character, after what the field holds, and submits', async () => {
    await agent.open(
      `<form action="/done"><input name="q" value="a" onkeydown="keys.value += event.key.length < 3 ? event.key : ''"><input type="hidden" id="keys" name="keys"></form>`,
      { '/done': '<h1>Done</h1>' },
    );
    const output = await agent.ok('Type', { selector: '[name=q]', text: 'B.-é你🚢', submit: true });
    expect(output).toContain('heading "Done"');
    expect(Object.fromEntries(new URL(agent.site.requests.at(-1), agent.site.url).searchParams)).toEqual({
      q: 'aB.-é你🚢',
      keys: 'B.-é你🚢',
    });
  });

  it('takes chords as people write them', async () => {
    await agent.open('<input value="old" aria-label="First"><input aria-label="Second">');
    await agent.ok('Click', { selector: 'input:first-child' });
    await agent.ok('Key', { key: 'ctrl+a' });
    expect(await agent.ok('Type', { text: 'new' })).toContain('value="new"');
    expect(await agent.ok('Key', { key: 'TAB' })).toContain('The focus is on textbox "Second"');
    expect(await agent.fails('Key', { key: 'Hyperspace' })).toContain('Unknown key');
  });

  it('never claims to have typed into nothing', async () => {
    await agent.open(`<button onclick="fetch('/pressed')">Go</button><input type="number" aria-label="Count">`);
    expect(await agent.fails('Type', { text: 'x' })).toContain('No field has the focus');
    expect(await agent.fails('Type', { selector: 'button', text: ' ' })).toContain('takes no text');
    expect(await agent.fails('Type', { selector: 'input', text: 'abc' })).toContain('did not take');
    expect(agent.site.requests).not.toContain('/pressed');
  });

  it("reaches a field in another site's frame, and then one beside it", async () => {
    const field = (name) => `<input id="${name}" aria-label="${name}">`;
    await agent.open(`${field('outer')}<iframe src="${agent.site.crossSiteUrl}/card"></iframe>`, {
      '/card': field('inner'),
    });
    for (const [name, value] of [
      ['inner', 'a'],
      ['outer', 'a'],
      ['inner', 'aa'],
    ]) {
      expect(await agent.ok('Type', { selector: `#${name}`, text: 'a' })).toMatch(
        new RegExp(`"${name}" .* value="${value}"`),
      );
    }
  });

  it('keeps what was typed out of the event stream', async () => {
    const events = [];
    const unsubscribe = agent.handle.Session.Subscribe((event) => events.push(event));
    await agent.open('<input aria-label="Note" maxlength="9"><select aria-label="Kind"><option>One</select>');
    await agent.call('Type', { selector: 'input', text: 'canary' });
    await agent.call('Fill', fields({ Note: 'canary canary', Kind: 'canary' }));
    unsubscribe();
    expect(events.filter(({ Type }) => Type === 'tool')).toHaveLength(3);
    expect(JSON.stringify(events)).not.toContain('canary');
  });
});
