// What a person expects of any browser: suggestions, finding, the clipboard, pickers and dropped files.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { answerOnce, pdfFile } from '../../fixtures/src/pdf-file.ts';
import { at, clickAt, heading, onScreen, press, seriousFindings, useMeeting } from './meeting.ts';

const CARD = '4929718365027744';
const meeting = useMeeting({ session: { Context: { card: CARD } } });
let person;
let watcher;

beforeAll(async () => {
  [person, watcher] = await Promise.all([
    meeting.join('Facilitator', 'Host', { permissions: ['clipboard-read', 'clipboard-write'] }),
    meeting.join('Viewer'),
  ]);
});

const expectTold = (...values) => expect.poll(() => meeting.told).toEqual(values);
const expectLast = (value) => expect.poll(() => meeting.told.at(-1)).toEqual(value);
const keys = async (...names) => {
  for (const name of names) await person.keyboard.press(name);
};
const FRAMED = `<script>const tell = (value) => parent.postMessage(value, '*')</script>`;
const frame = (path, place, more = '') =>
  `<iframe ${place} ${more} src="${meeting.site.crossSiteUrl}${path}"></iframe><script>onmessage = ({ data }) => tell(data)</script>`;

describe('suggestions', () => {
  const FORM = `<form onsubmit="event.preventDefault(); tell(port.value)">
    <input id="port" aria-label="Port" list="ports" ${at(100, 100)}><button ${at(400, 100)}>Go</button></form>
    <datalist id="ports"><option value="Oslo"><option value="Ostend" label="Belgium"><option value="Riga"><option value="Osaka" disabled></datalist>`;
  const expectOptions = (...labels) => expect.poll(() => person.getByRole('option').allTextContents()).toEqual(labels);

  it('follow the typing, and change the value only when one is chosen', async () => {
    await meeting.drive(person, FORM);
    await clickAt(person, 150, 120);
    await clickAt(person, 150, 120);
    await expectOptions('Oslo', 'Ostend Belgium', 'Riga');
    expect(await seriousFindings(person)).toEqual([]);
    await person.keyboard.type('os');
    await expectOptions('Oslo', 'Ostend Belgium');
    await keys('Tab', 'Enter');
    await expectTold('os');
    await expectOptions();

    await keys('Shift+Tab', 'o', 'ArrowDown', 'ArrowDown', 'Enter', 'Enter');
    await keys('Control+a', 'r', 'ArrowUp', 'Tab', 'Enter');
    await keys('Shift+Tab', 'o', 'ArrowDown', 'Escape', 'Enter');
    await expectTold('os', 'Ostend', 'Riga', 'o');

    await keys('s');
    await expectOptions('Oslo', 'Ostend Belgium');
    await person.getByRole('option', { name: 'Oslo' }).click();
    await keys('Backspace');
    await expectOptions('Oslo');
    await clickAt(person, 500, 120);
    await expectLast('Osl');
  });

  it('make one change and one step when one is chosen with Enter', async () => {
    await meeting.drive(person, `${FORM}<script>port.onchange = () => tell('now ' + port.value)</script>`);
    await clickAt(person, 150, 120);
    await keys('r', 'ArrowDown', 'Enter', 'Tab', 'Enter');
    await expectTold('now Riga', 'Riga');
    await keys('Shift+Tab', 'o', 'ArrowDown', 'Enter', 'x', 'Tab');
    await expectTold('now Riga', 'Riga', 'now Oslo', 'now Oslox');
    const note = await meeting.handBackNote();
    expect(note).toContain('Typed "Riga"');
    expect(note).not.toMatch(/Pressed Enter|Typed "r"/);
  });

  it('take a click on the list that was on screen, though the typing has moved on, and only while it is open', async () => {
    await meeting.drive(person, `${FORM}<script>port.onchange = () => tell(port.value)</script>`);
    await clickAt(person, 150, 120);
    await expectOptions('Oslo', 'Ostend Belgium', 'Riga');
    const { PromptID } = meeting.handle.State.Prompt;
    const chooseSecond = () => meeting.handle.RouteHumanInput({ Kind: 'answer-list', PromptID, Index: 1 });
    await keys('o', 's', 't');
    await expectOptions('Ostend Belgium');
    await chooseSecond();
    await expectTold('Ostend');
    await expectOptions();
    await keys('Backspace');
    await expectOptions('Ostend Belgium');
    expect(chooseSecond).toThrow('no longer asking');
  });

  it('come from a list that a frame fills late, and do not give away what was typed in private', async () => {
    await meeting.drive(person, frame('/late', at(100, 100, 600, 300)), {
      '/late': `<input list="found" ${at(0, 0)} oninput="setTimeout(() => (found.innerHTML = '<option>Oslo<option>Rouen'), 50)"><datalist id="found"></datalist>`,
    });
    await press(person, 'Go private');
    await heading(person, 'You are driving in private');
    await clickAt(person, 150, 120);
    await keys('r');
    await expectOptions('Rouen');
    await press(person, 'Show the page');
    await expectOptions();
    await clickAt(person, 150, 120);
    await expectOptions('Oslo', 'Rouen');
    expect(JSON.stringify(meeting.handle.Events.After(0))).not.toContain('"Options":[{"Label":"Rouen"}]');
    await meeting.handBackNote();
    await expectOptions();
  });
});

describe('the find bar', () => {
  const bar = () => person.getByRole('search');
  const expectTally = (words) => expect.poll(() => bar().getByRole('status').textContent()).toBe(words);
  const find = async (text, tally) => {
    await bar().getByRole('textbox').fill('');
    await expectTally('');
    await bar().getByRole('textbox').fill(text);
    await expectTally(tally);
  };
  const inView = (id) =>
    `<script>new IntersectionObserver(([{ isIntersecting }]) => isIntersecting && tell('${id}')).observe(${id})</script>`;

  it('takes what is typed at once, and goes through every match that a person could see', async () => {
    await meeting.drive(
      person,
      `<form onsubmit="event.preventDefault(); tell('sent')"><input ${at(100, 100)} oninput="tell('typed')"></form>
      <p>Café <b>no</b>ir</p><p hidden>cafe noir</p><p>cafe</p><p>noir</p><div id="host"></div>
      <div style="margin-top: 2000px; height: 100px; overflow: auto"><details style="margin-top: 900px"><summary>More</summary>
        <a id="folded" href="#there" onclick="tell('followed')">CAFE
          NOIR</a></details></div>${inView('folded')}
      <iframe hidden srcdoc="cafe noir"></iframe>${frame('/far', at(0, 5000, 600, 300))}
      <script>host.attachShadow({ mode: 'closed' }).innerHTML = 'cafe noir'</script>`,
      { '/far': `${FRAMED}<p id="far" style="margin-top: 3000px">cafe noir</p>${inView('far')}` },
    );
    await clickAt(person, 150, 120);
    await keys('Control+f');
    await person.keyboard.type('cafe noir\n');
    await expectTally('2 of 4');
    expect(await seriousFindings(person)).toEqual([]);
    await keys('F3');
    await expectTold('folded');
    await keys('Control+g');
    await expectTally('4 of 4');
    await expectTold('folded', 'far');
    await press(person, 'Next match');
    await expectTally('1 of 4');
    await keys('Shift+Enter', 'Shift+F3');
    await expectTally('3 of 4');
    await keys('Escape', 'Enter');
    await expectLast('followed');
    expect(await bar().count()).toBe(0);
    expect(meeting.told).not.toContain('typed');
    expect(meeting.told).not.toContain('sent');
  });

  it('keeps the keys from a page that is slow to answer, and leaves them to one with a search of its own', async () => {
    await meeting.drive(
      person,
      `<p>Tide, tide and tide</p><input id="own" onchange="tell(value)"><textarea ${at(100, 100)}></textarea>
      <script>addEventListener('keydown', (event) => {
        if (event.key !== 'f' || !event.ctrlKey) return;
        for (const end = Date.now() + 400; Date.now() < end;);
        if (event.target.localName !== 'textarea') return;
        event.preventDefault();
        event.stopImmediatePropagation();
        own.focus();
      }, true)</script>`,
    );
    await keys('Meta+f');
    await person.keyboard.type('tix');
    await keys('Backspace', 'd', 'Enter');
    await expectTally('2 of 3');
    await keys('e');
    expect(await bar().getByRole('textbox').inputValue()).toBe('tide');
    await keys('Escape');
    await clickAt(person, 150, 120);
    await keys('Control+f');
    await person.keyboard.type('ebb\n');
    await expectTold('ebb');
    expect(await bar().count()).toBe(0);
  });

  it('finds nothing that is masked, and leaves no marks for the next turn', async () => {
    await meeting.drive(
      person,
      `<p>Paid with <b>${CARD.slice(0, 8)}</b>${CARD.slice(8)} today</p><input value="${CARD}"><input value="today">
      <input type="password" value="opensesame"><button onclick="tell([...CSS.highlights.keys()])">Marks</button>`,
    );
    await keys('Control+f');
    await find('today', '1 of 2');
    for (const guess of ['4929', 'with 4', '4 today', CARD, 'sesame', '.*']) await find(guess, 'No matches');
    await find('paid', '1 of 1');
    expect(await meeting.handBackNote()).not.toContain('paid');
    await bar().waitFor({ state: 'detached' });
    await meeting.ok('Click', { text: 'Marks' });
    await expectTold(['wheelhouse-secret']);
  });

  it('searches a large page, stays open for the next, and finds words on pages of a PDF that are not drawn', async () => {
    const pages = Array.from({ length: 40 }, (_, index) => ({ lines: [index === 38 ? 'Harbour dues' : 'Nothing'] }));
    await meeting.drive(person, `${'<p>A row of <i>many</i></p>'.repeat(10_500)}<a href="/dues.pdf">Last</a>`, {
      '/dues.pdf': answerOnce(pdfFile(pages)),
    });
    await keys('Control+f');
    await find('of many', '1 of 10000+');
    await find('last', '1 of 1');
    meeting.handle.RouteHumanInput({ Kind: 'navigate', Url: `${meeting.site.url}/dues.pdf` });
    await expectTally('');
    await expect.poll(() => meeting.handle.State.Title).toBe('dues.pdf');
    await find('harbour dues', '1 of 1');
    expect(await meeting.ok('Inspect')).toContain('Page 39 of 40');
  });
});

describe('the clipboard', () => {
  const clipboard = () =>
    person.evaluate(async () => {
      const [item] = await navigator.clipboard.read();
      const read = async (blob) => (blob.type === 'image/png' ? (await createImageBitmap(blob)).width : blob.text());
      return Object.fromEntries(
        await Promise.all(item.types.map(async (type) => [type, await read(await item.getType(type))])),
      );
    });

  it('gets the text, the markup and the picture that a page writes, without a secret', async () => {
    await meeting.drive(
      person,
      `<button ${at(100, 100)} onclick="navigator.clipboard.write([new ClipboardItem(items.shift())])">Copy</button>
      <script>const canvas = new OffscreenCanvas(7, 7); canvas.getContext('2d');
      const items = [{ 'text/plain': Promise.resolve('Pier 4'), 'text/html': '<b>Pier</b> 4' }, { 'image/png': canvas.convertToBlob() },
        { 'text/html': '<b>${CARD.slice(0, 8)}</b>${CARD.slice(8)}' }]</script>`,
    );
    for (const expected of [
      { 'text/plain': 'Pier 4', 'text/html': expect.stringContaining('<b>Pier</b>') },
      { 'image/png': 7 },
      { 'text/plain': '{{card}}' },
    ]) {
      await clickAt(person, 200, 120);
      await expect.poll(clipboard).toEqual(expected);
    }
  });

  it('is read only with consent, each time, and by no frame that is not allowed to', async () => {
    const button = (y, reading) =>
      `<button ${at(0, y)} onclick="navigator.clipboard.${reading}.then(tell, ({ name }) => tell(name))">Paste</button>`;
    await person.evaluate(() => navigator.clipboard.writeText('Berth 9'));
    await meeting.drive(
      person,
      button(0, 'readText()') +
        button(50, `read().then(([item]) => item.getType('text/plain')).then((blob) => blob.text())`) +
        frame('/nosy', at(0, 100, 300, 100)),
      { '/nosy': FRAMED + button(0, 'readText()') },
    );
    const asked = () => heading(person, 'Let the page read your clipboard?');
    const answers = [];
    for (const [y, respond, answer] of [
      [20, () => press(person, 'Allow once'), 'Berth 9'],
      [20, () => asked().then(() => keys('Enter')), 'NotAllowedError'],
      [70, () => press(person, 'Allow once'), 'Berth 9'],
      [120, () => undefined, 'NotAllowedError'],
      [
        20,
        () => heading(watcher, 'The page asks for the clipboard').then(() => meeting.handBackNote()),
        'NotAllowedError',
      ],
    ]) {
      await clickAt(person, 100, y);
      await respond();
      answers.push(answer);
      await expectTold(...answers);
      await person.getByRole('dialog').waitFor({ state: 'detached' });
    }
    expect(JSON.stringify(meeting.handle.Events.After(0))).not.toContain('Berth');
  });

  it('can still be asked for once the agent has been refused it', async () => {
    await meeting.host.call('grantControl', { To: 'Agent' });
    await meeting.show(
      `<button onclick="navigator.clipboard.readText().catch(() => navigator.permissions.query({ name: 'clipboard-read' })).then(({ state }) => tell(state))">Paste</button>`,
    );
    expect(await meeting.ok('Click', { text: 'Paste' })).toContain('was refused');
    await expectTold('prompt');
  });

  it('is masked in the sensitive field that the page puts it in', async () => {
    await person.evaluate(() => navigator.clipboard.writeText('804512'));
    await meeting.drive(
      person,
      `<button ${at(100, 100)} onclick="navigator.clipboard.readText().then((text) => tell((echo.textContent = code.value = text)))">Paste</button>
      <input id="code" aria-label="Code" autocomplete="one-time-code"><p id="echo"></p>`,
    );
    await clickAt(person, 200, 120);
    await press(person, 'Allow once');
    await expectTold('804512');
    expect(await meeting.handBackNote()).toContain('Filled in textbox "Code"');
    expect(await meeting.ok('Inspect')).not.toContain('804512');
  });
});

it("keeps a picked day unless it is called off, also beside and inside another site's frame", async () => {
  const DAY = `<input type="date" max="2030-01-01" ${at(100, 100)} onchange="tell(value)">`;
  await meeting.drive(person, DAY + frame('/day', at(500, 0, 600, 300)), { '/day': FRAMED + DAY });
  const field = person.locator('input[type=date]');
  for (const [x, day, leave] of [
    [286, '2027-03-01', () => clickAt(person, 900, 600)],
    [286, '2027-03-02', () => press(person, 'Cancel')],
    [286, '2031-03-03', () => clickAt(person, 900, 600)],
    [788, '2027-03-04', () => clickAt(person, 900, 600)],
    [788, '2027-03-05', () => press(person, 'Hand back')],
  ]) {
    await clickAt(person, x, 120);
    await field.fill(day);
    await leave();
    await field.waitFor({ state: 'detached' });
  }
  await expectTold('2027-03-01', '2027-03-04', '2027-03-05');
});

it('drops files from the device on a zone, in a frame, on a file input and on the question for one', async () => {
  const report = (files) =>
    `Promise.all([...${files}].map(async (file) => file.name + ' ' + (await file.text()))).then(tell)`;
  const zone = `<div ${at(0, 0)} ondragover="event.preventDefault()" ondrop="event.preventDefault(); ${report('event.dataTransfer.files')}"></div>`;
  await meeting.drive(
    person,
    `${zone}<input type="file" ${at(0, 100)} onchange="${report('files')}">${frame('/zone', at(500, 0, 300, 100))}`,
    { '/zone': FRAMED + zone },
  );
  const hardware = await person.context().newCDPSession(person);
  async function drop(pageX, pageY, ...names) {
    const files = names.map((name) => join(meeting.folder, name));
    for (const file of files) if (file.endsWith('.txt')) writeFileSync(file, 'ahoy');
    const [x, y] = await onScreen(person, pageX, pageY);
    for (const type of ['dragEnter', 'dragOver', 'drop'])
      await hardware.send('Input.dispatchDragEvent', { type, x, y, data: { items: [], files, dragOperationsMask: 1 } });
  }
  const refused = (words) => person.getByRole('alert').getByText(words).waitFor();

  await drop(100, 20, 'a.txt', 'b.txt');
  await expectLast(['a.txt ahoy', 'b.txt ahoy']);
  await drop(600, 20, 'c.txt');
  await expectLast(['c.txt ahoy']);
  await drop(100, 120, 'd.txt');
  await expectLast(['d.txt ahoy']);
  await drop(100, 120, 'a.txt', 'b.txt');
  await refused('The page takes one file there.');
  await drop(900, 500, 'a.txt');
  await refused('The page takes no files there.');
  await drop(100, 20, '.');
  await refused('no folders');
  person.on('filechooser', () => undefined);
  await clickAt(person, 30, 110);
  await heading(person, 'The page asks for a file');
  await drop(900, 500, 'e.txt');
  await expectLast(['e.txt ahoy']);
  expect(meeting.told).toHaveLength(4);
  expect(await meeting.handBackNote()).toContain('Dropped "a.txt", "b.txt" on the page');
});
