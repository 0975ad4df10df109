import { expect, it } from 'vitest';
import { useAgent } from './agent.ts';

const agent = useAgent();
const messagesIn = (output) => [...output.matchAll(/gone again: "(.*)"/g)].map(([, text]) => text);

/** Runs a script between two calls, and gives the reply of the second. */
async function between(html, script) {
  let start;
  const done = new Promise((resolve) => (agent.site.routes['/done'] = (_request, response) => resolve(response.end())));
  const started = new Promise((resolve) => (start = resolve));
  await agent.open(
    `<p>Page</p><div id="box"></div>${html}<script>
    const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
    const add = (html) => box.appendChild(document.createRange().createContextualFragment(html).firstChild);
    new EventSource('/start').onmessage = async ({ target }) => { target.close(); ${script}; fetch('/done'); }</script>`,
    { '/start': (_request, response) => start(response) },
  );
  (await started).writeHead(200, { 'content-type': 'text/event-stream' }).end('data: go\n\n');
  await done;
  return agent.ok('Inspect');
}

it('tells once of an alert, a status and a toast without a role', async () => {
  const output = await between(
    '<p id="state" role="status">Ready</p>',
    `add('<div role="alert"><b>Refused</b><p>Try again</p></div>'); add('<div style="position:fixed;bottom:0">Not sent</div>');
    state.textContent = 'Offline'; await pause(600); box.replaceChildren(); state.textContent = 'Ready'`,
  );
  expect(messagesIn(output).toSorted((a, b) => a.localeCompare(b))).toEqual([
    'Not sent',
    'Offline',
    'Refused Try again',
  ]);
  expect(messagesIn(await agent.ok('Inspect'))).toEqual([]);
});

it('tells of one that a class shows, and of one in a shadow root', async () => {
  const output = await between(
    `<style>#bar:not(.on) { opacity: 0 } #bar { position: fixed; transition: opacity 0.1s }</style><div id="bar">Declined</div>
    <div id="host"><template shadowrootmode="open"><p>Cart</p><output></output></template></div>`,
    `const { lastChild } = host.shadowRoot; bar.className = 'on'; lastChild.value = 'Sold out';
    await pause(600); bar.className = lastChild.value = ''; await pause(200)`,
  );
  expect(messagesIn(output).toSorted((a, b) => a.localeCompare(b))).toEqual(['Declined', 'Sold out']);
});

it('tells nothing of clocks, tickers, counters, hidden text, or what is still there', async () => {
  const output = await between(
    '<p id="clock" aria-live="polite"></p><p id="news" aria-live="polite">First</p><p id="part" role="status"></p>',
    `add('<p role="alert">Standing</p>'); const unseen = add('<p role="alert" hidden>Hidden</p>');
    for (const [n, word] of ['Rain', 'Sun', 'Wind', 'Snow', 'Fog'].entries()) {
      clock.textContent = 'It is 10:0' + n; news.textContent = word; part.textContent = 'Sent ' + n + ' files'; await pause(220);
    }
    part.textContent = ''; unseen.remove()`,
  );
  expect(messagesIn(output)).toEqual([]);
  expect(output).toContain('Standing');
});

it('finds an alert on a page that changes all the time', async () => {
  const output = await between(
    `<div id="rows"></div><script>setInterval(() => { rows.textContent = ''; for (let n = 0; n < 300; n++) rows.append(n); }, 30)</script>`,
    `add('<p role="alert">Margin call</p>'); await pause(1100); box.replaceChildren()`,
  );
  expect(messagesIn(output)).toEqual(['Margin call']);
});

it('tells of one that went while a reply was waited for, or with its page, but not of one that a reply showed', async () => {
  await agent.open(
    `<p id="note" role="alert"></p><script>const show = (text, then) => { note.textContent = text; setTimeout(then, 400); }</script>
    <button onclick="note.textContent = note.textContent ? '' : 'Read'">Toggle</button>
    <button onclick="show('Brief', () => note.textContent = '')">Flash</button>
    <button onclick="show('Saved', () => location = '/next')">Leave</button>`,
    { '/next': 'Next' },
  );
  const told = [];
  for (const text of ['Toggle', 'Toggle', 'Flash', 'Flash', 'Leave'])
    told.push(messagesIn(await agent.ok('Click', { text })).join());
  expect(told).toEqual(['', '', 'Brief', 'Brief', 'Saved']);
});
