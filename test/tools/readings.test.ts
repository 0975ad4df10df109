import { findSame } from '@wheelhouse/base';
import { describe, expect, it } from 'vitest';
import { SAY, contentOf, refOf, useAgent } from './agent.ts';

const agent = useAgent();
const outlineOf = async (html, routes?) => contentOf(await agent.open(html, routes));
const css = (text) => (_request, response) => response.writeHead(200, { 'content-type': 'text/css' }).end(text);
const TICK = '<svg width="12" height="12"><path d="M1 6l4 4 6-8" fill="none" stroke="#000"/></svg>';

describe('text that CSS draws', () => {
  it.each([
    [
      'attributes in a row',
      `<style>[data-n]::before{content:attr(data-n)}</style><table><tr><td data-n="12"><td><b data-n="-"></b><td>old<tr><td data-n="12"><td><b data-n="+"></b><td>new</table>`,
      'table\n row "12 | - | old"\n row "12 | + | new"',
    ],
    [
      'nested rules, variables and alternative text',
      `<style>@media screen{p{&.price::before{content:"$"} &::after{content:var(--unit)}}} i::before{content:"★" / "Starred"} u::before{content:"New" / ""}
      button::before{content:"Save \\"all\\""}</style><p class="price" style="--unit:' a month'">9</p><div><i></i><u>Tea</u></div><button></button>`,
      '"$9 a month"\n"Starred Tea"\nbutton "Save \\"all\\"" [e]',
    ],
    [
      'no decoration',
      `<style>a+a::before{content:"/"} li::before{content:"- "} div::after{content:".";display:block} i::before{content:"\\f1f8"} b::before{content:"home";font-family:"Material Icons"}
      summary::after{content:"+"} p::after{content:"Tip";opacity:0} button::before{content:"×"}</style>
      <a href="#">A</a><a href="#">B</a><ul><li>One<li>Two</ul><div><i></i><b></b><q>Hi</q></div><details><summary>More</summary></details><p>End</p><button title="Close"></button>`,
      'link "A" [e]\nlink "B" [e]\n"One"\n"Two"\n"Hi"\nbutton "More" [e] collapsed\n"End"\nbutton "Close" [e]',
    ],
    [
      'list markers',
      `<ol start="3"><li><p>Mix</p><li hidden>No<li value="9"><a href="#">Bake</a><ol type="a"><li>Wait</ol></ol><ol reversed type="I"><li>Two<li>One</ol>`,
      '"3. Mix"\n"9."\nlink "Bake" [e]\n"a. Wait"\n"II. Two"\n"I. One"',
    ],
    [
      'counters',
      `<style>ul{counter-reset:n} li::before{counter-increment:n;content:counters(n,".") " "} body{counter-reset:h 4} h2{counter-increment:h} h2::before{content:"Part " counter(h,upper-roman) ": "}</style>
      <h2>Use</h2><ul><li>A<ul><li>B<li>C</ul><li>D</ul>`,
      'heading "Part V: Use"\n"1 A"\n"1.1 B"\n"1.2 C"\n"2 D"',
    ],
    [
      'a shadow root',
      `<div id="host"></div><script>host.attachShadow({ mode: 'closed' }).innerHTML = '<style>:host::before{content:"Due "} :host b::after{content:" days"}</style><b>3</b>'</script>`,
      '"Due 3 days"',
    ],
    [
      'changes that only tags or tints mark',
      `<p><del style="text-decoration:none">off</del> <ins>on <b>now</b></ins></p><div class="line-removed" style="background:#fee">a = 1</div><div class="line-added" style="background:#dfd">a = 2</div><div class="add">Plain</div>`,
      '"~~off~~ ++on now++"\n"- a = 1"\n"+ a = 2"\n"Plain"',
    ],
  ])('is read with %s', async (_name, html, outline) => {
    expect(await outlineOf(`<!doctype html><meta charset="utf-8">${html}`)).toBe(outline);
  });

  it.each(['url', 'crossSiteUrl'])(
    'is found and clicked far down a long page, with a sheet from %s',
    async (origin) => {
      await agent.open(
        `<link rel="stylesheet" href="${agent.site[origin]}/signs.css">${SAY}${'<p>Filler</p>'.repeat(2100)}<p>Bill <b class="late"></b></p><button data-label="Remind" onclick="say('sent')"></button>`,
        { '/signs.css': css('.late::after{content:"Overdue"} button::before{content:attr(data-label)}') },
      );
      expect(await agent.ok('Inspect', { find: 'overdue' })).toContain('"Bill Overdue"');
      expect(await agent.ok('Click', { text: 'Remind' })).toContain('"sent"');
    },
  );

  it('follows a rule that a script adds, and leaves the name that a stored trace knows', async () => {
    await agent.open(
      `<style></style><button onclick="document.styleSheets[0].insertRule('button::after{content:&quot; now&quot;}')">Go</button>`,
    );
    expect(await agent.ok('Click', { text: 'Go' })).toContain('~ button "Go now"');
    const { Elements } = await agent.handle.Session.ExecuteAction({ Kind: 'elements' });
    expect(findSame({ Role: 'button', Name: 'Go' }, Elements)).toMatchObject({ Name: 'Go now' });
  });
});

describe('what a person can click', () => {
  it.each([
    'role="menu" tabindex="0" aria-haspopup="menu"',
    'role="tablist" style="cursor:pointer"',
    'role="toolbar"',
    '',
  ])('includes a trigger with its menu inside (%s)', async (attributes) => {
    const items = ['Profile', 'Settings', 'Leave'].map((name) => `<a href="#">${name}</a>`).join(' ');
    const page =
      await agent.open(`<div id="t" ${attributes}>ada<div hidden style="position:absolute">${items}</div></div>
        <script>t.addEventListener('click', () => t.lastChild.toggleAttribute('hidden'))</script>`);
    expect(contentOf(page)).toBe('clickable "ada" [e]');
    expect(await agent.ok('Click', { text: 'ada' })).toMatch(/\n {2}clickable "ada".*\n\+ {2}link "Profile"/);
    expect(await agent.ok('Click', { ref: refOf(page, 'ada') })).toMatch(
      /gone\):\n- link "Profile" and 2 lines with it$/,
    );
  });

  it('shows ticks, and not highlights, in a list of links', async () => {
    const page =
      await outlineOf(`<style>a:not(.on) svg{visibility:hidden}</style><div role="combobox" aria-expanded="true">Owner<div role="listbox">
      <a href="#" class="selected">${TICK} ada</a><a href="#" class="on">${TICK} bob</a></div></div>
      <div role="menu"><p role="menuitem">${TICK} Mark as done</p><p role="menuitem"><svg width="9" height="9"><path d="M1 1l4 4 4-4"/></svg> Move</p></div>`);
    expect(page).toContain('combobox [e] value="Owner" expanded');
    expect(page).toContain('link "ada" [e] unchecked\n  link "bob" [e] checked');
    expect(page).toMatch(/"Mark as done" \[e\]\n menuitem "Move" \[e\]$/);
  });

  it.each([
    ['each listens', `for (const seat of document.querySelectorAll('rect')) seat.addEventListener('click', pick)`],
    ['the drawing listens', `plan.addEventListener('click', pick)`],
    ['a box around it listens', `plan.parentNode.onclick = pick`],
  ])('includes shapes, by colour and place, if %s', async (_name, script) => {
    const page =
      await agent.open(`<div><svg id="plan" width="160" height="60"><g><rect x="10" y="10" width="20" height="20" fill="green"/>
      <rect x="50" y="10" width="20" height="20" fill="oklch(0.6 0.24 27)"/><rect x="90" y="10" width="20" height="20" fill="#999"><title>C3</title></rect></g></svg></div>${SAY}
      <script>const pick = ({ target }) => say('seat ' + target.getAttribute('x')); ${script}</script>`);
    expect(contentOf(page)).toMatch(
      /clickable \[e\] green at=28,28\n *clickable \[e\] red at=68,28\n *clickable "C3" \[e\] grey$/,
    );
    expect(await agent.ok('Click', { text: 'red' })).toContain('"seat 50"');
    expect(await agent.ok('Click', { ref: refOf(await agent.ok('Inspect', { find: 'green' }), 'green') })).toContain(
      '"seat 10"',
    );
  });

  it('includes groups and thin lines, and gives an idle drawing one line', async () => {
    const node = (x, name) =>
      `<g transform="translate(${x})"><rect width="60" height="30" fill="gold"/><text y="20">${name}</text></g>`;
    const page =
      await agent.open(`<svg id="flow" width="300" height="60"><g>${node(0, 'In')}${node(200, 'Out')}</g><path id="wire" d="M60 15H200" stroke="blue" stroke-width="3" fill="none"/></svg>
      <svg width="90" height="60"><circle r="9"/><circle r="5"/></svg>${SAY}<script>flow.onclick = ({ target }) => say('on ' + target.localName)</script>`);
    expect(contentOf(page)).toMatch(
      /"In" \[e\] yellow\n.*"Out" \[e\] yellow\n.*hint="wire" blue at=138,23\nimg at=\d+,8 size=90x60$/,
    );
    expect(await agent.ok('Click', { ref: refOf(page, 'wire') })).toContain('"on path"');
  });

  it.each([
    ['list', '<ul><li><input type="checkbox" hidden>docs<ul><li>a.txt<li>b.txt<li>c.txt</ul><li>notes</ul>'],
    ['table', '<table><tr><th>Name<th>Size<tr><td>docs<td>2<tr><td>notes<td>3</table>'],
    [
      'boxes',
      `<div>${['docs', 'notes'].map((name) => `<div class="row" style="display:flex"><div class="cell">${name}</div><div class="cell">2</div></div>`).join('')}</div>`,
    ],
  ])('includes the rows of a %s whose widget listens for them', async (_name, rows) => {
    const page = await agent.open(`<section id="files"><h2>Files</h2>${rows}</section>${SAY}
      <script>files.addEventListener('dblclick', ({ target }) => say('opened ' + target.closest('li,tr,.row').textContent))</script>`);
    expect(page).toMatch(/"notes.*\] double-click/);
    expect(await agent.ok('Click', { ref: refOf(page, '"docs'), count: 2 })).toContain('"opened docs');
  });

  it("leaves out a list under a framework's root", async () => {
    const script = `for (const type of ['click', 'dblclick', 'gotpointercapture']) app.addEventListener(type, () => {})`;
    expect(
      await outlineOf(`<div id="app"><button>Go</button><ul><li>One<li>Two</ul></div><script>${script}</script>`),
    ).toBe('button "Go" [e]\n"One"\n"Two"');
  });

  it.each(['', 'display:none', 'visibility:hidden', 'opacity:0'])(
    'includes the cross on a tab (%s)',
    async (hidden) => {
      const tab = (name) => `<li role="tab">${name}<span class="tab-closeIcon" style="width:12px;height:12px"></span>`;
      const page = await agent.open(`<style>span{display:inline-block} li:not(:hover) span{${hidden}}</style>${SAY}
      <ul role="tablist" id="bar">${tab('a.txt')}${tab('b.txt')}</ul><script>bar.addEventListener('click', ({ target }) => say(target.localName + ' of ' + target.closest('li').textContent))</script>`);
      expect(contentOf(page)).toContain(' tab "a.txt" [e]\n  clickable "Close a.txt" [e]\n');
      expect(await agent.ok('Click', { text: 'Close b.txt' })).toContain('"span of b.txt"');
      expect(await agent.ok('Click', { text: 'a.txt' })).toContain('"li of a.txt"');
    },
  );

  it('includes the areas of an image map', async () => {
    const picture = `data:image/svg+xml,${encodeURIComponent('<svg xmlns="http://www.w3.org/2000/svg" width="200" height="99"/>')}`;
    await agent.open(`${SAY}<p style="height:900px"></p><img src="${picture}" usemap="#m"><map name="m" onclick="event.preventDefault(); say(event.target.alt + ' chosen')">
      <area href="#n" alt="North" coords="0,0,50,50"><area href="#s" alt="South" shape="circle" coords="150,70,9"></map>`);
    expect(await agent.ok('Click', { text: 'South' })).toMatch(/^Clicked link "South"[^]*"South chosen"/);
  });
});

describe('a ref', () => {
  /** The page changes between two calls, so no reply tells of it. */
  async function refAfter(before, after) {
    let events;
    const page = await agent.open(
      `<meta charset="utf-8">${SAY}<div id="it" onclick="say('pressed')">${before}</div><script>const source = new EventSource('/events');
      source.onmessage = () => { it.innerHTML = ${JSON.stringify(after)}; source.close(); }</script>`,
      {
        '/events': (_request, response) =>
          (events = response).writeHead(200, { 'content-type': 'text/event-stream' }).write('\n'),
      },
    );
    await expect.poll(() => events).toBeDefined();
    await new Promise((resolve) => events.on('close', resolve).write('data:\n\n'));
    return refOf(page, 'clickable');
  }

  it.each([
    ['Inbox (3)', 'Inbox (4)'],
    ['Reviews', 'Reviews <span class="badge">2</span>'],
    ['notes.txt', '● notes.txt'],
    ['Draft', 'Draft (unsaved)'],
    ['Tea, 5 minutes ago', 'Tea, 6 minutes ago'],
    ['Sort', 'Sort<ul><li>By name<li>By date</ul>'],
  ])('survives %s becoming %s', async (before, after) => {
    expect(await agent.ok('Click', { ref: await refAfter(before, after) })).toContain('"pressed"');
  });

  it('survives a new age in its row, but not another row', async () => {
    const card = (name, age) => `<p>${name}</p><p>${age} minutes ago</p><button>Edit</button>`;
    expect(await agent.ok('Click', { ref: await refAfter(card('Tea', 5), card('Tea', 6)) })).toContain('"pressed"');
    expect(await agent.fails('Click', { ref: await refAfter(card('Tea', 5), card('Jam', 5)) })).toContain(
      'has changed',
    );
  });

  it.each([
    ['Follow (3)', 'Unfollow (4)'],
    ['Seat 12', 'Seat 13'],
    ['Delete (3)', 'Delete (300)'],
  ])('is refused when %s becomes %s', async (before, after) => {
    expect(await agent.fails('Click', { ref: await refAfter(before, after) })).toContain('has changed');
  });
});

describe('a reply', () => {
  it('tells of a selection, but not of a secret in it', async () => {
    await agent.open(
      `<p>Ferry</p><input aria-label="Card number" oninput="echo.textContent = 'Paid by ' + value"><p id="echo"></p><input aria-label="Town" value="Oslo">`,
    );
    expect(await agent.ok('Click', { x: 15, y: 16, count: 2 })).toContain('(Selected text: "Ferry")');
    await agent.ok('Fill', { fields: [{ label: 'Card number', value: '4242424242424242' }] });
    expect(await agent.ok('Key', { key: 'Control+A' })).not.toMatch(/Selected text|4242/);
    expect(await agent.ok('Key', { key: 'Tab' })).toContain('(Selected text: "Oslo")');
    expect(await agent.ok('Click', { text: 'Paid by', count: 3 })).toContain('(Selected text: "Paid by {{card}}")');
  });

  it("gives a link's address when it is found or hovered, and only then", async () => {
    expect(
      await agent.open('<a href="/terms?v=2"><b>Terms</b></a><a href="/r?n=4242424242424242">Receipt</a>'),
    ).not.toContain('/terms');
    const address = `"${agent.site.url}/terms?v=2"`;
    expect(await agent.ok('Inspect', { find: 'terms' })).toContain(`href=${address}`);
    expect(await agent.ok('Hover', { text: 'Terms' })).toContain(`It leads to ${address}.`);
    expect(await agent.ok('Hover', { text: 'Receipt' })).toContain('n={{card}}');
  });

  it('has only the changes if most of the page outlasts its address', async () => {
    await agent.open(`<main id="view"><p>One<p>Two<p>Three</p><p id="panel">Old</p><button onclick="history.pushState(0, '', '/b'); panel.remove()">Filter</button></main>
      <button onclick="history.pushState(0, '', '/c'); view.innerHTML = '<p>Four<p>Five'">Next</button>`);
    expect(await agent.ok('Click', { text: 'Filter' })).toMatch(/address is now \S+\/b\n.*\n- "Old"$/);
    expect(await agent.ok('Click', { text: 'Next' })).toContain('Page: ');
  });

  it('lists each day of a calendar once', async () => {
    const days = [8, 9, 10, 11, 12, 13, 14];
    const page = await outlineOf(`<table><tr>${days.map((day) => `<td><button>${day}</button>`).join('')}</table>`);
    expect(page).toBe(`table\n row\n${days.map((day) => `  button "${day}" [e]`).join('\n')}`);
    expect(JSON.parse(await agent.ok('GetPageText')).Text).toBe(days.join(' | '));
  });
});
