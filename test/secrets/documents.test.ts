import { readFileSync } from 'node:fs';
import { PNG } from 'pngjs';
import { expect, it } from 'vitest';
import { answerOnce, pdfFile } from '../../fixtures/src/pdf-file.ts';
import { at } from '../console/meeting.ts';
import { useSessions } from './session.ts';

const world = useSessions();
const SECRET = 'WMWM-7391-quartz';
const Context = { key: SECRET };

it("masks a PDF's secret in its text and in its picture", async () => {
  // The layer's font sets these narrow letters at other widths than the file's does. All of the run is red.
  const drawing = `BT 1 0 0 rg /F1 14 Tf 72 700 Td (${'il1 t'.repeat(12)} ${SECRET} end) Tj ET BT 0 0 1 rg 72 650 Td (Public) Tj ET`;
  world.site.routes['/key.pdf'] = answerOnce(pdfFile([{ drawing }, {}, {}, { lines: [`Again ${SECRET}`] }]));
  const { output, leaks } = await world.start({ Context });
  expect(await output('OpenUrl', { url: `${world.site.url}/key.pdf` })).toContain('{{key}} end');
  expect(await output('GetPageText')).toContain('Again {{key}}');
  expect(await output('Inspect', { find: '7391' })).toContain('Nothing visible');
  expect(leaks(/quartz/)).toEqual([]);

  const { data } = PNG.sync.read(Buffer.from(JSON.parse(await output('Screenshot')).ScreenshotBase64, 'base64'));
  const shows = (channel) =>
    data.some((value, index) => index % 4 === channel && value > 230 && data[index - channel + 1] < 60);
  expect({ red: shows(0), blue: shows(2) }).toEqual({ red: false, blue: true });
});

it('leaves secrets out of a printout', async () => {
  world.site.routes['/slip'] = `<title>For ${SECRET}</title><p>Key <b>WMWM</b>-7391-quartz.</p><input value="${SECRET}">
    <a href="/?${SECRET}">Link</a><iframe srcdoc="In ${SECRET}"></iframe><button onclick="print()">Print</button>`;
  const { handle, output, leaks } = await world.start({ Context });
  await output('OpenUrl', { url: `${world.site.url}/slip` });
  expect(await output('Click', { text: 'Print' })).toContain('Downloaded "For {{key}}.pdf"');
  expect(leaks(/quartz/)).toEqual([]);

  const file = readFileSync(handle.Downloads[0].Path);
  world.site.routes['/printout.pdf'] = answerOnce(file);
  const stranger = await world.start({});
  const read = await stranger.output('OpenUrl', { url: `${world.site.url}/printout.pdf` });
  expect(read).toContain('Key {{key}}.');
  expect(read + file.toString('latin1')).not.toMatch(/WMWM|quartz/);
});

it("keeps a private turn's printout and PDFs to its holder", async () => {
  world.site.routes['/statement.pdf'] = answerOnce(pdfFile([{ lines: ['Overdrawn'] }]), {
    'content-disposition': 'attachment',
  });
  const { handle, person, output, leaks } = await world.open(
    `<button ${at(0, 0)} onclick="print(); location = '/statement.pdf'">Go</button>`,
  );
  person.take({ inPrivate: true });
  person.click(20, 20);
  const own = { State: 'completed', Private: true, CausedBy: expect.anything() };
  await expect.poll(() => handle.Downloads, { timeout: 15_000 }).toMatchObject([own, own]);
  await person.handBack();
  expect(await output('Inspect')).toContain('button "Go"');
  expect(leaks(/Overdrawn|Downloaded|"download"/)).toEqual([]);
});
