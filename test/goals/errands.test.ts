import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ComputerUseEngine } from '@wheelhouse/computer-use';
import { DONE, FINISHED, NOT_DONE, failing } from '@wheelhouse/fixtures/model';
import { describe, expect, onTestFinished, test } from 'vitest';
import { useSessions } from '../secrets/session.ts';
import { FORM, SENT, click, doing, finishing, useBrowser } from './setting.ts';

const setting = useBrowser();
const world = useSessions();
const sent = () => setting.site.requests.filter((url) => url.startsWith('/sent'));
const naming = (Value) => ({ Type: 'Fill', Fields: [{ Label: 'Name', Value }] });
const asked = (role, at = -1) => setting.model.of(role).at(at);

async function achieve(StartUrl, options = {}) {
  const { handle } = await world.start();
  const again = (more) => world.engine.AchieveGoal(handle.SessionID, 'Do the task', more);
  return { handle, again, result: await again({ StartUrl, ...options }) };
}

describe('a missing fact', () => {
  const QUESTION = 'Under which name?';
  const controller = ({ text }) => {
    const [, name] = /They answered "(.+)"/.exec(text) ?? [];
    return name ? finishing(naming(name), click('Send')) : { say: 'I need a name.', ask: QUESTION };
  };

  test('is asked for, and the goal goes on with the answer', async () => {
    setting.model.script({ controller });
    const { result } = await achieve(setting.page(FORM, SENT), {
      Ask: (question) => question === QUESTION && 'Customer One',
    });
    expect([result.Status, sent()]).toEqual(['Completed', ['/sent?name=Customer+One&topic=Sales']]);
    expect(asked('judge').text).toContain('They answered "Customer One"');
  });

  test('ends the goal with its question when nobody can be asked, and an answer resumes it', async () => {
    setting.model.script({ controller });
    const { result, again } = await achieve(setting.page(FORM, SENT));
    expect(result).toMatchObject({ Status: 'Failed', FailureReason: 'MissingFact', Question: QUESTION });
    expect(setting.model.requests).toHaveLength(1);
    expect((await again({ Answer: 'Customer Two' })).Status).toBe('Completed');
    expect(sent()).toEqual(['/sent?name=Customer+Two&topic=Sales']);
  });

  test("is not replayed with the first person's answer", async () => {
    setting.model.script({ controller });
    const { Trace } = await setting.run(setting.page(FORM, SENT), { Ask: () => 'Customer One' });
    expect(JSON.stringify(Trace)).not.toContain('Customer One');
    await setting.run(undefined, { Trace, Ask: () => 'Customer Two' });
    expect(sent().at(-1)).toBe('/sent?name=Customer+Two&topic=Sales');
  });
});

describe('the outcome', () => {
  test('is told in the words of the page before the judge has answered', async () => {
    const { promise: told, resolve: tell } = withResolvers();
    setting.model.script({ controller: finishing(click('Send')), judge: () => told.then(() => DONE) });
    const OnProgress = ({ Unchecked }) => Unchecked && tell(Unchecked);
    const { result } = await achieve(setting.page(FORM, SENT), { OnProgress });
    expect([await told, result.Status]).toEqual(['Thank you.', 'Completed']);
  });

  test('is taken back at once if the judge rejects it', async () => {
    const judge = [{ ...NOT_DONE, reason: 'That is the return fare.' }, DONE];
    setting.model.script({ controller: ['£9', '£5'].map((answer) => ({ ...FINISHED, answer })), judge });
    const progress = [];
    const { result } = await achieve(setting.page('Fares'), {
      OnProgress: (step) => progress.push(step.Unchecked ?? step.Message),
    });
    expect(progress).toEqual(['£9', 'The check did not bear that out. That is the return fare.', '£5']);
    expect(result.Answer).toBe('£5');
  });

  test.each([
    ['an action failed', FORM, 'Post'],
    ['the page marked a field as wrong', '<input id="f"><button onclick="f.ariaInvalid = true">Send</button>', 'Send'],
  ])('is neither told nor judged when %s', async (_why, page, button) => {
    setting.model.script({ controller: [finishing(click(button)), { giveUp: 'It will not go.' }] });
    const told = [];
    const JudgeFrequency = { Type: 'OnStagnation', StagnationThreshold: 3 };
    const result = await setting.run(setting.page(page), {
      JudgeFrequency,
      OnProgress: ({ Unchecked }) => told.push(Unchecked),
    });
    expect(result).toMatchObject({ Status: 'Impossible', FailureReason: 'NotPossible', Detail: 'It will not go.' });
    expect([told, setting.model.of('judge')]).toEqual([[undefined, undefined], []]);
  });

  test('does not end the run when the model fills in giveUp or ask with nothing', async () => {
    setting.model.script({ controller: { ...FINISHED, giveUp: false, ask: 'none' } });
    expect((await setting.run(setting.page('Done'))).Status).toBe('Completed');
  });
});

function withResolvers() {
  let resolve;
  return { promise: new Promise((given) => (resolve = given)), resolve };
}

describe('the judge sees', () => {
  test('what was read many steps before, as the controller does', async () => {
    const long = `<p>${'Terms. '.repeat(200)}</p><div style="height: 5000px"></div><p>The deposit is 85 pounds.</p>`;
    const next = { Type: 'Navigate', Url: setting.page('Elsewhere') };
    setting.model.script({
      controller: [doing({ Type: 'GetPageText' }), doing(next), doing({ Type: 'Refresh' }), FINISHED],
    });
    await achieve(setting.page(long));
    for (const role of ['controller', 'judge']) expect(asked(role).text).toContain('The deposit is 85 pounds.');
  });

  test("the lines of an earlier outline that bear on the answer, and today's date", async () => {
    const next = { Type: 'Navigate', Url: setting.page('Birch: £70') };
    setting.model.script({ controller: [doing(next), { ...FINISHED, answer: 'Alder, at £64.50' }] });
    await achieve(setting.page('<p>Alder: £64.50</p><p>Opening hours</p>'));
    expect(asked('judge').text).toContain('"Alder: £64.50"');
    expect(asked('judge').text).not.toContain('Opening hours');
    for (const { text } of setting.model.requests) expect(text).toMatch(/Today is \w+,? \d+ \w+ 20\d\d/);
  });

  test('what was downloaded', async () => {
    const invoice = (_request, response) =>
      response.writeHead(200, { 'content-disposition': 'attachment; filename=march.pdf' }).end('PDF');
    setting.model.script({ controller: [doing(click('Invoice')), doing({ Type: 'Refresh' }), FINISHED] });
    await achieve(setting.page('<a href="/invoice">Invoice</a>', { '/invoice': invoice }));
    expect(asked('judge').text).toMatch(/# Downloads\n\n.*march\.pdf/);
  });

  test('what a person chose in each takeover', async () => {
    const seats = ['Window', 'Vegetarian'].map(
      (name, at) => `<button style="position: fixed; top: ${at * 50}px; left: 0">${name}</button>`,
    );
    const { handle, person } = await world.open(seats.join(''));
    const choosing = (y) => async () => {
      person.take();
      person.click(10, y);
      await person.handBack();
      return FINISHED;
    };
    setting.model.script({ controller: [choosing(10), choosing(60), FINISHED] });
    await world.engine.AchieveGoal(handle.SessionID, 'Let them choose', { OnTakeover: 'resume' });
    expect(asked('judge').text).toMatch(/clicked button "Window"[^]*clicked button "Vegetarian"/i);
  });
});

test('a goal uploads a file by name, and waits for something to go', async () => {
  const UploadDir = mkdtempSync(join(tmpdir(), 'uploads-'));
  onTestFinished(() => rmSync(UploadDir, { recursive: true }));
  writeFileSync(join(UploadDir, 'form.txt'), 'signed');
  const page = `<p id="busy">Waiting</p><input type="file" aria-label="Form" onchange="files[0].text().then((text) => fetch('/sent?' + text)).then(() => busy.remove())">`;
  setting.model.script({
    controller: ({ ref }) =>
      finishing(
        { Type: 'Upload', Ref: ref('"Form"'), Files: [{ Name: 'form.txt' }] },
        { Type: 'Wait', Text: 'Waiting', Gone: true },
      ),
  });
  const result = await new ComputerUseEngine().Run({ Goal: 'Send the form', StartUrl: setting.page(page), UploadDir });
  expect([result.Status, sent()]).toEqual(['Completed', ['/sent?signed']]);
  expect(asked('controller').system).toMatch(/^Upload: Files[^]*^Resize: Width, Height/m);
});

describe('when the model fails', () => {
  test.each(['controller', 'judge'])('a goal is resumed with its history after an error of the %s', async (role) => {
    const outage = failing(400);
    const scripts = {
      controller: { controller: [doing(click('Send')), outage, FINISHED] },
      judge: { controller: [finishing(click('Send')), FINISHED], judge: [outage, DONE] },
    };
    setting.model.script(scripts[role]);
    const { result, again } = await achieve(setting.page(FORM, SENT));
    expect(result.Status).toBe('Error');
    expect((await again({ Resume: true })).Status).toBe('Completed');
    expect(asked('controller').text).toContain('Clicked button "Send"');
    expect(sent()).toHaveLength(1);
  });

  test.each([
    ["I'm sorry, but I can't help with buying that.", 1],
    ['Das mache ich nicht.', 3],
  ])('its plain words are quoted: %s', async (words, calls) => {
    setting.model.script({ controller: words });
    const { result } = await achieve(setting.page('Shop'));
    expect([result.Status, setting.model.requests.length]).toEqual(['Error', calls]);
    expect(result.Detail).toContain(words);
  });
});

describe('a request', () => {
  const COUNTER = `<p id="count">Count 0</p><button style="position: fixed; left: 600px; top: 300px" onclick="count.textContent += '!'">Add</button>`;

  test('has an earlier picture only after a step by coordinates, and no list of changes', async () => {
    setting.model.script({ controller: [doing(click('Add')), doing({ Type: 'Click', X: 610, Y: 310 }), FINISHED] });
    await achieve(setting.page(COUNTER));
    expect(setting.model.of('controller').map(({ images }) => images.length)).toEqual([1, 1, 2]);
    expect(asked('controller', 1).text.match(/Count 0!/g)).toHaveLength(1);
  });

  test("on a long page has the lines out of view that hold the goal's rare words", async () => {
    const clauses = Array.from({ length: 400 }, (_, at) => `<p>Clause ${at} is about delivery.</p>`);
    clauses[300] = '<p>A bicycle travels for £7.</p><a href="/sent">Reserve a bicycle space</a>';
    setting.model.script({
      controller: ({ ref }) => ({ ...finishing({ Type: 'Click', Ref: ref('bicycle space') }), answer: '£7' }),
    });
    await setting.run(setting.page(clauses.join(''), SENT), { Goal: 'What is the delivery price of a bicycle?' });
    const [, further] = asked('controller').text.split('# Out of view');
    expect(further).toContain('A bicycle travels for £7.');
    expect(further).not.toContain('Clause');
    expect(asked('judge').text).toContain('A bicycle travels for £7.');
    expect(sent()).toHaveLength(1);
  });

  test('keeps what a step showed only in passing', async () => {
    const page = `<p id="note"></p><button onclick="note.textContent = 'Reference 4711'">Save</button><button onclick="note.remove()">Close</button>`;
    setting.model.script({ controller: finishing(click('Save'), click('Close')) });
    await achieve(setting.page(page));
    expect(asked('judge').text).toContain('The page also showed: "Reference 4711"');
  });

  test.each([
    ['anthropic', ({ messages }) => messages[0].content, 'cache_control'],
    ['openai', ({ input }) => input[0].content, 'prompt_cache_breakpoint'],
  ])("to %s begins with all that the last one's breakpoint covered", async (vendor, blocksOf, mark) => {
    setting.model.script({ controller: [doing(click('Add')), { ...doing(click('Add')), memory: 'Twice' }, FINISHED] });
    await achieve(setting.page(COUNTER), { ControllerModelId: `${vendor}/stand-in` });
    const requests = setting.model.of('controller');
    const cached = requests.map(({ body }) =>
      blocksOf(body)
        .slice(0, blocksOf(body).findLastIndex((block) => block[mark]) + 1)
        .map(({ text }) => text),
    );
    expect(cached.map(({ length }) => length)).toEqual([2, 3, 4]);
    expect(cached[2].slice(0, 3)).toEqual(cached[1]);
    expect(new Set(requests.map(({ system }) => system)).size).toBe(1);
    expect(requests[0].body.prompt_cache_options).toEqual(vendor === 'openai' ? { mode: 'explicit' } : undefined);
  });

  test('to an older model of OpenAI has no breakpoints', async () => {
    expect((await setting.run(setting.page('Done'), { ControllerModel: 'gpt-5.4' })).Status).toBe('Completed');
  });

  const POINTER = `<body onclick="fetch('/sent?' + event.clientX + ',' + event.clientY)" style="height: 100vh; margin: 0">`;
  const pointing = [{ say: 'Pointing.', actions: [{ Type: 'Click', X: '401', Y: 123 }] }, FINISHED];

  test("asks Anthropic's models for pixels and for say, and the result has the grid", async () => {
    setting.model.script({ controller: pointing });
    const { Steps } = await setting.run(setting.page(POINTER));
    expect(sent()).toEqual(['/sent?401,123']);
    expect(Steps[0]).toMatchObject({ ControllerReasoning: 'Pointing.', ActionsRequested: [{ X: 501.25, Y: 246 }] });
    const { system, text } = asked('controller');
    expect(system).toContain('in pixels');
    expect(system).not.toMatch(/1000 across|reasoning/);
    expect(text).toContain('"X":401,"Y":123');
  });

  test.each([
    ['a subclass', new (class extends ComputerUseEngine {})(), {}],
    ['a custom prompt', undefined, { ControllerPrompt: 'Work on {{goal}}' }],
    ['another vendor', undefined, { ControllerModel: 'openai/stand-in' }],
  ])('keeps the grid for %s', async (_who, engine, params) => {
    setting.model.script({ controller: pointing });
    await setting.lend(engine).Run({ Goal: 'Point', StartUrl: setting.page(POINTER), ...params });
    expect(sent()).toEqual(['/sent?321,62']);
    expect(asked('controller').system).toContain('from 0 to 1000');
  });
});
