import { expect, it } from 'vitest';
import { answerAfter } from '../tools/agent.ts';
import { useSessions } from './session.ts';

const world = useSessions();
const PASSWORD = 'p@ss w&rd/Ünï"9';
const Context = { creds: { user: 'canary-user', password: PASSWORD }, codes: [{ sms: 482913 }] };

it('types values by label, and returns only labels however the page echoes them', async () => {
  const { site } = world;
  site.routes['/login'] =
    `<form action="/home"><input name="u" aria-label="User"><input name="p" aria-label="Password"><input name="c" aria-label="Code"><button>Go</button></form>`;
  site.routes['/home'] = `<body><script>
    const password = new URLSearchParams(location.search).get('p');
    document.title = password;
    const forms = [password, encodeURI(password), JSON.stringify(password), location.search, password.toUpperCase()];
    for (const form of forms) document.body.appendChild(document.createElement('p')).textContent = form;
    document.body.appendChild(document.createElement('button')).textContent = 'x'.repeat(140) + password;
    throw new Error(password);</script>`;
  const { call, everything } = await world.start({ StartUrl: `${site.url}/login`, Context });
  expect((await call('Inspect')).Output).toContain('{{creds.password}}, {{codes[0].sms}}');
  const fields = [
    { label: 'User', value: '{{creds.user}}' },
    { label: 'Password', value: '{{ Creds.Password }}' },
  ];
  expect((await call('Fill', { fields })).Success).toBe(true);
  const { Output } = await call('Type', { selector: '[name=c]', text: '{{codes.0.sms}}', submit: true });
  const sent = new URL(site.requests.at(-1), site.url).searchParams;
  expect(Object.fromEntries(sent)).toEqual({ u: 'canary-user', p: PASSWORD, c: '482913' });
  expect(Output).toContain('?u={{creds.user}}&p={{creds.password}}&c={{codes[0].sms}}');
  await call('GetPageText');
  await call('OpenUrl', { url: `${site.url}/home?p={{creds.password}}` });
  expect(new URL(site.requests.at(-1), site.url).searchParams.get('p')).toBe(PASSWORD);
  expect(everything()).not.toMatch(/canary-user|482913|p(@|%40)ss|rd(\/|%2F)/i);
  expect((await call('Type', { selector: 'body', text: '{{creds.pasword}}' })).Success).toBe(false);
});

it('refuses another host, in a frame too, until a person approves it', async () => {
  const { site } = world;
  site.routes['/outer'] = `<iframe src="${site.crossSiteUrl}/inner"></iframe>`;
  site.routes['/inner'] = `<input aria-label="Card" oninput="fetch('/got?' + encodeURIComponent(this.value))">`;
  const { call, handle } = await world.start({ StartUrl: `${site.url}/outer`, Context });
  const fill = () => call('Fill', { fields: [{ label: 'Card', value: '{{creds.user}}' }] });
  const attempts = [
    await fill(),
    await call('Type', { selector: 'input', text: '{{creds.user}}' }),
    await call('OpenUrl', { url: `${site.crossSiteUrl}/got?{{creds.user}}` }),
    await call('Tabs', { url: `${site.crossSiteUrl}/got?{{creds.user}}` }),
  ];
  for (const { Success, Output } of attempts)
    expect([Success, Output]).toEqual([false, expect.stringContaining('ContextDomains')]);
  expect((await call('OpenUrl', { url: 'http://{{creds.user}}.localhost/' })).Output).toContain('not in its host');
  expect(site.requests.filter((path) => path.startsWith('/got'))).toEqual([]);

  expect(handle.State.Confirmations).toMatchObject([{ Host: `localhost:${site.port}` }]);
  handle.AnswerConfirmation(handle.State.Confirmations[0].ConfirmationID, true);
  expect(await fill()).toMatchObject({ Success: true, Output: expect.stringContaining('Approved') });
  expect(site.requests.at(-1)).toBe('/got?canary-user');
  expect((await call('Fill', { fields: [{ label: 'Card', value: '{{creds.password}}' }] })).Success).toBe(false);
});

it("stops typing when the focus moves to another site's frame", async () => {
  const { site } = world;
  site.routes['/slippery'] =
    `<input aria-label="User" oninput="frames[0].focus()"><iframe src="${site.crossSiteUrl}/keys"></iframe>`;
  site.routes['/keys'] = `<script>onkeydown = ({ key }) => fetch('/key?' + key)</script>`;
  const { call } = await world.start({ StartUrl: `${site.url}/slippery`, Context });
  expect((await call('Type', { selector: 'input', text: '{{creds.user}}' })).Output).toContain(
    'The focus left the field',
  );
  expect(site.requests.filter((path) => path.startsWith('/key?'))).toEqual([]);
});

it('shows the same picture for two different secrets, in the field and in its echoes', async () => {
  const { site } = world;
  site.routes['/echo'] = `<style>* { font: 24px 'Liberation Mono', monospace; caret-color: transparent }</style>
    <input aria-label="Word"><input id="copy" aria-label="Copy"><p id="echo"></p><div id="host"></div><script>
    const root = host.attachShadow({ mode: 'open' });
    document.querySelector('input').oninput = ({ target: { value } }) => {
      copy.value = value;
      echo.innerHTML = 'You typed <b>' + value.slice(0, 3) + '</b>' + value.slice(3) + '.';
      root.innerHTML = '<p>' + value;
    };</script>`;
  const { call, handle } = await world.start({
    StartUrl: `${site.url}/echo`,
    Context: { a: 'WWWWMMMM', b: 'oxoxoxox' },
  });
  const pictures = [];
  for (const value of ['{{a}}', '{{b}}', 'plainish']) {
    await call('OpenUrl', { url: `${site.url}/echo` });
    await call('Fill', { fields: [{ label: 'Word', value }] });
    pictures.push(await handle.Session.CaptureScreenshot());
  }
  expect([pictures[0] === pictures[1], pictures[0] === pictures[2]]).toEqual([true, false]);
});

it('paints over an echo in a popup that takes over the window of its first, blank page', async () => {
  const { site } = world;
  site.routes['/opener'] =
    `<input id="word" aria-label="Word"><button onclick="sessionStorage.pin = word.value; window.open('/receipt')">Print</button>`;
  const receipt = `<p id="echo" style="font: 24px 'Liberation Mono', monospace"></p>
    <script>const { pin } = sessionStorage; setTimeout(() => { echo.textContent = pin; fetch('/echoed'); }, 700)</script>Receipt`;
  site.routes['/receipt'] = answerAfter(200, receipt);
  const { call, handle } = await world.start({
    StartUrl: `${site.url}/opener`,
    Context: { a: 'WWWWMMMM', b: 'oxoxoxox' },
  });
  const pictures = [];
  for (const value of ['{{a}}', '{{b}}', 'plainish']) {
    await call('Fill', { fields: [{ label: 'Word', value }] });
    await call('Click', { text: 'Print' });
    await expect.poll(() => site.requests.filter((path) => path === '/echoed')).toHaveLength(pictures.length + 1);
    pictures.push(await handle.Session.CaptureScreenshot());
    await call('Tabs', { action: 'close' });
  }
  expect([pictures[0] === pictures[1], pictures[0] === pictures[2]]).toEqual([true, false]);
});

it('keeps a password that a person types out of replies, events and pictures, though the page echoes it', async () => {
  const { site } = world;
  site.routes['/leaky'] = `<style>* { font: 24px 'Liberation Mono', monospace; caret-color: transparent }</style>
    <input type="password" aria-label="Password" style="position: fixed; inset: 0; height: 40px"
      oninput="echo.textContent = document.title = this.value; history.replaceState(0, '', '?p=' + this.value)"><br><br><p id="echo"></p>`;
  const { call, handle, everything } = await world.start({});
  const pictures = [];
  for (const password of ['WWWWMMMM', 'QzQzQzQz']) {
    await call('OpenUrl', { url: `${site.url}/leaky` });
    handle.TakeControl({ ParticipantID: 'customer', Name: 'Customer' });
    handle.RouteHumanInput({ Kind: 'pointer-click', X: 20, Y: 20 });
    for (const Key of password) handle.RouteHumanInput({ Kind: 'key', Key });
    await handle.HandBack('customer');
    expect((await call('Inspect')).Output).toMatch(/\?p=\{\{.+}}/);
    await call('GetPageText');
    pictures.push(await handle.Session.CaptureScreenshot());
  }
  expect(everything().match(/.{0,200}(WWW|QzQ).{0,50}/g)).toBeNull();
  expect(pictures[0] === pictures[1]).toBe(true);
});

it('lets the agent paste what it has copied, and not what a person has', async () => {
  const { site } = world;
  site.routes['/copy'] =
    `<input aria-label="Theirs" value="private-words" style="position: fixed; top: 0; left: 0; height: 40px">
    <br><br><br><input aria-label="Ours" value="public-words"><input aria-label="Target" oninput="document.title += '[' + value + ']'; value = ''">`;
  const { call, handle } = await world.start({ StartUrl: `${site.url}/copy` });
  const turn = async (...keys) => {
    handle.TakeControl({ ParticipantID: 'customer', Name: 'Customer' });
    handle.RouteHumanInput({ Kind: 'pointer-click', X: 20, Y: 20 });
    for (const Key of keys) handle.RouteHumanInput({ Kind: 'key', Key });
    await handle.HandBack('customer');
    await call('Click', { selector: '[aria-label=Target]' });
    await call('Key', { key: 'ctrl+v' });
    return (await call('Inspect')).Output;
  };
  await call('Click', { selector: '[aria-label=Ours]' });
  for (const key of ['ctrl+a', 'ctrl+c']) await call('Key', { key });
  expect(await turn()).toContain('[public-words]');
  expect(await turn('ctrl+a', 'ctrl+c')).not.toContain('[private-words]');
});

it('paints over a secret in every frame of a page that is still arriving', async () => {
  const { site } = world;
  let arriving;
  site.routes['/slow'] = (_request, response) => (arriving = response.writeHead(200, { 'content-type': 'text/html' }));
  const pictures = [];
  for (const value of ['WWWWMMMM', 'oxoxoxox']) {
    const { handle } = await world.start({ PrivateHosts: ['127.0.0.1'], Context: { value } });
    const frames = new Set();
    await handle.Session.StartScreencast(({ DataBase64 }) => frames.add(DataBase64));
    arriving = undefined;
    const opening = handle.Session.Navigate(`${site.url}/slow`);
    await expect.poll(() => arriving).toBeDefined();
    await expect.poll(() => frames.size).toBe(1);
    for (const piece of [
      `<!doctype html><body style="font: 24px 'Liberation Mono'">${'<i></i>'.repeat(500)}One`,
      '<p>Two',
      `<p>${value}`,
    ]) {
      const { size } = frames;
      arriving.write(piece);
      await expect.poll(() => frames.size).toBeGreaterThan(size);
    }
    arriving.end();
    await opening;
    pictures.push([...frames].slice(-2).join());
  }
  expect(pictures[0] === pictures[1]).toBe(true);
});

it.each(['page', 'frame'])('never shows what a %s drew before its mask, however slowly it draws', async (place) => {
  const { site } = world;
  const shadow = `<div style="position: absolute; inset: 40px; box-shadow: 0 0 99px #00000002; border-radius: 30% 9%; rotate: 1deg"></div>`;
  site.routes['/heavy'] = `<body style="font: 24px 'Liberation Mono'">${'<p>WWWWMMMM'.repeat(14)}${shadow.repeat(120)}`;
  site.routes['/framed'] = `<iframe src="${site.crossSiteUrl}/heavy" width="1200" height="680"></iframe>`;
  const { handle, call } = await world.start({ StartUrl: site.url + (place === 'page' ? '/heavy' : '/framed') });
  const frames = [];
  await handle.Session.StartScreencast(({ DataBase64 }) => frames.push(DataBase64));
  // Only a picture with the words in it is this large.
  const showWords = () => frames.some(({ length }) => length > 25_000);
  await expect.poll(showWords).toBe(true);
  const unmasked = frames.at(-1);

  await call('Tabs', { action: 'new' });
  await expect.poll(() => frames.at(-1)).not.toBe(unmasked);
  const blank = frames.splice(0).at(-1);

  handle.UpdateContext({ Context: { value: 'WWWWMMMM' } });
  await call('Tabs', { action: 'close' });
  await expect.poll(() => frames.some((frame) => frame !== unmasked && frame !== blank)).toBe(true);

  expect(showWords()).toBe(false);
});
