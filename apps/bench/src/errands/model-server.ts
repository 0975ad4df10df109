import { createServer, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { messageOf, type Defer } from '@wheelhouse/base';
import { countTokens } from 'gpt-tokenizer';
import { z } from 'zod';
import { listen } from '../measuring/bench.ts';
import { PrefixCache, type CountedBlock } from './prefix-cache.ts';

const REPLY_MS = 2000;
/** A picture costs one token for each square of this many pixels. */
const PATCH = 28;

const cache_control = z.object({ type: z.literal('ephemeral') }).nullish();
const blockSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string(), cache_control }),
  z.object({
    type: z.literal('image'),
    source: z.object({ media_type: z.literal('image/png'), data: z.string() }),
    cache_control,
  }),
]);
type Block = z.infer<typeof blockSchema>;

/** Strict, so that nothing is sent without being counted. */
const requestSchema = z.strictObject({
  model: z.string(),
  max_tokens: z.number(),
  system: z.array(blockSchema),
  messages: z.tuple([z.object({ role: z.literal('user'), content: z.array(blockSchema) })]),
  cache_control,
});

function count(block: Block, isBreakpoint: boolean): CountedBlock {
  if (block.type === 'text') return { content: block.text, tokens: countTokens(block.text), isBreakpoint };
  const png = Buffer.from(block.source.data, 'base64');
  const tokens = Math.ceil(png.readUInt32BE(16) / PATCH) * Math.ceil(png.readUInt32BE(20) / PATCH);
  return { content: block.source.data, tokens, isBreakpoint };
}

const textOf = (blocks: Block[]) => blocks.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n');

/** Makes a reply from the text of one request, and from nothing else. */
export type Policy = (instructions: string, text: string) => object;

/**
 * A stand-in for Anthropic's Messages API, with an empty cache. The environment points at it until the cleanup.
 * Its counts include requests that the client gives up on, as a bill would.
 */
export async function serveModel(defer: Defer, policy: Policy) {
  const used = { calls: 0, tokens: 0, uncachedTokens: 0 };
  const cache = new PrefixCache();

  async function answer(incoming: IncomingMessage): Promise<object> {
    // Counting is part of the model's time, not an addition to it.
    const thinking = setTimeout(REPLY_MS);
    const request = requestSchema.parse(await json(incoming));
    const [{ content }] = request.messages;
    const blocks = [...request.system, ...content].map((block, index, { length }) =>
      count(block, Boolean(block.cache_control ?? (index === length - 1 && request.cache_control))),
    );
    const tokens = blocks.reduce((sum, block) => sum + block.tokens, 0);
    const { cached, write } = cache.read(blocks);
    used.calls++;
    used.tokens += tokens;
    used.uncachedTokens += tokens - cached;
    const text = JSON.stringify(policy(textOf(request.system), textOf(content)));
    await thinking;
    // An entry cannot be read until the reply that wrote it has begun.
    write();
    return {
      id: `msg_${used.calls}`,
      type: 'message',
      role: 'assistant',
      model: request.model,
      content: [{ type: 'text', text }],
      stop_reason: 'end_turn',
      usage: { input_tokens: tokens - cached, cache_read_input_tokens: cached, output_tokens: countTokens(text) },
    };
  }

  const server = createServer((incoming, response) => {
    const send = (status: number, body: object) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    answer(incoming).then(
      (message) => send(200, message),
      (error: unknown) => send(400, { type: 'error', error: { type: 'error', message: messageOf(error) } }),
    );
  });
  setEnvironment(defer, {
    WHEELHOUSE_MODEL: 'anthropic/stand-in',
    ANTHROPIC_API_KEY: 'stand-in-key',
    ANTHROPIC_BASE_URL: await listen(defer, server),
  });
  return used;
}

function setEnvironment(defer: Defer, variables: Record<string, string>): void {
  for (const [name, value] of Object.entries(variables)) {
    const before = process.env[name];
    process.env[name] = value;
    defer(() => (before === undefined ? delete process.env[name] : (process.env[name] = before)));
  }
}
