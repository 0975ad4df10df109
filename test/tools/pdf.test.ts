import { readFileSync } from 'node:fs';
import { afterEach, describe, expect, it } from 'vitest';
import { answerOnce, linkOn, pdfFile } from '../../fixtures/src/pdf-file.ts';
import { refOf, useAgent } from './agent.ts';

const agent = useAgent();
afterEach(async () => {
  for (const { Tab } of agent.handle.State.Tabs.slice(1)) await agent.ok('Tabs', { action: 'close', tab: Tab });
});

const STRICT = { 'content-security-policy': "default-src 'none'; require-trusted-types-for 'script'" };
let bills = 0;
/** Each has other bytes, since a repeat is not saved again. */
const bill = () => pdfFile([{ lines: [`Bill ${++bills}`, 'Total 42.50'] }, { lines: ['Pay by Friday'] }]);
const blobOf = (file) =>
  `window.URL.createObjectURL(new Blob([atob('${file.toString('base64')}')], { type: 'application/pdf' }))`;
const lastSaved = () => readFileSync(agent.handle.Downloads.at(-1).Path);
const openFile = (path, file, headers?) => {
  agent.site.routes[path] = answerOnce(file, headers);
  return agent.ok('OpenUrl', { url: agent.site.url + path });
};

describe('a PDF arrives', () => {
  it('by address, under a strict policy, and is saved', async () => {
    const file = bill();
    const reply = await openFile('/march.pdf', file, STRICT);
    expect(reply).toMatch(/Downloaded "march.pdf".*\/march.pdf.*heading "Page 1 of 2"\n"Bill 1"\n"Total 42.50"/s);
    expect(lastSaved()).toEqual(file);
  });

  it('by a form, and the history returns to it without sending that again', async () => {
    const file = pdfFile([
      { lines: ['Receipt', 'See our terms'], annotations: [linkOn(1, `${agent.site.url}/terms`)] },
    ]);
    await agent.open('<title>Gas</title><form method="post" action="/get.php"><button name="id">Show</button></form>', {
      '/get.php': answerOnce(file),
      '/terms': 'The terms',
    });
    expect(await agent.ok('Click', { text: 'Show' })).toMatch(/Downloaded "Gas.pdf".*"Receipt"/s);
    expect(await agent.ok('Click', { text: 'See our terms' })).toContain('"The terms"');
    const back = await agent.ok('Back');
    expect(back).toContain('"Receipt"');
    expect(back).not.toContain('Downloaded');
    expect(await agent.ok('Back')).toContain('button "Show"');
    expect(await agent.ok('Forward')).toContain('"Receipt"');
  });

  it.each([
    ['a new tab', () => '<a href="/file/17" target="_blank">Open</a>', 'file-17.pdf'],
    ['a redirect', () => '<a href="/moved">Open</a>', 'file-17.pdf'],
    [
      'a frame that is added',
      () => `<button onclick="f.src = '/file/17'">Open</button><iframe id="f"></iframe>`,
      'file-17.pdf',
    ],
    [
      'a blob in a popup',
      (file) =>
        `<button onclick="const u = ${blobOf(file)}; window.open(u); window.URL.revokeObjectURL(u)">Open</button>`,
      'Bills.pdf',
    ],
    [
      'a blob in its place',
      (file) =>
        `<button onclick="const u = ${blobOf(file)}; location = u; window.URL.revokeObjectURL(u)">Open</button>`,
      'Bills.pdf',
    ],
    [
      'a blob in a frame',
      (file) => `<button onclick="f.src = ${blobOf(file)}">Open</button><iframe id="f"></iframe>`,
      'Bills.pdf',
    ],
  ])('in %s', async (_how, page, name) => {
    const file = bill();
    await agent.open(
      `<meta http-equiv="content-security-policy" content="default-src 'unsafe-inline'; frame-src * blob:; require-trusted-types-for 'script'"><title>Bills</title>${page(file)}`,
      {
        '/file/17': answerOnce(file),
        '/moved': (_request, response) => response.writeHead(302, { location: '/file/17' }).end(),
      },
    );
    const reply = await agent.ok('Click', { text: 'Open' });
    expect(reply).toContain(`Downloaded "${name}"`);
    expect(reply).toContain('"Total 42.50"');
    expect(lastSaved()).toEqual(file);
  });

  it.each([
    ['an embed', () => '<embed src="/in.pdf" type="application/pdf" width="900" height="400">'],
    ['an object', () => '<object data="/in.pdf" width="900" height="400">No viewer</object>'],
    [
      "another site's frame",
      () => `<iframe src="${agent.site.crossSiteUrl}/in.pdf" width="900" height="400"></iframe>`,
    ],
    [
      'a data address',
      (file) => `<embed src="data:application/pdf;base64,${file.toString('base64')}" width="900" height="400">`,
    ],
  ])('in %s, in its place', async (_how, page) => {
    const file = bill();
    const reply = await agent.open(`<p>Before</p>${page(file)}<p>After</p>`, { '/in.pdf': answerOnce(file) });
    expect(reply).toMatch(/"Before"\niframe.*\n heading "Page 1 of 2".* "Total 42.50".*"After"/s);
    expect(await agent.ok('Inspect', { find: 'friday' })).toMatch(/Page 2 of 2.*Pay by Friday/s);
    expect(await agent.ok('Scroll', { deltaY: 1200 })).toContain('Pay by Friday');
    expect(lastSaved()).toEqual(file);
  });

  it.each([
    [
      'an attachment',
      () => '<a href="/get">Open</a>',
      { 'content-disposition': 'attachment; filename=May.pdf' },
      'May.pdf',
    ],
    [
      "a popup's attachment",
      () => '<a href="/get" target="_blank">Open</a>',
      { 'content-disposition': 'attachment' },
      'Bills.pdf',
    ],
    [
      'bytes of no type',
      () => '<a href="/get?f=June.pdf">Open</a>',
      { 'content-type': 'application/octet-stream' },
      'June.pdf',
    ],
    ['a download link', () => '<a href="/get" download="July.pdf">Open</a>', {}, 'July.pdf'],
    [
      "a blob's download link",
      (file) => `<a download onclick="href = ${blobOf(file)}" href="#">Open</a>`,
      {},
      'Bills.pdf',
    ],
  ])('as %s, in a new tab beside its page', async (_how, page, headers, name) => {
    const file = bill();
    await agent.open(`<title>Bills</title>${page(file)}`, { '/get': answerOnce(file, headers) });
    const before = agent.handle.Downloads.length;
    const reply = await agent.ok('Click', { text: 'Open' });
    expect(reply).toContain('"Total 42.50"');
    expect(agent.handle.Downloads.slice(before)).toMatchObject([{ FileName: name }]);
    expect(await agent.ok('Tabs', { action: 'close' })).toContain('link "Open"');
  });

  it('by a form, through a service worker', async () => {
    const { crossSiteUrl, routes } = agent.site;
    Object.assign(routes, {
      '/app/worker.js': (_request, response) =>
        response
          .writeHead(200, { 'content-type': 'text/javascript' })
          .end('onfetch = (e) => e.respondWith(fetch(e.request))'),
      '/app/': `<form method="post" action="bill"><button>Show</button></form><script>navigator.serviceWorker.register('worker.js');
        navigator.serviceWorker.ready.then(() => document.body.append('Installed'))</script>`,
      '/app/bill': answerOnce(bill()),
    });
    await agent.ok('OpenUrl', { url: `${crossSiteUrl}/app/` });
    await agent.ok('Wait', { text: 'Installed' });
    await agent.ok('OpenUrl', { url: `${crossSiteUrl}/app/?again` });
    expect(await agent.ok('Click', { text: 'Show' })).toMatch(/Downloaded "bill.pdf".*"Total 42.50"/s);
  });

  it('twice, and is saved once', async () => {
    const file = bill();
    const before = agent.handle.Downloads.length;
    await agent.open('<a href="/two.pdf">Open</a><embed src="/one.pdf">', {
      '/one.pdf': answerOnce(file),
      '/two.pdf': answerOnce(file),
    });
    expect(await agent.ok('Click', { text: 'Open' })).toContain('Total 42.50');
    expect(agent.handle.Downloads).toHaveLength(before + 1);
  });

  it('half, when its frame is removed, and has failed', async () => {
    let sendHalf;
    const isHalfSent = new Promise((resolve) => (sendHalf = resolve));
    await agent.open(
      `<script>const f = document.createElement('iframe');
      onclick = () => (document.body.append(Object.assign(f, { src: '/half.pdf' })), fetch('/wait').then(() => f.remove()))</script><button>Open</button>`,
      {
        '/half.pdf': (_request, response) =>
          response.writeHead(200, { 'content-type': 'application/pdf' }).write(bill().subarray(0, 300), sendHalf),
        '/wait': (_request, response) => isHalfSent.then(() => setTimeout(() => response.end(), 500)),
      },
    );
    await agent.ok('Click', { text: 'Open' });
    await expect.poll(() => agent.handle.Downloads.at(-1)).toMatchObject({ FileName: 'half.pdf', State: 'failed' });
  });

  it('in no frame that its site forbids', async () => {
    const reply = await agent.open(`<iframe src="${agent.site.crossSiteUrl}/own.pdf"></iframe>`, {
      '/own.pdf': answerOnce(bill(), { 'content-security-policy': "frame-ancestors 'self'" }),
    });
    expect(reply).not.toContain('Total');
  });
});

describe('a PDF is read', () => {
  it('on every page, by search, link, scrolling and text', async () => {
    const pages = Array.from({ length: 60 }, (_, index) => ({
      lines: [
        `Clause ${index + 1}.`,
        index === 47 ? 'The penalty for late' : 'Go to the end',
        index === 47 ? 'payment is 9 euros' : '',
      ],
      annotations: index === 0 ? [linkOn(1, 60)] : [],
    }));
    expect(await openFile('/long.pdf', pdfFile(pages))).not.toContain('Clause 9.');
    const found = await agent.ok('Inspect', { find: 'late payment' });
    expect(found).toMatch(/heading "Page 48 of 60".*The penalty for late payment is 9 euros/s);
    expect(await agent.ok('Scroll', { ref: refOf(found, 'penalty') })).toContain('Clause 48.');
    expect(await agent.ok('Wait', { text: 'Clause 59.' })).toContain('Found');
    expect(JSON.parse(await agent.ok('GetPageText')).Text).toMatch(
      /^# Page 1 of 60\nClause 1.\nGo to the end\n# Page 2/,
    );
    const link = refOf(await agent.ok('Inspect', { cursor: 'top' }), 'Go to the end');
    expect(await agent.ok('Click', { ref: link })).toContain('Clause 60.');
    expect(await agent.ok('Back')).toContain('Clause 1.');
  });

  it("with its fields' values, and without its scripts", async () => {
    const field = '<< /Subtype /Widget /FT /Tx /T (name) /V (Ada Ray) /DA (/F1 12 Tf) /Rect [120 736 300 752] >>';
    const file = pdfFile(
      [{ lines: ['Name:', 'Run this'], annotations: [field, linkOn(1, 'javascript:alert\\(1\\)')] }],
      {
        catalog: '/OpenAction << /S /JavaScript /JS (app.alert\\(1\\)) >>',
      },
    );
    expect(await openFile('/form.pdf', file)).toMatch(/"Name: Ada Ray"\n"Run this"$/);
  });

  it('in Japanese, through a character map', async () => {
    const font = `<< /Type /Font /Subtype /Type0 /BaseFont /HeiseiMin-W3 /Encoding /90ms-RKSJ-H /DescendantFonts [<< /Type /Font /Subtype /CIDFontType0 /BaseFont /HeiseiMin-W3 /FontDescriptor << /FontName /HeiseiMin-W3 /Flags 4 >> /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >> >>] >>`;
    const file = pdfFile([{ drawing: 'BT /F1 12 Tf 72 700 Td <8D878C76> Tj ET' }], { font });
    expect(await openFile('/japanese.pdf', file)).toContain('"合計"');
  });

  const key = `<${'ab'.repeat(32)}>`;
  it.each([
    ['scanned', pdfFile([{ drawing: '72 72 400 600 re f' }])],
    [
      'encrypted',
      pdfFile([{}], {
        trailer: `/ID [${key} ${key}] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ${key} /U ${key} >>`,
      }),
    ],
    ['damaged', '%PDF-1.4 and no more'],
  ])('or is named as %s', async (fault, file) => {
    expect(await openFile('/faulty.pdf', file)).toMatch(new RegExp(`status ".* is ${fault}`));
  });
});

describe('printing', () => {
  /** Prints, and reads the printout in the viewer. */
  async function printed(html, routes?) {
    await agent.open(`<title>Receipt 77</title>${html}`, routes);
    expect(await agent.ok('Click', { text: 'Print' })).toContain('Downloaded "Receipt 77.pdf"');
    expect(agent.handle.State.Tabs).toHaveLength(1);
    await openFile('/printout.pdf', lastSaved());
    return JSON.parse(await agent.ok('GetPageText')).Text.replace('# Page 1 of 1\n', '');
  }

  it('gives the page in its print styles, as it is between beforeprint and afterprint', async () => {
    const text = await printed(
      `<link rel="stylesheet" href="/print.css" media="print"><p id="p">Screen</p><input id="i"><div id="host"></div>
      <button onclick="i.value = 'Typed'; print()">Print</button><iframe srcdoc="Framed"></iframe>
      <script>host.attachShadow({ mode: 'closed' }).append('Shadow');
      onbeforeprint = () => (p.textContent = 'Paper'); onafterprint = () => p.remove()</script>`,
      {
        '/print.css': (_request, response) =>
          response.writeHead(200, { 'content-type': 'text/css' }).end('button { display: none }'),
      },
    );
    expect(text).toBe('Paper\nTyped\nShadow\nFramed');
  });

  it.each([
    [
      'a body that is swapped back at once',
      `<button onclick="const b = document.body.innerHTML; document.body.innerHTML = 'Only this'; print(); document.body.innerHTML = b">Print</button>`,
    ],
    [
      'a hidden frame',
      `<iframe id="f" srcdoc="Only this" hidden></iframe><button onclick="f.contentWindow.print(); f.remove()">Print</button>`,
    ],
    [
      'a popup that is written and closed',
      `<button onclick="const w = window.open(); w.document.write('Only this'); w.document.close(); w.print(); w.close()">Print</button>`,
    ],
    ['a popup that prints while it loads', '<a href="/slip" target="_blank">Print</a>'],
  ])('gives %s', async (_what, html) => {
    expect(await printed(html, { '/slip': '<script>onafterprint = () => close(); print()</script>Only this' })).toBe(
      'Only this',
    );
  });
});
