import { ComputerUseEngine } from '@wheelhouse/computer-use';
import { DONE, FINISHED, NEVER } from '@wheelhouse/fixtures/model';
import { afterAll, afterEach, describe, expect, it, vi } from 'vitest';
import { CdpRemoteBrowserSession, RemoteBrowserEngine } from '../../src/index.ts';
import { FORM, SENT, click, doing, finishing, sendingForm, useSetting } from './setting.ts';

const setting = useSetting();
const engine = new RemoteBrowserEngine({ AllowPrivate: true, Providers: [] });
const achieve = (StartUrl, options, goal = 'Send the form') =>
  engine.AchieveGoal('call', goal, { StartUrl, ...options });
const handle = () => engine.ActiveSessions[0];
const asked = (count) => expect.poll(() => setting.model.of('controller').length).toBe(count);

afterEach(() => CdpRemoteBrowserSession.SetGoalEngineFactory());
afterAll(() => engine.Close());

describe('AchieveGoal', () => {
  it('sends a form with one controller call and one judge call, and leaves the browser open', async () => {
    setting.model.script({ controller: (request) => ({ ...sendingForm(request), answer: 'They said thank you.' }) });
    const progress = [];
    const result = await achieve(setting.page(FORM, SENT), { OnProgress: (step) => progress.push(step) });
    expect(result, result.Detail).toMatchObject({
      Success: true,
      Strategy: 'ComputerUse',
      Status: 'Completed',
      StepCount: 1,
    });
    expect(result.Answer).toBe('They said thank you.');
    expect(result.Usage).toEqual({ ModelCalls: 2, InputTokens: 280, CachedInputTokens: 80, OutputTokens: 20 });
    expect(result.CurrentUrl).toBe(`${setting.site.url}/sent?name=Customer+One&topic=Support`);
    expect(progress).toEqual([
      { Step: 1, Message: 'Taking the next step.', Unchecked: 'They said thank you.', Url: result.CurrentUrl },
    ]);
    expect((await handle().Session.ExecuteAction({ Kind: 'inspect' })).Detail).toContain('Thank you');
  });

  it('calls the models that the goal names, and judges only a claim or a stuck run', async () => {
    const idle = doing({ Type: 'Wait', DurationMs: 0 });
    setting.model.script({ controller: [doing(click('Add')), doing(click('Add')), idle, idle, FINISHED] });
    const page = setting.page(`<button onclick="document.body.append('more ')" style="all: unset">Add</button>`);
    await achieve(page, { ControllerModelId: 'openai/driver', JudgeModelId: 'anthropic/checker' });
    const order = setting.model.requests.map(({ model }) => model);
    expect(order.slice(0, 4)).toEqual(['driver', 'driver', 'driver', 'driver']);
    expect(order.slice(4).sort()).toEqual(['checker', 'checker', 'driver']);
  });

  it('cancels the model request at a takeover, and resumes with its history and what the person did', async () => {
    setting.model.script({ controller: [{ ...doing(click('First')), memory: 'The code is 4711.' }, NEVER, FINISHED] });
    const running = achieve(setting.page('<button>First</button>'));
    await asked(2);
    const { SessionID } = handle();
    engine.RequestControl(SessionID);
    engine.GrantControl(SessionID, 'Human');
    expect(await running).toMatchObject({ Success: false, Status: 'Cancelled', StepCount: 1 });
    await expect.poll(() => setting.model.requests[1].aborted).toBe(true);
    engine.YieldControl(SessionID, 'Human');

    expect(await achieve(undefined, { Resume: true })).toMatchObject({ Status: 'Completed', StepCount: 2 });
    const { text } = setting.model.of('controller')[2];
    expect(text).toContain('Clicked button "First"');
    expect(text).toContain('The code is 4711.');
    expect(text).toContain('while the agent was stopped');
  });

  it('does nothing for a signal that has aborted already', async () => {
    const result = await achieve(setting.page('Unseen'), { Signal: AbortSignal.abort() });
    expect(result.Status).toBe('Cancelled');
    expect([...setting.model.requests, ...setting.site.requests]).toEqual([]);
  });

  it('refuses a second goal while one runs', async () => {
    setting.model.script({ controller: NEVER });
    const first = achieve(setting.page('One'));
    await asked(1);
    expect((await achieve(setting.page('Two'))).Detail).toContain('still running');
    await handle().Session.Goals.Stop();
    expect((await first).Status).toBe('Cancelled');
  });

  it('says which variable to set when there is no model', async () => {
    for (const name of Object.keys(setting.model.env)) vi.stubEnv(name, '');
    expect((await achieve(setting.page('Unseen'))).Detail).toMatch(/ANTHROPIC_API_KEY or OPENAI_API_KEY/);
  });

  it('runs a subclass that needs no model', async () => {
    vi.stubEnv('ANTHROPIC_API_KEY', '');
    class Routed extends ComputerUseEngine {
      executeControllerPrompt = async () => JSON.stringify({ ...FINISHED, answer: 'Routed.' });
      executeJudgePrompt = async () => JSON.stringify(DONE);
    }
    CdpRemoteBrowserSession.SetGoalEngineFactory(() => new Routed());
    expect(await achieve(setting.page('Page'))).toMatchObject({ Status: 'Completed', Answer: 'Routed.' });
  });

  it('replays a trace with no model, and turns to the controller where it diverges', async () => {
    const page = setting.page(FORM, SENT);
    setting.model.script({ controller: sendingForm });
    const { Trace } = await achieve(page);
    setting.model.script({ controller: finishing(click('Submit')) });
    expect(await achieve(undefined, { Trace })).toMatchObject({
      Status: 'Completed',
      StepCount: 3,
      Usage: { ModelCalls: 0 },
    });

    setting.site.routes[new URL(page).pathname] = FORM.replace('>Send<', '>Submit<');
    const result = await achieve(undefined, { Trace });
    expect(result).toMatchObject({ Status: 'Completed', Usage: { ModelCalls: 2 } });
    expect(result.CurrentUrl).toContain('name=Customer+One');
    expect(result.Trace.Steps.map(({ Instruction }) => Instruction)).toEqual([
      'Fill in textbox "Name"',
      'Fill in combobox "Topic"',
      'Click button "Submit"',
    ]);
  });

  it('keeps Context out of every prompt, event, result and trace, though the site echoes it', async () => {
    const password = 'p@ss word/&9';
    const echo = (request, response) => {
      const typed = new URL(request.url, 'http://site').searchParams.get('name');
      response.writeHead(200, { 'content-type': 'text/html' }).end(`<h1>Welcome ${typed.replace('&', '&amp;')}</h1>`);
    };
    const events = [];
    const unsubscribe = handle().Session.Subscribe((event) => events.push(event));
    setting.model.script({
      controller: [
        ({ ref }) => doing({ Type: 'Type', Ref: ref('"Name"'), Text: '{{creds.password}}', PressEnter: true }),
        FINISHED,
      ],
    });
    const result = await achieve(setting.page(FORM, { '/sent': echo }), { Context: { creds: { password } } });
    unsubscribe();
    expect(result.Status).toBe('Completed');
    expect(setting.site.requests).toContain(`/sent?${new URLSearchParams({ name: password })}&topic=Sales`);
    expect(setting.model.requests[0].text).toContain('{{creds.password}}');
    expect(JSON.stringify(result.Trace)).toContain('"Text":"{{creds.password}}"');
    expect(setting.prompts() + JSON.stringify([result, events])).not.toMatch(/p(@|%40)ss/);
  });

  it('cancels the model request when the session ends', async () => {
    setting.model.script({ controller: NEVER });
    const running = achieve(setting.page('Page'));
    await asked(1);
    await engine.EndSession(handle().SessionID);
    expect((await running).Status).toBe('Cancelled');
    await expect.poll(() => setting.model.requests[0].aborted).toBe(true);
  });
});
