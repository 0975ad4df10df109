import { createHash, randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { afterAll, describe, expect, it } from 'vitest';
import { SAY, useAgent } from './agent.ts';

const folder = mkdtempSync(join(tmpdir(), 'files-'));
const UploadDir = join(folder, 'uploads');
mkdirSync(UploadDir);
afterAll(() => rmSync(folder, { recursive: true }));
const agent = useAgent(() => ({ UploadDir }));

const bytes = randomBytes(300_000);
const hashOf = (content) => createHash('sha256').update(content).digest('hex').slice(0, 16);
const saved = (name) => readFileSync(agent.handle.Downloads.findLast(({ FileName }) => FileName === name).Path);
const openUploader = () =>
  agent.open(
    `${SAY}<button onclick="picker.click()">Attach</button><input id="picker" type="file" hidden
      onchange="fetch('/hash', { method: 'POST', body: this.files[0] }).then((reply) => reply.text()).then((hash) => say(this.files[0].name + ' ' + hash))">`,
    { '/hash': async (request, response) => response.end(hashOf(await buffer(request))) },
  );

describe('downloads', () => {
  it('keeps a slow, cookie-gated attachment intact', async () => {
    const attachment = (request, response) => {
      if (request.headers.cookie !== 'in=1') return void response.writeHead(403).end();
      response
        .writeHead(200, { 'content-disposition': 'attachment; filename="report.bin"' })
        .write(bytes.subarray(0, 5000));
      setTimeout(() => response.end(bytes.subarray(5000)), 400);
    };
    await agent.open(`<script>document.cookie = 'in=1'</script><a href="/report">Report</a>`, {
      '/report': attachment,
    });
    expect(await agent.ok('Click', { text: 'Report' })).toContain('Downloaded "report.bin" (d1), 300000 bytes.');
    expect(hashOf(saved('report.bin'))).toBe(hashOf(bytes));
  });

  it('says that one failed when the connection breaks', async () => {
    const broken = (_request, response) => {
      response.writeHead(200, { 'content-disposition': 'attachment; filename="half.bin"', 'content-length': 300_000 });
      response.write(bytes.subarray(0, 5000), () => setTimeout(() => response.destroy(), 50));
    };
    await agent.open('<a href="/half">Half</a>', { '/half': broken });
    expect(await agent.ok('Click', { text: 'Half' })).toMatch(/download of "half.bin" \S+ failed/);
  });

  it('keeps a blob', async () => {
    await agent.open(
      `<button onclick="Object.assign(document.createElement('a'), { href: window.URL.createObjectURL(new Blob(['a,b'])), download: 'rows.csv' }).click()">Export</button>`,
    );
    expect(await agent.ok('Click', { text: 'Export' })).toContain('Downloaded "rows.csv"');
    expect(saved('rows.csv').toString()).toBe('a,b');
  });
});

describe('uploads', () => {
  it('answers the chooser that a click opened', async () => {
    await openUploader();
    expect(await agent.ok('Click', { text: 'Attach' })).toContain('A file chooser is open');
    expect(await agent.ok('Upload', { files: [{ name: 'données.bin', base64: bytes.toString('base64') }] })).toContain(
      `"données.bin ${hashOf(bytes)}"`,
    );
  });

  it('takes text, a download or a file in the upload folder, for an input or its button', async () => {
    writeFileSync(join(UploadDir, 'kept.txt'), 'kept');
    await openUploader();
    expect(await agent.ok('Upload', { files: [{ name: 'note.txt', text: 'hi' }] })).toContain(
      `note.txt ${hashOf('hi')}`,
    );
    expect(await agent.ok('Upload', { selector: 'button', files: [{ name: 'report.bin' }] })).toContain(
      `report.bin ${hashOf(bytes)}`,
    );
    expect(await agent.ok('Upload', { selector: '#picker', files: [{ name: 'kept.txt' }] })).toContain(
      `kept.txt ${hashOf('kept')}`,
    );
    expect(await agent.fails('Upload', { files: [{ name: 'kept.txt' }, { name: 'report.bin' }] })).toContain(
      'takes one file',
    );
  });

  it('reads no other file on the server', async () => {
    const outside = join(folder, 'outside.txt');
    writeFileSync(outside, 'private');
    symlinkSync(outside, join(UploadDir, 'link.txt'));
    await openUploader();
    for (const name of [outside, '../outside.txt', 'link.txt'])
      expect(await agent.fails('Upload', { files: [{ name }] })).toContain("not one of this session's downloads");
  });
});
