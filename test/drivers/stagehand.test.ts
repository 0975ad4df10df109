import { text } from 'node:stream/consumers';
import { serveSite } from '@wheelhouse/fixtures';
import { expect, it, onTestFinished } from 'vitest';
import { engineWith, takeOver } from './providers.ts';

const PAGE = `<button onclick="this.after('Subscribed')">Subscribe</button>`;

/** Answers Stagehand's three kinds of question: the next step, which element to act on, and whether it is done. */
function reply({ messages, tools, response_format }) {
  const calling = (name, args) => ({
    tool_calls: [
      { id: `call${messages.length}`, type: 'function', function: { name, arguments: JSON.stringify(args) } },
    ],
  });
  if (response_format) {
    const [, elementId] = /\[(\d+-\d+)] button: Subscribe/.exec(JSON.stringify(messages));
    return {
      content: JSON.stringify({
        action: { elementId, description: 'The button', method: 'click', arguments: [] },
        twoStep: false,
      }),
    };
  }
  if (tools.length === 1) return calling('done', { reasoning: 'It is subscribed.', taskComplete: true });
  return messages.some(({ role }) => role === 'tool')
    ? { content: 'Finished.' }
    : calling('act', { action: 'click Subscribe' });
}

it('real Stagehand completes a task through the relay, and a takeover stops it', async () => {
  const model = { hangs: false, waiting: 0, abandoned: 0 };
  const site = await serveSite({
    '/': PAGE,
    async '/v1/chat/completions'(request, response) {
      if (request.headers.authorization !== 'Bearer model-key') return void response.writeHead(401).end('{}');
      const body = JSON.parse(await text(request));
      if (model.hangs && ++model.waiting) return void response.on('close', () => model.abandoned++);
      const message = { role: 'assistant', content: null, ...reply(body) };
      const choices = [{ index: 0, message, finish_reason: message.tool_calls ? 'tool_calls' : 'stop' }];
      const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
      response
        .writeHead(200, { 'content-type': 'application/json' })
        .end(JSON.stringify({ id: 'c', created: 1, model: body.model, choices, usage }));
    },
  });
  onTestFinished(() => site.close());
  const Stagehand = { Model: 'openai-compatible/stand-in', BaseUrl: `${site.url}/v1`, ApiKey: 'model-key' };
  const { start } = engineWith({
    Name: 'Self-Hosted Chrome',
    SupportedFeatures: { NativeAIControl: true },
    Configuration: { Stagehand },
  });
  const { handle, call } = await start();
  const progress = [];
  const result = await handle.Goals.Achieve('Subscribe', {
    StartUrl: site.url,
    MaxSteps: 5,
    PreferredStrategy: 'NativeAI',
    OnProgress: ({ Message }) => progress.push(Message),
  });
  expect(result).toMatchObject({ Success: true, Strategy: 'NativeAI', Detail: 'It is subscribed.' });
  expect([progress[0], handle.State.Viewport]).toEqual(['Used act', { Width: 1280, Height: 720 }]);
  expect((await call('Inspect')).Output).toContain('Subscribed');

  model.hangs = true;
  const task = call('DoTask', { intent: 'Subscribe again' });
  await expect.poll(() => model.waiting).toBe(1);
  takeOver(handle);
  expect(await task).toEqual({ Success: false, Output: expect.stringContaining('Customer') });
  await expect.poll(() => model.abandoned).toBe(1);
  expect((await call('Inspect')).Output.match(/Subscribed/g)).toHaveLength(1);
}, 120_000);
