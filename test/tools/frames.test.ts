// What works in a page must work in its frames and popups too.
import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { SAY, answerAfter, refOf, useAgent } from './agent.ts';

const agent = useAgent();
const inFrame = (html, routes) =>
  agent.open(
    `${SAY}<script>onmessage = ({ data }) => say(data)</script><iframe src="${agent.site.crossSiteUrl}/inner"></iframe>`,
    {
      '/inner': SAY + html,
      ...routes,
    },
  );

describe("in another site's frame", () => {
  it('a click shows what the page around it makes of a message', async () => {
    const page = await inFrame(`<button onclick="parent.postMessage('paid', '*')">Pay</button>`);
    expect(await agent.ok('Click', { ref: refOf(page, 'Pay') })).toContain('"paid"');
  });

  it('a dialog is named and answered', async () => {
    await inFrame(`<button onclick="say('answer ' + confirm('Pay now?'))">Pay</button>`);
    expect(await agent.ok('Click', { text: 'Pay' })).toContain('"Pay now?"');
    expect(await agent.ok('Dialog', { accept: true })).toContain('"answer true"');
  });

  it('a chooser that is left unanswered blocks nothing, and the next one takes files', async () => {
    await inFrame(`<button id="b">Attach</button><button onclick="say('skipped')">Skip</button><script>b.onclick = () =>
      Object.assign(document.createElement('input'), { type: 'file', onchange() { this.files[0].text().then(say); } }).click()</script>`);
    expect(await agent.ok('Click', { text: 'Attach' })).toContain('A file chooser is open');
    expect(await agent.ok('Click', { text: 'Skip' })).toContain('"skipped"');
    await agent.ok('Click', { text: 'Attach' });
    expect(await agent.ok('Upload', { files: [{ name: 'a.txt', text: 'contents' }] })).toContain('"contents"');
  });

  it('a posted form downloads a file with its own name', async () => {
    const headers = { 'content-disposition': "attachment; filename*=UTF-8''re%C3%A7u.txt" };
    await inFrame('<form method="post" action="/receipt"><button>Receipt</button></form>', {
      '/receipt': answerAfter(100, 'paid in full', headers),
    });
    expect(await agent.ok('Click', { text: 'Receipt' })).toContain('Downloaded "reçu.txt"');
    expect(readFileSync(agent.handle.Downloads.at(-1).Path, 'utf8')).toBe('paid in full');
  });

  it('a ref is refused once the frame has moved on', async () => {
    const page = await inFrame('<a href="/second">Next</a>', { '/second': '<a href="/third">Next</a>' });
    const next = await agent.ok('Click', { ref: refOf(page, 'Next') });
    expect(refOf(next, 'Next')).not.toBe(refOf(page, 'Next'));
    expect(await agent.fails('Click', { ref: refOf(page, 'Next') })).toContain('since been left');
  });

  it('a small target is hit through two frames, one of them scaled', async () => {
    const frame = (url, style) =>
      `<iframe src="${url}" style="width:500px;height:300px;margin:40px;${style}"></iframe>`;
    const page = await agent.open(frame(`${agent.site.crossSiteUrl}/middle`, 'transform:scale(0.6)'), {
      '/middle': frame(`${agent.site.url}/deep`, 'width:300px;height:150px'),
      '/deep': `<button aria-label="Dot" style="width:10px;height:10px;padding:0;margin:50px" onclick="say('hit')"></button>${SAY}`,
    });
    expect(await agent.ok('Click', { ref: refOf(page, 'Dot') })).toContain('"hit"');
  });

  it("nothing is clicked or filled under the page's own cover", async () => {
    const page = await agent.open(
      `<iframe src="${agent.site.crossSiteUrl}/form"></iframe><div id="veil" style="position:fixed;inset:0"></div>`,
      { '/form': `<input aria-label="Card" onfocus="fetch('/touched')">` },
    );
    const fields = [{ ref: refOf(page, 'Card'), value: '1' }];
    expect(await agent.fails('Fill', { fields })).toMatch(/covered by .*veil/);
    expect(agent.site.requests).not.toContain('/touched');
  });
});

describe('a popup is followed', () => {
  it.each([
    ['when its opener writes it', `window.open().document.write('<h1>Ticket</h1>')`],
    ['when it opens after a request', `fetch('/ticket').then(() => window.open('/ticket'))`],
    ['when it has no opener', `window.open('/ticket', '_blank', 'noopener')`],
  ])('%s', async (_name, script) => {
    await agent.open(`<button onclick="${script}">Print</button>`, { '/ticket': answerAfter(100, '<h1>Ticket</h1>') });
    expect(await agent.ok('Click', { text: 'Print' })).toMatch(/opened tab \d[^]*heading "Ticket"/);
    expect(await agent.ok('Tabs', { action: 'close' })).toContain('button "Print"');
  });
});

describe('a popup waits for its own work', () => {
  const ask = (word) => `fetch('/late').then((reply) => reply.text()).then((text) => say('${word} ' + text))`;
  it.each([
    ['when it takes over the window of its first, blank page', `window.open('/popup')`],
    [
      'when its opener writes it',
      `fetch('/popup').then((reply) => reply.text()).then((html) => { const page = window.open().document; page.write(html); page.close(); })`,
    ],
  ])('%s', async (_name, script) => {
    await agent.open(`<button onclick="${script}">Open</button>`, {
      '/late': answerAfter(150, 'at last'),
      '/popup': `${SAY}<script>${ask('loaded')}</script><button onclick="${ask('clicked')}">Go</button>`,
    });
    expect(await agent.ok('Click', { text: 'Open' })).toContain('"loaded at last"');
    expect(await agent.ok('Click', { text: 'Go' })).toContain('"clicked at last"');
    await agent.ok('Tabs', { action: 'close' });
  });
});

it('leaves no node of its own in a page, nor takes it out of standards mode', async () => {
  const page = await agent.open(`${SAY}<script>say(document.compatMode + ' ' + document.childNodes.length)</script>`);
  expect(page).toContain('"CSS1Compat 2"');
});
