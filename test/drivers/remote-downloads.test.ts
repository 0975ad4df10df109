import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { serveSite } from '@wheelhouse/fixtures';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startDebuggableChrome } from '../../fixtures/src/debuggable-chrome.ts';
import { answerOnce, pdfFile } from '../../fixtures/src/pdf-file.ts';
import { RemoteBrowserChannel, RemoteBrowserEngine } from '../../src/index.ts';

let site, chrome, engine, handle, channel;
beforeAll(async () => {
  [site, chrome] = await Promise.all([serveSite(), startDebuggableChrome()]);
  const provider = { Name: 'Remote Chrome', Configuration: { CdpEndpoint: chrome.ws } };
  engine = new RemoteBrowserEngine({ AllowPrivate: true, Providers: [provider] });
  handle = await engine.StartSession({ ProviderName: provider.Name });
  channel = new RemoteBrowserChannel({ Session: handle.Session, Features: handle.Features });
});
afterAll(() => engine.Close().then(() => Promise.all([site.close(), chrome.close()])));

async function clickOn(html, route?) {
  Object.assign(site.routes, { '/': `<title>Files</title>${html}`, '/file': route });
  await channel.ExecuteServerTool('browser_OpenUrl', { url: site.url });
  return (await channel.ExecuteServerTool('browser_Click', { text: 'Get' })).Output;
}

// Not UTF-8, which a text type must survive.
const bytes = randomBytes(700_000);
const attachment = (name) => ({ 'content-type': 'text/plain', 'content-disposition': `attachment; filename=${name}` });
const slowAndGated = (request, response) => {
  if (request.headers.cookie !== 'in=1') return void response.writeHead(403).end();
  response.writeHead(200, attachment('slow.txt')).write(bytes.subarray(0, 5000));
  setTimeout(() => response.end(bytes.subarray(5000)), 400);
};
const save = (href) => `Object.assign(document.createElement('a'), { href: ${href}, download: 'made.csv' }).click()`;

it.each([
  ['slow.txt', `<script>document.cookie = 'in=1'</script><a href="/file">Get</a>`, slowAndGated],
  [
    'posted.txt',
    '<form method="post" action="/file"><button>Get</button></form>',
    answerOnce(bytes, attachment('posted.txt')),
  ],
  ['popup.txt', '<a href="/file" target="_blank">Get</a>', answerOnce(bytes, attachment('popup.txt'))],
  ['named.txt', '<a href="/file" download="named.txt">Get</a>', answerOnce(bytes, { 'content-type': 'text/plain' })],
  ['file.csv', '<a href="/file">Get</a>', answerOnce(bytes, { 'content-type': 'text/csv' })],
  [
    'made.csv',
    `<button onclick="fetch('/file').then((r) => r.blob()).then((b) => { const u = window.URL.createObjectURL(b); ${save('u')}; window.URL.revokeObjectURL(u) })">Get</button>`,
    answerOnce(bytes, { 'content-type': 'text/csv' }),
  ],
  [
    'data.bin',
    `<a download="data.bin" href="data:application/octet-stream;base64,${bytes.toString('base64')}">Get</a>`,
    undefined,
  ],
])('fetches %s intact, and leaves the page where it is', async (name, html, route) => {
  const before = handle.Downloads.length;
  expect(await clickOn(html, route)).toContain(`Downloaded "${name}"`);
  const [download, ...more] = handle.Downloads.slice(before);
  expect([readFileSync(download.Path).equals(bytes), more, handle.State.CurrentUrl]).toEqual([
    true,
    [],
    `${site.url}/`,
  ]);
});

it('says that one failed when the connection breaks', async () => {
  const broken = (_request, response) => {
    response.writeHead(200, { ...attachment('half.txt'), 'content-length': bytes.length });
    response.write(bytes.subarray(0, 5000), () => setTimeout(() => response.destroy(), 50));
  };
  expect(await clickOn('<a href="/file">Get</a>', broken)).toMatch(/download of "half.txt" \S+ failed/);
});

it('shows a PDF, and prints', async () => {
  const bill = answerOnce(pdfFile([{ lines: ['Total 42.50'] }]));
  expect(await clickOn('<a href="/file">Get</a>', bill)).toMatch(/Downloaded "Files.pdf".*"Total 42.50"/s);
  expect(await clickOn('<button onclick="print()">Get</button>')).toContain('Downloaded "Files.pdf"');
  expect(handle.State.Tabs).toHaveLength(1);
});
