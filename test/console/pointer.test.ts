import { beforeAll, describe, expect, it } from 'vitest';
import { at, clickAt, onScreen, press, useMeeting } from './meeting.ts';

const meeting = useMeeting();
let person;

beforeAll(async () => {
  person = await meeting.join('Facilitator', 'Host');
});

const expectLast = (value) => expect.poll(() => meeting.told.at(-1)).toEqual(value);
const moveTo = async (x, y, steps) => person.mouse.move(...(await onScreen(person, x, y)), { steps });

describe('a mouse', () => {
  it.each([
    [1, 1500, 520],
    [1.5, 1111, 777],
    [2, 700, 900],
  ])('hits 10 px corners at a pixel ratio of %s in a window of %s by %s', async (deviceScaleFactor, width, height) => {
    const page = await meeting.join('Facilitator', 'Other screen', { deviceScaleFactor, viewport: { width, height } });
    const corners = [0, 1270].flatMap((x) => [0, 710].map((y) => [x, y]));
    await meeting.drive(
      page,
      corners.map(([x, y]) => `<div ${at(x, y, 10, 10)} onclick="tell([${x}, ${y}])"></div>`).join(''),
    );
    for (const [x, y] of corners) await clickAt(page, x + 5, y + 5);
    await expect.poll(() => meeting.told).toEqual(corners);
    await page.context().close();
  });

  it('double-clicks, clicks with a modifier and scrolls', async () => {
    await meeting.drive(
      person,
      `<body style="height: 3000px" onscroll="tell(scrollY)">
       <div ${at(100, 100)} ondblclick="tell('double')" onclick="event.shiftKey && tell('shift')"></div>`,
    );
    await clickAt(person, 200, 120, { clickCount: 2 });
    await person.keyboard.down('Shift');
    await clickAt(person, 150, 120);
    await person.keyboard.up('Shift');
    await expect.poll(() => meeting.told).toEqual(['double', 'shift']);
    await person.mouse.wheel(0, 300);
    await expectLast(300);
  });

  it('has its drag told to the agent, though the page follows the pointer itself', async () => {
    await meeting.drive(
      person,
      `<body style="user-select: none"><style>b { cursor: grab }</style><b ${at(100, 100)}>Ferry</b><i ${at(500, 300)}>Friday</i>`,
    );
    await moveTo(150, 120);
    await person.mouse.down();
    await moveTo(550, 320, 3);
    await person.mouse.up();
    await person.getByText('Dragged "Ferry" to "Friday"').waitFor();
    expect(await meeting.handBackNote()).toContain('Dragged draggable "Ferry" to element "Friday"');
  });

  it('drags and drops, and ends a drag that leaves the picture', async () => {
    await meeting.drive(
      person,
      `<div draggable="true" ${at(100, 100)} ondragstart="event.dataTransfer.setData('text', 'crate')">Crate</div>
       <div ${at(500, 300, 200, 200)} ondragover="event.preventDefault()" ondrop="tell(event.dataTransfer.getData('text'))"></div>
       <input type="range" ${at(100, 600)} onchange="tell(value)">`,
    );
    await moveTo(200, 120);
    await person.mouse.down();
    await moveTo(600, 400, 12);
    await person.mouse.up();
    await expectLast('crate');
    await moveTo(200, 620);
    await person.mouse.down();
    await moveTo(1500, 620, 4);
    await person.mouse.up();
    await expectLast('100');
  });

  it('merges a flood of moves over a slow page, and loses no press', async () => {
    await meeting.drive(
      person,
      `<script>let moves = 0;
       onmousemove = () => { moves++; for (const end = Date.now() + 30; Date.now() < end; ); };
       onmousedown = onmouseup = ({ type }) => tell([type, moves]);</script>`,
    );
    const point = await onScreen(person, 300, 300);
    await person.getByRole('img', { name: 'The shared browser' }).evaluate(async (picture, [x, clientY]) => {
      const fire = (type, clientX) => picture.dispatchEvent(new MouseEvent(type, { clientX, clientY, composed: true }));
      for (let move = 0; move < 125; move++) {
        fire('mousemove', x + move);
        await new Promise((resolve) => setTimeout(resolve, 4));
      }
      for (let click = 0; click < 10; click++) for (const type of ['mousedown', 'mouseup']) fire(type, x);
    }, point);
    await expect
      .poll(() => meeting.told.map(([type]) => type))
      .toEqual(Array.from({ length: 10 }, () => ['mousedown', 'mouseup']).flat());
    expect(meeting.told[0][1]).toBeLessThan(100);
  });

  it("takes the shape of the page's cursor, and its tooltips", async () => {
    await meeting.drive(person, `<a href="/" title="Home" ${at(100, 100)}>Link</a><input ${at(100, 200)}>`);
    const picture = person.getByRole('img', { name: 'The shared browser' });
    for (const [y, ...expected] of [
      [120, 'pointer', 'Home'],
      [220, 'text', ''],
      [420, 'default', ''],
    ]) {
      await moveTo(200, y);
      await expect.poll(() => picture.evaluate(({ style, title }) => [style.cursor, title])).toEqual(expected);
    }
  });

  it("opens the page's own context menu, or else one that can be seen", async () => {
    await meeting.drive(
      person,
      `<div ${at(100, 100)} oncontextmenu="event.preventDefault(); tell('own menu')"></div>
       <a href="/linked" ${at(100, 200)} oncontextmenu="event.stopPropagation()">Link</a>
       <button ${at(800, 100)} onclick="tell('button')">Button</button>`,
      { '/linked': '<title>Linked</title>' },
    );
    await clickAt(person, 200, 120, { button: 'right' });
    await clickAt(person, 900, 120);
    await expect.poll(() => meeting.told).toEqual(['own menu', 'button']);
    await clickAt(person, 400, 500, { button: 'right' });
    await person.getByRole('menuitem', { name: 'Reload' }).waitFor();
    await expect.poll(() => person.getByRole('menuitem', { disabled: true }).allTextContents()).toEqual(['Forward']);
    await person.keyboard.press('Escape');
    await clickAt(person, 900, 120);
    await expect.poll(() => meeting.told).toEqual(['own menu', 'button', 'button']);
    await clickAt(person, 200, 220, { button: 'right' });
    await person.getByRole('menuitem', { name: 'Open link in a new tab' }).click();
    await press(person, 'Close Linked');
    await expect.poll(() => meeting.handle.State.Tabs.length).toBe(1);
  });
});

describe('a phone', () => {
  let phone;
  let screen;
  beforeAll(async () => {
    const device = { viewport: { width: 390, height: 800 }, deviceScaleFactor: 2, hasTouch: true, isMobile: true };
    phone = await meeting.join('Facilitator', 'Phone user', device);
    screen = await phone.context().newCDPSession(phone);
  });

  /** Puts a finger down, holds it for `heldSeconds`, moves it through the other points, and lifts it. */
  async function gesture(heldSeconds, ...path) {
    const points = await Promise.all(path.map(([x, y]) => onScreen(phone, x, y)));
    const start = Date.now() / 1000 - heldSeconds;
    const touch = (type, after, ...held) =>
      screen.send('Input.dispatchTouchEvent', {
        type,
        timestamp: start + after,
        touchPoints: held.map(([x, y]) => ({ x, y })),
      });
    await touch('touchStart', 0, points[0]);
    for (const point of points.slice(1)) await touch('touchMove', heldSeconds, point);
    await touch('touchEnd', heldSeconds);
  }

  it('raises its keyboard only for a tap on a field, and types what that keyboard sends', async () => {
    await meeting.drive(
      phone,
      `<input type="email" autofocus ${at(100, 100, 400, 80)} oninput="tell(value)">
       <button ${at(100, 300, 400, 80)} onclick="tell('tapped')">Button</button>`,
    );
    const keyboard = () => phone.getByLabel('Keyboard for the shared browser').getAttribute('inputmode');
    await phone.getByRole('button', { name: 'Keyboard' }).waitFor();
    expect(await keyboard()).toBe('none');
    await gesture(0, [300, 340]);
    await expect.poll(() => meeting.told).toEqual(['tapped']);
    await expect.poll(keyboard).toBe('none');
    await gesture(0, [300, 140]);
    await expect.poll(keyboard).toBe('email');
    await screen.send('Input.dispatchKeyEvent', {
      type: 'rawKeyDown',
      key: 'Unidentified',
      windowsVirtualKeyCode: 229,
    });
    await screen.send('Input.imeSetComposition', { text: 'helo', selectionStart: 4, selectionEnd: 4 });
    await screen.send('Input.insertText', { text: 'hello' });
    await screen.send('Input.insertText', { text: '@' });
    await expectLast('hello@');
    await phone.keyboard.press('Backspace');
    await expectLast('hello');
    await gesture(0, [300, 340]);
    await expect.poll(keyboard).toBe('none');
  });

  it('has the page laid out for its screen, until the wheel goes back', async () => {
    await meeting.drive(phone, `<script>onresize = () => tell(innerWidth)</script>`);
    const { width } = phone.viewportSize();
    await press(phone, 'Fit to me');
    await expectLast(width);
    await press(phone, 'Full size');
    await expectLast(1280);
    await press(phone, 'Fit to me');
    await expectLast(width);
    await press(phone, 'Hand back');
    await expectLast(1280);
    expect(meeting.handle.State.Viewport).toEqual({ Width: 1280, Height: 720 });
  });

  it('scrolls by a swipe, and drags or right-clicks by a long press', async () => {
    await meeting.drive(
      phone,
      `<body style="height: 3000px" onscroll="tell(scrollY > 250)" oncontextmenu="event.preventDefault(); tell('menu')">
       <input type="range" ${at(100, 100, 400, 80)} onchange="tell(value)">`,
    );
    await gesture(1, [300, 140], [400, 140], [700, 140]);
    await expectLast('100');
    await gesture(1, [800, 400]);
    await expectLast('menu');
    await gesture(0, [800, 600], [800, 400], [800, 200]);
    await expectLast(true);
  });
});
