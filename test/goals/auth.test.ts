import { text } from 'node:stream/consumers';
import {
  APIKeyHeaderAuthMethod,
  BasicAuthMethod,
  BearerTokenAuthMethod,
  ComputerUseAuthConfig,
  ComputerUseEngine,
  CookieInjectionAuthMethod,
  CustomCallbackAuthMethod,
  DomainAuthBinding,
  LocalStorageInjectionAuthMethod,
  NavigationGuard,
  OAuthClientCredentialsAuthMethod,
  runComputerUse,
} from '@wheelhouse/computer-use';
import { PlaywrightBrowserAdapter, PlaywrightController } from '@wheelhouse/computer-use/playwright';
import { serveSite } from '@wheelhouse/fixtures';
import { FINISHED, calling } from '@wheelhouse/fixtures/model';
import { findChrome } from '@wheelhouse/setup';
import { chromium } from 'playwright-core';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { PaperAdapter, runOnPaper } from './paper-adapter.ts';
import { FORM, SENT, doing, finishing, useSetting } from './setting.ts';

const setting = useSetting();
const opening = (Url) => ({ Type: 'Navigate', Url });
const authOf = (...bindings) =>
  Object.assign(new ComputerUseAuthConfig(), {
    Bindings: bindings.map((binding) => new DomainAuthBinding(...binding)),
  });
const oauth = (ClientId) =>
  new OAuthClientCredentialsAuthMethod({
    ClientId,
    ClientSecret: 'client-secret',
    TokenEndpoint: `${setting.site.url}/token`,
    Scopes: ['read'],
  });

/** A site that notes the credentials that each visit brings. */
async function watchfulSite() {
  const [visits, stored] = [[], []];
  const site = await serveSite({
    '/'({ headers }, response) {
      visits.push([headers.authorization, headers['x-api-key'], headers.cookie].filter(Boolean).join(' '));
      response
        .writeHead(200, { 'content-type': 'text/html' })
        .end(`<script>document.write('<img src="/stored?' + localStorage.mode + '">')</script>`);
    },
    '/stored': (request, response) => (stored.push(request.url.split('?')[1]), response.end()),
    '/bounce': (request, response) =>
      response.writeHead(302, { location: decodeURIComponent(request.url.split('?')[1]) }).end(),
  });
  onTestFinished(() => site.close());
  return { ...site, visits, stored, domains: [`127.0.0.1:${site.port}`] };
}

describe.each([
  ['our own Chrome', () => undefined],
  ['Playwright', () => new PlaywrightBrowserAdapter()],
])('in %s', (_name, adapter) => {
  it('each auth method applies to its own site, when that is first opened, and to no other', async () => {
    const sites = await Promise.all(Array.from({ length: 9 }, watchfulSite));
    const [basic, bearer, key, first, second, storage, custom, stranger, cookie] = sites;
    const order = [];
    setting.site.routes['/token'] = async (request, response) => {
      const client = new URLSearchParams(await text(request)).get('client_id');
      order.push(`token ${client} after ${key.visits.length}`);
      response.end(JSON.stringify({ access_token: `token-of-${client}` }));
    };
    const Callback = async (browser) => {
      order.push('custom');
      await browser.SetExtraHeaders({ 'X-API-Key': 'from-the-callback' }, custom.url);
    };
    const Auth = authOf(
      [basic.domains, new BasicAuthMethod({ Username: 'user', Password: 'basic-password' })],
      [bearer.domains, new BearerTokenAuthMethod({ Token: 'bearer-token' })],
      [key.domains, new APIKeyHeaderAuthMethod({ HeaderName: 'X-API-Key', HeaderValue: 'api-key' })],
      [first.domains, oauth('one')],
      [second.domains, oauth('two')],
      [storage.domains, new LocalStorageInjectionAuthMethod({ Items: { mode: 'dark' } })],
      [custom.domains, new CustomCallbackAuthMethod({ Callback })],
      [cookie.domains, new CookieInjectionAuthMethod({ Cookies: [{ Name: 'session', Value: 'abc123', Path: '/' }] })],
      [[...bearer.domains, ...custom.domains], new BearerTokenAuthMethod({ Token: 'never-first' })],
    );
    Auth.GlobalCallback = async (browser) => {
      await browser.Navigate(setting.page(FORM, SENT));
      await browser.ExecuteAction({ Type: 'Click', Selector: 'input' });
      await browser.ExecuteAction({ Type: 'Type', Text: 'sso' });
      await browser.ExecuteAction({ Type: 'Keypress', Key: 'Enter' });
      order.push(`global before ${basic.visits.length}`);
    };
    const urls = [
      bearer.url,
      `${bearer.url}/bounce?${encodeURIComponent(stranger.url)}`,
      key.url,
      first.url,
      second.url,
      custom.url,
      stranger.url,
    ];
    setting.model.script({
      controller: [doing(...urls.map(opening)), doing(opening(storage.url)), finishing(opening(cookie.url))],
    });
    const result = await new ComputerUseEngine().Run({
      Goal: 'Visit',
      StartUrl: basic.url,
      Auth,
      BrowserAdapter: adapter(),
    });

    expect([result.Detail, ...result.Steps.flatMap(({ Error }) => Error ?? [])]).toEqual(['The page shows it.']);
    expect(sites.map(({ visits }) => visits)).toEqual([
      [`Basic ${btoa('user:basic-password')}`],
      ['Bearer bearer-token'],
      ['api-key'],
      ['Bearer token-of-one'],
      ['Bearer token-of-two'],
      [''],
      ['from-the-callback'],
      ['', ''],
      ['session=abc123'],
    ]);
    expect(order).toEqual(['global before 0', 'token one after 1', 'token two after 1', 'custom']);
    expect(setting.site.requests).toContain('/sent?name=sso&topic=Sales');
    expect(storage.stored).toEqual(['dark']);
    expect(sites.filter((site) => site !== storage).flatMap(({ stored }) => stored)).not.toContain('dark');
  });

  it('FormLogin credentials are typed by label, only on their own site', async () => {
    const form = FORM.replace('<input', '<input style="position: fixed; inset: 40%"');
    const StartUrl = setting.page(form, SENT);
    const typing = doing({ Type: 'Type', X: 576, Y: 324, Text: '{{credentials.password}}', PressEnter: true });
    setting.model.script({
      controller: [typing, doing(opening(StartUrl.replace('127.0.0.1', 'localhost'))), typing, FINISHED],
    });
    const Auth = authOf([
      ['127.0.0.1'],
      new BasicAuthMethod({ Username: 'clerk', Password: 'form-password', FormLogin: true }),
    ]);
    const AllowedDomains = ['127.0.0.1', 'localhost'];
    const result = await new ComputerUseEngine().Run({
      Goal: 'Log in',
      StartUrl,
      Auth,
      AllowedDomains,
      BrowserAdapter: adapter(),
    });
    expect(setting.site.requests.filter((url) => url.startsWith('/sent'))).toEqual([
      '/sent?name=form-password&topic=Sales',
    ]);
    expect(result.Steps[2].Error.Message).toContain('may not be used on localhost');
    expect(setting.model.requests[0].text).toContain('{{credentials.username}}, {{credentials.password}}');
    expect(setting.prompts() + JSON.stringify(result)).not.toContain('form-password');
  });
});

describe('a failure to sign in', () => {
  it('is an AuthenticationError', async () => {
    setting.site.routes['/token'] = (_request, response) => response.writeHead(403).end();
    const refused = await new ComputerUseEngine().Run({
      Goal: 'Visit',
      StartUrl: setting.page('Page'),
      Auth: authOf([['*'], oauth('one')]),
    });
    const failing = () => Promise.reject(new Error('No code came.'));
    const others = [
      { Bindings: [], GlobalCallback: failing },
      authOf([['*'], new CustomCallbackAuthMethod({ Callback: failing })]),
      authOf([['*'], oauth('one')]),
      authOf([['*'], new BearerTokenAuthMethod()]),
    ];
    const results = [refused, ...(await Promise.all(others.map((Auth) => runOnPaper({ Auth }))))];
    expect(results.map(({ Error }) => Error?.Category)).toEqual(Array(5).fill('AuthenticationError'));
  });
});

describe('a custom adapter', () => {
  it('has its headers cleared before it leaves their site, and a callback run once', async () => {
    const Callback = vi.fn();
    setting.model.script({
      controller: finishing(opening('https://other.test/'), opening('https://other.test/again')),
    });
    const Auth = authOf(
      [['shop.test'], new BearerTokenAuthMethod({ Token: 'bearer-token' })],
      [['*.test'], new CustomCallbackAuthMethod({ Callback })],
    );
    const { adapter } = await runOnPaper({ Auth });
    expect(adapter.calls.slice(1, 5)).toEqual([
      ['SetExtraHeaders', { Authorization: 'Bearer bearer-token' }, 'https://shop.test'],
      ['Navigate', 'https://shop.test/'],
      ['SetExtraHeaders', {}, 'https://other.test'],
      ['Navigate', 'https://other.test/'],
    ]);
    expect(Callback.mock.calls).toEqual([[adapter]]);
  });

  it('gets a secret in an address only for its host, and its errors are redacted', async () => {
    setting.model.script({
      controller: [
        doing(opening('https://other.test/?k={{key}}')),
        doing(opening('https://shop.test/?k={{key}}')),
        FINISHED,
      ],
    });
    const Navigate = vi.fn(async (url) => {
      if (url.includes('?')) throw new Error(`Timeout opening ${url}`);
    });
    const result = await runOnPaper(
      { Context: { key: 'open sesame' } },
      undefined,
      Object.assign(new PaperAdapter(), { Navigate }),
    );
    expect(Navigate.mock.calls.flat()).toEqual(['https://shop.test/', 'https://shop.test/?k=open%20sesame']);
    expect(result.Steps[1].Error).toMatchObject({
      Category: 'NavigationTimeout',
      Message: 'Timeout opening https://shop.test/?k={{key}}',
    });
    expect(setting.prompts()).not.toContain('sesame');
  });
});

it.each([
  [[], [], 'https://any.test', true],
  [['*'], ['ads.test'], 'https://ADS.test./x', false],
  [['shop.test'], [], 'https://www.shop.test', false],
  [['*.shop.test'], [], 'https://a.b.shop.test', true],
  [['*.shop.test'], ['ads.shop.test'], 'https://ads.shop.test', false],
  [['*.shop.test'], [], 'https://notshop.test', false],
  [['shop.test'], [], 'https://shop.test@other.test', false],
  [[], [], 'javascript:void 0', false],
])('the guard, allowing %j and blocking %j, says of %s: %s', (allowed, blocked, url, expected) => {
  expect(new NavigationGuard(allowed, blocked).CheckNavigation(url).Allowed).toBe(expected);
});

it("drives a caller's Playwright page, and leaves a blocked page that a click has opened", async () => {
  const browser = await chromium.launch({ executablePath: findChrome() });
  onTestFinished(() => browser.close());
  const size = { width: 800, height: 500 };
  const page = await (await browser.newContext({ viewport: size })).newPage();
  const away = `<a href="${setting.site.crossSiteUrl}/away" style="position: fixed; inset: 80% 0 0">Away</a>`;
  const start = setting.page(FORM.replace('<input', '<input value="old" style="position: fixed; inset: 40%"') + away, {
    '/sent': (_request, response) => setTimeout(() => response.end('Sent'), 300),
  });
  await page.goto(start);
  const calls = [
    ['click_at', { x: 500, y: 900 }],
    ['type_text_at', { x: 450, y: 450, text: 'new' }],
    ['key_combination', { keys: 'enter' }],
  ];
  setting.model.script({ controller: [...calls.map((call) => calling(call)), 'Sent.'] });
  const out = await runComputerUse({
    goal: 'Send',
    controller: new PlaywrightController(page, size),
    blockedDomains: ['localhost'],
  });
  expect([out.finalText, out.result.Steps[0].Error.Category]).toEqual(['Sent.', 'DomainBlocked']);
  expect(page.url()).toBe(`${setting.site.url}/sent?name=new&topic=Sales`);

  setting.model.script({ controller: finishing({ Type: 'GoBack' }, { Type: 'Refresh' }) });
  const again = await new ComputerUseEngine().Run({
    Goal: 'Return',
    BrowserAdapter: new PlaywrightBrowserAdapter(page),
  });
  expect([again.Success, page.url()]).toEqual([true, start]);
});
