import { text } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { useSessions } from './session.ts';

const world = useSessions();

/** Records the headers of each request to these paths, by host and path. */
function recordHeaders(routes) {
  const seen = {};
  for (const [path, reply] of Object.entries(routes)) {
    world.site.routes[path] = (request, response) => {
      seen[request.headers.host.split(':')[0] + path] = request.headers;
      if (reply.location) response.writeHead(302, reply).end();
      else response.writeHead(200, { 'content-type': 'text/html', 'access-control-allow-origin': '*' }).end(reply);
    };
  }
  return seen;
}
const bind = (Domains, Method) => ({ Domains, Method });
const at = (name, path) => `http://${name}.localhost:${world.site.port}${path}`;

it('sends each header to its own domain only, also across redirects, and never at the bidding of another site', async () => {
  const seen = recordHeaders({
    '/page': `<script>fetch('/data'); fetch('${at('other', '/data')}'); fetch('${at('key', '/data')}')</script>`,
    '/foreign': `<script>fetch('${at('bearer', '/theft')}')</script>`,
    '/away': { location: at('other', '/landed') },
    '/toward': { location: at('basic', '/landed') },
    '/data': '',
    '/theft': '',
    '/landed': 'Landed',
  });
  const Bindings = [
    bind(['Bearer.localhost'], { Type: 'Bearer', Token: 'bearer-token' }),
    bind(['basic.localhost'], { Type: 'Basic', Username: 'user', Password: 'pässword' }),
    bind(['key.localhost', 'bearer.localhost'], {
      Type: 'APIKeyHeader',
      HeaderName: 'X-API-Key',
      HeaderValue: 'the-key',
    }),
    bind(['https://other.localhost', 'other.localhost:1'], { Type: 'Bearer', Token: 'not-for-this-scheme-or-port' }),
  ];
  const { call } = await world.start({ Auth: { Bindings }, UserAgent: 'Custom/1.0' });
  for (const url of [at('bearer', '/page'), at('bearer', '/away'), at('bearer', '/toward')])
    await call('OpenUrl', { url });
  expect((await call('OpenUrl', { url: at('stranger', '/foreign') })).Output).toContain('Auth was not sent');
  const credentials = Object.entries(seen).map(([where, headers]) => [
    where,
    headers.authorization ?? headers['x-api-key'],
  ]);
  expect(Object.fromEntries(credentials)).toStrictEqual({
    'bearer.localhost/page': 'Bearer bearer-token',
    'bearer.localhost/data': 'Bearer bearer-token',
    'bearer.localhost/away': 'Bearer bearer-token',
    'bearer.localhost/toward': 'Bearer bearer-token',
    'key.localhost/data': 'the-key',
    'basic.localhost/landed': `Basic ${Buffer.from('user:pässword').toString('base64')}`,
    'other.localhost/data': undefined,
    'other.localhost/landed': undefined,
    'stranger.localhost/foreign': undefined,
    'bearer.localhost/theft': undefined,
  });
  expect(new Set(Object.values(seen).map((headers) => headers['user-agent']))).toEqual(new Set(['Custom/1.0']));
});

it("gives cookies and stored items to their own site once, before any of the site's script", async () => {
  const seen = recordHeaders({
    '/state': `<body><script>document.body.append('Stored: ' + localStorage.theme); localStorage.clear()</script>`,
  });
  const Bindings = [
    bind(['cookie.localhost'], { Type: 'CookieInjection', Cookies: [{ Name: 'sid', Value: 'abc', HttpOnly: true }] }),
    bind(['store.localhost'], { Type: 'LocalStorageInjection', Items: { theme: '</script>' } }),
  ];
  const { call } = await world.start({ Auth: { Bindings } });
  const stored = async (name, hash = '') =>
    /Stored: ([^"]*)/.exec((await call('OpenUrl', { url: at(name, `/state${hash}`) })).Output)?.[1];
  expect([await stored('cookie'), await stored('store', '#top'), await stored('other'), await stored('store')]).toEqual(
    ['undefined', '</script>', 'undefined', 'undefined'],
  );
  expect(['cookie', 'store', 'other'].map((name) => seen[`${name}.localhost/state`].cookie)).toEqual([
    'sid=abc',
    undefined,
    undefined,
  ]);
});

it('keeps an OAuth token for each client, renews one that has expired, and says why there is none', async () => {
  const seen = recordHeaders({ '/api': 'Hello' });
  let issued = 0;
  world.site.routes['/token'] = async (request, response) => {
    const form = new URLSearchParams(await text(request));
    const [id, secret] = request.headers.authorization
      ? atob(request.headers.authorization.slice(6)).split(':')
      : [form.get('client_id'), form.get('client_secret')];
    const accepted =
      secret === 'client-secret' &&
      (id === 'brief') === Boolean(request.headers.authorization) &&
      form.get('scope') === 'read write';
    const token = { access_token: `token-${id}-${accepted && ++issued}`, expires_in: id === 'brief' ? 0.001 : 3600 };
    response.writeHead(accepted ? 200 : 401).end(JSON.stringify(accepted ? token : { error: 'invalid_client' }));
  };
  const client = (ClientId, ClientSecret = 'client-secret') =>
    bind([`${ClientId}.localhost`], {
      Type: 'OAuthClientCredentials',
      ClientId,
      ClientSecret,
      TokenEndpoint: `${world.site.url}/token`,
      Scopes: ['read', 'write'],
    });
  const { call } = await world.start({
    Auth: { Bindings: [client('long'), client('brief'), client('wrong', 'mistyped')] },
  });
  expect(issued).toBe(0);
  const tokens = [];
  for (const name of ['long', 'brief', 'long', 'brief']) {
    await call('OpenUrl', { url: at(name, '/api') });
    tokens.push(seen[`${name}.localhost/api`].authorization);
  }
  expect(tokens).toEqual([
    'Bearer token-long-1',
    expect.stringContaining('brief'),
    'Bearer token-long-1',
    expect.stringContaining('brief'),
  ]);
  expect(tokens[1]).not.toBe(tokens[3]);
  expect(await call('OpenUrl', { url: at('wrong', '/api') })).toEqual({
    Success: false,
    Output: expect.stringContaining('HTTP 401. Check TokenEndpoint'),
  });
});

it('offers FormLogin credentials as labels, and sends no header', async () => {
  const seen = recordHeaders({
    '/form': `<form action="/signed-in"><input name="p" type="password" aria-label="Password"></form>`,
  });
  const Bindings = [
    bind(['127.0.0.1'], { Type: 'Basic', Username: 'someone', Password: 'form-password', FormLogin: true }),
  ];
  const { call, everything } = await world.start({ Auth: { Bindings }, StartUrl: `${world.site.url}/form` });
  await call('Type', { selector: 'input', text: '{{credentials.password}}', submit: true });
  expect([seen['127.0.0.1/form'].authorization, world.site.requests.at(-1)]).toEqual([
    undefined,
    '/signed-in?p=form-password',
  ]);
  expect(everything()).not.toContain('form-password');
});
