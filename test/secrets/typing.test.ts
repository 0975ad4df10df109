import { serveModel } from '@wheelhouse/fixtures/model';
import { partsOf } from '@wheelhouse/server';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { at } from '../console/meeting.ts';
import { finishing } from '../goals/setting.ts';
import { personOn, useSessions } from './session.ts';

const world = useSessions();
const STILL = `<style>* { font: 24px 'Liberation Mono', monospace; caret-color: transparent }</style>`;
const PAYMENT = `${STILL}<form action="/paid"><input name="n" autocomplete="cc-number" aria-label="Number" ${at(0, 0, 400)}>
  <p style="margin-top: 80px"><input name="c" autocomplete="cc-csc" aria-label="Back"> <input name="o" autocomplete="one-time-code" aria-label="Phone">
  <button>Pay</button></form>`;

describe.each([true, false])('a card and its codes (in private: %s)', (inPrivate) => {
  it('read as filled, and look the same whatever they are', async () => {
    const { handle, person, url, output, leaks } = await world.open(PAYMENT);
    const pictures = [];
    for (const typed of ['4929718365027744\t853\t602917', '5105208374659128\t176\t340852']) {
      await output('OpenUrl', { url });
      person.take({ inPrivate });
      person.click(20, 20);
      person.type(typed);
      await person.handBack();
      expect((await output('Inspect')).match(/ filled/g)).toHaveLength(3);
      await output('GetPageText');
      pictures.push(await handle.Session.CaptureScreenshot());
    }
    expect(leaks(/49297|51052|\b853\b|\b176\b|6029|3408/)).toEqual([]);
    expect(pictures[0] === pictures[1]).toBe(true);
  });

  it('stay out of the address that a form sends them in, and out of the form that Back restores', async () => {
    world.site.routes['/paid'] = '<title>Paid</title>Thank you';
    const { person, output, leaks } = await world.open(PAYMENT);
    person.take({ inPrivate });
    person.click(20, 20);
    person.type('4929 7183 6502 7744\t853\t602917\n');
    await person.arrives('/paid');
    await person.handBack();
    expect(world.site.requests).toContain('/paid?n=4929+7183+6502+7744&c=853&o=602917');
    expect(await output('Inspect')).toContain('/paid?n={{card}}&c={{security-code}}&o={{one-time-code}}');
    await output('Back');
    await output('Inspect');
    expect(leaks(/4929|7744|\b853\b|6029/)).toEqual([]);
  });
});

it.each([
  ['<label>Kartennummer <input></label>', 'card'],
  ['<input placeholder="Numéro de carte">', 'card'],
  ['<div>Código de seguridad</div><div><input></div>', 'security-code'],
  ['<input name="cardCvv">', 'security-code'],
  ['<input aria-label="验证码">', 'one-time-code'],
  ['<input aria-label="Код из СМС">', 'one-time-code'],
  ['<input aria-label="パスワード">', 'password'],
  ['<label>Code <input inputmode="numeric" maxlength="6"></label>', 'one-time-code'],
  ['<label>Expiration date <input placeholder="MM/YY"></label>', 'card-expiry'],
  ['<input id="routing_number">', 'bank-account'],
  ['<input aria-label="Social Security number">', 'national-id'],
])('masks %s from its first character, as %s', async (field, label) => {
  const { person, output, leaks } =
    await world.open(`${field}<p id="echo"></p><script>const field = document.querySelector('input');
    field.focus(); field.oninput = () => (echo.textContent = 'Got ' + field.value);</script>`);
  person.take();
  for (const key of 'ZQXJ') {
    person.type(key);
    await expect.poll(() => output('GetPageText')).toContain(`Got {{${label}}}`);
    await output('Inspect');
  }
  await person.handBack();
  expect(leaks(/Got Z|"Z|ZQ/)).toEqual([]);
});

it.each([
  ['4929 7183 6502 7744', 'card'],
  ['DE89 3704 0044 0532 0130 00', 'bank-account'],
  ['529.982.247-25', 'national-id'],
])('masks %s in any field once its checksum tells', async (value, label) => {
  const { person, output, leaks } = await world.open(
    `<textarea autofocus aria-label="Message" oninput="echo.textContent = value"></textarea><p id="echo"></p>`,
  );
  person.take();
  person.type(`Use ${value} please`);
  await person.handBack();
  expect(await output('Inspect')).toContain(`"Use {{${label}}} please"`);
  expect(leaks(new RegExp(value.slice(0, 9)))).toEqual([]);
});

it('leaves what is typed in public into an ordinary field, and masks it in private', async () => {
  const { person, output, leaks } =
    await world.open(`<input autofocus aria-label="City"><input aria-label="Diagnosis"><textarea aria-label="Notes"></textarea>
    <div contenteditable role="textbox" aria-label="Letter"></div>`);
  person.take();
  person.type('Lisbon\t');
  await person.handBack();
  person.take({ inPrivate: true });
  person.type('migraine\tsince May\tDear doctor');
  await person.handBack();
  const outline = await output('Inspect');
  expect(outline).toContain('value="Lisbon"');
  for (const name of ['Diagnosis', 'Notes', 'Letter'])
    expect(outline).toMatch(new RegExp(`"${name}" \\[e\\d+] .*filled`));
  await output('GetPageText');
  expect(leaks(/migraine|since May|doctor/)).toEqual([]);
  expect(await output('Fill', { fields: [{ label: 'Diagnosis', value: 'none' }] })).toContain('value="none"');
});

it("shows the holder, and nobody after them, what they typed, and leaves the admin's CDP open", async () => {
  const { handle, person } = await world.open(PAYMENT);
  const shown = ({ told }) => told.flatMap(({ Message }) => (Message?.Kind === 'masked' ? Message.Text : []));
  person.take();
  person.click(20, 20);
  person.type('49297183');
  await expect.poll(() => shown(person).at(-1)).toBe('49297183');
  const next = personOn(handle, { ParticipantID: 'host', Name: 'Host', Role: 'Facilitator' });
  next.take();
  next.click(300, 20);
  next.type('6\t12');
  await expect.poll(() => shown(next).at(-1)).toBe('12');
  expect(shown(next).join()).not.toContain('4929');
  expect(() => partsOf(handle).cdp.requireAvailable()).not.toThrow();
});

it("masks a password that is typed after the page's Show button, and where the next page echoes it", async () => {
  world.site.routes['/echo'] =
    `${STILL}<body><script>document.body.append('Wrong: ' + new URLSearchParams(location.search).get('q'))</script>`;
  const { handle, person, url, output, leaks } =
    await world.open(`${STILL}<form action="/echo"><input name="q" type="password" ${at(0, 0, 400)}>
    <button type="button" ${at(0, 100)} onclick="form.q.type = 'text'">Show</button></form>`);
  const pictures = [];
  for (const password of ['WWWWMMMM', 'QzQzQzQz']) {
    await output('OpenUrl', { url });
    person.take();
    person.click(20, 120);
    person.click(20, 20);
    person.type(password);
    await expect
      .poll(() => person.told.findLast(({ Message }) => Message?.Kind === 'masked')?.Message.Text)
      .toBe(password);
    const typed = await handle.Session.CaptureScreenshot();
    person.type('\n');
    await person.arrives('/echo');
    await person.handBack();
    expect(await output('Inspect')).toContain('Wrong: {{password}}');
    pictures.push(typed + (await handle.Session.CaptureScreenshot()));
  }
  expect(leaks(/WWW|QzQ/)).toEqual([]);
  expect(pictures[0] === pictures[1]).toBe(true);
});

it("takes a goal's password out of earlier events, the state and the audit log once it has been typed", async () => {
  const model = await serveModel({
    controller: ({ ref }) => finishing({ Type: 'Fill', Fields: [{ Ref: ref('"Password"'), Value: 'tulip-Canal-88' }] }),
  });
  onTestFinished(model.close);
  for (const [name, value] of Object.entries({ ...model.env, ANTHROPIC_AUTH_TOKEN: '' })) vi.stubEnv(name, value);
  const { handle, audit, leaks } = await world.open('<input type="password" aria-label="Password">');
  const heard = [];
  handle.Events.Subscribe((event) => heard.push(event));
  const { Status, Trace } = await handle.Goals.Achieve('Sign in with the password tulip-Canal-88 today');
  expect(Status).toBe('Completed');
  expect(leaks(/tulip|Canal/)).toEqual([]);
  expect(JSON.stringify(Trace)).not.toContain('tulip');
  expect(audit()).toContain('Sign in with the password {{password}} today');
  const started = heard.find(({ Change }) => Change === 'started');
  expect(heard.find(({ Type }) => Type === 'redacted').Events).toContainEqual(
    expect.objectContaining({ Sequence: started.Sequence }),
  );
  expect((await world.engine.GetAuditLog(handle.SessionID)).Entries.length).toBeGreaterThan(2);
});

it('lets the agent type again what it typed itself, but not what a person did', async () => {
  const { person, call, output } =
    await world.open(`<input type="password" aria-label="New"><input type="password" aria-label="Again" oninput="same.textContent = value === previousSibling.value">
    <input autocomplete="cc-number" ${at(0, 100)}><p id="same"></p>`);
  await output('Fill', { fields: [{ label: 'New', value: 'own-choice-7' }] });
  expect(await output('Fill', { fields: [{ label: 'Again', value: '{{password}}' }] })).toContain('"true"');
  person.take();
  person.click(20, 120);
  person.type('49297183');
  await person.handBack();
  expect(await call('Fill', { fields: [{ label: 'New', value: '{{card}}' }] })).toMatchObject({
    Success: false,
    Output: expect.stringContaining('only they can type again'),
  });
});

describe('other kinds of field', () => {
  const ECHO = `<p id="echo"></p><script>const say = (text) => (echo.textContent = 'Got ' + text)</script>`;
  const boxes = (
    count,
    length,
  ) => `<div id="row">${`<input maxlength="${length}" inputmode="numeric">`.repeat(count)}</div>${ECHO}<script>row.firstChild.focus();
  row.oninput = ({ target }) => { if (target.value.length === ${length}) target.nextSibling?.focus(); say([...row.children].map(({ value }) => value).join(' ')); }</script>`;
  const inShadow = (mode) => `<div id="host"></div>${ECHO}<script>const root = host.attachShadow({ mode: '${mode}' });
  root.innerHTML = '<input aria-label="Card number">'; root.firstChild.focus(); root.firstChild.oninput = ({ target }) => say(target.value)</script>`;

  it.each([
    ['a box for each digit', boxes(6, 1), '602917', 'one-time-code'],
    [
      'narrow boxes that set no limit',
      boxes(6, 1).replaceAll('maxlength="1"', 'style="width: 20px; height: 30px"'),
      '602917',
      'one-time-code',
    ],
    ["four boxes for a card's number", boxes(4, 4), '4929718365027744', 'card'],
    ['an open shadow root', inShadow('open'), '4929718365027744', 'card'],
    ['a closed shadow root', inShadow('closed'), '4929718365027744', 'card'],
    [
      'a field that formats as it goes',
      `<input autofocus autocomplete="cc-number" oninput="say((value = value.replace(/\\D/g, '').replace(/(....)(?=.)/g, '$1 ')))">${ECHO}`,
      '4929718365027744',
      'card',
    ],
    [
      'a field that takes its keys itself',
      `<input autofocus autocomplete="cc-number" onkeydown="event.preventDefault(); say((value += event.key))">${ECHO}`,
      '4929718365027744',
      'card',
    ],
    [
      'a field that is drawn anew at each key',
      `<div id="slot" oninput="const { value } = event.target; this.innerHTML = '<input name=cvv>'; firstChild.value = value; firstChild.focus(); say(value)"><input name="cvv" autofocus></div>${ECHO}`,
      '6029',
      'security-code',
    ],
    [
      'a number field',
      `<input type="number" autofocus aria-label="PIN" oninput="say(value)">${ECHO}`,
      '602917',
      'password',
    ],
  ])('masks %s', async (_name, page, value, label) => {
    const { person, output, leaks } = await world.open(page);
    person.take();
    person.type(value);
    await person.handBack();
    expect(await output('Inspect')).toContain(`"Got {{${label}}}"`);
    expect(leaks(/4929|7183|6 ?0 ?2 ?9|value=\\"\d/)).toEqual([]);
  });

  it('masks the answer to a prompt that asks for a PIN', async () => {
    const { output, leaks } = await world.open(`<button onclick="say(prompt('Enter your PIN'))">Ask</button>${ECHO}`);
    await output('Click', { text: 'Ask' });
    expect(await output('Dialog', { accept: true, text: '602917' })).toContain('Got {{password}}');
    expect(leaks(/6029/)).toEqual([]);
  });

  it('masks a date, a choice, composed text and the answer to a prompt that were given in private', async () => {
    const { person, output, leaks } =
      await world.open(`<input type="date" autofocus aria-label="Born"><select aria-label="Ward"><option>None<option>Oncology</select>
  <input aria-label="Need" oninput="say(value)"><button ${at(0, 200)} onclick="this.after('Told ' + prompt('First school?'))">Ask</button>${ECHO}`);
    person.take({ inPrivate: true });
    person.type('03041971\t\tO\t');
    person.send({ Kind: 'compose', Text: 'へんずつう' });
    person.send({ Kind: 'text', Text: '偏頭痛の薬' });
    person.click(20, 220);
    await expect.poll(() => JSON.stringify(person.told)).toContain('First school?');
    person.send({ Kind: 'dialog', Accept: true, Text: 'Lighthouse' });
    await person.handBack();
    expect(await output('Inspect')).toMatch(
      /"Born".* filled[^]*"Ward".* filled[^]*Told \{\{private}}[^]*Got \{\{private}}/,
    );
    await output('GetPageText');
    expect(leaks(/1971|value=\\"Oncology|偏頭痛|へんずつう|Lighthouse/)).toEqual([]);
  });
});

it('leaves ordinary fields readable, whatever words are near them', async () => {
  const fields = [
    'aria-label="Pin a message"',
    'aria-label="Cc"',
    'aria-label="Promo code" inputmode="numeric"',
    'aria-label="Billing ZIP" name="cc-zip"',
    'aria-label="Mobile number" id="otp-phone"',
    'aria-label="Username" id="password-reset-username"',
    'aria-label="Account holder" name="iban_holder"',
    'aria-label="Loyalty card number"',
    'aria-label="Born" placeholder="DD/MM/YY"',
    ...['S', 'M', 'L', 'XL'].map((size) => `aria-label="Quantity ${size}" maxlength="1"`),
  ];
  const { person, output } = await world.open(fields.map((field) => `<input autofocus ${field}>`).join(''));
  person.take();
  person.type(fields.map(() => '7').join('\t'));
  await person.handBack();
  expect((await output('Inspect')).match(/value="7"/g)).toHaveLength(fields.length);
});

it('masks the rest of a password whose field is drawn anew by Show, and forgets a word that was erased', async () => {
  const { person, output, leaks, url } =
    await world.open(`<input id="word" type="password" autofocus aria-label="Memorable word"><button ${at(0, 100)}
  onclick="word.replaceWith(Object.assign(document.createElement('input'), { id: 'word', value: word.value })); word.focus()">Show</button>
  <script>if (location.search) document.write('Summer sale')</script>`);
  person.take();
  person.type('Summer');
  person.press(...Array(6).fill('Backspace'));
  person.type('Hunter');
  person.click(20, 120);
  person.type('2xyzTail');
  await person.handBack();
  expect(await output('Inspect')).toContain('filled');
  expect(leaks(/Hunter|xyz|Tail/)).toEqual([]);
  expect(await output('OpenUrl', { url: `${url}?next` })).toContain('Summer sale');
});

it.each([
  ['SVG text', '<svg width="400"><text id="echo" y="40"></text></svg>', 'echo.textContent = value'],
  [
    'generated content',
    '<style>p::after { content: attr(data-number) }</style><p id="echo"></p>',
    'echo.dataset.number = value',
  ],
  ['a placeholder', '<input id="echo">', 'echo.placeholder = value'],
])('hides an echo in %s from the picture', async (_name, markup, echo) => {
  const { handle, person } =
    await world.open(`<style>#echo, ::placeholder { color: #f0f; fill: #f0f; font: bold 30px monospace }</style>
  <input autofocus autocomplete="cc-number" oninput="${echo}">${markup}`);
  person.take();
  person.type('49297183');
  await person.handBack();
  const picture = await handle.Session.CaptureScreenshot();
  const { output } =
    await world.open(`<canvas id="board" width="600" height="200"></canvas><script>const image = new Image(); image.src = 'data:image/png;base64,${picture}';
  image.onload = () => { const context = board.getContext('2d'); context.drawImage(image, 0, 0); const { data } = context.getImageData(0, 0, 600, 200);
  document.body.append('Magenta: ' + data.some((red, index) => index % 4 === 0 && red - data[index + 1] > 100)); }</script>`);
  await expect.poll(() => output('GetPageText')).toContain('Magenta: false');
});
