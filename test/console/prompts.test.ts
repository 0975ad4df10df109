import { createHash, randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { beforeAll, describe, expect, it } from 'vitest';
import { at, clickAt, heading, onScreen, press, seriousFindings, useMeeting } from './meeting.ts';

const meeting = useMeeting();
let person;
let watcher;

beforeAll(async () => {
  [person, watcher] = await Promise.all([meeting.join('Facilitator', 'Host'), meeting.join('Viewer')]);
});

const expectTold = (...values) => expect.poll(() => meeting.told).toEqual(values);
const option = (page, name) => page.getByRole('option', { name, exact: true });
const hashOf = (bytes) => createHash('sha256').update(bytes).digest('hex');
const COUNTER = `<div ${at(0, 140, 1280, 580)} onmousedown="tell('beneath')"></div>`;
const PORTS = `<select aria-label="Port" ${at(100, 100)} onchange="tell(value)">
  <option>Aberdeen<option disabled>Bergen<option hidden>Hidden
  <optgroup label="South"><option>Cadiz<option>Calais<option>&lt;b>Dover</optgroup></select>`;

describe('lists and pickers', () => {
  it('shows everyone the options, and no click lands beneath them', async () => {
    await meeting.drive(person, PORTS + COUNTER);
    await clickAt(person, 200, 120);
    await option(watcher, 'Cadiz').waitFor();
    expect(await watcher.getByRole('option').allTextContents()).toEqual([
      'Aberdeen',
      'Bergen',
      'Cadiz',
      'Calais',
      '<b>Dover',
    ]);
    expect(await seriousFindings(person)).toEqual([]);
    await option(person, 'Bergen').click({ force: true });
    await option(person, 'Cadiz').click();
    await watcher.getByRole('listbox').waitFor({ state: 'detached' });
    await person.getByRole('listbox').waitFor({ state: 'detached' });
    await clickAt(person, 200, 120);
    await person.getByRole('listbox').waitFor();
    await clickAt(person, 900, 500);
    await person.getByRole('listbox').waitFor({ state: 'detached' });

    await person.keyboard.press('Space');
    await person.getByRole('listbox').waitFor();
    await person.keyboard.type('cal\n');
    await person.getByRole('listbox').waitFor({ state: 'detached' });
    await person.keyboard.press('ArrowDown');
    await expectTold('Cadiz', 'Calais', '<b>Dover');
    expect(await meeting.handBackNote()).toContain('Chose "Cadiz" in combobox "Port"');
  });

  it("opens a list beside its field in another site's frame, and one in a closed shadow root", async () => {
    await meeting.drive(
      person,
      `<iframe ${at(400, 200, 600, 300)} src="${meeting.site.crossSiteUrl}/framed"></iframe><div id="host"></div>
       <script>onmessage = ({ data }) => tell(data);
       host.attachShadow({ mode: 'closed' }).innerHTML = \`${PORTS}\`;</script>`,
      { '/framed': `${PORTS}<script>const tell = (value) => parent.postMessage(value, '*')</script>` },
    );
    await clickAt(person, 600, 320);
    const { x, y } = await person.getByRole('dialog', { name: 'Port' }).boundingBox();
    const [left, bottom] = await onScreen(person, 502, 342);
    expect(Math.hypot(x - left, y - bottom)).toBeLessThan(4);
    await option(person, 'Calais').click();
    await person.getByRole('listbox').waitFor({ state: 'detached' });
    await clickAt(person, 200, 120);
    await option(person, 'Cadiz').click();
    await expectTold('Calais', 'Cadiz');
  });

  it.each([
    ['date', '2027-03-14'],
    ['time', '13:45'],
    ['color', '#336699'],
  ])("sets a %s with the person's own picker", async (type, value) => {
    await meeting.drive(
      person,
      `<input type="${type}" aria-label="Choice" ${at(100, 100)} onchange="tell(value)">${COUNTER}`,
    );
    await clickAt(person, 286, 120);
    await watcher.getByText('Waiting for Host to answer.').waitFor();
    await person.locator(`input[type=${type}]`).fill(value);
    await press(person, 'Set');
    await expectTold(value);
  });

  it.each([
    ['month', 'March', '2027-03'],
    ['week', '9', '2027-W09'],
  ])('takes a %s only in its written form where the browser has no picker for it', async (type, wrong, value) => {
    await meeting.drive(person, `<input type="${type}" aria-label="Choice" ${at(100, 100)} onchange="tell(value)">`);
    await clickAt(person, 286, 120);
    await person.locator(`input[type=${type}]`).evaluate((input) => (input.type = 'text'));
    for (const text of [wrong, value]) {
      await person.getByPlaceholder('YYYY-').fill(text);
      await press(person, 'Set');
    }
    await expectTold(value);
  });

  it('follows a popup window, and a picker that a button there opens', async () => {
    await meeting.drive(
      person,
      `<button ${at(100, 100)} onclick="window.open('${meeting.site.crossSiteUrl}/when')">Open</button>
      <script>onmessage = ({ data }) => tell(data)</script>`,
      {
        '/when': `<title>When</title><input id="day" type="date" onchange="opener.postMessage(value, '*'); window.close()">
        <button ${at(100, 100)} onclick="day.showPicker()">Pick</button>`,
      },
    );
    await clickAt(person, 200, 120);
    await person.getByRole('button', { name: 'Close When' }).waitFor();
    await clickAt(person, 200, 120);
    await person.locator('input[type=date]').fill('2027-05-06');
    await press(person, 'Set');
    await expectTold('2027-05-06');
    await expect.poll(() => meeting.handle.State.Tabs.length).toBe(1);
  });

  it("offers a field's suggestions", async () => {
    await meeting.drive(
      person,
      `<input list="ports" ${at(100, 100)} onchange="tell(value)"><datalist id="ports"><option value="Oslo"><option value="Riga"></datalist>`,
    );
    await clickAt(person, 150, 120);
    await person.keyboard.type('ri');
    await person.keyboard.press('ArrowDown');
    await option(person, 'Riga').click();
    await expectTold('Riga');
  });

  it('refuses an answer that does not fit, and closes the list when the wheel moves on', async () => {
    await meeting.drive(person, PORTS);
    await clickAt(person, 200, 120);
    await option(watcher, 'Cadiz').waitFor();
    const { PromptID } = meeting.handle.State.Prompt;
    const answer = (input) => () => meeting.handle.RouteHumanInput({ PromptID, ...input });
    expect(answer({ Kind: 'answer-list', Index: 1 })).toThrow('Option 1 cannot be chosen');
    expect(answer({ Kind: 'answer-picker', Value: '' })).toThrow('takes answer-list');
    expect(answer({ Kind: 'answer-list', Index: 0, PromptID: PromptID - 1 })).toThrow('no longer asking');
    await meeting.handBackNote();
    await watcher.getByRole('listbox').waitFor({ state: 'detached' });
    expect(meeting.told).toEqual([]);
  });
});

it('shows everyone a dialog, which only the holder answers', async () => {
  await meeting.drive(
    person,
    `<button ${at(100, 100)} onclick="tell(confirm('<i>Sail?')); tell(prompt('Name?', 'Tern'))">Go</button>
     <script>onbeforeunload = (event) => event.preventDefault()</script>`,
  );
  await clickAt(person, 200, 120);
  await watcher.getByRole('dialog').getByText('<i>Sail?').waitFor();
  expect(await watcher.getByRole('dialog').getByRole('button').count()).toBe(0);
  await press(person, 'Cancel');
  await person.getByLabel('Your answer').waitFor();
  await person.keyboard.type('Puffin\n');
  await expectTold(false, 'Puffin');
  await press(person, 'Reload');
  await press(person, 'Leave');
  await person.getByRole('dialog').waitFor({ state: 'detached' });
});

it("answers a file chooser with the person's own file, after a cancel and one that is too large", async () => {
  const bytes = randomBytes(300_000);
  await meeting.drive(
    person,
    `<input id="file" type="file" accept=".bin" hidden oncancel="tell('cancelled')"
       onchange="fetch('/hash', { method: 'POST', body: files[0] }).then((r) => r.text()).then((hash) => tell([files[0].name, hash]))">
     <button ${at(100, 100)} onclick="file.click()">Attach</button>`,
    { '/hash': async (request, response) => response.end(hashOf(await buffer(request))) },
  );
  const choosers = [];
  person.on('filechooser', (chooser) => choosers.push(chooser));
  await clickAt(person, 200, 120);
  await heading(watcher, 'The page asks for a file');
  await press(person, 'Cancel');
  await expectTold('cancelled');
  await person.getByRole('dialog').waitFor({ state: 'detached' });
  await clickAt(person, 200, 120);
  await press(person, 'Choose a file');
  await expect.poll(() => choosers.length).toBeGreaterThan(1);
  const field = person.locator('input[type=file][accept=".bin"]');
  await field.evaluate((input) => {
    const chosen = new DataTransfer();
    chosen.items.add(new File([new Uint8Array(21 * 1024 ** 2)], 'huge.bin'));
    input.files = chosen.files;
    input.dispatchEvent(new Event('change'));
  });
  await person.getByText('That is too much. Up to 20 MB').waitFor();
  await field.setInputFiles({ name: 'карта.bin', mimeType: 'application/octet-stream', buffer: bytes });
  await expectTold('cancelled', ['карта.bin', hashOf(bytes)]);
});

it('saves a download on the device of the person who caused it', async () => {
  const bytes = randomBytes(100_000);
  await meeting.drive(person, `<a href="/chart" ${at(100, 100)}>Chart</a>`, {
    '/chart': (_request, response) =>
      response.writeHead(200, { 'content-disposition': 'attachment; filename=chart.bin' }).end(bytes),
  });
  await clickAt(person, 200, 120);
  for (const button of ['Save', 'Save chart.bin']) {
    const [download] = await Promise.all([person.waitForEvent('download'), press(person, button)]);
    expect([download.suggestedFilename(), hashOf(await readFile(await download.path()))]).toEqual([
      'chart.bin',
      hashOf(bytes),
    ]);
  }
});

it('asks the holder for the password of a site, again if it is wrong, and keeps it from everyone', async () => {
  const expected = `Basic ${btoa('pilot:tide-table-4')}`;
  await meeting.drive(person, `<a href="/guarded" ${at(100, 100)}>Enter</a>`, {
    '/guarded': ({ headers }, response) =>
      headers.authorization === expected
        ? response.writeHead(200, { 'content-type': 'text/html' }).end('<title>Inside</title>Welcome, tide-table-4')
        : response.writeHead(401, { 'www-authenticate': 'Basic realm="Bridge"' }).end('Keep out'),
  });
  await clickAt(person, 200, 120);
  await watcher.getByText('The site says: Bridge').waitFor();
  for (const password of ['wrong-guess', 'tide-table-4']) {
    await expect.poll(() => person.getByLabel('Password').inputValue()).toBe('');
    await person.getByLabel('Username').fill('pilot');
    await person.getByLabel('Password').fill(password);
    await press(person, 'Sign in');
  }
  await expect.poll(() => meeting.ok('GetPageText')).toContain('Welcome, {{password}}');
  expect(JSON.stringify(meeting.handle.Events.After(0))).not.toContain('tide-table-4');
});

describe('the address bar and tabs', () => {
  const shown = (page) => page.getByLabel('Address').inputValue();

  it('opens an address, and goes back, forward and again', async () => {
    await meeting.drive(person, '<title>First</title>', { '/second': '<title>Second</title>' });
    const [first, second] = [meeting.handle.State.CurrentUrl, `${meeting.site.url}/second`];
    await person.keyboard.press('Control+l');
    await person.keyboard.type(`${second.replace('http://', '')}\n`);
    await expect.poll(() => shown(watcher)).toBe(second);
    await press(person, 'Back');
    await expect.poll(() => shown(person)).toBe(first);
    await press(person, 'Forward');
    await expect.poll(() => shown(person)).toBe(second);
    await expect.poll(() => person.getByRole('button', { name: 'Forward' }).isDisabled()).toBe(true);
    const before = meeting.site.requests.filter((path) => path === '/second').length;
    await person.keyboard.press('F5');
    await expect.poll(() => meeting.site.requests.filter((path) => path === '/second').length).toBe(before + 1);
    expect(await watcher.getByLabel('Address').isEditable()).toBe(false);
  });

  it("keeps to the session's rules, and says so", async () => {
    await meeting.drive(person, '<title>Here</title>');
    const { CurrentUrl } = meeting.handle.State;
    for (const [address, reason] of [
      [meeting.gateway.url, 'is blocked in this session'],
      ['javascript:tell(1)', 'Only http, https and about:blank'],
    ]) {
      await person.getByLabel('Address').fill(address);
      await person.keyboard.press('Enter');
      await person.getByRole('alert').getByText(reason).waitFor();
      expect(await shown(person)).toBe(address);
    }
    expect(meeting.handle.State.CurrentUrl).toBe(CurrentUrl);
  });

  it('reloads a page that is stuck in a loop', async () => {
    await meeting.drive(person, `<body onload="tell('loaded')" onkeydown="for (;;);">`);
    await expectTold('loaded');
    meeting.told.length = 0;
    await person.keyboard.press('k');
    await press(person, 'Reload');
    await expectTold('loaded');
  });

  it('opens, switches and closes tabs, and input follows', async () => {
    await meeting.drive(person, `<title>Home</title><body onkeydown="tell(event.key)">`, {
      '/other': '<title>Other</title>',
    });
    await press(person, 'Open a new tab');
    await expect.poll(() => person.getByLabel('Address').evaluate((field) => field.matches(':focus'))).toBe(true);
    await person.keyboard.type(`${meeting.site.url}/other\n`);
    await watcher.getByRole('button', { name: 'Other', exact: true }).waitFor();
    await press(person, 'Home');
    await person.keyboard.press('k');
    await expectTold('k');
    await press(person, 'Close Other');
    await expect.poll(() => meeting.handle.State.Tabs.map(({ Title }) => Title)).toEqual(['Home']);
  });
});
