import { describe, expect, it } from 'vitest';
import { SAY, answerAfter, useAgent } from './agent.ts';

const agent = useAgent();
const SQUARE = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"><rect width="40" height="40"/></svg>';
const routes = {
  '/square.svg': answerAfter(200, SQUARE, { 'content-type': 'image/svg+xml' }),
  '/worker.js': answerAfter(400, 'postMessage("result")', { 'content-type': 'text/javascript' }),
};
const page = (script, html = '') =>
  `${SAY}<button id="b">Go</button><div id="box"></div>${html}<script>b.onclick = () => { ${script} }</script>`;

describe('the reply waits for', () => {
  const step = (ms) =>
    `const began = Date.now(); const step = () => { const part = (Date.now() - began) / ${ms}; box.style.opacity = part; if (part >= 1) say('result'); return part >= 1; };`;
  const showFor = (html) => `box.innerHTML = '${html}'; setTimeout(() => { box.innerHTML = ''; say('result'); }, 550)`;

  it.each([
    ['a fade by an interval', `${step(200)} const id = setInterval(() => step() && clearInterval(id), 13)`],
    ['a fade by slow timeouts', `${step(350)} (function next() { step() || setTimeout(next, 90); })()`],
    ['a long fade by frames', `${step(800)} (function next() { step() || requestAnimationFrame(next); })()`],
    [
      'a fade by a loop that was running',
      `${step(200)} job = step`,
      '<script>let job; (function loop() { if (job?.()) job = undefined; requestAnimationFrame(loop); })()</script>',
    ],
    ['a flash of colour', `say('going'); said.animate({ color: ['red', 'blue'] }, 150).onfinish = () => say('result')`],
    ['a worker', `new Worker('/worker.js').onmessage = ({ data }) => say(data)`],
    [
      'a picture that it loads ahead',
      `const image = new Image(); image.src = '/square.svg'; image.onload = () => say('result')`,
    ],
    ['the picture of a control', `box.innerHTML = '<a href="#" title="result"><img src="/square.svg?icon"></a>'`],
    ['a busy region', showFor('<p aria-busy="true">Orders</p>')],
    ['a skeleton', showFor('<p class="MuiSkeleton-root" style="height:20px"></p>')],
    ['a progress bar', showFor('<progress></progress>')],
    ['a word', showFor('Loading orders…')],
  ])('%s', async (_name, script, html = '') => {
    await agent.open(page(script, html), routes);
    const output = await agent.ok('Click', { text: 'Go' });
    expect(output).toContain('"result"');
    expect(output).not.toMatch(/still busy|gone again/);
  });

  it('a new page that shows only that it is loading', async () => {
    expect(await agent.open(`${SAY}<script>say('Loading…'); setTimeout(say, 600, 'result')</script>`)).toContain(
      '"result"',
    );
  });
});

it('says that a spinner is still there, and does not wait for it again even if it is redrawn', async () => {
  await agent.open(page(`box.innerHTML = '<p class="spinner" style="height:20px"></p>'`));
  expect(await agent.ok('Click', { text: 'Go' })).toContain('still busy');
  expect(await agent.ok('Click', { text: 'Go' })).not.toContain('busy');
});

it('does not take a level for work in progress', async () => {
  await agent.open(page(`box.innerHTML = '<progress value="2" max="4"></progress><button>Save as…</button>'`));
  expect(await agent.ok('Click', { text: 'Go' })).not.toContain('busy');
});

describe('where the outline is unchanged', () => {
  const SCENE = `<style>.red { color: red } button:focus, .has-focus { color: blue }</style><p id="text">Text</p><p id="light">Live</p>
    <canvas id="board" height="20"></canvas><canvas id="film" height="20"></canvas><img id="photo" width="20" height="20" alt="Photo">
    <svg width="20" height="20"><rect id="shape" width="20" height="20"/></svg><p id="dots" style="height:20px"><i></i></p>
    <script>setInterval(() => { light.classList.toggle('red'); film.getContext('2d').fillRect(0, 0, 9, 9); }, 10)</script>`;

  async function repliesTo(scripts) {
    const buttons = scripts.map((script, index) => `<button ${script}>Do ${index}</button>`);
    await agent.open(SCENE + buttons.join(''));
    const replies = {};
    for (const [index, script] of scripts.entries())
      replies[script] = (await agent.ok('Click', { text: `Do ${index}` })).split('\n').at(-1);
    return replies;
  }
  const all = (scripts, reply) => Object.fromEntries(scripts.map((script) => [script, expect.stringContaining(reply)]));

  it('a change of pixels is told', async () => {
    const scripts = [
      `board.getContext('2d').fillRect(0, 0, 9, 9)`,
      `text.className = 'red'`,
      `text.style.background = 'green'`,
      `photo.src = 'data:,'`,
      `shape.setAttribute('fill', 'red')`,
      `dots.innerHTML = '<i style=&quot;display:block;height:9px;background:red&quot;></i>'`,
      `dots.style.opacity = 0`,
    ].map((script) => `onclick="${script}"`);
    expect(await repliesTo(scripts)).toEqual(all(scripts, 'browser_Screenshot'));
  });

  it("hover, focus, markup without a look and the page's own animations are not", async () => {
    const scripts = [
      '',
      `onmouseover="style.color = 'red'"`,
      `onfocus="className = 'red'"`,
      `onclick="className = 'has-focus'"`,
      `onclick="text.className = 'unstyled'; text.dataset.count = 1"`,
      `onclick="text.style.color = 'red'; text.style.color = ''"`,
      `onclick="dots.innerHTML = dots.innerHTML"`,
      `onclick="document.createElement('canvas').getContext('2d').fillRect(0, 0, 9, 9)"`,
    ];
    expect(await repliesTo(scripts)).toEqual(all(scripts, 'Nothing that the outline shows has changed.'));
  });
});
