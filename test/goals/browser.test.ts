import { ComputerUseEngine, RunComputerUseParams, runComputerUse } from '@wheelhouse/computer-use';
import { FINISHED, calling } from '@wheelhouse/fixtures/model';
import { PNG } from 'pngjs';
import { describe, expect, it } from 'vitest';
import { FORM, SENT, click, doing, finishing, useBrowser } from './setting.ts';

const setting = useBrowser();
const LOG = `<p id="log"></p><script>const say = (text) => log.append(text + '; ');</script>`;
const lastSeen = () => setting.model.of('judge').at(-1).text.split('# Now')[1];

describe('in Chrome, a controller', () => {
  it('clicks, types, presses and scrolls by coordinates', async () => {
    const page = `<body style="height: 3000px" oncontextmenu="say('menu ' + event.x + ',' + event.y); return false" ondblclick="say('double')"
      onclick="event.shiftKey && say('shifted')"><input style="position: fixed; left: 45%; top: 27%; height: 6%" onchange="say(value)">
      <div style="position: fixed; bottom: 0">${LOG}</div><script>onscrollend = () => say('at ' + scrollY)</script>`;
    setting.model.script({
      controller: finishing(
        { Type: 'Click', X: 100, Y: 100, Button: 'Right' },
        { Type: 'Click', X: 100, Y: 100, ClickCount: 2 },
        { Type: 'KeyDown', Key: 'Shift' },
        { Type: 'Click', X: 100, Y: 600 },
        { Type: 'KeyUp', Key: 'Shift' },
        { Type: 'Click', X: 500, Y: 300, Button: 'Left', ClickCount: 1 },
        { Type: 'Type', Text: 'old' },
        { Type: 'Keypress', Key: 'ControlOrMeta+A' },
        { Type: 'Keypress', Key: 'Shift+A' },
        { Type: 'Type', Text: 'nd new', PressEnter: true },
        { Type: 'Scroll', DeltaX: 0, DeltaY: 400 },
        { Type: 'Wait', Text: 'at 200' },
      ),
    });
    const { Steps } = await setting.run(setting.page(page), { ControllerModel: 'openai/stand-in' });
    expect(Steps[0].Error).toBeUndefined();
    expect(lastSeen()).toContain('menu 80,50; double; shifted; And new; at 200;');
  });

  it('moves through history and tabs, answers a dialog, and reads what is out of view', async () => {
    const { url } = setting.site;
    const far = `<button onclick="document.title = prompt('Name?')">Ask</button><div style="height: 9000px"></div><p>The code is kestrel.</p>`;
    setting.model.script({
      controller: [
        doing(
          { Type: 'Navigate', Url: `${url}/far` },
          { Type: 'GoBack' },
          { Type: 'GoForward' },
          { Type: 'Refresh' },
          { Type: 'Inspect', Find: 'code' },
        ),
        doing(click('Ask')),
        doing({ Type: 'Dialog', Accept: true, Text: 'Answered' }, { Type: 'GetPageText' }),
        doing({ Type: 'Tabs', Action: 'new' }),
        finishing({ Type: 'Tabs', Action: 'close' }),
      ],
    });
    const result = await setting.run(setting.page('First', { '/far': far }));
    const told = setting.model.of('controller').map(({ text }) => text);
    expect(result.Steps.flatMap(({ Error }) => Error ?? [])).toEqual([]);
    expect(told[0]).not.toContain('kestrel');
    expect(told[1]).toContain('kestrel');
    expect(told[2]).toMatch(/# Now.*Name\?.*Dialog/s);
    expect(told[3]).toMatch(/"Title":"Answered".*kestrel/);
    expect(setting.prompts()).not.toContain('browser_');
    expect(result.FinalUrl).toBe(`${url}/far`);
  });

  it('has its batch stopped by a new page, or by a failure', async () => {
    setting.model.script({
      controller: [doing(click('Next'), click('Delete')), doing(click('Missing'), click('Delete')), FINISHED],
    });
    const page = setting.page('<a href="/next">Next</a>', { '/next': `<a href="/deleted">Delete</a>` });
    const { Steps } = await setting.run(page);
    expect(Steps[0].ActionResults[1].Error).toContain('the page changed');
    expect(Steps[1].Error.Category).toBe('ElementNotFound');
    expect(Steps[1].ActionResults[1].Error).toContain('an earlier action failed');
    expect(setting.site.requests).not.toContain('/deleted');
  });

  it('types no more once it is stopped, and the browser stays usable', async () => {
    const engine = setting.lend();
    const page = setting.page(`<input autofocus oninput="value.length === 3 && fetch('/third')">`, {
      '/third': (_request, response) => (engine.Stop(), response.end()),
    });
    setting.model.script({
      controller: finishing(
        { Type: 'Type', Text: 'x'.repeat(20_000) },
        { Type: 'Navigate', Url: `${setting.site.url}/after` },
      ),
    });
    expect((await engine.Run({ Goal: 'Type', StartUrl: page })).Status).toBe('Cancelled');
    const look = async () => (await setting.browser.ExecuteAction({ Type: 'Inspect' })).Detail;
    await look();
    expect(await look()).toBe(await look());
    expect(setting.site.requests).not.toContain('/after');
  });

  it("keeps to a run's domain lists in a browser that it was lent", async () => {
    setting.model.script({ controller: [doing(click('Away')), FINISHED] });
    const page = setting.page(`<a href="${setting.site.crossSiteUrl}/away">Away</a>`, { '/away': 'Forbidden words' });
    const result = await setting.run(page, { BlockedDomains: ['localhost'] });
    expect([result.Steps[0].Error.Category, result.FinalUrl]).toEqual(['DomainBlocked', page]);
    expect(setting.prompts()).not.toContain('Forbidden words');
  });
});

describe("the run's own Chrome", () => {
  it('takes every setting, and lets no route reach a host outside the lists', async () => {
    const { crossSiteUrl: other, routes } = setting.site;
    routes['/bounce'] = (_request, response) => response.writeHead(302, { location: `${other}/denied` }).end();
    routes['/silent'] = () => undefined;
    const params = new RunComputerUseParams();
    params.Goal = 'Look around';
    params.StartUrl =
      setting.page(`<script>document.write(navigator.userAgent)</script><a href="${other}/denied">Link</a>
      <a href="/bounce">Redirect</a><a href="${other}/denied" target="_blank">Popup</a><iframe src="${other}/denied"></iframe>`);
    params.AllowedDomains = ['127.0.0.1', 'localhost'];
    params.BlockedDomains = ['localhost'];
    Object.assign(params.BrowserConfig, {
      ViewportWidth: 640,
      ViewportHeight: 400,
      UserAgent: 'Custom/1.0',
      NavigationTimeoutMs: 4000,
      SlowMo: 1,
    });
    const opening = (Url) => doing({ Type: 'Navigate', Url });
    const clicks = ['Link', 'Redirect', 'Popup'].map((text) => doing(click(text)));
    setting.model.script({
      controller: [
        opening(`${other}/denied`),
        opening(`${setting.site.url}/bounce`),
        opening(`${setting.site.url}/silent`),
        ...clicks,
        FINISHED,
      ],
    });
    const result = await new ComputerUseEngine().Run(params);
    expect(result.Success, result.Detail).toBe(true);
    expect(result.Steps.slice(0, 3).map(({ Error }) => Error.Category)).toEqual([
      'DomainBlocked',
      'DomainBlocked',
      'NavigationTimeout',
    ]);
    expect(setting.site.requests).not.toContain('/denied');
    expect(setting.model.requests[0].text).toContain('Custom/1.0');
    expect(PNG.sync.read(Buffer.from(result.Steps[0].Screenshot, 'base64'))).toMatchObject({ width: 640, height: 400 });
  });

  it('serves runComputerUse, and reaches no private address that nobody named', async () => {
    const form = FORM.replace('<input', '<input value="old" style="position: fixed; inset: 40%"');
    setting.model.script({
      controller: [
        calling(['navigate', { url: `${setting.site.crossSiteUrl}/private` }]),
        calling(['type_text_at', { x: 450, y: 450, text: 'new', press_enter: true }]),
        'Sent.',
      ],
    });
    const { finalText, result } = await runComputerUse({ goal: 'Send it', startUrl: setting.page(form, SENT) });
    expect([finalText, result.FinalUrl]).toEqual(['Sent.', `${setting.site.url}/sent?name=new&topic=Sales`]);
    expect(result.Steps[0].Error.Message).toContain('PrivateHosts');
    expect(setting.site.requests).not.toContain('/private');
  });

  it('is reported as a crash when it goes away', async () => {
    setting.model.script({ controller: () => setting.browser.Close().then(() => doing(click('Page'))) });
    expect((await setting.run(setting.page('Page'))).Error).toMatchObject({ Category: 'BrowserCrash' });
  });
});
