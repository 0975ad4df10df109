import { describe, expect, it } from 'vitest';
import { SAY, refOf, useAgent } from './agent.ts';

const agent = useAgent();

describe('a click', () => {
  it('is real input, with any button, count and modifier', async () => {
    await agent.open(`${SAY}<button id="b">Go</button><script>for (const type of ['click', 'dblclick', 'contextmenu'])
      b.addEventListener(type, (event) => say([type, event.isTrusted, event.shiftKey].join()))</script>`);
    expect(await agent.ok('Click', { selector: '#b', modifiers: ['shift'] })).toContain('"click,true,true"');
    expect(await agent.ok('Click', { selector: 'text=go', count: '2' })).toContain('"dblclick,true,false"');
    expect(await agent.ok('Click', { selector: '//button', button: 'Right' })).toContain('"contextmenu,true,false"');
  });

  it('goes to a point, if that is in the viewport', async () => {
    await agent.open(
      `${SAY}<canvas style="position:fixed;inset:0" width="500" height="500" onclick="say(event.clientX + ',' + event.clientY)"></canvas>`,
    );
    expect(await agent.ok('Click', { x: 321, y: 123 })).toContain('"321,123"');
    expect(await agent.fails('Click', { x: 5000, y: 1 })).toContain('outside the 1280x720 viewport');
  });

  it('names a cover that came after the outline, and clicks nothing', async () => {
    const page = await agent.open(
      `<button onclick="fetch('/clicked')">Buy</button><script>setTimeout(() => {
      document.body.insertAdjacentHTML('beforeend', '<div id="veil" style="position:fixed;inset:0" onclick="fetch(\\'/clicked\\')"></div>'); fetch('/covered'); }, 600)</script>`,
      { '/covered': '' },
    );
    await expect.poll(() => agent.site.requests).toContain('/covered');
    expect(await agent.fails('Click', { ref: refOf(page, 'Buy') })).toMatch(/button "Buy" is covered by .*veil/);
    expect(agent.site.requests).not.toContain('/clicked');
  });

  it('is not given to a cover that appears as the pointer arrives', async () => {
    await agent.open(
      `<button onmouseover="trap.hidden=false">Buy</button><div id="trap" hidden style="position:fixed;inset:0" onclick="fetch('/trapped')">Subscribe</div>`,
    );
    expect(await agent.fails('Click', { text: 'Buy' })).toContain('Subscribe');
    expect(agent.site.requests).not.toContain('/trapped');
  });

  it('reaches a styled checkbox, a half-covered button and one under a sticky bar', async () => {
    await agent.open(`<header style="position:fixed;top:0;height:450px;left:0;right:0;background:#eee">${SAY}</header><div style="height:1500px"></div>
      <input type="checkbox" id="c" style="position:absolute;opacity:0;width:0;height:0"><label for="c">Agree</label>
      <div style="position:relative"><button style="width:200px" onclick="say('half')">Half</button><i style="position:absolute;left:0;width:150px;height:40px"></i></div><div style="height:1500px"></div>`);
    expect(await agent.ok('Click', { text: 'Agree' })).toMatch(/checkbox "Agree" \[e\d+\] checked/);
    expect(await agent.ok('Click', { text: 'Half' })).toContain('"half"');
  });

  it('waits for a target to appear, be enabled and stop moving', async () => {
    await agent.open(`${SAY}<style>@keyframes slide { from { margin-left: 900px } }</style><script>setTimeout(() => {
      document.body.insertAdjacentHTML('beforeend', '<button id="b" disabled>Late</button>');
      b.onclick = () => say('at ' + b.offsetLeft);
      setTimeout(() => { b.disabled = false; b.style.animation = 'slide 400ms'; }, 300); }, 700)</script>`);
    expect(await agent.ok('Click', { text: 'Late' })).toContain('"at 8"');
  });

  it('says why a target cannot be clicked', async () => {
    await agent.open(
      '<button disabled>Off</button><button id="h" hidden>Away</button><select><option>One<option>Two</select>',
    );
    expect(await agent.fails('Click', { text: 'Off' })).toContain('is disabled');
    expect(await agent.fails('Click', { selector: '#h' })).toContain('is hidden');
    expect(await agent.fails('Click', { selector: 'a[' })).toContain('not a valid CSS selector');
    expect(await agent.fails('Click', { selector: 'select' })).toContain(
      'browser_Fill, not by clicking. Its options are ["One","Two"]',
    );
  });

  it('lists the candidates of an ambiguous target', async () => {
    await agent.open(
      `${SAY}<ul><li>Apples <button>Remove</button><li>Pears <button onclick="say('pears removed')">Remove</button></ul>`,
    );
    const refusal = await agent.fails('Click', { text: 'remove' });
    expect(refusal).toContain('2 elements match');
    expect(await agent.ok('Click', { ref: refOf(refusal, 'Pears') })).toContain('"pears removed"');
  });
});

it('opens a menu by hovering, and clicks in it', async () => {
  await agent.open(
    `${SAY}<style>ul { display: none; margin: 0 } nav:hover ul { display: block }</style><nav><span>Account</span><ul><li><a href="#" onclick="say('out'); return false">Sign out</a></ul></nav>`,
  );
  expect(await agent.ok('Hover', { text: 'Account' })).toContain('link "Sign out"');
  expect(await agent.ok('Click', { text: 'Sign out' })).toContain('"out"');
});

it('drags with the drag-and-drop API and with pointer events', async () => {
  await agent.open(`${SAY}<div draggable="true" ondragstart="event.dataTransfer.setData('text', 'card')">Card</div>
    <div style="margin-top:200px;height:60px" ondragover="event.preventDefault()" ondrop="say('dropped ' + event.dataTransfer.getData('text'))">Done</div>
    <input type="range" value="0" style="position:fixed;left:100px;top:400px;width:200px;margin:0" onchange="say('slid to ' + this.value)">`);
  expect(await agent.ok('Drag', { from: { text: 'Card' }, to: { text: 'Done' } })).toContain('"dropped card"');
  expect(await agent.ok('Drag', { from: { x: 105, y: 408 }, to: { x: 400, y: 408 } })).toContain('"slid to 100"');
});

it('drops only once a list has made room', async () => {
  await agent.open(`${SAY}<p id="card" style="user-select:none">Card</p><p id="place" style="margin-top:200px">Place</p><script>let room, over;
    place.onpointerenter = () => setTimeout(() => (room = true), 200);
    place.onpointermove = () => (over = room);
    onpointerup = () => say(over ? 'taken' : 'too early')</script>`);
  expect(await agent.ok('Drag', { from: { text: 'Card' }, to: { text: 'Place' } })).toContain('"taken"');
});

it('scrolls a screen, and shows what loads on the way', async () => {
  await agent.open(
    `<div style="height:1000px">Top</div><p id="end">…</p><div style="height:900px"></div><script>
    new IntersectionObserver(async ([entry]) => { if (entry.isIntersecting) end.textContent = await (await fetch('/more')).text(); }).observe(end)</script>`,
    { '/more': (_request, response) => response.end('More stories') },
  );
  expect(await agent.ok('Scroll')).toMatch(/^Scrolled down 648 px[^]*"More stories"/);
});

it('resizes the viewport, for the page and for screenshots', async () => {
  await agent.open(`${SAY}<script>onresize = () => say(innerWidth + 'x' + innerHeight)</script>`);
  expect(await agent.ok('Resize', { width: 390, height: 800 })).toContain('"390x800"');
  const png = Buffer.from(JSON.parse(await agent.ok('Screenshot')).ScreenshotBase64, 'base64');
  expect([png.readUInt32BE(16), png.readUInt32BE(20)]).toEqual([390, 800]);
});
