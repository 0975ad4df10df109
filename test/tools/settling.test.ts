import { describe, expect, it } from 'vitest';
import { SAY, answerAfter, useAgent } from './agent.ts';

const agent = useAgent();
const routes = { '/slow': answerAfter(300, 'result'), '/never': () => undefined, '/tick': answerAfter(150, '') };

describe('the reply shows the result of', () => {
  it.each(
    Object.entries({
      'a request': `say(await (await fetch('/slow')).text())`,
      'an XMLHttpRequest': `const request = new XMLHttpRequest(); request.onload = () => say(request.response); request.open('GET', '/slow'); request.send()`,
      'a debounce timer': `setTimeout(() => say('result'), 450)`,
      'a timer, a request and a timer in turn': `setTimeout(async () => { await fetch('/slow'); setTimeout(() => say('result'), 100); }, 100)`,
      'a fade': `say('result'); said.animate({ opacity: [0, 0, 1] }, 400)`,
      'a script that it loads': `document.body.append(Object.assign(document.createElement('script'), { src: '/late.js' }))`,
      'a frame that it adds': `document.body.append(Object.assign(document.createElement('iframe'), { src: '/slow' }))`,
      'a navigation from a timer': `setTimeout(() => { location = '/slow'; }, 100)`,
    }),
  )('%s', async (_name, script) => {
    const late = answerAfter(200, "say('result')", { 'content-type': 'text/javascript' });
    await agent.open(`${SAY}<button id="b">Go</button><script>b.onclick = async () => { ${script} }</script>`, {
      ...routes,
      '/late.js': late,
    });
    const output = await agent.ok('Click', { text: 'Go' });
    expect(output).toContain('"result"');
    expect(output).not.toContain('busy');
  });
});

it('does not wait for polling, a clock, an event stream or a spinner', async () => {
  const stream = (_request, response) =>
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: hello\n\n');
  const page = await agent.open(
    `${SAY}<p id="clock"></p><p id="spinner">Live</p><button onclick="say('now'); setTimeout(() => say('too late'), 2500)">Go</button><script>
    new EventSource('/stream'); setInterval(() => fetch('/tick'), 100); setInterval(() => { clock.textContent = Date.now(); }, 50);
    (function poll() { setTimeout(() => fetch('/tick').then(poll), 200); })();
    (function draw() { requestAnimationFrame(draw); })();
    spinner.animate({ opacity: [0.5, 1] }, { duration: 300, iterations: Infinity });</script>`,
    { ...routes, '/stream': stream },
  );
  const output = await agent.ok('Click', { text: 'Go' });
  expect(output).toContain('"now"');
  expect(page + output).not.toContain('busy');
});

it.each(
  Object.entries({
    'a worker': `new Worker('/worker.js').onmessage = heard`,
    'a worker from a blob': `new Worker(URL.createObjectURL(new Blob(['postMessage("running")']))).onmessage = heard`,
    "a worker's worker": `new Worker('/outer.js').onmessage = heard`,
    'a shared worker': `new SharedWorker('/shared.js').port.onmessage = heard`,
    'a service worker': `const { active, installing } = await navigator.serviceWorker.register('/service.js', { scope: '/apart/' });
      navigator.serviceWorker.onmessage = heard; (active ?? installing).postMessage(0)`,
    'an audio worklet': `await new OfflineAudioContext(1, 128, 44100).audioWorklet.addModule('/empty.js'); say('running')`,
  }),
)('lets %s run, and is not kept busy by it', async (_name, start) => {
  const scripts = Object.entries({
    '/worker.js': `postMessage('running')`,
    '/outer.js': `new Worker('/worker.js').onmessage = ({ data }) => postMessage(data)`,
    '/shared.js': `onconnect = ({ ports }) => ports[0].postMessage('running')`,
    '/service.js': `onmessage = ({ source }) => source.postMessage('running')`,
    '/empty.js': '',
  }).map(([path, source]) => [path, answerAfter(0, source, { 'content-type': 'text/javascript' })]);
  const page = await agent.open(
    `${SAY}Editor<script type="module">const heard = ({ data }) => say(data); ${start}</script>`,
    Object.fromEntries(scripts),
  );
  expect(page).not.toContain('busy');
  await agent.ok('Wait', { text: 'running' });
});

it('does not wait for a long poll, and sums up a flood of errors', async () => {
  await agent.open(
    `<button onclick="for (let n = 0; n < 500; n++) reportError(new Error('Fault ' + n))">Go</button>
    <script>setTimeout(() => fetch('/never'), 600)</script>`,
    routes,
  );
  await expect.poll(() => agent.site.requests).toContain('/never');
  const output = await agent.ok('Click', { text: 'Go' });
  expect(output).toContain('more like that');
  expect(output).not.toMatch(/busy|Fault 9/);
});

it('replies at a bound, and says that the page is still busy', async () => {
  await agent.open(`${SAY}<button onclick="say('Saving'); fetch('/never')">Go</button>`, routes);
  expect(await agent.ok('Click', { text: 'Go' })).toMatch(/still busy[^]*"Saving"/);
  expect(await agent.ok('Key', { key: 'Escape' })).not.toContain('busy');
});

it.each([
  ['a download', answerAfter(0, 'a,b', { 'content-disposition': 'attachment; filename=rows.csv' })],
  ['an empty answer', (_request, response) => response.writeHead(204).end()],
])('does not call a blank page busy whose script has left for %s', async (_kind, answer) => {
  expect(await agent.open(`<script>location = '/elsewhere'</script>`, { '/elsewhere': answer })).not.toContain('busy');
});

it('shows what a page fetches as it loads', async () => {
  expect(
    await agent.open(`${SAY}<script>fetch('/slow').then((reply) => reply.text()).then(say)</script>`, routes),
  ).toContain('"result"');
});

describe('an app that boots after its document, beside a clock, is shown', () => {
  const script = (source) => answerAfter(120, source, { 'content-type': 'text/javascript' });
  const modules = {
    '/boot.js': script(`import('/app.js')`),
    '/app.js': script(`fetch('/slow').then((reply) => reply.text()).then(say)`),
  };
  const start = `${SAY}<script>setInterval(() => {}, 5)</script>`;

  it('when it is imported as the page loads', async () => {
    const page = await agent.open(`${start}Loading<script>import('/boot.js')</script>`, { ...routes, ...modules });
    expect(page).toContain('"result"');
  });

  it('when a click imports it', async () => {
    await agent.open(`${start}<button onclick="import('/boot.js')">Go</button>`, { ...routes, ...modules });
    expect(await agent.ok('Click', { text: 'Go' })).toContain('"result"');
  });

  it('when it polls for its parts, and the page is blank until then', async () => {
    const page = await agent.open(
      `${start}<script>let polls = 0; setInterval(() => ++polls === 3 && say('result'), 100)</script>`,
    );
    expect(page).toContain('"result"');
  });
});

it('shows what a click unfolds just below the view that it scrolled to', async () => {
  await agent.open(`<div style="height:900px">Top</div><button onclick="rules.sheet.disabled = true" style="display:block;margin-bottom:500px">Rules</button>
    <style id="rules">p { display: none }</style><p>No pets</p><div>End</div>`);
  expect(await agent.ok('Click', { text: 'Rules' })).toContain('+ "No pets"');
});

it('says so when nothing changed', async () => {
  await agent.open('<button>Idle</button>');
  expect(await agent.ok('Click', { text: 'Idle' })).toBe(
    'Clicked button "Idle".\nNothing that the outline shows has changed.',
  );
});

it('waits for text to come and an element to go, across a navigation', async () => {
  await agent.open(`<p id="wait">Working</p><script>setTimeout(() => { location = '/ready'; }, 800)</script>`, {
    '/ready': '<p>All <b>done</b></p>',
  });
  expect(await agent.fails('Wait', { text: 'never', ms: 50 })).toContain('did not appear');
  expect(await agent.ok('Wait', { text: 'all done' })).toContain('"All done"');
  await agent.ok('Wait', { selector: '#wait', gone: true });
});

it('reports failed requests and uncaught errors in the reply of their action', async () => {
  await agent.open(
    `<button onclick="fetch('/missing', { method: 'POST' }); setTimeout(() => { throw new Error('Broken cart'); })">Go</button>`,
  );
  const output = await agent.ok('Click', { text: 'Go' });
  expect(output).toMatch(/POST \S+\/missing failed with HTTP 404/);
  expect(output).toContain('threw "Error: Broken cart"');
  expect(await agent.ok('Inspect')).not.toContain('Broken');
});
