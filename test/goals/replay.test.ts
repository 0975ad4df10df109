import { ComputerUseEngine, ComputerUseTool, parseTrace } from '@wheelhouse/computer-use';
import { DONE, FINISHED } from '@wheelhouse/fixtures/model';
import { describe, expect, it } from 'vitest';
import { pdfFile } from '../../fixtures/src/pdf-file.ts';
import { matchUrl } from '../../packages/computer-use/src/traces/addresses.ts';
import { outcomes, useRecording } from './recording.ts';
import { FORM, click, doing, finishing, sendingForm } from './setting.ts';

const { setting, record, sent } = useRecording();
const rows = (...names) =>
  `<ul>${names.map((name) => `<li>Invoice ${name} <button onclick="location = '/sent?${name}'">Open</button>`).join('')}</ul>`;

describe('a trace', () => {
  it('reads as steps, and replays with no model, also at another origin and with other values', async () => {
    const { url, trace, replay } = await record(FORM, sendingForm, { VariableValues: { who: 'Customer One' } });
    expect(trace).toMatchObject({ Version: 2, Goal: 'Do the task', StartUrl: url, Variables: ['who'] });
    expect(trace.Steps[0].Action).toMatchObject({
      Method: 'fill',
      Target: { Role: 'textbox', Name: 'Name' },
      Value: '%who%',
    });
    expect(trace.GoalPostconditions[1]).toEqual({ Kind: 'visible', Target: { Name: 'Thank you' } });
    expect((await replay()).Detail).toContain('needs values for: who');
    const result = await replay(FORM, {
      StartUrl: url.replace('127.0.0.1', 'localhost'),
      VariableValues: { who: 'Café & Co' },
    });
    expect(result, result.Detail).toMatchObject({ Success: true, Replay: { Tier: 'replay', AllStepsSucceeded: true } });
    expect(result.FinalUrl).toBe(`${setting.site.crossSiteUrl}/sent?name=Caf%C3%A9+%26+Co&topic=Support`);
    expect(setting.model.requests).toEqual([]);
  });

  it('records and replays an action that the specs have no shape for', async () => {
    const page = `<input type="file" aria-label="Attachment" onchange="files[0].text().then((text) => (location = '/sent?' + text + '-' + innerWidth))">`;
    const { trace, replay } = await record(page, ({ ref }) =>
      finishing(
        { Type: 'Resize', Width: 700, Height: 500 },
        { Type: 'Upload', Ref: ref('"Attachment"'), Files: [{ Name: 'note.txt', Text: 'hello' }] },
      ),
    );
    expect(setting.model.of('controller')[0].system).toContain('Upload: Files');
    expect(trace.Steps.map(({ Action }) => Action.Method)).toEqual(['resize', 'upload']);
    await setting.browser.ExecuteAction({ Type: 'Resize', Width: 800, Height: 500 });
    expect(await replay()).toMatchObject({ Success: true, Replay: { Tier: 'replay' } });
    expect(sent()).toEqual(['/sent?hello-700']);
    await setting.browser.ExecuteAction({ Type: 'Resize', Width: 800, Height: 500 });
  });

  it.each(['inline', 'attachment'])(
    'goes on from its page when a file that it only saved is now shown (%s)',
    async (how) => {
      const serve = (type, disposition, body) =>
        (setting.site.routes['/bill'] = (_request, response) =>
          response.writeHead(200, { 'content-type': type, 'content-disposition': disposition }).end(body));
      serve('text/csv', 'attachment', 'total,7');
      const page = '<a href="/bill">Bill</a> <a href="/sent">Done</a>';
      const { replay } = await record(
        page,
        finishing({ Type: 'Click', Text: 'Bill' }, { Type: 'Click', Text: 'Done' }),
      );
      serve('application/pdf', how, pdfFile([{ lines: [`Total 7, ${how}`] }]));
      expect(await replay()).toMatchObject({ Success: true, Replay: { Tier: 'replay' } });
      expect(sent()).toEqual(['/sent']);
    },
  );

  it('holds no password, even one that the goal spelled out', async () => {
    const typing = {
      ...finishing({ Type: 'Type', Selector: 'input', Text: 'spelled-out' }),
      reasoning: 'Typing spelled-out.',
    };
    const { trace } = await record('<input type="password" aria-label="Password">', typing, {
      Goal: 'Log in with spelled-out',
    });
    expect(JSON.stringify(trace)).not.toContain('spelled-out');
    expect(trace).toMatchObject({ Goal: 'Log in with %secret1%', Variables: ['secret1'] });
  });

  it('replays points on a canvas, drags, keys, dialogs and tool calls', async () => {
    const page = (
      margin,
    ) => `<canvas width="300" height="100" style="display: block; margin-left: ${margin}px" onclick="log.push(event.offsetX)"></canvas>
      <button draggable="true">Card</button> <button ondragover="return false" ondrop="log.push('dropped')">Bin</button>
      <script>log = []; onkeydown = ({ key }) => key === 'F2' && confirm('Sure?') && (location = '/sent?' + log)</script>`;
    let rate = 7;
    const Tools = [new ComputerUseTool('rate', 'The rate', {}, () => ({ rate }))];
    const controller = [
      ({ ref }) => ({
        ...doing(
          { Type: 'Click', X: 80, Y: 50 },
          { Type: 'Drag', StartRef: ref('Card'), EndRef: ref('Bin') },
          { Type: 'Keypress', Key: 'F2' },
        ),
        toolCalls: [{ toolName: 'rate' }],
      }),
      finishing({ Type: 'Dialog', Accept: true }),
    ];
    const { replay } = await record(page(0), controller, { Tools });
    expect((await replay(page(200), { Tools })).Detail).toBe('Replayed 5 recorded steps.');
    expect(sent()).toEqual(['/sent?72,dropped']);
    rate = 8;
    expect((await replay(page(0), { Tools })).Detail).toContain('gave another result');
  });

  it('asks again for what needed confirmation', async () => {
    const controller = finishing({ Type: 'RequestConfirmation', Reason: 'Send it' }, click('Send'));
    const { trace, replay } = await record(FORM, controller, { Confirm: () => true });
    expect(await replay()).toMatchObject({ Status: 'Failed', Error: { Category: 'ConfirmationDenied' } });
    expect((await setting.run(undefined, { Trace: trace })).Status).toBe('Failed');
    expect([sent(), setting.model.requests]).toEqual([[], []]);
    expect((await replay(FORM, { Confirm: () => true })).Success).toBe(true);
  });

  it('waits for an element that is late, and fails when the outcome is missing', async () => {
    const page = (
      outcome,
    ) => `<p role="status" id="said"></p><script>setTimeout(() => document.body.insertAdjacentHTML('beforeend',
      '<button onclick="said.textContent = \\'${outcome}\\'">Save</button>'), location.search ? 700 : 0)</script>`;
    const { url, trace, replay } = await record(
      page('Saved 3 rows'),
      finishing(click('Save')),
      {},
      { judge: { ...DONE, evidence: 'Saved' } },
    );
    expect((await replay(page('Disk full'))).Detail).toContain('does not show the text "Saved"');
    delete trace.Steps[0].Precondition;
    trace.GoalPostconditions.shift();
    expect(outcomes(await replay(page('Saved 9 rows'), { StartUrl: `${url}?late`, BrowserConfig: {} }))).toEqual([
      'hit',
    ]);
  });

  it('is followed by the controller when the goal asks for an answer, and not at all for another goal', async () => {
    const { trace } = await record(FORM, { ...finishing(click('Send')), answer: 'Old' });
    setting.model.script({ controller: { ...FINISHED, answer: 'Fresh' } });
    expect(await setting.run(undefined, { Trace: trace })).toMatchObject({
      Answer: 'Fresh',
      TotalSteps: 2,
      Replay: { Tier: 'llm' },
    });
    expect(await setting.run(undefined, { Trace: trace, Goal: 'Something else' })).toMatchObject({
      TotalSteps: 1,
      Replay: undefined,
    });
  });

  it.each([
    [null, /expected object/],
    [{ Steps: [] }, /no steps/],
    [{ Steps: [{ Action: { Method: 'click' } }] }, /Steps\[0\].Action.Target: missing/],
    [{ Steps: [{ Action: { Method: 'refresh' }, PostCondtion: {} }] }, /unknown field "PostCondtion"/],
  ])('is refused by name: %j', async (trace, message) => {
    expect(() => parseTrace(trace)).toThrow(message);
    expect((await new ComputerUseEngine().Replay(trace)).Error.Category).toBe('InvalidInput');
  });
});

describe('healing', () => {
  const moved = FORM.replace(
    '<button>Send</button>',
    '<button type="reset">Clear</button><div><button>Send</button></div>',
  );

  it('finds an element that has moved, and rewrites the step, unless it is off', async () => {
    const { trace, replay } = await record(FORM, finishing(click('Send')));
    const off = await replay(moved, { ReplayHeal: 'off' });
    expect([off.Status, off.Error.Category, outcomes(off), sent()]).toEqual([
      'Failed',
      'ElementNotFound',
      ['diverged'],
      [],
    ]);
    expect((await replay(moved)).Replay).toMatchObject({ Tier: 'replay-with-heal', Healed: 1 });
    expect(trace.Steps[0].Action.Target.Selector).toContain('div');
    expect(outcomes(await replay(moved))).toEqual(['hit']);
  });

  it.each([
    ['Transfer $10', 'Transfer $10,000'],
    ['Pay $10.00', 'Pay $1,000'],
    ['Pay $1.000', 'Pay $1,000'],
    ['Add 5', 'Add -5'],
    ['Delete 3 items', 'Delete 300 items'],
    ['Clear today', 'Clear yesterday'],
    ['Save', 'Save and send to customer'],
    ['Save as draft', 'Save'],
    ['Löschen', 'Alle löschen'],
  ])('does not take "%s" for "%s"', async (name, other) => {
    const { replay } = await record(FORM.replace('Send', name), finishing(click(name)));
    expect([outcomes(await replay(FORM.replace('Send', other))), sent()]).toEqual([['diverged'], []]);
    expect(outcomes(await replay(FORM.replace('Send', `${name.toUpperCase()}…`)))).toEqual(['hit']);
  });

  it.each([
    ['Issues <span class="badge">3</span>', 'Issues <span class="badge">14</span>', 'hit'],
    ['Issues <span class="badge">3</span>', 'Issues', 'hit'],
    ['Basket (2)', 'Basket (3)', 'hit'],
    ['3 Open', '4 Open', 'hit'],
    ['<div>Tea</div><div>2 reviews</div>', '<div>Tea</div><div>1 review</div>', 'hit'],
    ['Invoice <b>7</b>', 'Invoice <b>8</b>', 'diverged'],
    ['Buy a pack of 10 items', 'Buy a pack of 100 items', 'diverged'],
    ['10 EUR', '500 EUR', 'diverged'],
    ['Today', 'Yesterday', 'diverged'],
  ])('a link "%s" that has become "%s": %s', async (before, after, outcome) => {
    const [first, second] = [before, after].map((name) => `<a href="/sent">${name}</a>`);
    const { replay } = await record(first, finishing({ Type: 'Click', Selector: 'a' }));
    expect(outcomes(await replay(second))).toEqual([outcome]);
  });

  it('tells two links of one name apart by the nearest text that does', async () => {
    const page = (count, news) => `<div><nav><a href="/sent?all">Issues</a> <a href="#">Explore</a></nav>${news}
      <p><a href="#">Code</a> <a href="/sent?own">Issues <span class="badge">${count}</span></a></p></div>`;
    const { replay } = await record(page(3, 'Updated in March'), finishing({ Type: 'Click', Selector: '[href$=own]' }));
    expect([outcomes(await replay(page(4, 'Updated in April'))), sent()]).toEqual([['hit'], ['/sent?own']]);
  });

  it('keeps to the recorded row, and never takes another', async () => {
    const { replay } = await record(rows('A', 'B'), finishing({ Type: 'Click', Selector: 'li:first-child button' }));
    for (const without of [rows('B'), rows('B', 'C')])
      expect([outcomes(await replay(without)), sent()]).toEqual([['diverged'], []]);
    expect([outcomes(await replay(rows('C', 'B', 'A'))), sent()]).toEqual([['healed'], ['/sent?A']]);
  });

  it('asks a model only when told to, and only takes a confident answer', async () => {
    const { trace, replay } = await record(FORM, finishing(click('Send')));
    const renamed = FORM.replace('Send', 'Submit');
    const choosing = (confidence) => (request) => ({
      index: Number(/(\d+): .*Submit/.exec(request.text)[1]),
      confidence,
    });
    setting.model.script({ healer: choosing(0.5) });
    expect(await replay(renamed)).toMatchObject({ Status: 'Failed', Usage: { ModelCalls: 0 } });
    expect(await replay(renamed, { ReplayHeal: 'llm' })).toMatchObject({ Status: 'Failed', Usage: { ModelCalls: 1 } });
    setting.model.script({ healer: choosing(0.9) });
    expect(outcomes(await replay(renamed, { ReplayHeal: 'llm' }))).toEqual(['healed']);
    expect(trace.Steps[0].Action.Target.Name).toBe('Submit');
  });

  it("goes through a subclass's hooks, and does not heal a changed flow", async () => {
    const heard = [];
    class Healer extends ComputerUseEngine {
      healReplayStep = (divergence, context) => (
        heard.push(divergence.Kind),
        super.healReplayStep(divergence, context)
      );
      healTargetViaLLM = async ({ elements }) => ({
        index: elements.findIndex(({ Name }) => Name === 'Submit'),
        confidence: 1,
      });
    }
    const { replay } = await record(FORM, finishing(click('Send')));
    const renamed = FORM.replace('Send', 'Submit');
    expect((await replay(FORM.replace('/sent', '/sent-elsewhere'), {}, new Healer())).Detail).toContain(
      'The address is',
    );
    expect((await replay(renamed, { ReplayHeal: 'deterministic' }, new Healer())).Success).toBe(false);
    expect((await replay(renamed, {}, new Healer())).Success).toBe(true);
    expect(heard).toEqual(['flow', 'target', 'target']);
  });
});

it.each([
  ['https://a.test/orders/1', 'https://a.test/orders/12', false],
  ['https://a.test/orders', 'https://b.test/?next=https://a.test/orders', false],
  ['https://a.test/in', 'https://a.test/in?error=1', false],
  ['https://a.test/#/inbox', 'https://a.test/#/bin', false],
  ['https://a.test/?b=2&a=1', 'https://a.test/?a=1&utm_source=x&b=2#top', true],
  ['https://a.test/o/{uuid}', 'https://a.test/o/3f2b8c1e-0d4a-4b6f-9a3e-7c5d1e2f4a6b/', true],
  ['/orders/{number1}', 'https://a.test/orders/new', false],
  ['/orders/{id1}', 'https://a.test/orders/payment-failed', false],
  ['/orders/{id1}?from={id1}', 'https://a.test/orders/a1?from=b2', false],
  ['/orders/{id1}?from={id1}', 'https://a.test/orders/a1?from=a1', true],
  ['/orders/*/paid', 'https://a.test/orders/77/paid', true],
])('the pattern %s and the address %s match: %s', (pattern, url, expected) => {
  expect(matchUrl(pattern, url) !== undefined).toBe(expected);
});
