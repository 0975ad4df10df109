// What is read from an editor is edited and filled back in, so it has to be exact.
import { describe, expect, it } from 'vitest';
import { bundledApp } from '../../fixtures/src/bundled-app.ts';
import { refOf, useAgent } from './agent.ts';

const agent = useAgent();
const TEXT = '\n  # Title  \n\n\nif (a) {\n\tgo("x   y\n}\n';
const LONG = Array.from({ length: 150 }, (_, at) => (at % 5 ? `\tthe line at ${at}` : '')).join('\n');
const pageText = async () => JSON.parse(await agent.ok('GetPageText')).Text;
const fill = (ref, value) => agent.ok('Fill', { fields: [{ ref, value }] });
const openApp = async (name) =>
  agent.open(
    '<style>[contenteditable] { white-space: pre-wrap; min-height: 40px } output { display: none }</style><main></main><output></output><script src="/app.js"></script>',
    { '/app.js': await bundledApp(name) },
  );

describe('white space survives filling and reading', () => {
  it.each([
    ['a text area', () => agent.open('<textarea>old</textarea>')],
    ['a text area in a table', () => agent.open('<table><tr><td>Notes<td><textarea>old</textarea></table>')],
    ['an editable box', () => agent.open('<div contenteditable>old</div>')],
    ['a box for plain text', () => agent.open('<div contenteditable="plaintext-only">old</div>')],
    ['Quill', () => openApp('quill-editor')],
    ['Lexical', () => openApp('lexical-editor')],
    ['Ace', () => openApp('code-editor')],
  ])('in %s', async (_name, open) => {
    const output = await fill(refOf(await open(), 'textbox'), TEXT);
    expect(output).toContain(`value=${JSON.stringify(TEXT)}`);
    expect(output).not.toContain('changed the value');
    expect((await pageText()).slice(-TEXT.length)).toBe(TEXT);
  });
});

it.each([
  ['blocks', '<div>a</div><div><br></div><div>&nbsp; b</div><div><br></div>', 'a\n\n  b\n'],
  ['indented markup', '\n <p>a\n  <b>b</b> </p>\n <p><br></p>\n <ul> <li>c<br>d<br></li> </ul>', 'a b\n\nc\nd'],
  ['numbered lines', '<div><i contenteditable="false" style="user-select:none">1</i>a</div>', 'a'],
  ['a placeholder', '<p>a</p><p><span contenteditable="false" class="cm-placeholder">Write</span><br></p>', 'a\n'],
])('reads an editor made of %s', async (_name, html, text) => {
  expect(await agent.open(`<div contenteditable>${html}</div>`)).toContain(`value=${JSON.stringify(text)}`);
});

it('gives all of a long file as text, and says that the outline has cut it', async () => {
  expect(await fill(refOf(await openApp('code-editor'), 'textbox'), LONG)).toContain('…" (cut short');
  expect(await pageText()).toBe(`Code editor: ${LONG}`);
});

it.each([
  ['CodeMirror 6', '<div contenteditable id="e">a</div>', `e.cmTile = { view: { state: { doc: 'a\\n\\nb' } } }`],
  [
    'CodeMirror 5',
    '<div class="CodeMirror" id="e"><div class="CodeMirror-code" contenteditable>a</div></div>',
    `e.CodeMirror = { getValue: () => 'a\\r\\n\\r\\nb' }`,
  ],
])('asks the model of %s', async (_name, html, script) => {
  expect(await agent.open(`${html}<script>${script}</script>`)).toContain('value="a\\n\\nb"');
});

describe('an editor whose model is out of reach', () => {
  /** Rows of `[number, text]`, placed one by one and out of order, as Monaco has them. */
  const drawn = (
    rows,
    beside = '',
  ) => `<div>${beside}<div class="monaco-editor"><div style="position:relative;overflow:hidden;height:200px">
    <textarea style="position:absolute;opacity:0;width:1px"></textarea>
    ${rows.map(([number], at) => `<div style="position:absolute;top:${at * 20}px">${number}</div>`).join('')}
    <div style="position:absolute;left:40px;width:300px;height:200px;cursor:text">${rows
      .map(
        ([, text], at) =>
          `<div class="line" style="position:absolute;top:${at * 20}px;width:100%;height:20px">${text.replaceAll(' ', '&nbsp;')}</div>`,
      )
      .reverse()
      .join('')}</div></div></div></div>`;

  it('is read with its blank lines, and without its numbers and wraps', async () => {
    const page = await agent.open(
      drawn([
        [1, ''],
        [2, 'a long '],
        ['', 'line'],
        [3, ''],
        [4, 'b '],
        [5, ''],
      ]),
    );
    expect(page).toMatch(/value="\\na long line\\n\\nb \\n"$/m);
  });

  it('says what cannot be known from the lines that it draws', async () => {
    expect(
      await agent.open(
        drawn([
          [7, 'g'],
          [8, 'h'],
        ]),
      ),
    ).toContain('value="g\\nh" only-lines-in-view');
    expect(await pageText()).toContain('only the lines that the editor has drawn');
    expect(await agent.open(drawn([[1, '    a']]))).toContain('tabs-shown-as-spaces');
  });

  it("is read whole from its form's hidden text area, until that falls behind", async () => {
    const page = await agent.open(
      drawn(
        [
          [2, '    b'],
          [3, 'c'],
        ],
        '<textarea hidden>a\n\tb\nc\nd</textarea>',
      ),
    );
    expect(page).toMatch(/value="a\\n\\tb\\nc\\nd"$/m);
    expect(await agent.ok('Type', { ref: refOf(page, 'textbox'), text: 'x' })).toContain('only-lines-in-view');
  });
});

it('fills an editor that a script has told that it is on a Mac', async () => {
  const page = await agent.open(
    `<script>Object.defineProperty(navigator, 'platform', { value: 'MacIntel' })</script><main></main><output></output><script src="/app.js"></script>`,
    { '/app.js': await bundledApp('code-editor') },
  );
  expect(await fill(refOf(page, 'textbox'), 'new')).toContain('"Model: new"');
});
