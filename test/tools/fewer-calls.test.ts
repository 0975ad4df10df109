import { beforeEach, describe, expect, it } from 'vitest';
import { SAY, refOf, useAgent } from './agent.ts';

const agent = useAgent();
const sent = () => agent.site.requests.filter((request) => request.startsWith('/sent'));
beforeEach(() => {
  agent.site.requests.length = 0;
  agent.site.routes['/sent'] = '<h1>Thank you</h1><button>Send</button>';
});

const form = (inside) => `<form action="/sent"><label>Name <input name="name"></label>${inside}</form>`;
const name = [{ label: 'Name', value: 'Ann' }];

describe('submit', () => {
  it.each([
    ['its button', '<button>Send</button>', true, 'Clicked button "Send".', '/sent?name=Ann'],
    ['Enter, where it has none', '', 'TRUE', 'Pressed Enter.', '/sent?name=Ann'],
    [
      'the button that goes on',
      '<button name="back">Back</button><button name="next">Next</button>',
      true,
      '"Next"',
      '/sent?name=Ann&next=',
    ],
    [
      'a button by its text',
      '<button>Save</button><button name="draft">Draft</button>',
      'Draft',
      '"Draft"',
      '/sent?name=Ann&draft=',
    ],
    [
      'a button by a selector',
      '<button>Save</button><button id="b" name="b">B</button>',
      '#b',
      '"B"',
      '/sent?name=Ann&b=',
    ],
    [
      'a button as a target',
      '<button>Save</button><button name="b">B</button>',
      { text: 'B' },
      '"B"',
      '/sent?name=Ann&b=',
    ],
  ])('sends a form by %s', async (_how, buttons, submit, said, request) => {
    await agent.open(form(buttons));
    const reply = await agent.ok('Fill', { fields: name, submit });
    expect(reply.split('\n')[0]).toContain(said);
    expect(reply).toContain('heading "Thank you"');
    expect(sent()).toEqual([request]);
  });

  it('adds no line to a text area, and waits for a button that the text enables', async () => {
    await agent.open(`<div><textarea aria-label="Note" id="note" oninput="setTimeout(() => (post.disabled = false), 100)"></textarea>
      <button>Cancel</button><button id="post" disabled onclick="say(JSON.stringify(note.value))">Post</button></div>${SAY}`);
    expect(await agent.ok('Fill', { fields: [{ label: 'Note', value: 'Hello' }], submit: true })).toContain(
      '"\\"Hello\\""',
    );
  });

  it('sends nothing when a value was not kept, or the button is in doubt or missing', async () => {
    await agent.open(form('<label>Code <input oninput="this.value = 0"></label><button>Send</button>'));
    const fields = [...name, { label: 'Code', value: 'x' }];
    expect(await agent.fails('Fill', { fields, submit: true })).toContain('Nothing was pressed');
    await agent.open(form('<button>Back</button><button>Save</button><button>Publish</button>'));
    expect(await agent.fails('Fill', { fields: name, submit: true })).toMatch(
      /^Filled .*Nothing was pressed.*"Save" \[e\d+\], button "Publish"/,
    );
    await agent.ok('Fill', { fields: name, submit: false });
    expect(sent()).toEqual([]);
  });

  it('does not press on the next page, when the form has sent itself', async () => {
    await agent.open(
      form('<button>Send</button>').replace('name="name"', 'name="name" oninput="setTimeout(() => form.submit(), 50)"'),
    );
    expect(await agent.fails('Fill', { fields: name, submit: 'Send' })).toContain('heading "Thank you"');
    expect(sent()).toHaveLength(1);
  });
});

describe('count', () => {
  it('presses a key so many times', async () => {
    await agent.open('<input type="number" aria-label="Guests" value="1" autofocus>');
    await agent.ok('Click', { selector: 'input' });
    expect(await agent.ok('Key', { key: 'ArrowUp', count: '12' })).toMatch(/^Pressed ArrowUp 12 times\.[^]*value="13"/);
    expect(await agent.fails('Key', { key: 'ArrowUp', count: 501 })).toContain('count');
  });

  it('stops at a dialog or a navigation, and says how far it got', async () => {
    await agent.open(`<script>let count = 0; onkeydown = () => ++count === 2 && alert('Enough')</script>Keys`);
    expect(await agent.fails('Key', { key: 'Escape', count: 5 })).toContain('2 of 5 times');
    await agent.ok('Dialog', { accept: true });
    await agent.open(`<script>onkeydown = () => (location = '/sent')</script>Keys`);
    expect(await agent.fails('Key', { key: 'Escape', count: 50 })).toContain('heading "Thank you"');
    expect(sent()).toHaveLength(1);
  });
});

describe('a batch', () => {
  const click = (text) => ({ tool: 'Click', args: { text } });
  const THEN = `<button onclick="fetch('/sent')">Then</button>`;

  it('gives one reply, with all that its steps changed', async () => {
    await agent.open(
      `<button onclick="this.after('One')">A</button><hr><button onclick="this.after('Two')">B</button><hr><input aria-label="Name">`,
    );
    const reply = await agent.ok('Batch', {
      steps: [click('A'), { name: 'browser_click', input: '{"text":"B"}' }, { tool: 'fill', fields: name }],
    });
    expect(reply).toMatch(
      /^Clicked button "A"\. Clicked button "B"\. Filled textbox "Name"\.\nUntrusted[^\n]*\n\+ "One"\n\+ "Two"\n~ textbox[^\n]*$/,
    );
  });

  it('goes on by words through a link, a dialog and a modal, and may end with a reading', async () => {
    const next = `<button onclick="confirm('Sure?') && box.showModal()">Begin</button><dialog id="box">${form('<button>Send</button>')}</dialog>`;
    await agent.open('<a href="/next">Next</a>', { '/next': next });
    const steps = [click('Next'), click('Begin'), { tool: 'Dialog', args: { accept: true } }];
    const reply = await agent.ok('Batch', {
      steps: [...steps, { tool: 'Fill', args: { fields: name, submit: true } }, { tool: 'GetPageText' }],
    });
    expect(reply).toMatch(/confirm dialog said "Sure\?"[^]*heading "Thank you"[^]*"Text":"[^"]*Thank you/);
    expect(sent()).toEqual(['/sent?name=Ann']);
  });

  it.each([
    ['a dialog', `<button onclick="confirm('Sure?')">First</button>`, 'Sure?'],
    ['an alert', `<button onclick="said.role = 'alert'; say('Out of stock')">First</button>${SAY}`, 'Out of stock'],
    [
      'an error beside a field',
      `<button onclick="said.className = 'field-error'; say('Too short')">First</button>${SAY}`,
      'Too short',
    ],
    ["the browser's validation", '<form><input required><button>First</button></form>', 'holds the form back'],
    ['a failed request', `<button onclick="fetch('/missing')">First</button>`, 'HTTP 404'],
    ['a script error', `<button onclick="broken()">First</button>`, 'broken is not defined'],
    ['a new tab', `<a href="/then" target="_blank">First</a>`, 'opened tab'],
  ])('stops at %s', async (_what, first, told) => {
    await agent.open(first + THEN, { '/then': THEN });
    const reply = await agent.fails('Batch', { steps: [click('First'), { tool: 'Inspect' }, click('Then')] });
    expect(reply).toMatch(/^Stopped after step 1 of 3\. Clicked .*\n.*remaining 2 steps were not tried/);
    expect(reply).toContain(told);
    await agent.call('Dialog', { accept: false });
    expect(sent()).toEqual([]);
  });

  it('presses no key and no point on a page that was not seen', async () => {
    await agent.open('<a href="/keys">Next</a>', {
      '/keys': `<script>onkeydown = onclick = () => fetch('/sent')</script>Keys`,
    });
    expect(await agent.fails('Batch', { steps: [click('Next'), { tool: 'Key', args: { key: 'Delete' } }] })).toContain(
      'Another page',
    );
    await agent.ok('Back');
    await agent.fails('Batch', { steps: [click('Next'), { tool: 'Click', args: { x: 9, y: 9 } }] });
    expect(sent()).toEqual([]);
  });

  it('refuses a ref whose meaning an earlier step has changed', async () => {
    const outline = await agent.open(
      `<button onclick="this.textContent = this.textContent === 'Follow' ? 'Block' : fetch('/sent')">Follow</button>`,
    );
    const step = { tool: 'Click', args: { ref: refOf(outline, 'Follow') } };
    expect(await agent.fails('Batch', { steps: [step, step] })).toMatch(
      /^Stopped at step 2 of 2\. Clicked button "Follow"\./,
    );
    expect(sent()).toEqual([]);
  });

  it('does nothing if any step is wrongly written', async () => {
    await agent.open(THEN);
    expect(await agent.fails('Batch', { steps: [click('Then'), { tool: 'Key' }] })).toContain('browser_Key in step 2');
    expect(await agent.fails('Batch', { steps: [click('Then'), { tool: 'Batch' }] })).toContain(
      '"Batch" cannot be a step',
    );
    expect(await agent.fails('Batch', { steps: Array(21).fill(click('Then')) })).toContain('20');
    expect(sent()).toEqual([]);
  });

  it('lets no other call in between, and says what was done when it is cancelled', async () => {
    await agent.open(
      `${['A', 'B', 'C'].map((letter) => `<button onclick="said.append('${letter}')">${letter}</button>`).join('')}${SAY}${THEN}`,
    );
    const [, reply] = await Promise.all([
      agent.ok('Batch', { steps: [click('A'), click('B')] }),
      agent.ok('Click', { text: 'C' }),
    ]);
    expect(reply).toContain('"ABC"');

    const call = new AbortController();
    const steps = [click('Then'), { tool: 'Wait', args: { ms: 20_000 } }, click('Then')];
    const running = agent.channel.ExecuteServerTool('browser_Batch', { steps }, { Signal: call.signal });
    await expect.poll(sent).toHaveLength(1);
    call.abort();
    expect((await running).Output).toMatch(/^Stopped at step \d of 3\..*Interrupted/);
    expect(sent()).toHaveLength(1);
  });
});
