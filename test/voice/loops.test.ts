import { json } from 'node:stream/consumers';
import { setTracingDisabled } from '@openai/agents';
import { serveSite } from '@wheelhouse/fixtures';
import { anthropicTools } from '@wheelhouse/voice';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { fakeGoalEngine, oneStepThenWait } from '../../fixtures/src/fake-goal-engine.ts';
import { MODEL_APIS } from '../../fixtures/src/model-apis.ts';
import { KINDS, channelOf, gate } from './conversation.ts';
import { runExample } from './examples.ts';

const PICTURE = 'cGljdHVyZQ==';
const goal = ['browser_AchieveGoal', { goal: 'Pay the bill' }];
let site, env, turns, requests;

// One server for all, since the Agents SDK keeps its first client.
beforeAll(async () => {
  setTracingDisabled(true);
  const answer = (api) => async (request, response) => {
    const body = await json(request);
    const turn = turns[requests.push(body) - 1];
    const calls = turn ? [{ id: `call_${requests.length}`, name: turn[0], input: turn[1] }] : [];
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify(api.write({ text: turn ? '' : 'It is paid.', calls }, { include: [], ...body })));
  };
  site = await serveSite(Object.fromEntries(Object.entries(MODEL_APIS).map(([path, api]) => [path, answer(api)])));
  env = {
    ANTHROPIC_BASE_URL: site.url,
    ANTHROPIC_API_KEY: 'key',
    OPENAI_BASE_URL: `${site.url}/v1`,
    OPENAI_API_KEY: 'key',
  };
});
afterAll(() => site.close());

describe.each([
  ['anthropicTools(', 'local', `"source":{"type":"base64","media_type":"image/png","data":"${PICTURE}"}`],
  ['openAITools(', 'HTTP', `"type":"input_image","image_url":"data:image/png;base64,${PICTURE}"`],
  ['openAIChatTools(', 'WebSocket', `"image_url":{"url":"data:image/png;base64,${PICTURE}"}`],
  ['await run(agent', 'WebSocket', `"type":"input_image","image_url":"data:image/png;base64,${PICTURE}"`],
])('the example with %s, on a %s channel', (text, kind, image) => {
  async function start(script, signal) {
    [turns, requests] = [script, []];
    const { channel, browser } = await channelOf(kind);
    return { channel, browser, ended: runExample(text, { channel, signal }, env) };
  }

  it('offers every tool, waits for a goal, and sends a screenshot as an image', async () => {
    fakeGoalEngine(() => ({ Answer: 'Receipt 7' }));
    const { channel, browser, ended } = await start([goal, ['browser_Back', {}], ['browser_Screenshot', {}]]);
    await ended;
    const [first, afterGoal, afterBack, last] = requests.map((body) => JSON.stringify(body));
    for (const { Name } of channel.GetServerToolDefinitions()) expect(first).toContain(`"name":"${Name}"`);
    expect(afterGoal.match(/Receipt 7|will follow/g)).toEqual(['Receipt 7']);
    expect(afterBack).not.toContain('[remote-browser]');
    expect(browser.actions).toEqual([{ Kind: 'back' }]);
    expect([last.includes(image), last.split(PICTURE).length - 1]).toEqual([true, 1]);
  });

  it('stops the goal when its signal aborts', async () => {
    const runs = fakeGoalEngine(oneStepThenWait);
    const cancel = new AbortController();
    const { ended } = await start([goal], cancel.signal);
    await expect.poll(() => runs).toHaveLength(1);
    cancel.abort();
    await Promise.allSettled([ended]);
    await expect.poll(() => runs[0].Signal.aborted).toBe(true);
  });
});

const use = (name, input = {}) => ({ type: 'tool_use', id: name, name, input });

it("runs nothing after a failure, and leaves the host's own tools alone", async () => {
  const { channel, browser } = await channelOf();
  const results = await anthropicTools(channel).run([use('weather'), use('browser_Click'), use('browser_Back')]);
  expect(results).toMatchObject([
    { tool_use_id: 'browser_Click', is_error: true, content: expect.stringContaining('No target') },
    { tool_use_id: 'browser_Back', is_error: true, content: expect.stringContaining('Not run') },
  ]);
  expect(browser.actions).toEqual([]);
});

it.each(KINDS)("tells a goal's progress while its call waits, on a %s channel", async (kind) => {
  const told = gate();
  fakeGoalEngine(({ OnProgress }) => OnProgress({ Step: 1, Message: 'Opened the form' }) ?? told.until);
  const { channel } = await channelOf(kind);
  const results = anthropicTools(channel).run([use(...goal)], {
    onProgress: ({ Message }) => told.open({ Answer: Message }),
  });
  expect(await results).toMatchObject([{ is_error: false, content: expect.stringContaining('"Opened the form"') }]);
});
