import { spawnSync } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { serveSite } from '@wheelhouse/fixtures';
import { expect, onTestFinished } from 'vitest';

/** Each is free of characters that an address would encode, so that one search finds it anywhere. */
const TYPED = { password: 'TulipHarbour7391', card: '4929739100462283', code: '80417263' };

const FIELDS = `<input name="user" autocomplete="username"><input name="password" type="password">
  <input name="card" autocomplete="cc-number"><input name="code" autocomplete="one-time-code">
  <textarea name="note" lang="de"></textarea><button>Send</button>`;

/** Repeats what was sent in its title, text, fields, history state, icon, script and link, and may be cached. */
async function echo(request, response) {
  const sent = (await text(request)) || request.url.split('?')[1];
  response.writeHead(200, { 'content-type': 'text/html', 'cache-control': 'max-age=3600' });
  response.end(`<!doctype html><title>${sent}</title><link rel="icon" href="/icon?${sent}">Welcome, ${sent}
    <input type="hidden" name="sent" value="${sent}"><a href="/receipt?${sent}">Receipt</a><a href="/done">Done</a>
    <script src="/script?${sent}"></script><script>history.replaceState('${sent}', ''); console.log('${sent}')</script>`);
}

const answer = (headers, body) => (request, response) =>
  response.writeHead(200, { 'cache-control': 'max-age=3600', ...headers }).end(body(request.url));

/** A site to sign in and pay at, until the test finishes. */
export async function serveCheckout() {
  const site = await serveSite({
    '/post': `<form method="post" action="/echo">${FIELDS}</form>`,
    '/get': `<form action="/echo">${FIELDS}</form>`,
    '/echo': echo,
    '/icon': answer(
      { 'content-type': 'image/svg+xml' },
      () => '<svg xmlns="http://www.w3.org/2000/svg" width="16" height="16"><rect width="9" height="9"/></svg>',
    ),
    '/script': answer({ 'content-type': 'text/javascript' }, (url) => `window.sent = '${url}${' '.repeat(2000)}'`),
    '/receipt': answer({ 'content-disposition': 'attachment; filename="receipt.exe"' }, () => 'MZ'),
    '/done': 'Done',
  });
  onTestFinished(() => site.close());
  return site;
}

/** Types into a POST form and a GET form, sends each, downloads a file, and leaves a third form unsent. */
export async function checkOut(call, url) {
  const ok = async (tool, args) => expect(await call(tool, args)).toMatchObject({ Success: true });
  async function fillIn(path) {
    await ok('OpenUrl', { url: url + path });
    for (const [name, text] of Object.entries({ user: 'customer@example.com', note: 'Speling mistaks ', ...TYPED }))
      await ok('Type', { selector: `[name=${name}]`, text });
  }
  for (const path of ['/post', '/get']) {
    await fillIn(path);
    await ok('Click', { selector: 'button' });
    await ok('Click', { selector: 'a[href^="/receipt"]' });
    await ok('Click', { selector: 'a[href="/done"]' });
    expect((await call('Back')).Output).toContain('Welcome');
  }
  await ok('Tabs', { action: 'new' });
  await ok('Tabs', { action: 'close', tab: 1 });
  await fillIn('/post');
}

/** The files under a folder that hold one of the typed values, in UTF-8 or UTF-16. Links are not followed. */
export function filesWithTyped(folder) {
  const patterns = Object.values(TYPED).flatMap((value) => ['-e', value, '-e', value.split('').join('.')]);
  const search = ['.', '-type', 'f', '-exec', 'grep', '-al', ...patterns, '{}', '+'];
  return spawnSync('find', search, { cwd: folder, encoding: 'utf8' }).stdout.split('\n').filter(Boolean);
}
