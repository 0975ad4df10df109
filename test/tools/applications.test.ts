// Kinds of page that wikis, trackers and dashboards have.
import { expect, it } from 'vitest';
import { SAY, answerAfter, contentOf, refOf, useAgent } from './agent.ts';

const agent = useAgent();

it('lists a drawn checkbox once, a heading without brackets, and no dead handle', async () => {
  const page = await agent.open(`<h2>Hours<span>[<a href="#">edit</a>]</span></h2>
    <span style="position:relative"><input id="minor" type="checkbox" style="position:absolute;opacity:0;z-index:1;margin:0"><span
      style="display:inline-block;width:14px;height:14px;border:1px solid;cursor:pointer"></span></span><label for="minor">Minor</label>
    <div class="sash disabled" aria-disabled="true" onclick="" style="height:4px"></div>`);
  expect(contentOf(page)).toBe('heading "Hours"\nlink "edit" [e]\ncheckbox "Minor" [e] unchecked');
});

it('finds a drawn list that is labelled by its own choice, by the words before it', async () => {
  await agent.open(`<div><label>Time zone:</label> <span role="combobox" tabindex="0" aria-labelledby="choice" aria-controls="list"
    onclick="list.hidden = false"><span id="choice">UTC</span></span></div>
    <ul id="list" role="listbox" hidden onclick="choice.textContent = event.target.textContent; hidden = true">
    <li role="option">UTC<li role="option">Paris</ul>`);
  expect(await agent.ok('Fill', { fields: [{ label: 'Time zone', value: 'Paris' }] })).toContain('combobox "Paris"');
});

it('takes a list that moves its choice elsewhere as filled, and not one that refuses it', async () => {
  await agent.open(`<ul id="filters"></ul><select aria-label="Add filter"
    onchange="filters.innerHTML = '<li>' + (value === 'Owner' ? 'Owner is not allowed' : value); value = ''">
    <option value="">Choose<option>Priority<option>Owner</select>`);
  const add = (value) => ({ fields: [{ label: 'Add filter', value }] });
  expect(await agent.ok('Fill', add('Priority'))).toContain('The page took it as a choice');
  expect(await agent.fails('Fill', add('Owner'))).toContain('did not keep');
});

it.each([
  ['fetch', 'fetch(url).then((response) => response.text())'],
  [
    'XMLHttpRequest',
    `new Promise((done) => { const request = new XMLHttpRequest(); request.open('GET', url); request.onload = () => done(request.response); request.send(); })`,
  ],
])('does not wait for a long poll by %s, but for a slow request to the same feed', async (_name, get) => {
  const page = await agent.open(
    `${SAY}<button onclick="get('/events?all').then(say)">All</button>
    <script>const get = (url) => ${get}; get('/events?limit=1').then(say).then(() => get('/events?since=1'))</script>`,
    {
      '/events': (request, response) => {
        if (request.url.endsWith('all')) answerAfter(400, 'Everything')(request, response);
        else if (request.url.endsWith('limit=1')) answerAfter(20, 'Latest')(request, response);
      },
    },
  );
  expect(page).toMatch(/^(?!.*busy).*"Latest"/s);
  expect(await agent.ok('Click', { text: 'All' })).toContain('"Everything"');
});

it('does not list a redrawn toolbar as changed, and its refs still work', async () => {
  const page = await agent.open(`${SAY}<div id="bar"></div><script>
    const draw = () => bar.innerHTML = ['Back', 'Split'].map((name) => '<button onclick="say(textContent + \\'ed\\'); draw()">' + name + '</button>').join('');
    draw()</script>`);
  for (const name of ['Back', 'Split', 'Back']) {
    const reply = await agent.ok('Click', { ref: refOf(page, name) });
    expect(reply).toContain(`"${name}ed"`);
    expect(reply).not.toMatch(/^[~+-] button/m);
  }
});

it('goes on with a batch on a page that is never done loading, and says so once', async () => {
  Object.assign(agent.site.routes, {
    '/board': `${SAY}<button onclick="say('Added'); this.ariaBusy = true">Add</button><script>fetch('/held')</script>`,
    '/held': () => {},
  });
  const steps = [
    { tool: 'OpenUrl', args: { url: `${agent.site.url}/board` } },
    { tool: 'Click', args: { text: 'Add' } },
  ];
  const reply = await agent.ok('Batch', { steps });
  expect(reply).toContain('"Added"');
  expect(reply.match(/still busy/g)).toHaveLength(1);
});

it('waits while a bare backdrop blocks the page', async () => {
  await agent.open(`${SAY}<p>Folders</p><button onclick="save()">Save</button><script>function save() {
    document.body.insertAdjacentHTML('beforeend', '<div id="shade" class="backdrop" style="position:fixed;inset:0;background:#0008"></div>');
    setTimeout(() => { shade.remove(); say('Saved'); }, 700);
  }</script>`);
  expect(await agent.ok('Click', { text: 'Save' })).toContain('"Saved"');
});

it('waits for a backdrop that fades after its dialog, however much else has changed', async () => {
  await agent.open(`${SAY}${'<i>Folder</i>'.repeat(250)}
    <div id="shade" class="backdrop" style="position:fixed;inset:0;background:#0008;transition:opacity .3s"></div>
    <div id="box" style="position:fixed;inset:30%;background:#fff;transition:opacity .1s"><button onclick="save()">Save</button></div>
    <script>
      function save() { for (const row of document.querySelectorAll('i')) row.title = 'Saved'; box.style.opacity = 0; }
      box.ontransitionend = () => { box.remove(); shade.style.opacity = 0; };
      shade.ontransitionend = () => { shade.remove(); say('Closed'); };
    </script>`);
  expect(await agent.ok('Click', { text: 'Save' })).toContain('"Closed"');
});
