import { randomBytes } from 'node:crypto';
import { inspect } from 'node:util';
import {
  ModelConfig,
  buildComputerUseSystemPrompt,
  defineComputerUseTools,
  denormalizeCoordinate,
  runComputerUse,
} from '@wheelhouse/computer-use';
import { serveSite } from '@wheelhouse/fixtures';
import { FINISHED, MODEL_KEY, calling, failing, stopping } from '@wheelhouse/fixtures/model';
import { PNG } from 'pngjs';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { PaperAdapter, TAP, runOnPaper } from './paper-adapter.ts';
import { doing, useSetting } from './setting.ts';

const setting = useSetting();
const AT_ONCE = { 'retry-after-ms': '1' };

function notingController(methods = ['clickAt', 'typeTextAt']) {
  const calls = [];
  const noted = methods.map((name) => [name, (...args) => void calls.push([name, ...args])]);
  return {
    calls,
    viewport: { width: 1440, height: 900 },
    screenshot: () => Buffer.from([0xff, 0xd8, 0xff, 0xe0]),
    ...Object.fromEntries(noted),
  };
}

describe.each(['anthropic/m', 'openai/m', 'openai-compatible/vendor/m'])('%s', (model) => {
  const run = () => runOnPaper({ ControllerModel: model });

  it('counts tokens, and outlasts a passing rate limit', async () => {
    setting.model.script({ controller: [failing(429, AT_ONCE), FINISHED] });
    expect((await run()).Usage).toEqual({ ModelCalls: 2, InputTokens: 280, CachedInputTokens: 80, OutputTokens: 20 });
    expect(setting.model.requests[0].model).toBe(model.replace(/^[^/]*\//, ''));
  });

  it.each([
    [failing(429, AT_ONCE), /rate limit/, 3],
    [failing(429, { 'retry-after': '3600' }), /rate limit/, 1],
    [failing(429, { 'retry-after-ms': '3600000' }), /rate limit/, 1],
    [failing(503, { 'retry-after': new Date(Date.now() + 3_600_000).toUTCString() }), /failed/, 1],
    [failing(500, AT_ONCE), /failed/, 3],
    [failing(404), /not found/, 1],
    [stopping('refusal', 'I will not.'), /refused to go on. I will not/, 1],
  ])('ends clearly on %j', async (controller, message, requests) => {
    setting.model.script({ controller });
    expect((await run()).Error).toMatchObject({ Category: 'LLMError', Message: expect.stringMatching(message) });
    expect(setting.model.requests).toHaveLength(requests);
  });

  it('names the variable of a bad key, and never the key', async () => {
    for (const name of ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY']) vi.stubEnv(name, 'wrong-key');
    const result = await run();
    expect(result.Detail).toMatch(/refused \(401\). Check (ANTHROPIC|OPENAI)_API_KEY\.$/);
    expect(inspect(result, { depth: 8 })).not.toContain('wrong-key');
  });

  it('acts on nothing in a reply that was cut short', async () => {
    setting.model.script({ controller: [stopping('length', JSON.stringify(doing(TAP))), FINISHED] });
    const { Success, Steps, adapter } = await run();
    expect([Success, Steps[0].Error.Category, adapter.actions]).toEqual([true, 'LLMParseError', []]);
  });

  it.each([stopping('length'), ''])('lets runComputerUse go on after a reply with nothing in it: %j', async (empty) => {
    setting.model.script({ controller: [calling(['click_at', { x: 1, y: 1 }]), empty, 'Clicked.'] });
    expect((await runComputerUse({ model, goal: 'Click', controller: notingController() })).finalText).toBe('Clicked.');
    expect(setting.model.requests.at(-1).text).toMatch(/Step 1: .*Click.*Step 2: .*The reply was (cut short|empty)/s);
  });

  it('drives runComputerUse through all twelve tools', async () => {
    const controller = notingController(
      'navigate clickAt hoverAt typeTextAt keyCombination scrollAt scrollDocument dragAndDrop goBack goForward'.split(
        ' ',
      ),
    );
    const point = { x: 500, y: 100 };
    const calls = [
      ['navigate', { url: 'shop.test/a' }],
      ['click_at', point],
      ['hover_at', point],
      ['type_text_at', { ...point, text: 'hi', press_enter: true }],
      ['key_combination', { keys: 'Control+A' }],
      ['scroll_at', { ...point, direction: 'up', magnitude: 500 }],
      ['scroll_document', { direction: 'right' }],
      ['drag_and_drop', { ...point, destination_x: 0, destination_y: 1000 }],
      ['go_back'],
      ['go_forward'],
      ['wait', { seconds: 0 }],
      ['request_confirmation', { reason: 'Buy it' }],
    ];
    setting.model.script({ controller: [...calls.map((call) => calling(call)), 'It was 1969.'] });
    const out = await runComputerUse({
      model,
      goal: 'Find the year',
      controller,
      confirm: async (reason) => reason === 'Buy it',
    });
    expect(out).toMatchObject({
      finalText: 'It was 1969.',
      stoppedReason: 'completed',
      sessionId: expect.any(String),
    });
    expect(out.steps.map(({ actions }) => actions)).toEqual([
      ...calls.map(([name, input = {}]) => [{ name, input }]),
      [],
    ]);
    expect(out.steps[1]).toMatchObject({ step: 2, screenshot: { data: '/9j/4A==', mimeType: 'image/jpeg' } });
    expect(controller.calls).toEqual([
      ['navigate', 'https://shop.test/a'],
      ['clickAt', 720, 90],
      ['hoverAt', 720, 90],
      ['typeTextAt', 720, 90, 'hi', { pressEnter: true, clearBeforeTyping: true }],
      ['keyCombination', 'Control+A'],
      ['scrollAt', 720, 90, 'up', 450],
      ['scrollDocument', 'right'],
      ['dragAndDrop', 720, 90, 0, 899],
      ['goBack'],
      ['goForward'],
    ]);
    const last = setting.model.requests.at(-1);
    expect(last.tools).toEqual(calls.map(([name]) => name));
    expect(last.results.at(-1)).toContain('approved');
    expect(JSON.stringify(last.body)).toContain('image/jpeg');
  });
});

describe('choosing a model', () => {
  it.each([
    ['ANTHROPIC_API_KEY', 'gpt-6.2-sol'],
    ['OPENAI_API_KEY', 'claude-sonnet-5-6'],
  ])('without %s', async (unset, expected) => {
    for (const name of [unset, 'WHEELHOUSE_MODEL']) vi.stubEnv(name, '');
    await runOnPaper();
    expect(setting.model.requests.map(({ model }) => model)).toEqual([expected, expected]);
  });

  it('says what is missing before it launches a browser', async () => {
    vi.stubEnv('OPENAI_BASE_URL', '');
    vi.stubEnv('ANTHROPIC_API_KEY', '');
    const cases = {
      'google/gemini': /openai-compatible\/ID/,
      'openai-compatible/m': /needs OPENAI_BASE_URL/,
      'claude-x': /needs ANTHROPIC_API_KEY/,
    };
    for (const [ControllerModel, message] of Object.entries(cases))
      expect(await runOnPaper({ ControllerModel })).toMatchObject({
        Detail: expect.stringMatching(message),
        adapter: { calls: [] },
      });
  });

  it("does not send OpenAI's key or account to a server that is named in code", async () => {
    vi.stubEnv('OPENAI_ORG_ID', 'org-ours');
    const ControllerModel = Object.assign(new ModelConfig('openai-compatible', 'm'), {
      BaseUrl: `${setting.model.url}/v1`,
    });
    expect((await runOnPaper({ ControllerModel })).Detail).toContain('401');
    ControllerModel.ApiKey = MODEL_KEY;
    expect((await runOnPaper({ ControllerModel })).Success).toBe(true);
    expect(JSON.stringify(setting.model.requests[0].headers)).not.toContain('org-ours');
  });

  it('leaves an Anthropic profile to the SDK, which needs no key then', async () => {
    const variables = { API_KEY: '', PROFILE: 'absent', CONFIG_DIR: import.meta.dirname };
    for (const [name, value] of Object.entries(variables)) vi.stubEnv(`ANTHROPIC_${name}`, value);
    onTestFinished(() => void vi.unstubAllEnvs());
    expect((await runOnPaper()).Detail).toMatch(/failed\..*absent/s);
  });

  it("takes a model for which the SDK's own timeout would not do", async () => {
    expect((await runOnPaper({ ControllerModel: 'claude-opus-4@20250514' })).Success).toBe(true);
  });

  it('says why a server could not be reached', async () => {
    const site = await serveSite({ '/v1/responses': (_request, response) => response.destroy() });
    onTestFinished(() => site.close());
    vi.stubEnv('OPENAI_BASE_URL', `${site.url}/v1`);
    expect((await runOnPaper({ ControllerModel: 'openai/m' })).Detail).toContain('other side closed');
  });
});

describe('requests', () => {
  it('keep the cached instructions the same, and hold at most 20 pictures', async () => {
    setting.model.script({ controller: doing(TAP) });
    await runOnPaper({ MaxSteps: 22, ScreenshotHistoryDepth: 50 });
    const requests = setting.model.of('controller');
    expect(new Set(requests.map(({ system }) => system)).size).toBe(1);
    expect(requests[0].body.system[0].cache_control).toEqual({ type: 'ephemeral' });
    expect(requests.at(-1).images).toHaveLength(20);
  });

  it('scale down a screenshot that is too large', async () => {
    const noise = Object.assign(new PNG({ width: 1200, height: 900 }), { data: randomBytes(1200 * 900 * 4) });
    const CaptureScreenshot = async () => PNG.sync.write(noise, { filterType: 0, deflateLevel: 0 }).toString('base64');
    setting.model.script({ controller: failing(400) });
    await runOnPaper({}, undefined, Object.assign(new PaperAdapter(), { CaptureScreenshot }));
    expect(PNG.sync.read(Buffer.from(setting.model.requests[0].images[0], 'base64'))).toMatchObject({
      width: 600,
      height: 450,
    });
  });
});

describe('runComputerUse', () => {
  it('answers what it cannot do with an error, and goes on', async () => {
    const controller = notingController();
    const tap = ['click_at', { x: 1, y: 1 }];
    const calls = [
      [['hover_at', { x: 1, y: 1 }]],
      [['go_back']],
      [['click_at', { x: 'left' }]],
      [['request_confirmation', { reason: 'Pay' }], tap],
      [['navigate', { url: 'file:///notes.txt' }]],
    ];
    setting.model.script({ controller: [...calls.map((batch) => calling(...batch)), 'Stopped.'] });
    expect((await runComputerUse({ goal: 'Try', controller, excludeActions: ['go_back'] })).finalText).toBe('Stopped.');
    const { results, tools } = setting.model.requests.at(-1);
    const errors = [/has no hoverAt/, /no such tool/, /x: .*number/, /denied.*nobody to ask/, /Not run/, /blocked/];
    expect(results.map((result) => JSON.parse(result).error)).toEqual(
      errors.map((error) => expect.stringMatching(error)),
    );
    expect([tools.length, controller.calls]).toEqual([11, []]);
  });

  it('stops at maxSteps, and begins a full conversation again rather than edit it', async () => {
    setting.model.script({ controller: calling(['click_at', { x: 1, y: 1 }]) });
    const heard = [];
    const onStep = (step) => heard.push(step);
    const out = await runComputerUse({ goal: 'Keep clicking', controller: notingController(), maxSteps: 22, onStep });
    expect(out).toMatchObject({ stoppedReason: 'max_steps', steps: heard, finalText: '' });
    expect(heard).toHaveLength(22);
    expect(setting.model.requests.slice(-3).map(({ images }) => images.length)).toEqual([20, 1, 2]);
    expect(setting.model.requests.at(-1).text).toMatch(/Keep clicking.*Step 20:/s);
  });

  it('has its parts for a caller who runs the conversation', async () => {
    const controller = notingController();
    const tools = defineComputerUseTools(controller, { excludeActions: ['navigate'] });
    const call = (name, args) => tools.find((tool) => tool.name === name).execute(args);
    expect(tools).toHaveLength(11);
    expect(tools[0].parameters).toMatchObject({ type: 'object', required: ['x', 'y'] });
    expect(await call('click_at', { x: 250, y: '500' })).toBe('Done.');
    expect(controller.calls).toEqual([['clickAt', 360, 450]]);
    expect(JSON.parse(await call('go_back'))).toEqual({ ok: false, error: expect.stringContaining('goBack') });
    expect(await call('request_confirmation', { reason: 'Pay' })).toContain('denied');
    expect(buildComputerUseSystemPrompt({ extraInstructions: 'Be brief.' })).toMatch(
      /0-1000.*request_confirmation.*Be brief\.$/s,
    );
    expect([0, 500, 1000, 2000].map((value) => denormalizeCoordinate(value, 1440))).toEqual([0, 720, 1440, 1440]);
  });
});
