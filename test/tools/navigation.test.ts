import { setImmediate } from 'node:timers/promises';
import { serveSite } from '@wheelhouse/fixtures';
import { parseWebAddress } from '@wheelhouse/cdp';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { SAY, answerAfter, refOf, useAgent } from './agent.ts';

const agent = useAgent();
let idle;
beforeAll(async () => {
  idle = await agent.engine.StartSession({
    ProviderName: 'Self-Hosted Chrome',
    AllowedDomains: ['127.0.0.1'],
    StrictNetwork: true,
  });
});

describe('navigation', () => {
  it('has nowhere to go back to at first', async () => {
    expect(await agent.fails('Back')).toContain('no page to go back to');
  });

  it('takes an address without a scheme, follows links, and goes back and forward', async () => {
    Object.assign(agent.site.routes, {
      '/a': '<a href="/hop">Next</a>',
      '/b': answerAfter(200, '<h1>Second</h1>'),
      '/hop': (_request, response) => response.writeHead(302, { location: '/b' }).end(),
    });
    await agent.ok('OpenUrl', { url: `localhost:${agent.site.port}/a` });
    expect(await agent.ok('Click', { text: 'Next' })).toContain('heading "Second"');
    expect(await agent.ok('Back')).toContain('link "Next"');
    expect(await agent.ok('Forward')).toContain('heading "Second"');
    expect(agent.handle.Session.GetCurrentUrl()).toBe(`${agent.site.crossSiteUrl}/b`);
  });

  it.each([
    ['example.com', 'https://example.com/'],
    ['localhost:3000', 'http://localhost:3000/'],
  ])('reads %s as %s', (written, address) => {
    expect(parseWebAddress(written).href).toBe(address);
  });

  it("follows an app's own routes", async () => {
    await agent.open(`<h1>Inbox</h1><button onclick="history.pushState(0, '', '/sent'); show()">Sent</button>
      <script>const show = onpopstate = () => { document.querySelector('h1').textContent = location.pathname === '/sent' ? 'Sent mail' : 'Inbox'; }</script>`);
    expect(await agent.ok('Click', { text: 'Sent' })).toMatch(/\/sent\n[^]*heading "Sent mail"/);
    expect(await agent.ok('Back')).toContain('heading "Inbox"');
  });

  it('reports an HTTP error with the page, and a failed load with its cause', async () => {
    expect(await agent.ok('OpenUrl', { url: `${agent.site.url}/absent` })).toMatch(/HTTP 404[^]*No such page/);
    const closed = await serveSite();
    await closed.close();
    expect(await agent.fails('OpenUrl', { url: closed.url })).toContain('nothing is listening');
    expect(await agent.fails('Click', { text: 'Reload' })).toContain('shows an error');
    expect(await agent.ok('Back')).toContain('No such page');
  });

  it.each(['file:///no/such/file', 'javascript:alert(1)', 'chrome://version', 'data:text/html,hello'])(
    'refuses %s',
    async (url) => {
      expect(await agent.fails('OpenUrl', { url })).toContain('Only http, https and about:blank');
    },
  );

  it('reads plain text, and shows the answer of a site that asks for a password', async () => {
    expect(
      await agent.open((_request, response) =>
        response.writeHead(200, { 'content-type': 'text/plain' }).end('just text'),
      ),
    ).toContain('"just text"');
    expect(
      await agent.open((_request, response) =>
        response.writeHead(401, { 'www-authenticate': 'Basic realm="x"' }).end('Members only'),
      ),
    ).toContain('HTTP 401');
  });

  it('leaves a page that is stuck in a loop', async () => {
    await agent.open('<button onclick="for (;;);">Hang</button>');
    expect(await agent.fails('Click', { text: 'Hang' })).toContain('not responding');
    expect(await agent.open('<h1>Recovered</h1>')).toContain('heading "Recovered"');
  });
});

describe('dialogs', () => {
  it.each(['ask()', 'setTimeout(ask, 50)'])('are named by the click that caused them: %s', async (handler) => {
    await agent.open(
      `${SAY}<script>const ask = () => say('answer ' + confirm('Delete it?'))</script><button onclick="${handler}">Go</button>`,
    );
    expect(await agent.ok('Click', { text: 'Go' })).toContain('A confirm dialog is open: "Delete it?"');
    for (const tool of ['Inspect', 'Screenshot', 'GetPageText', 'Back'])
      expect(await agent.fails(tool)).toContain('browser_Dialog');
    expect(await agent.ok('Dialog', { accept: false })).toContain('"answer false"');
    expect(await agent.fails('Dialog', { accept: true })).toContain('No browser dialog');
  });

  it('take text, may come during a load, and are followed by what the answer causes', async () => {
    const page = await agent.open(
      `${SAY}<script>const given = prompt('Name?', 'Guest'); fetch('/slow').then(() => say('Hello ' + given))</script>`,
      { '/slow': answerAfter(150, '') },
    );
    expect(page).toContain('It suggests "Guest"');
    expect(await agent.ok('Dialog', { accept: true, text: 'crew' })).toContain('"Hello crew"');
  });

  it('guard unsaved work', async () => {
    await agent.open(`<button onclick="onbeforeunload = (event) => event.preventDefault()">Edit</button>`, {
      '/away': '<h1>Away</h1>',
    });
    await agent.ok('Click', { text: 'Edit' });
    const leave = () => agent.fails('OpenUrl', { url: `${agent.site.url}/away` });
    expect(await leave()).toContain('whether to leave');
    await agent.ok('Dialog', { accept: false });
    expect(await agent.ok('Inspect')).toContain('button "Edit"');
    await leave();
    expect(await agent.ok('Dialog', { accept: true })).toContain('heading "Away"');
  });
});

describe('tabs', () => {
  it('follow a sign-in popup, which keeps its opener, and return when it closes', async () => {
    await agent.open(
      `${SAY}<button onclick="window.open('${agent.site.crossSiteUrl}/consent', 'auth', 'width=400,height=400')">Sign in</button><script>onmessage = ({ data }) => say(data)</script>`,
      {
        '/consent': answerAfter(
          150,
          `<button onclick="opener.postMessage('signed in', '*'); window.close()">Allow</button>`,
        ),
      },
    );
    const popup = await agent.ok('Click', { text: 'Sign in' });
    expect(popup).toContain('opened tab 2');
    expect(await agent.ok('Click', { ref: refOf(popup, 'Allow') })).toMatch(/Tab 2 closed[^]*"signed in"/);
  });

  it('can be listed, switched, opened and closed', async () => {
    const first = await agent.open('<title>First</title><a href="/other" target="_blank">Elsewhere</a>', {
      '/other': '<title>Other</title><h1>Other</h1>',
    });
    expect(await agent.ok('Click', { text: 'Elsewhere' })).toContain('heading "Other"');
    expect(await agent.ok('Tabs')).toMatch(/tab 1 "First" \S+\ntab 3 "Other" \S+ active/);
    expect(await agent.fails('Click', { ref: refOf(first, 'Elsewhere') })).toContain('is in tab 1');
    expect(await agent.ok('Tabs', { action: 'switch', tab: 1 })).toContain(`[${refOf(first, 'Elsewhere')}]`);
    expect(await agent.ok('Tabs', { url: `${agent.site.url}/other` })).toContain('(tab 4; 3 are open)');
    expect(await agent.fails('Tabs', { tab: 9 })).toContain('There is no tab 9');
    for (let open = 3; open > 0; open--) await agent.ok('Tabs', { action: 'close' });
    expect(await agent.ok('Tabs')).toMatch(/^1 tab open.\ntab 5 .*about:blank active$/);
  });
});

it('makes no request of its own in a browser that was left alone all this time', () => {
  expect(idle.Events.After(0).filter(({ Type }) => Type === 'blocked')).toEqual([]);
});

it("keeps the size that a person sets while the agent's screenshot is being taken", async () => {
  const { handle } = agent;
  await agent.open('<script>onresize = () => (document.body.textContent = `Width ${innerWidth}`)</script>Start');
  handle.TakeControl({ ParticipantID: 'person', Name: 'Person' });
  onTestFinished(() => void handle.GrantControl('Agent'));
  for (const Width of [900, 1000, 1100]) {
    const taking = handle.Session.CaptureScreenshot();
    await setImmediate();
    handle.RouteHumanInput({ Kind: 'fit', Viewport: { Width, Height: 720 } });
    await taking;
    await expect.poll(() => agent.ok('Inspect', {})).toContain(`Width ${Width}`);
    expect(Buffer.from(await handle.Session.CaptureScreenshot(), 'base64').readUInt32BE(16)).toBe(Width);
  }
});
