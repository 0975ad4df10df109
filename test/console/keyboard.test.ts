import { beforeAll, describe, expect, it } from 'vitest';
import { answerAfter } from '../tools/agent.ts';
import { at, clickAt, press, useMeeting } from './meeting.ts';

const meeting = useMeeting();
let person;
/** Sends what a keyboard that this machine lacks would. */
let hardware;

beforeAll(async () => {
  person = await meeting.join('Facilitator', 'Host', { permissions: ['clipboard-read', 'clipboard-write'] });
  hardware = await person.context().newCDPSession(person);
});

const FIELD = `<textarea aria-label="Notes" ${at(100, 100, 600, 200)} oninput="tell(value)"></textarea>`;
const expectLast = (value) => expect.poll(() => meeting.told.at(-1)).toEqual(value);
const clipboardOf = (page) => page.evaluate(() => navigator.clipboard.readText());

async function strike(key, code, more = {}) {
  await hardware.send('Input.dispatchKeyEvent', { type: more.text ? 'keyDown' : 'rawKeyDown', key, code, ...more });
  await hardware.send('Input.dispatchKeyEvent', { type: 'keyUp', key, code, modifiers: more.modifiers });
}
const compose = (text) => hardware.send('Input.imeSetComposition', { text, selectionStart: 0, selectionEnd: 0 });
const commit = (text) => hardware.send('Input.insertText', { text });

async function typeIn(html = FIELD, page = person) {
  await meeting.drive(page, html);
  await clickAt(page, 200, 120);
}

describe('typing', () => {
  it('gives the page all punctuation exactly', async () => {
    const text = String.raw`a.b,c;d:e'f"g/h\i-j_k=l+m*n(o)p[q]r{s}<t>?!@#$%^&|~ Z`;
    await typeIn();
    await person.keyboard.type(`${text}\n2`);
    await expectLast(`${text}\n2`);
  });

  it('follows other layouts, AltGr and dead keys, and types each character once', async () => {
    await typeIn();
    await strike('z', 'KeyY', { text: 'z' });
    await strike('ö', 'Semicolon', { text: 'ö' });
    await strike('я', 'KeyZ', { text: 'я' });
    await strike('@', 'KeyQ', { text: '@', modifiers: 3 });
    await strike(',', 'NumpadDecimal', { text: ',', location: 3 });
    await strike('Dead', 'Equal');
    await strike('è', 'KeyE', { text: 'è' });
    await strike('Dead', 'Equal');
    await compose('´');
    await commit('é');
    await expectLast('zöя@,èé');
    await strike('ф', 'KeyA', { modifiers: 2 });
    await person.keyboard.type('!');
    await expectLast('!');
  });

  it('shows what an input method is composing, and commits or cancels it', async () => {
    await typeIn();
    await strike('n', 'KeyN', { windowsVirtualKeyCode: 229 });
    await compose('nihao');
    await expectLast('nihao');
    await commit('你好');
    await expectLast('你好');
    await compose('shi');
    await expectLast('你好shi');
    await compose('');
    await expectLast('你好');
    await compose('ma');
    await clickAt(person, 600, 250);
    await person.keyboard.type('?');
    await expectLast('你好ma?');
  });

  it('holds a key for as long as the person does, with its place and its repeats', async () => {
    const tellKey = 'tell([event.type, event.key, event.code, event.keyCode, event.repeat].join())';
    await typeIn(`<body onkeydown="${tellKey}" onkeyup="${tellKey}">`);
    await person.keyboard.down('ArrowRight');
    await person.keyboard.down('ArrowRight');
    await expectLast('keydown,ArrowRight,ArrowRight,39,true');
    await person.keyboard.up('ArrowRight');
    await strike('z', 'KeyY', { text: 'z' });
    await expect
      .poll(() => meeting.told.slice(2))
      .toEqual(['keyup,ArrowRight,ArrowRight,39,false', 'keydown,z,KeyY,90,false', 'keyup,z,KeyY,90,false']);
  });

  it("understands a Mac's Command and Option", async () => {
    const mac = await meeting.join('Facilitator', 'Mac user');
    await mac.addInitScript(() => Object.defineProperty(navigator, 'platform', { value: 'MacIntel' }));
    await mac.reload();
    await typeIn(FIELD, mac);
    await mac.keyboard.type('one two');
    await mac.keyboard.press('Alt+Backspace');
    await mac.keyboard.press('Meta+ArrowLeft');
    await mac.keyboard.press('Alt+@');
    await expectLast('@one ');
    await mac.keyboard.press('Meta+a');
    await mac.keyboard.type('x');
    await expectLast('x');
    await mac.keyboard.press('Meta+z');
    await expectLast('@one ');
    await mac.context().close();
  });

  it('keeps Tab for the page, and lets Shift and Escape leave it', async () => {
    await typeIn(`${FIELD}<input onfocus="tell('second')">`);
    await person.keyboard.press('Tab');
    await expectLast('second');
    await person.keyboard.press('Shift+Escape');
    await person.keyboard.press('Tab');
    expect(await person.evaluate(() => document.activeElement.closest('aside, wheelhouse-view, body').localName)).toBe(
      'aside',
    );
  });
});

describe('the clipboard', () => {
  const TEXT = 'first line\n\tsecond 👩🏽‍🚀 <b>&amp;';

  it('pastes exact text, and copies back to the holder alone', async () => {
    const watcher = await meeting.agent.connect();
    const overheard = [];
    for (const signal of ['holder', 'event']) watcher.on(signal, (message) => overheard.push(message));
    await person.evaluate((text) => navigator.clipboard.writeText(text), TEXT);
    await typeIn(`${FIELD}<p ${at(100, 400)}>Quayside</p>`);
    await person.keyboard.press('Control+v');
    await expectLast(TEXT);
    await clickAt(person, 120, 425, { clickCount: 2 });
    await person.keyboard.press('Meta+c');
    await expect.poll(() => clipboardOf(person)).toBe('Quayside');
    await clickAt(person, 200, 120);
    await person.keyboard.press('Control+a');
    await person.keyboard.press('Control+x');
    await expectLast('');
    await expect.poll(() => clipboardOf(person)).toBe(TEXT);
    watcher.close();
    expect(JSON.stringify(overheard)).not.toContain('Quayside');
  });

  it("serves the page's own paste handler and copy button", async () => {
    await person.evaluate(() => navigator.clipboard.writeText('123456'));
    await typeIn(`<input ${at(100, 100)} oninput="tell('typed')"
      onpaste="event.preventDefault(); tell([...event.clipboardData.getData('text')].join())">
      <button ${at(100, 200)} onclick="navigator.clipboard.writeText('REF-77')">Copy</button>`);
    await person.keyboard.press('Control+v');
    await clickAt(person, 200, 220);
    await expect.poll(() => clipboardOf(person)).toBe('REF-77');
    expect(meeting.told).toEqual(['1,2,3,4,5,6']);
  });

  it('offers a box for each way when the browser denies the clipboard', async () => {
    const denied = await meeting.join('Facilitator', 'Careful user', { permissions: [] });
    await typeIn(FIELD, denied);
    await clickAt(denied, 200, 120, { button: 'right' });
    await denied.getByRole('menuitem', { name: 'Paste' }).click();
    await denied.getByLabel('Text to paste').fill(TEXT);
    await press(denied, 'Paste');
    await expectLast(TEXT);
    await denied.keyboard.press('Control+a');
    await denied.keyboard.press('Control+c');
    expect(await denied.getByLabel('Copied text').inputValue()).toBe(TEXT);
    await denied.context().close();
  });
});

describe('what the agent is told', () => {
  it('puts steps in words, without the value of a password, card or code', async () => {
    await typeIn(`<form onsubmit="event.preventDefault(); tell('sent')">
      <input aria-label="Email" ${at(100, 100)}>
      <input aria-label="Password" type="password" oninput="echo.textContent = 'You wrote ' + value">
      <input aria-label="Number" autocomplete="cc-number">
      <input aria-label="From your phone" autocomplete="one-time-code">
      <label><input type="checkbox"> Remember me</label>
      <button ${at(100, 200)}>Sign in</button></form><p id="echo"></p><p>Our harbour is open.</p>`);
    await person.keyboard.type('a@b.test');
    await person.keyboard.press('Tab');
    await person.keyboard.type('harbour-light-9');
    await expect.poll(() => meeting.ok('GetPageText')).toContain('You wrote {{password}}');
    for (const text of ['4242 4242', '9071', ' ']) {
      await person.keyboard.press('Tab');
      await person.keyboard.type(text);
    }
    await clickAt(person, 200, 220);
    await expectLast('sent');
    const note = await meeting.handBackNote();
    expect(note.split('\n').filter((line) => line.startsWith('- '))).toEqual([
      '- Typed "a@b.test" in textbox "Email"',
      '- Filled in textbox "Password"',
      '- Filled in textbox "Number"',
      '- Filled in textbox "From your phone"',
      '- Checked checkbox "Remember me"',
      '- Clicked button "Sign in"',
    ]);
    expect(await meeting.ok('GetPageText')).toContain('Our harbour is open.');
    await person.getByText('Clicked button "Sign in"').waitFor();
  });

  it("protects a password that is pasted in another site's frame", async () => {
    await person.evaluate(() => navigator.clipboard.writeText('from-the-vault'));
    await meeting.drive(
      person,
      `<iframe ${at(100, 100, 600, 300)} src="${meeting.site.crossSiteUrl}/framed"></iframe>
      <script>onmessage = ({ data }) => tell((document.title = data))</script>`,
      {
        '/framed': `<input type="password" ${at(0, 0)} oninput="parent.postMessage(value, '*')">`,
      },
    );
    await clickAt(person, 200, 120);
    await person.keyboard.press('Control+v');
    await expectLast('from-the-vault');
    await expect.poll(() => meeting.handle.State.Title).not.toBe('');
    expect(await meeting.handBackNote()).toContain('The page is now "{{password}}"');
  });

  it('tells of typing that the hand-back interrupts, and leaves no listener behind', async () => {
    await typeIn(`${FIELD}<p oncontextmenu="setTimeout((e) => tell(e.defaultPrevented), 0, event)">Quay</p>`);
    await person.keyboard.type('half a wo');
    await expectLast('half a wo');
    expect(await meeting.handBackNote()).toContain('Typed "half a wo" in textbox "Notes"');
    await meeting.ok('Click', { text: 'Quay', button: 'right' });
    await expectLast(false);
  });
});

it("keeps the keyboard with the page when a sign-in popup opens, and gives it to the address of the person's own new tab", async () => {
  await meeting.drive(
    person,
    `<button ${at(100, 100)} onclick="window.open('/sign-in', '', 'popup')">Sign in</button>
<script>onmessage = ({ data }) => tell(data)</script>`,
    {
      '/sign-in': answerAfter(
        500,
        `<title>Sign in</title><form onsubmit="opener.postMessage(user.value + '/' + pass.value); window.close()">
<input id="user" aria-label="User" autofocus><input id="pass" aria-label="Password" type="password"><button>Go</button></form>`,
      ),
    },
  );
  await clickAt(person, 200, 120);
  await expect.poll(() => meeting.ok('Inspect')).toMatch(/"User".* focused/);
  await person.keyboard.type('customer');
  await person.keyboard.press('Tab');
  await person.keyboard.type('quay-side-41\n');
  await expectLast('customer/quay-side-41');
  expect(JSON.stringify(meeting.handle.Events.After(0))).not.toContain('quay');

  await press(person, 'Open a new tab');
  await person.keyboard.type(`${meeting.site.url}/sign-in\n`);
  await expect.poll(() => meeting.handle.State.Tabs).toMatchObject([{ Active: false }, { Title: 'Sign in' }]);
});

it('shows the holder what they typed into a masked field', async () => {
  await typeIn(`<input aria-label="Card number" ${at(100, 100)}>`);
  await person.keyboard.type('4929 7183');
  await expect.poll(() => person.locator('[part=masked]').innerText()).toBe('Card number, seen only by you\n4929 7183');
  await press(person, 'Hand back');
  await person.locator('[part=masked]').waitFor({ state: 'detached' });
});
