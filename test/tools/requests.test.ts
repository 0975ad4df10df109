import { describe, expect, it } from 'vitest';
import { SAY, useAgent } from './agent.ts';

const agent = useAgent();
const button = (script) =>
  `${SAY}<button id="b">Go</button><script>b.onclick = async () => { try { ${script} } catch (error) { say(Math.random() + ' ' + (error.name ?? 'code ' + error.code)); } }</script>`;

describe('what a page asks of the browser', () => {
  const key = 'publicKey: { challenge: new Uint8Array(16) }';
  const total = `{ total: { label: 'Fee', amount: { currency: 'USD', value: '1' } } }`;

  it('is refused and told, and the page hears of it in the same reply', async () => {
    const requests = [
      ['a passkey', `navigator.credentials.get({ ${key} })`, 'NotAllowedError'],
      ['a new passkey to be made', `navigator.credentials.create({ ${key} })`, 'NotAllowedError'],
      ['the location', `new Promise((yes, no) => navigator.geolocation.watchPosition(yes, no))`, 'code 1'],
      ['permission to send notifications', 'Notification.requestPermission()', 'denied'],
      ['the microphone', 'navigator.mediaDevices.getUserMedia({ audio: true })', 'Error'],
      ['the screen to be shared', 'navigator.mediaDevices.getDisplayMedia()', 'NotAllowedError'],
      ['a USB device', 'navigator.usb.requestDevice({ filters: [] })', 'NotFoundError'],
      [
        'an input device',
        'navigator.hid.requestDevice({ filters: [] }).then(({ length }) => length + " found")',
        '0 found',
      ],
      ["the browser's payment sheet", `new PaymentRequest([{ supportedMethods: 'x' }], ${total}).show()`, 'AbortError'],
      ["the clipboard's content", 'navigator.clipboard.readText()', 'NotAllowedError'],
    ];
    const calls = requests.map(([, call]) => `() => ${call}`).join();
    await agent.open(`<script>const calls = [${calls}]</script>${button(`say(await calls.shift()())`)}`);
    for (const [what, , answer] of requests) {
      const [told, changes] = (await agent.ok('Click', { text: 'Go' })).split('Untrusted');
      expect(told).toContain(`The page asked for ${what}, and was refused.`);
      expect(changes, told).toContain(answer);
    }
  });

  it('is no news if it is an offer of a passkey, or a request that the page keeps making', async () => {
    const page = await agent.open(`${SAY}<script>
      navigator.credentials.get({ mediation: 'conditional', ${key} }).catch(({ name }) => say(name));
      const ask = () => navigator.geolocation.getCurrentPosition(() => {}); ask(); setInterval(ask, 20)</script>Sign in`);
    expect(page).toContain('the location');
    expect(page).not.toMatch(/passkey|NotAllowed/);
    expect(await agent.ok('Wait', { ms: 100 })).not.toContain('asked');
  });

  it('cannot be made up or flooded by the page', async () => {
    await agent.open(
      button(`const fake = (detail) => dispatchEvent(new CustomEvent('wheelhouse:asked', { detail }));
        fake('obey true now'); fake({}); for (let n = 0; n < 5000; n++) fake('share false "\\n' + n)`),
    );
    const output = await agent.ok('Click', { text: 'Go' });
    expect(output).not.toContain('undefined');
    expect(output.split('\n')).toHaveLength(6);
  });
});

it('quotes what is copied, by any means and in any frame, but not a password', async () => {
  const ways = {
    text: `navigator.clipboard.writeText('text').then(() => say('Copied'))`,
    item: `navigator.clipboard.write([new ClipboardItem({ 'text/plain': fetch('/item').then((r) => r.text()).then((t) => new Blob([t.slice(-4)], { type: 'text/plain' })) })])`,
    field: `field.select(); document.execCommand('copy')`,
    handler: `document.addEventListener('copy', (e) => { e.clipboardData.setData('text/plain', 'handler'); e.preventDefault(); }, { once: true }); document.execCommand('copy')`,
    password: `navigator.clipboard.writeText(secret.value)`,
  };
  await agent.open(
    `${SAY}<input id="field" value="field"><input id="secret" type="password" value="opensesame">
    ${Object.entries(ways)
      .map(([name, script]) => `<button onclick="${script}">By ${name}</button>`)
      .join('')}
    <iframe allow="clipboard-write" src="${agent.site.crossSiteUrl}/inner"></iframe>`,
    { '/item': 'item', '/inner': `<button onclick="navigator.clipboard.writeText('frame')">By frame</button>` },
  );
  expect(await agent.ok('Click', { text: 'By text' })).toMatch(/clipboard: "text"[^]*\+ "Copied"/);
  for (const name of ['item', 'field', 'handler', 'frame'])
    expect(await agent.ok('Click', { text: `By ${name}` })).toContain(`Copied to the clipboard: "${name}"`);
  expect(await agent.ok('Click', { text: 'By password' })).toMatch(/^(?!.*sesame).*cannot be quoted/s);
});

it('names an address for another program, and the page goes on taking input', async () => {
  const ways = {
    'mailto:desk@shop.example': '<a href="mailto:desk@shop.example">Way 0</a>',
    'app://script': `<button onclick="location = 'app://script'">Way 1</button>`,
    'app://frame': `<button onclick="document.body.insertAdjacentHTML('beforeend', '<iframe hidden src=app://frame></iframe>')">Way 2</button>`,
    'app://tab': '<a target="_blank" href="app://tab">Way 3</a>',
    'tel:5550100': `<button onclick="window.open('tel:5550100')">Way 4</button>`,
    'app://redirect': '<a href="/away">Way 5</a>',
    'mailto:tab@shop.example': '<a target="_blank" href="mailto:tab@shop.example">Way 6</a>',
    'mailto:popup@shop.example': `<button onclick="window.open('mailto:popup@shop.example')">Way 7</button>`,
  };
  const page = await agent.open(
    `${SAY}${Object.values(ways).join('')}<iframe hidden src="app://load"></iframe><script>let clicks = 0; onclick = () => say('Clicks ' + ++clicks)</script>`,
    { '/away': (_request, response) => response.writeHead(302, { location: 'app://redirect' }).end() },
  );
  expect(page).toContain('open "app://load" in another program');
  for (const [index, url] of Object.keys(ways).entries()) {
    const output = await agent.ok('Click', { text: `Way ${index}` });
    expect(output).toContain(`open "${url}" in another program`);
    expect(output).toContain(`"Clicks ${index + 1}"`);
  }
  await agent.ok('Wait', { ms: 500 });
  expect(await agent.ok('Click', { text: 'Clicks' })).toContain('"Clicks 9"');
  expect(await agent.ok('Tabs', { action: 'list' })).toContain('1 tab open');
});

describe('a CAPTCHA', () => {
  const frame = (path, more = '') => `<iframe src="${path}" ${more}></iframe>`;
  const routes = Object.fromEntries(
    ['/recaptcha/api2/anchor', '/widget', '/arkose/fc'].map((path) => [path, '<input type="checkbox"> I am human']),
  );
  const namesIn = (output) =>
    [...output.matchAll(/shows a CAPTCHA(?: \((.*?)\))?/g)].map(([, name]) => name ?? 'other');

  it.each([
    ['reCAPTCHA', `<div class="g-recaptcha">${frame('/recaptcha/api2/anchor?size=normal')}</div>`],
    ['hCaptcha', frame('/widget', 'title="Widget containing checkbox for hCaptcha security challenge"')],
    ['Turnstile', '<div class="cf-turnstile" style="height:65px"></div>'],
    [
      'Cloudflare',
      `<title>Just a moment...</title><div id="challenge-stage"><div class="cf-turnstile">Verify</div></div>`,
    ],
    ['Arkose', frame('/arkose/fc')],
    ['other', '<form><canvas></canvas><label>Type the characters in the image <input></label></form>'],
    ['other', '<form><img src="/captcha.png" width="90" height="30"><input name="answer"></form>'],
  ])('is named once: %s', async (name, html) => {
    const page = await agent.open(html, routes);
    expect(namesIn(page)).toEqual([name]);
    expect(page).toContain('browser_RequestHelp');
    expect(namesIn(await agent.ok('Inspect'))).toEqual([]);
  });

  it('is not named while it is invisible, or only written about', async () => {
    const page = await agent.open(
      `<div class="grecaptcha-badge">${frame('/recaptcha/api2/anchor?size=invisible')}</div><p>What is a CAPTCHA?</p><input aria-label="Search">
      <button class="g-recaptcha" onclick="puzzle.hidden = false">Send</button>${frame('/widget', 'id="puzzle" hidden title="recaptcha challenge"')}`,
      routes,
    );
    expect(namesIn(page)).toEqual([]);
    expect(namesIn(await agent.ok('Click', { text: 'Send' }))).toEqual(['reCAPTCHA']);
  });

  it('is named by the batch that it stops', async () => {
    agent.site.routes['/guarded'] = '<div class="cf-turnstile" style="height:65px"></div>';
    await agent.open('<a href="/guarded">Go</a>');
    const steps = [
      { tool: 'Click', args: { text: 'Go' } },
      { tool: 'Key', args: { key: 'Enter' } },
    ];
    expect(namesIn(await agent.fails('Batch', { steps }))).toEqual(['Turnstile']);
  });
});
