import { readFileSync } from 'node:fs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { bundledApp } from '../../fixtures/src/bundled-app.ts';
import { startDebuggableChrome } from '../../fixtures/src/debuggable-chrome.ts';
import { engineWith, takeOver } from '../drivers/providers.ts';
import { SAY, refOf, useAgent } from './agent.ts';

const agent = useAgent();
const NOTE = { name: 'note.txt', text: 'Grüße' };
const files = [NOTE];
const GOT = 'Got note.txt Grüße';

const TAKE = `${SAY}<script>
  const allow = (event) => event.preventDefault();
  const show = async (file) => say('Got ' + file.name + ' ' + (await file.text()));
  const take = (event) => (event.preventDefault(), show(event.dataTransfer.files[0]));
  const zone = (target, ondrop = take) => {
    target.addEventListener('dragover', allow);
    target.addEventListener('drop', ondrop);
  };</script>`;
const BOX = '<div id="box" style="padding: 30px">Receipts</div>';
const overlay = (style) => `${BOX}<div id="veil" hidden style="position: fixed; ${style}"></div><script>zone(veil);
  document.addEventListener('dragenter', ({ dataTransfer }) => dataTransfer.types.includes('Files') && setTimeout(() => (veil.hidden = false), 50))</script>`;
const ENTRIES = `${BOX}<script>zone(box, (event) => {
  const [item] = event.dataTransfer.items;
  const entry = item.webkitGetAsEntry();
  const own = new DataTransfer().files.length;
  Promise.all([item.getAsFileSystemHandle(), new Promise((resolve) => entry.file(resolve))]).then(async ([handle, file]) =>
    say([event.isTrusted, item.kind, item.type, entry.fullPath, handle.name, await file.text(), own].join(' ')));
})</script>`;
const ENTRIES_SEEN = 'true file text/plain /note.txt note.txt Grüße 0';

describe('a drop zone', () => {
  it.each([
    ['on itself', `${BOX}<script>zone(box)</script>`],
    ['on an ancestor', `<section>${BOX}</section><script>zone(box.parentNode)</script>`],
    ['on the document', `${BOX}<script>zone(document)</script>`],
    ['on an overlay that a drag brings up', overlay('inset: 0')],
    ['far down the page', `<div style="height: 3000px"></div>${BOX}<script>zone(box); scrollTo(0, 0)</script>`],
    ['in an editor', `<textarea id="box"></textarea><script>box.ondrop = take</script>`],
    [
      'in a closed shadow root',
      `<div id="box"></div><script>const root = box.attachShadow({ mode: 'closed' }); root.innerHTML = '<p>Receipts</p>'; zone(root.firstChild)</script>`,
    ],
  ])('takes files with its listener %s, named or not', async (_where, html) => {
    for (const target of [{ selector: '#box' }, {}]) {
      await agent.open(TAKE + html);
      expect(await agent.ok('Upload', { files, ...target })).toContain('Dropped 1 file: "note.txt".');
      expect(await agent.ok('GetPageText')).toContain(GOT);
    }
  });

  it('is found in a React app, and where it shows only during a drag', async () => {
    await agent.open('<main></main><script src="/app.js"></script>', { '/app.js': await bundledApp('react-drop') });
    expect(await agent.ok('Upload', { files: [NOTE, { name: 'b.txt', text: 'b' }] })).toContain('Got note.txt,b.txt');
    for (const target of [{ selector: '#veil' }, {}]) {
      await agent.open(TAKE + overlay('right: 0; top: 0; width: 90px; height: 90px'));
      expect(await agent.ok('Upload', { files, ...target })).toContain(GOT);
    }
  });

  it('gets items, entries and handles, in a frame of another site under a strict policy', async () => {
    const framed = (_request, response) =>
      response
        .writeHead(200, {
          'content-type': 'text/html; charset=utf-8',
          'content-security-policy':
            "default-src 'none'; script-src 'unsafe-inline'; require-trusted-types-for 'script'",
        })
        .end(TAKE + ENTRIES);
    await agent.open(`<iframe style="margin: 200px" src="${agent.site.crossSiteUrl}/framed"></iframe>`, {
      '/framed': framed,
    });
    expect(await agent.ok('Upload', { files })).toContain(ENTRIES_SEEN);
    await agent.open(`<iframe src="${agent.site.crossSiteUrl}/whole"></iframe>`, {
      '/whole': `${TAKE}<script>zone(window)</script>`,
    });
    expect(await agent.ok('Upload', { files, selector: 'iframe' })).toContain(GOT);
  });

  it('takes files on a remote browser', async () => {
    const chrome = await startDebuggableChrome();
    onTestFinished(() => chrome.close());
    const { call } = await engineWith({ Name: 'Remote Chrome', Configuration: { CdpEndpoint: chrome.ws } }).start();
    agent.site.routes['/remote'] = TAKE + ENTRIES;
    await call('OpenUrl', { url: `${agent.site.url}/remote` });
    expect((await call('Upload', { files })).Output).toContain(ENTRIES_SEEN);
  });

  it('is not guessed among several', async () => {
    await agent.open(
      `${TAKE}${BOX}<p id="other">Photos</p><script>zone(box); zone(other, () => say('Wrong'))</script>`,
    );
    const refusal = await agent.fails('Upload', { files });
    expect(refusal).toContain('2 drop zones');
    expect(await agent.ok('Upload', { files, ref: refOf(refusal, 'Receipts') })).toContain(GOT);
  });

  it.each([
    ['has no listener', ''],
    [
      'looks for files before the drop',
      `ondragover = ({ dataTransfer: { files, items } }) => (files[0] ?? items[0].getAsFile()) && say('Seen')`,
    ],
    ['only swallows drops', 'zone(document, allow)'],
    ['lets the browser have the drop', 'zone(box, (event) => event.stopImmediatePropagation())'],
    ['declines the drag', `zone(box); box.ondragover = (event) => (event.dataTransfer.dropEffect = 'none')`],
  ])('fails, and stays, on a page that %s', async (_what, script) => {
    await agent.open(`${TAKE}<button id="box" onclick="say('Clicked')">Delete</button><script>${script}</script>`);
    const before = await agent.ok('Tabs');
    expect(await agent.fails('Upload', { files, selector: '#box' })).toMatch(/did not take the drop[^\n]*$/);
    expect(await agent.ok('Tabs')).toBe(before);
  });

  it('sees the drag leave, with no drop, when a person takes over half-way', async () => {
    await agent.open(
      `${TAKE}${BOX}<script>zone(box); box.ondragenter = () => fetch('/entered'); box.ondragleave = () => say('Left')</script>`,
      { '/entered': (_request, response) => (takeOver(agent.handle), response.end()) },
    );
    expect(await agent.fails('Upload', { files })).toContain('Interrupted');
    await expect.poll(() => agent.ok('Inspect')).toContain('"Left"');
    agent.handle.YieldControl('Human');
  });

  it('may ask a question before it takes the files', async () => {
    await agent.open(`${TAKE}${BOX}<script>zone(box, (event) => confirm('Replace it?') && take(event))</script>`);
    expect(await agent.ok('Upload', { files })).toContain('Replace it?');
    expect(await agent.ok('Dialog', { accept: true })).toContain(GOT);
  });
});

describe('a target that takes no files', () => {
  it.each([
    '<a id="it" href="/away">Prices</a>',
    '<form action="/away"><button id="it">Upload</button></form>',
    '<label id="it"><input type="checkbox"> Public</label>',
    '<div id="it"><button>One</button><button>Two</button></div>',
  ])('is not clicked: %s', async (html) => {
    await agent.open(`${html}<script>onclick = () => (document.title = 'Clicked')</script>`);
    expect(await agent.fails('Upload', { files, selector: '#it' })).toMatch(/It was not clicked[^\n]*$/);
  });
});

describe('file pickers', () => {
  const picking = (call) => `${SAY}<button>Open</button><script>document.querySelector('button').onclick = () =>
    (async () => { ${call} })().catch((error) => say(error.name))</script>`;
  const OPEN = picking(`const types = [{ accept: { 'text/plain': ['.txt'] } }];
    const handles = await showOpenFilePicker({ multiple: true, types });
    const texts = await Promise.all(handles.map(async (handle) => (await handle.getFile()).text()));
    say('Got ' + handles[0].name + ' ' + texts + ' ' + (handles[0] instanceof FileSystemFileHandle))`);

  it('are answered or cancelled by the agent', async () => {
    await agent.open(OPEN);
    expect(await agent.ok('Click', { text: 'Open' })).toContain('A file chooser is open, for one or more files');
    expect(await agent.ok('Key', { key: 'Escape' })).toMatch(/chooser was cancelled.*AbortError/s);
    const reply = await agent.ok('Upload', { selector: 'button', files: [NOTE, { name: 'b.png', text: 'b' }] });
    expect(reply).toContain(`${GOT},b true`);
    expect(reply).toContain('asks for "text/plain,.txt"');
    await agent.open(picking('await showOpenFilePicker()'));
    expect(await agent.fails('Upload', { selector: 'button', files: [NOTE, NOTE] })).toContain('takes one file');
  });

  it('are answered or cancelled by a person', async () => {
    const { handle } = agent;
    await agent.open(OPEN.replace('<button>', '<button style="position: fixed; left: 0; top: 0">'));
    takeOver(handle);
    onTestFinished(() => handle.YieldControl('Human'));
    async function answer(input) {
      handle.RouteHumanInput({ Kind: 'pointer-click', X: 9, Y: 9 });
      await expect.poll(() => handle.State.Prompt).toMatchObject({ Multiple: true, Accept: 'text/plain,.txt' });
      handle.RouteHumanInput({ ...input, PromptID: handle.State.Prompt.PromptID });
    }
    await answer({ Kind: 'dismiss' });
    await expect.poll(() => agent.ok('Inspect')).toContain('AbortError');
    await answer({ Kind: 'answer-files', Files: [{ Name: 'note.txt', Base64: btoa('mine') }] });
    await expect.poll(() => agent.ok('Inspect')).toContain('Got note.txt mine');
  });

  it('save a file as a download', async () => {
    await agent.open(
      picking(`const handle = await showSaveFilePicker({ suggestedName: 'plan.txt' });
        const stream = await handle.createWritable();
        await stream.write('a draft, too long');
        await stream.write({ type: 'write', position: 0, data: new TextEncoder().encode('A') });
        await stream.truncate(7);
        await stream.seek(7);
        await new Blob(['!']).stream().pipeTo(stream);`),
    );
    await agent.ok('Click', { text: 'Open' });
    await expect.poll(() => agent.handle.Downloads.at(-1)).toMatchObject({ FileName: 'plan.txt', State: 'completed' });
    expect(readFileSync(agent.handle.Downloads.at(-1).Path, 'utf8')).toBe('A draft!');
  });

  it('refuse a folder at once', async () => {
    await agent.open(picking('await showDirectoryPicker()'));
    expect(await agent.ok('Click', { text: 'Open' })).toContain('asked for a folder');
    await expect.poll(() => agent.ok('Inspect')).toContain('AbortError');
  });
});
