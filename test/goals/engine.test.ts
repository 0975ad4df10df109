import {
  ComputerUseAuthConfig,
  ComputerUseEngine,
  ComputerUseTool,
  CustomCallbackAuthMethod,
  DomainAuthBinding,
  EveryNStepsFrequency,
  EveryStepFrequency,
  HybridJudge,
  ModelConfig,
  RunComputerUseParams,
} from '@wheelhouse/computer-use';
import { DONE, FINISHED, NOT_DONE } from '@wheelhouse/fixtures/model';
import { describe, expect, it, vi } from 'vitest';
import { PaperAdapter, TAP, runOnPaper as run } from './paper-adapter.ts';
import { doing, finishing, useSetting } from './setting.ts';

const setting = useSetting();

describe('a run', () => {
  it('launches and closes a custom adapter, and gives it pixels', async () => {
    setting.model.script({
      controller: finishing(
        TAP,
        { type: 'click', x: '1000', y: 0, button: 'right' },
        { Type: 'Click', BoundingBox: { XMin: 0, YMin: 0, XMax: 200, YMax: 100 }, ClickCount: 2 },
        { Type: 'Scroll', DeltaY: -100 },
        { Type: 'Type', X: 500, Y: 500, Text: 'hi', PressEnter: true },
      ),
    });
    const params = new RunComputerUseParams();
    params.Goal = 'Do the task';
    params.ControllerModel = new ModelConfig('anthropic', 'driver', 'AnthropicLLM');
    params.JudgeModel = new ModelConfig('OpenAI', 'checker');
    const adapter = (params.BrowserAdapter = new PaperAdapter());
    const result = await new ComputerUseEngine().Run(params);
    expect(result).toMatchObject({
      Success: true,
      Status: 'Completed',
      TotalSteps: 1,
      FinalJudgeVerdict: { Done: true },
    });
    expect(result.Steps[0].ActionsRequested[0]).toEqual(TAP);
    expect(adapter.calls.map(([name]) => name)).toEqual(['Launch', 'Close']);
    expect(adapter.actions).toMatchObject([
      { Type: 'Click', X: 640, Y: 216, Button: 'Left', ClickCount: 1 },
      { Type: 'Click', X: 1279, Y: 0, Button: 'Right' },
      { Type: 'Click', X: 128, Y: 36, ClickCount: 2 },
      { Type: 'Scroll', DeltaX: 0, DeltaY: -72 },
      { Type: 'Click', X: 640, Y: 360 },
      { Type: 'Type', Text: 'hi' },
      { Type: 'Keypress', Key: 'Enter' },
    ]);
    expect(setting.model.requests.map(({ model }) => model)).toEqual(['driver', 'checker']);
  });

  it('neither launches nor closes a lent adapter, and leaves no key held', async () => {
    setting.model.script({ controller: finishing({ Type: 'KeyDown', Key: 'Shift' }) });
    const [engine, adapter] = [new ComputerUseEngine(), new PaperAdapter()];
    engine.SetBrowserAdapter(adapter);
    expect((await engine.Run({ Goal: 'Hold' })).Success).toBe(true);
    expect(adapter.calls).toEqual([]);
    expect(adapter.actions.at(-1)).toEqual({ Type: 'KeyUp', Key: 'Shift' });
  });

  it('lets go of a key although an action before that has failed', async () => {
    const [down, up] = ['KeyDown', 'KeyUp'].map((Type) => ({ Type, Key: 'Shift' }));
    setting.model.script({ controller: [doing(down, { Type: 'Click', Ref: 'e1' }, TAP, up), finishing(TAP)] });
    expect((await run()).adapter.actions.map(({ Type }) => Type)).toEqual(['KeyDown', 'KeyUp', 'Click']);
  });

  it('has the documented defaults, and gives the adapter its settings', async () => {
    const BrowserConfig = {
      ViewportWidth: 1280,
      ViewportHeight: 720,
      NavigationTimeoutMs: 30_000,
      ActionTimeoutMs: 10_000,
    };
    const defaults = { MaxSteps: 30, ScreenshotHistoryDepth: 5, ScreenshotDelayMs: 0, Headless: true, BrowserConfig };
    expect(new RunComputerUseParams()).toMatchObject({ ...defaults, JudgeFrequency: new EveryStepFrequency() });
    const Launch = vi.fn();
    await run({ Headless: false }, undefined, Object.assign(new PaperAdapter(), { Launch }));
    expect(Launch.mock.calls).toMatchObject([[{ ...BrowserConfig, Headless: false }]]);
  });

  it.each([
    [{ ScreenshotDelayMs: 3_600_000 }, ['Launch', 'Navigate', 'Close']],
    [{ BrowserConfig: { SlowMo: 3_600_000 } }, ['Launch', 'Close']],
  ])('waits as %j says, until it is stopped', async (params, calls) => {
    const { Status, FinalScreenshot, adapter } = await run({ ...params, MaxExecutionTimeMs: 100 });
    expect([Status, FinalScreenshot, adapter.calls.map(([name]) => name)]).toEqual([
      'TimeBudgetExceeded',
      undefined,
      calls,
    ]);
  });

  it('takes no notice of changes to its parameters once it has begun', async () => {
    setting.model.script({ controller: doing({ Type: 'Navigate', Url: 'https://other.test/' }) });
    const [BrowserAdapter, Callback, Auth] = [new PaperAdapter(), vi.fn(), new ComputerUseAuthConfig()];
    const params = new RunComputerUseParams({ Goal: 'Go', MaxSteps: 1, BrowserAdapter, Auth });
    const running = new ComputerUseEngine().Run(params);
    params.MaxSteps = 2;
    params.BlockedDomains.push('other.test');
    Auth.Bindings.push(new DomainAuthBinding(['*'], new CustomCallbackAuthMethod({ Callback })));
    expect(await running).toMatchObject({ TotalSteps: 1, FinalUrl: 'https://other.test/' });
    expect(Callback).not.toHaveBeenCalled();
  });

  it("gives a subclass the run's parts, and stops when it sets cancelled", async () => {
    setting.model.script({ controller: doing(TAP) });
    let seen;
    class Curious extends ComputerUseEngine {
      onStepComplete() {
        const { browserAdapter, navigationGuard, toolProvider, authHandler, judge, cancelled } = this;
        const isAllowed = navigationGuard.CheckNavigation('https://ads.test').Allowed;
        const tools = toolProvider.GetToolDefinitions().map(({ Name }) => Name);
        this.cancelled = true;
        seen = [browserAdapter, isAllowed, tools, Boolean(authHandler), judge, cancelled, this.cancelled];
      }
    }
    const engine = Object.assign(new Curious(), { OnProgress: vi.fn() });
    const Tools = [new ComputerUseTool('lookup', 'Looks up', {}, () => 1)];
    const { Status, TotalSteps, adapter } = await run({ Tools, BlockedDomains: ['ads.test'] }, engine);
    expect([Status, TotalSteps]).toEqual(['Cancelled', 1]);
    expect(seen).toEqual([adapter, false, ['lookup'], true, expect.any(HybridJudge), false, true]);
    expect(engine.OnProgress.mock.calls).toEqual([
      [{ Step: 1, Message: 'Taking the next step.', Url: 'https://shop.test/' }],
    ]);
  });

  it('outlasts logging that fails', async () => {
    const fail = () => {
      throw new Error('The disk is full.');
    };
    const { Status, adapter } = await run({}, Object.assign(new ComputerUseEngine(), { log: fail, logError: fail }));
    expect([Status, adapter.calls.at(-1)]).toEqual(['Completed', ['Close']]);
  });

  it('shows the controller a ring of screenshots, and the judge the page after the action', async () => {
    setting.model.script({ controller: doing(TAP) });
    const result = await run({ MaxSteps: 5, ScreenshotHistoryDepth: 3 });
    const shown = (role) => setting.model.of(role).map(({ images }) => images.map(atob).join(''));
    expect(result).toMatchObject({ Status: 'MaxStepsReached', TotalSteps: 5, FinalScreenshot: btoa('5') });
    expect(shown('controller')).toEqual(['0', '01', '012', '123', '234']);
    expect(shown('judge')).toEqual(['1', '2', '3', '4', '5']);
  });

  it('fills in every template variable once, and adds what a custom prompt leaves out', async () => {
    setting.model.script({ controller: FINISHED, judge: [{ ...NOT_DONE, feedback: 'Use the blue one.' }, DONE] });
    await run({
      Goal: 'Say {{url}}',
      MaxSteps: 7,
      Context: { pin: '908172' },
      Tools: [new ComputerUseTool('lookup', 'Looks up', { type: 'object' }, () => 1)],
      ControllerPrompt:
        'G={{goal}} S={{stepNumber}}/{{ maxSteps }} U={{url}} F={{judgeFeedback}} C={{credentials}} T={{tools}} {{other}}',
      JudgePrompt: 'Is {{url}} right?',
      ValidationCriteria: ['The basket is empty'],
    });
    const { text } = setting.model.of('controller')[1];
    expect(text).toMatch(
      /^G=Say \{\{url\}\} S=2\/7 U=https:\/\/shop.test\/ F=Use the blue one. C=.*\{\{pin\}\} T=.*"lookup".* \{\{other\}\}/s,
    );
    expect(text).toContain('Step 1: It is done.');
    expect(setting.model.of('judge')[0].text).toMatch(
      /^Is https:\/\/shop.test\/ right\?.*Say \{\{url\}\}.*The basket is empty/s,
    );
  });

  it('calls the hooks in order, and survives their failure', async () => {
    const heard = [];
    class Hooked extends ComputerUseEngine {
      async executeControllerPrompt({ Prompt, Screenshots, Tools, StepNumber }) {
        heard.push([Prompt.includes('Do the task') && Prompt.includes('requestJudgement'), Screenshots.length, Tools]);
        return JSON.stringify(StepNumber === 1 ? finishing(TAP) : FINISHED);
      }
      executeJudgePrompt = async ({ StepNumber }) => JSON.stringify(StepNumber === 1 ? NOT_DONE : DONE);
      async onStepComplete(step, context) {
        heard.push(`step ${step.StepNumber} ${step.JudgeVerdict.Done} ${context.Params.Goal}`);
        throw new Error('The database is down.');
      }
      onRunComplete = (result) => void heard.push(result.Status);
      logError = (message) => heard.push(message);
    }
    expect((await run({}, new Hooked())).Success).toBe(true);
    const failed = 'onStepComplete failed.';
    expect(heard).toEqual([
      [true, 1, []],
      'step 1 false Do the task',
      failed,
      [true, 2, []],
      'step 2 true Do the task',
      failed,
      'Completed',
    ]);
    expect(setting.model.requests).toEqual([]);
  });

  it.each([
    [{ Goal: ' ' }, /Goal/],
    [{ MaxSteps: 0 }, /MaxSteps/],
    [{ AllowedDomains: ['a*b.test'] }, /AllowedDomains/],
    [{ JudgeFrequency: new EveryNStepsFrequency(0) }, /JudgeFrequency/],
    [{ Tools: [new ComputerUseTool('two words', '', {}, () => 1)] }, /tool name/],
    [{ Tools: [new ComputerUseTool('odd', '', { type: 'thing' }, () => 1)] }, /not a JSON Schema/],
    [{ Resume: { History: { Steps: 3 } } }, /History/],
    [{ Tools: 7 }, /Tools/],
    [{ StartUrl: undefined, Context: { pin: '908172' } }, /ContextDomains/],
  ])('returns bad parameters as an error: %j', async (params, message) => {
    const { Status, Error } = await run(params);
    expect({ Status, ...Error }).toMatchObject({
      Status: 'Error',
      Category: 'InvalidInput',
      Message: expect.stringMatching(message),
    });
  });

  it('ends as a crash when the adapter cannot launch or draw', async () => {
    for (const method of ['Launch', 'CaptureScreenshot']) {
      const adapter = Object.assign(new PaperAdapter(), { [method]: () => Promise.reject(new Error('No display.')) });
      const { Error: error } = await run({}, undefined, adapter);
      expect(error).toMatchObject({ Category: 'BrowserCrash', OriginalError: { message: 'No display.' } });
      expect(adapter.calls.at(-1)).toEqual(['Close']);
    }
  });
});

describe("the controller's reply", () => {
  it.each([
    'Here you go:\n```json\n{"actions": [{"Type": "GoBack"}], "requestJudgement": true}\n```\nAnything else?',
    `I see {braces} here. {reasoning: 'a "}" inside', Actions: {type: 'go_back'}, request_judgement: 'true',}`,
    '<think>Perhaps {"actions": [{"Type": "Refresh"}]}?</think>{"actions": [{"Type": "GoBack"}], "toolCalls": null, "requestJudgement": true}',
  ])('is read from %j', async (controller) => {
    setting.model.script({ controller });
    expect(await run()).toMatchObject({ Success: true, adapter: { actions: [{ Type: 'GoBack' }] } });
  });

  it.each([
    [doing({ Type: 'Teleport' }, TAP), 'There is no action "Teleport"'],
    [doing({ Type: 'Click', X: 1200, Y: 5 }), 'expected 0 to 1000'],
    [doing({ Type: 'Click' }), 'lacks a target'],
    [doing({ Type: 'Click', Ref: 'e1' }), 'no outline'],
    ['{"actions": [{"Type": "Type", "Text": "half a mess', 'no whole JSON object'],
  ])('is not acted on, and the controller is told why: %j', async (reply, complaint) => {
    setting.model.script({ controller: [reply, FINISHED] });
    const { Steps, adapter } = await run();
    expect(Steps[0].Error.Message).toContain(complaint);
    expect(setting.model.of('controller')[1].text).toContain(complaint);
    expect(adapter.actions).toEqual([]);
  });

  it.each([
    ['Not JSON', { Status: 'Error', Error: { Category: 'LLMParseError', Step: 3 } }],
    [doing(), { Status: 'Error', Error: { Category: 'LLMError' } }],
    [FINISHED, { Status: 'Failed', Detail: expect.stringContaining('Not yet.') }],
  ])('ends the run after three empty steps: %j', async (controller, ending) => {
    setting.model.script({ controller, judge: NOT_DONE });
    expect(await run()).toMatchObject({ Success: false, TotalSteps: 3, ...ending });
  });
});

describe('custom tools', () => {
  it('give back no secret, under any key or as a number', async () => {
    const member = { MemberID: '7731902', Type: '7731902', Number: 7731902, 7731902: true };
    setting.model.script({ controller: [{ toolCalls: [{ toolName: 'member' }] }, FINISHED] });
    const result = await run({
      Context: { id: '7731902' },
      Tools: [new ComputerUseTool('member', 'Finds them', { type: 'object' }, () => member)],
    });
    expect(setting.prompts()).toContain('"MemberID":"{{id}}"');
    expect(setting.prompts() + JSON.stringify([result.Steps, result.Trace])).not.toContain('7731902');
  });

  it('are validated and recorded, and their failures go back to the controller', async () => {
    const schema = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] };
    const handler = vi.fn(async ({ city }) => {
      if (city === 'Atlantis') throw new Error('It has sunk.');
      return { temperature: city === 'Oslo' ? 'cold' : 18 };
    });
    const output = { type: 'object', properties: { temperature: { type: 'number' } } };
    const calls = [{ city: 'Lima' }, '{"town": 1}', { city: 'Atlantis' }, { city: 'Oslo' }];
    const toolCalls = [...calls.map((given) => ({ toolName: 'get_weather', arguments: given })), { toolName: 'other' }];
    setting.model.script({ controller: [{ toolCalls, actions: [TAP] }, FINISHED] });
    const { Steps, Success, adapter } = await run({
      Tools: [new ComputerUseTool('get_weather', 'Weather', schema, handler, output)],
    });
    expect(Steps[0].ToolCalls).toMatchObject([
      { ToolName: 'get_weather', Input: { city: 'Lima' }, Output: { temperature: 18 }, DurationMs: expect.any(Number) },
      { Error: expect.stringContaining("required property 'city'") },
      { Error: 'It has sunk.' },
      { Error: expect.stringContaining('temperature must be number') },
      { Error: expect.stringContaining('The tools are: get_weather') },
    ]);
    expect([Success, Steps[0].Error.Category, handler.mock.calls.length, adapter.actions.length]).toEqual([
      true,
      'ToolExecutionError',
      3,
      1,
    ]);
    expect(setting.model.of('controller')[1].text).toMatch(/"temperature":18.*It has sunk/s);
  });
});
