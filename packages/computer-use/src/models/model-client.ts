import {
  TIMED_OUT,
  childController,
  looseName,
  messageOf,
  parseInput,
  parseJson,
  quote,
  within,
  type TokenUsage,
} from '@wheelhouse/base';
import { jsonrepair } from 'jsonrepair';
import type { z } from 'zod';
import { RunError } from '../errors.ts';
import {
  REPLY_TIMEOUT_MS,
  VENDORS,
  fitPictures,
  type ChosenModel,
  type Conversation,
  type ConversationSetup,
  type Vendor,
} from './conversation.ts';
import { truncate } from './templates.ts';

const DEFAULT_MODELS = { anthropic: 'claude-sonnet-5-6', openai: 'gpt-6.2-sol' } as const;

export class ModelConfig {
  /** Default: the vendor's SDK reads its own variable. */
  ApiKey?: string;
  BaseUrl?: string;

  constructor(
    /** `anthropic`, `openai` or `openai-compatible`. */
    public Vendor: string,
    public Model: string,
    /** `AnthropicLLM`, `OpenAILLM` or `OpenAICompatibleLLM`. It outranks `Vendor`. */
    public DriverClass?: string,
  ) {}
}

const variable = (name: string) => process.env[name]?.trim() || undefined;
/** Any of them lets the SDK sign in. */
const ANTHROPIC_CREDENTIALS = ['API_KEY', 'AUTH_TOKEN', 'PROFILE', 'FEDERATION_RULE_ID'];
const hasAnthropicKey = () => ANTHROPIC_CREDENTIALS.some((name) => variable(`ANTHROPIC_${name}`));
const vendorNamed = (name: string) =>
  VENDORS.find((vendor) => looseName(vendor) === looseName(name).replace(/llm$/, ''));

const keyVariableOf = (vendor: Vendor): string => (vendor === 'anthropic' ? 'ANTHROPIC_API_KEY' : 'OPENAI_API_KEY');

/** The model to call. Throws an error that says which variable to set. */
export function chooseModel(given: ModelConfig | string | undefined): ChosenModel {
  const written = given ?? variable('WHEELHOUSE_MODEL') ?? vendorWithKey();
  const config = typeof written === 'string' ? parseModel(written.trim()) : written;
  const vendor = vendorNamed(config.DriverClass ?? config.Vendor);
  const id = config.Model || (vendor && vendor !== 'openai-compatible' && DEFAULT_MODELS[vendor]);
  if (!vendor || !id) {
    const name = [config.DriverClass ?? config.Vendor, config.Model].filter(Boolean).join('/');
    const forms =
      "anthropic/ID, openai/ID or, with OPENAI_BASE_URL set to another vendor's server, openai-compatible/ID";
    throw new RunError('LLMError', `The model "${name}" is not known. Write it as ${forms}.`);
  }
  const chosen = { vendor, id, apiKey: config.ApiKey, baseURL: config.BaseUrl };
  const lack = (name: string) => new RunError('LLMError', `The model ${vendor}/${id} needs ${name}. Set it.`);
  if (vendor === 'openai-compatible') {
    if (!(chosen.baseURL ?? variable('OPENAI_BASE_URL'))) throw lack('OPENAI_BASE_URL');
    // A local server wants no key, but the SDK does. OpenAI's key never goes to an address given in code.
    return { ...chosen, apiKey: chosen.apiKey ?? (chosen.baseURL ? undefined : variable('OPENAI_API_KEY')) ?? 'none' };
  }
  if (chosen.apiKey ?? (vendor === 'anthropic' ? hasAnthropicKey() : variable('OPENAI_API_KEY'))) return chosen;
  throw lack(keyVariableOf(vendor));
}

function vendorWithKey(): Vendor {
  if (hasAnthropicKey()) return 'anthropic';
  if (variable('OPENAI_API_KEY')) return 'openai';
  throw new RunError(
    'LLMError',
    'No model is configured. Set ANTHROPIC_API_KEY or OPENAI_API_KEY; for another server, set OPENAI_BASE_URL and WHEELHOUSE_MODEL=openai-compatible/ID.',
  );
}

function parseModel(written: string): ModelConfig {
  if (written.startsWith('claude-')) return new ModelConfig('anthropic', written);
  if (written.startsWith('gpt-')) return new ModelConfig('openai', written);
  const [vendor = '', ...id] = written.split('/');
  return new ModelConfig(vendor, id.join('/'));
}

const FAILURES: Record<number, string> = {
  404: 'was not found. Check its id and the base URL.',
  429: 'is over its rate limit or quota. Try again later.',
};

/** Each SDK is loaded only when it is needed. */
const vendors = {
  anthropic: async () => (await import('./anthropic.ts')).converse,
  openai: async () => (await import('./openai.ts')).converseByResponses,
  'openai-compatible': async () => (await import('./openai.ts')).converseByChat,
};

/** What a prompt hook is asked. */
export interface PromptRequest {
  /** The whole prompt. It starts with `Instructions`. */
  Prompt: string;
  /** The part that is the same at every step, and so worth caching. */
  Instructions: string;
  /** In base64, oldest first. */
  Screenshots: string[];
  /** The parts of `Prompt` after `Instructions` that the next step's will have too. */
  Stable?: string[];
  Model: ModelConfig | string | undefined;
  /** Aborts when the reply is no longer wanted. */
  Signal: AbortSignal;
}

const GAP = '\n\n';

export const promptOf = (
  Instructions: string,
  rest: string,
  Stable: string[] = [],
): Pick<PromptRequest, 'Prompt' | 'Instructions' | 'Stable'> => ({
  Instructions,
  Stable,
  Prompt: [Instructions, ...Stable, rest].join(GAP),
});

/** Adds each reply's cost to `usage`, and throws a `RunError` for every way in which a model can fail. */
export async function openConversation(
  config: ModelConfig | string | undefined,
  setup: ConversationSetup,
  usage: TokenUsage,
): Promise<Conversation> {
  const model = chooseModel(config);
  const send = (await vendors[model.vendor]())(model, setup);
  return async (turn, signal) => {
    const request = childController(signal);
    try {
      signal.throwIfAborted();
      usage.ModelCalls++;
      const reply = await within(send(turn, request.signal), REPLY_TIMEOUT_MS, signal);
      if (reply === TIMED_OUT) throw new Error(`No reply came in ${REPLY_TIMEOUT_MS / 1000} s.`);
      usage.InputTokens += reply.usage.InputTokens;
      usage.CachedInputTokens += reply.usage.CachedInputTokens;
      usage.OutputTokens += reply.usage.OutputTokens;
      if (reply.unusable !== 'refused') return reply;
      throw new RunError('LLMError', `The model ${model.id} refused to go on. ${truncate(reply.text, 300)}`.trim());
    } catch (error) {
      signal.throwIfAborted();
      throw error instanceof RunError ? error : modelError(model, error);
    } finally {
      request.abort();
    }
  };
}

export const CUT_SHORT = 'The reply was cut short, so none of it was used. Give a shorter one.';

/** One question and its answer. */
export async function askModel(request: PromptRequest, usage: TokenUsage): Promise<string> {
  const { Prompt, Instructions, Stable = [], Screenshots, Model, Signal } = request;
  // A subclass may have rewritten the prompt.
  const system = Prompt.startsWith(Instructions) ? Instructions : '';
  const send = await openConversation(Model, { system }, usage);
  const stable = Prompt.startsWith([system, ...Stable, ''].join(GAP)) ? Stable : [];
  const text = Prompt.slice([system, ...stable].join(GAP).length).trim();
  const reply = await send({ stable, text, pictures: await fitPictures(Screenshots) }, Signal);
  if (reply.unusable) throw new RunError('LLMParseError', CUT_SHORT);
  return reply.text;
}

function modelError({ vendor, id }: ChosenModel, error: unknown): RunError {
  const name = `${vendor}/${id}`;
  const { status } = Object(error) as { status?: number };
  // What a provider says of a bad key may quote it, so neither its words nor its error are kept.
  if (status === 401)
    return new RunError('LLMError', `The key for ${name} was refused (401). Check ${keyVariableOf(vendor)}.`);
  const what = FAILURES[status ?? 0] ?? 'failed.';
  const said = messageOf(rootCauseOf(error));
  const isPage = /<(!doctype|html|head|body)\b/i.test(said);
  const cause = isPage
    ? `A web page came in place of a reply (HTTP ${status ?? 200}), as from a proxy.`
    : truncate(said, 500);
  return new RunError('LLMError', `The model ${name} ${what} ${cause}`, {
    cause: error,
  });
}

/** The SDKs say only "Connection error." of whatever kept a request from arriving. */
const rootCauseOf = (error: unknown): unknown =>
  error instanceof Error && error.cause instanceof Error && error.cause.message ? rootCauseOf(error.cause) : error;

/** The last JSON object in a reply that fits, also when it is fenced, embedded in prose or loosely written. */
export function readJsonReply<Schema extends z.ZodType>(schema: Schema, reply: unknown): z.output<Schema> {
  const text = typeof reply === 'string' ? reply : (JSON.stringify(reply) ?? '');
  let complaint: string | undefined;
  for (const candidate of [...objectsIn(text)].toReversed()) {
    try {
      return parseInput(schema, parseJson(jsonrepair(candidate)), 'reply');
    } catch (error) {
      complaint ??= messageOf(error);
    }
  }
  const words = text.includes('{') ? '' : text.trim();
  if (REFUSAL.test(words)) throw new RunError('LLMError', `The model would not go on. It said: ${quote(words, 400)}`);
  complaint ??= words ? `The reply was in plain words: ${quote(words, 400)}` : 'The reply held no whole JSON object.';
  throw new RunError('LLMParseError', `${complaint} Reply with one JSON object, in the form given.`);
}

const REFUSAL =
  /\b(I (can['’]?t|cannot|won['’]t|will not|must decline)|I(['’]m| am) (not able|unable) to) (help|assist|do|comply|continue|proceed|complete|carry|support|provide|make|go)\b/i;

/** Only balanced ones: repairing a reply that was cut off would act on half of it. */
function* objectsIn(text: string): Generator<string> {
  const token = /"(?:[^"\\]|\\.)*"|[{}]/gs;
  const opening = /\{(?=\s*(?:["'/}]|\w+\s*:))/g;
  for (let start; (start = opening.exec(text)); opening.lastIndex = token.lastIndex) {
    token.lastIndex = start.index;
    let depth = 0;
    do {
      const [mark] = token.exec(text) ?? [];
      if (mark === undefined) return;
      depth += mark === '{' ? 1 : mark === '}' ? -1 : 0;
    } while (depth > 0);
    yield text.slice(start.index, token.lastIndex);
  }
}
