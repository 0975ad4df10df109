import { createHash } from 'node:crypto';
import { json } from 'node:stream/consumers';
import { serveSite } from '@wheelhouse/fixtures';
import { expect, it, onTestFinished } from 'vitest';
import { engineWith } from './providers.ts';

const PAGE = `<button onclick="this.after('Subscribed')">Subscribe</button>`;

const saying = (text) => ({ type: 'text', text });
const calling = (name, input) => ({ type: 'tool_use', id: `toolu_${name}`, name, input });
const done = (taskComplete, reasoning) => calling('done', { taskComplete, reasoning });

const signatureOf = ({ system, tools }, messages) =>
  createHash('sha256')
    .update(JSON.stringify([system, tools, messages]))
    .digest('hex');

/** What Anthropic documents that its current models refuse. */
function refusalOf(request) {
  if (['any', 'tool'].includes(request.tool_choice?.type))
    return 'tool_choice: type "tool" and "any" are not supported for this model.';
  const isRebound = request.messages.some(({ content }, index) =>
    content.some(
      ({ type, signature }) =>
        type === 'thinking' && signature !== signatureOf(request, request.messages.slice(0, index)),
    ),
  );
  return isRebound ? 'Invalid `signature` in `thinking` block.' : undefined;
}

/** A model that clicks the button, says `last`, and leaves the request for a verdict to `verdict`. */
function replyTo({ tools, messages, output_config }, { last = saying('Finished.'), verdict }, response) {
  if (output_config?.format) {
    const [, elementId] = /\[(\d+-\d+)] button: Subscribe/.exec(JSON.stringify(messages));
    const action = { elementId, description: 'The button', method: 'click', arguments: [] };
    return saying(JSON.stringify({ action, twoStep: false }));
  }
  if (tools.length === 1) return typeof verdict === 'function' ? verdict(response) : verdict;
  return messages.length === 1 ? calling('act', { action: 'click Subscribe' }) : last;
}

async function stagehandOn(script, model = 'claude-sonnet-5-6') {
  const site = await serveSite({
    '/': PAGE,
    async '/v1/messages'(incoming, response) {
      const request = await json(incoming);
      const send = (status, body) =>
        void response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
      const block = refusalOf(request) ?? replyTo(request, script, response);
      if (!block) return;
      if (typeof block === 'string')
        return send(400, { type: 'error', error: { type: 'invalid_request_error', message: block } });
      send(200, {
        type: 'message',
        role: 'assistant',
        content: [{ type: 'thinking', thinking: '', signature: signatureOf(request, request.messages) }, block],
        stop_reason: block.type === 'tool_use' ? 'tool_use' : 'end_turn',
        usage: { input_tokens: 1, output_tokens: 1 },
      });
    },
  });
  onTestFinished(() => site.close());
  const Stagehand = { Model: `anthropic/${model}`, BaseUrl: site.url, ApiKey: 'model-key' };
  const { start } = engineWith({
    Name: 'Self-Hosted Chrome',
    SupportedFeatures: { NativeAIControl: true },
    Configuration: { Stagehand },
  });
  const { handle, call } = await start();
  return {
    handle,
    call,
    result: handle.Goals.Achieve('Subscribe', { StartUrl: site.url, MaxSteps: 5, PreferredStrategy: 'NativeAI' }),
  };
}

it('completes a task on a model that refuses a forced tool and rebound thinking', async () => {
  const { result, call } = await stagehandOn({ verdict: done(true, 'It is subscribed.') });
  expect(await result).toMatchObject({ Status: 'Completed', Detail: 'It is subscribed.' });
  expect((await call('Inspect')).Output).toContain('Subscribed');
});

it.each([
  ['the verdict is no', { verdict: done(false, 'The list is closed.') }, /did not confirm.*The list is closed/],
  ['the verdict is in plain words', { verdict: saying('Hard to say.') }, /did not confirm.*Hard to say/],
  ['the verdict is malformed', { verdict: done('false', 'It failed.') }, /without a verdict/],
  ['the request for a verdict fails', { verdict: 'The prompt is too long.' }, /without a verdict.*too long/],
  ['a step gives up', { last: done(false, 'It needs an account.') }, /did not confirm.*needs an account/],
  ['a step fails', { last: 'Your credit balance is too low.' }, /credit balance/],
])('is not completed when %s', async (_case, script, cause) => {
  const { result } = await stagehandOn(script);
  expect(await result).toMatchObject({ Success: false, Status: 'Error', Detail: expect.stringMatching(cause) });
});

it('names the refusal of a model that is not known to refuse a forced tool', async () => {
  const { result } = await stagehandOn({ verdict: done(true, 'Never asked.') }, 'alias');
  expect(await result).toMatchObject({
    Success: false,
    Detail: expect.stringMatching(/without a verdict.*tool_choice/),
  });
});

it('cancels the request for a verdict when the goal is stopped', async () => {
  const requests = [];
  const { result, handle } = await stagehandOn({ verdict: (response) => void requests.push(response) });
  await expect.poll(() => requests).toHaveLength(1);
  void handle.Goals.Stop();
  await expect.poll(() => requests[0].closed).toBe(true);
  expect((await result).Status).toBe('Cancelled');
});
