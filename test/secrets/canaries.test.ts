// Types made-up secrets by every route into pages that echo them, and then looks for them wherever anything comes out.
import { mkdtempSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { recordScreen, screenOf } from '@wheelhouse/media';
import fc from 'fast-check';
import { Codec, CodecContext, FormatContext, Frame, Packet } from 'node-av/lib';
import pino from 'pino';
import { afterAll, expect, it } from 'vitest';
import { at, useMeeting } from '../console/meeting.ts';
import { click, finishing, useSetting } from '../goals/setting.ts';
import { personOn } from './session.ts';

const SEED = Number(process.env.FUZZ_SEED ?? 1);
const ROUTES = ['label', 'agent', 'goal', 'person', 'private', 'paste'];
const PLACES = ['page', 'frame', 'popup'];

const data = mkdtempSync(join(tmpdir(), 'canaries-'));
afterAll(() => rmSync(data, { recursive: true }));
const log = [];
const meeting = useMeeting({
  session: { Viewport: { Width: 640, Height: 400 }, Profile: 'customer' },
  engine: { AuditDir: join(data, 'audit'), ProfilesDir: join(data, 'profiles'), DownloadsDir: join(data, 'downloads') },
  gateway: { logger: pino({ level: 'trace' }, { write: (line) => log.push(line) }) },
});
const setting = useSetting();

const textOf = (characters, length) =>
  fc.noBias(fc.string({ unit: fc.constantFrom(...characters), minLength: length, maxLength: length }));
const digits = (length) => textOf('0123456789', length);
const canaries = fc.noBias(
  fc.oneof(
    fc
      .tuple(textOf('ghjkmnpqwxyzGHJKQWXZ', 7), textOf('&?#%@:', 1), digits(3))
      .map((parts) => ['type="password"', parts.join('')]),
    digits(15).map((rest) => ['autocomplete="cc-number"', `4${rest}`]),
    digits(8).map((code) => ['placeholder="Bestätigungscode"', code]),
    digits(12).map((account) => ['name="account_number"', account]),
  ),
);

// Only a secret's own characters are ever magenta: a mask's dots are in a font too small to see.
const STYLE = `<style>@font-face { font-family: dots; src: local('Liberation Mono'); unicode-range: U+2022; size-adjust: 1% }
  input, b { color: #f0f; font: bold 34px dots, 'Liberation Mono'; caret-color: transparent } ::placeholder { color: #000 }</style>`;
const ECHO = `${STYLE}<b id="echo" ${at(0, 200, 640)}></b><script>
  const show = (value) => (echo.textContent = document.title = value);
  onmessage = ({ data }) => show(data);</script>`;
const formWith = (
  markup,
) => `${ECHO}<form action="/receipt"><input id="field" aria-label="Entry" ${markup} ${at(0, 0, 600, 60)}
  oninput="show((copy.value = value)); (opener ?? parent).postMessage(value, '*'); history.replaceState(0, '', '#' + encodeURIComponent(value))">
  <input id="copy" name="v" aria-label="Copy" readonly ${at(0, 70, 600, 60)}><button ${at(0, 140)}>Send</button></form>`;
const RECEIPT = `${STYLE}<title>Receipt</title><body><a id="save" href="data:,receipt">Save</a><script>
  const value = new URLSearchParams(location.search).get('v');
  const add = (tag, text) => document.body.appendChild(document.createElement('div')).appendChild(document.createElement(tag)).append(text);
  const fours = value.match(/.{1,4}/g);
  for (const text of [value, fours.join(' '), fours.join('-').toUpperCase()]) add('b', text);
  for (const text of ['PIN' + value, '(' + value.slice(0, 3) + ') ' + value.slice(3), JSON.stringify(location.href)]) add('i', text);
  for (const before of ['', 'u', 'u:']) add('button', btoa(before + value));
  save.download = value + '.txt';
  throw new Error(value);</script>`;

/** The bits of each value that must be nowhere: any seven characters of it, and its Base64. */
function tracesOf(value) {
  const plain = value.replace(/\W/g, '');
  const runs = Array.from({ length: plain.length - 6 }, (_, start) => plain.slice(start, start + 7));
  return [
    ...runs,
    ...['', 'u', 'u:'].map((before) =>
      btoa(before + value)
        .slice(4, 11)
        .replace(/\W/g, ''),
    ),
  ];
}

/** Leaves out separators, and the numbers and ids that differ from run to run. */
const flattened = (text) =>
  text
    .replace(/\b1\d{12}\b|\d\.\d{6,}|[\da-f-]{36}/g, '~')
    .replace(/%[\dA-F]{2}|[ +()&?#%@:_-]/g, '')
    .toLowerCase();

/** Counts, in the watcher's own browser, the decoded frames of the track and those with any magenta. */
const watchTrack = (page) =>
  page.locator('wheelhouse-view').evaluate((view) => {
    const counts = (window.counts = { frames: 0, magenta: 0 });
    const context = new OffscreenCanvas(320, 200).getContext('2d', { willReadFrequently: true });
    const write = (frame) => {
      context.drawImage(frame, 0, 0, 320, 200);
      frame.close();
      const { data: rgba } = context.getImageData(0, 0, 320, 200);
      counts.frames++;
      counts.magenta += rgba.some(
        (red, index) => index % 4 === 0 && Math.min(red, rgba[index + 2]) - rgba[index + 1] > 100,
      );
    };
    const [track] = view.stream.getVideoTracks();
    void new MediaStreamTrackProcessor({ track, maxBufferSize: 100 }).readable.pipeTo(new WritableStream({ write }));
  });

async function countsIn(file) {
  const counts = { frames: 0, magenta: 0 };
  const [input, decoder, packet, frame] = [new FormatContext(), new CodecContext(), new Packet(), new Frame()];
  await input.openInput(file);
  const [{ codecpar }] = input.streams;
  const codec = Codec.findDecoder(codecpar.codecId);
  decoder.allocContext3(codec);
  decoder.parametersToContext(codecpar);
  await decoder.open2(codec);
  for (const holder of [packet, frame]) holder.alloc();
  while ((await input.readFrame(packet)) >= 0) {
    await decoder.sendPacket(packet);
    while ((await decoder.receiveFrame(frame)) >= 0) {
      const {
        data: [, u, v],
        linesize: [, stride],
        width,
      } = frame;
      counts.frames++;
      counts.magenta += u.some((blue, index) => index % stride < width / 2 && blue > 165 && v[index] > 175);
    }
  }
  await input.closeInput();
  return counts;
}

it('lets no canary out in a reply, prompt, event, log, trace, file or frame', async () => {
  const { site, handle, engine } = meeting;
  const person = personOn(handle);
  const said = [];
  const agent = async (name, args) => said.push(await meeting.ok(name, args));
  const viewer = await meeting.join('Viewer');
  const heard = await viewer.locator('wheelhouse-view').evaluateHandle(({ connection }) => {
    const events = [];
    connection.on('event', (event) => events.push(event));
    return events;
  });
  await expect.poll(() => viewer.locator('wheelhouse-view').evaluate(({ path }) => path)).toBe('webrtc');
  await watchTrack(viewer);
  const record = (name) => recordScreen(screenOf(engine, handle.SessionID), join(meeting.folder, name), { maxFps: 10 });
  const pursue = async (controller) => {
    setting.model.script({ controller });
    const result = await handle.Goals.Achieve('Send the form', {
      Confirm: (...[reason, , control]) => said.push(reason, control) > 0,
    });
    said.push(result, setting.prompts());
    expect(result).toMatchObject({ Status: 'Completed', Trace: expect.anything() });
  };
  site.routes['/receipt'] = RECEIPT;

  async function play(route, place, markup, value, label) {
    const address = `${place === 'page' ? site.url : site.crossSiteUrl}/${label}`;
    site.routes[`/${label}`] = formWith(markup);
    if (place === 'frame')
      await meeting.show(`${ECHO}<iframe src="${address}" frameborder="0" ${at(0, 0, 640, 190)}></iframe>`);
    else if (place === 'popup') await meeting.show(`${ECHO}<button onclick="window.open('${address}')">Open</button>`);
    else await agent('OpenUrl', { url: address });
    if (place === 'popup') await agent('Click', { text: 'Open' });
    await agent('Wait', { text: 'Send' });
    if (route === 'label' || route === 'goal') {
      const ContextDomains = [site.url, site.crossSiteUrl].map((url) => new URL(url).host);
      await meeting.host.call('updateContext', { Context: { [label]: value }, ContextDomains });
    }
    if (route === 'label') await agent('Type', { selector: '#field', text: `{{${label}}}` });
    else if (route === 'agent') await agent('Fill', { fields: [{ label: 'Entry', value }] });
    else if (route === 'goal')
      await pursue(({ ref }) => finishing({ Type: 'Fill', Fields: [{ Ref: ref('"Entry"'), Value: `{{${label}}}` }] }));
    else {
      person.take({ inPrivate: route === 'private' });
      person.click(20, 20);
      if (route === 'paste') person.send({ Kind: 'paste', Text: value });
      // At a person's pace, so that there are frames between the keys, and the agent reads along.
      else
        for (const key of value) {
          person.type(key);
          said.push(await meeting.tool('Inspect'));
        }
      await person.handBack();
    }
    await agent('Inspect');
    await pursue(finishing(click('Send')));
    expect(site.requests.at(-1)).toContain(String(new URLSearchParams({ v: value })));
    await agent('Click', { text: 'Save' });
    await agent('GetPageText');
    if (place === 'popup') await agent('Tabs', { action: 'close' });
    await agent('Inspect');
  }

  const recording = await record('secrets.webm');
  const cases = ROUTES.flatMap((route) => PLACES.map((place) => [route, place]));
  const samples = fc.sample(canaries, { seed: SEED, numRuns: cases.length });
  for (const [index, [route, place]] of cases.entries()) {
    await play(route, place, ...samples[index], `case${index}`);
    expect([route, place, await viewer.evaluate('counts.magenta')]).toEqual([route, place, 0]);
  }
  await recording.close();
  expect(await viewer.evaluate('counts.frames')).toBeGreaterThan(cases.length);
  const recorded = await countsIn(join(meeting.folder, 'secrets.webm'));
  expect(recorded.magenta).toBe(0);
  expect(recorded.frames).toBeGreaterThan(cases.length);

  // The same search does find what is typed into an ordinary field.
  const control = await record('control.webm');
  await play('person', 'page', '', 'plainword', 'control');
  await expect.poll(() => viewer.evaluate('counts.magenta')).toBeGreaterThan(0);
  await control.close();
  expect((await countsIn(join(meeting.folder, 'control.webm'))).magenta).toBeGreaterThan(0);

  const outputs = { replies: said, events: await heard.jsonValue(), state: handle.State, downloads: handle.Downloads };
  await engine.EndSession(handle.SessionID);
  const files = readdirSync(data, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  const texts = { ...outputs, log, paths, audit: await engine.GetAuditLog(handle.SessionID) };
  const placesOf = (value) => [
    ...Object.entries(texts).flatMap(([name, output]) => {
      const text = flattened(JSON.stringify(output));
      const index = Math.max(...tracesOf(value).map((trace) => text.indexOf(trace.toLowerCase())));
      return index < 0 ? [] : `${name}: ${text.slice(Math.max(0, index - 200), index + 50)}`;
    }),
    ...paths.filter((path) =>
      [value, encodeURIComponent(value)].some((text) =>
        ['utf8', 'utf16le'].some((encoding) => readFileSync(path).includes(text, 0, encoding)),
      ),
    ),
  ];
  expect(
    samples.flatMap(([, value], index) => placesOf(value).map((where) => `${cases[index].join()} ${value} ${where}`)),
  ).toEqual([]);
  expect(placesOf('plainword').join('\n')).toMatch(/^replies[^]*^events[^]*^audit[^]*\.jsonl/m);
}, 240_000);
