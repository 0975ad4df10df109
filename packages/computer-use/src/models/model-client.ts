import { TIMED_OUT, childController, messageOf, within, type TokenUsage } from '@wheelhouse/base';
import { Fault } from '../faults.ts';
import { REPLY_DEADLINE_MS, type ChosenModel, type Conversation, type ConversationSetup } from './conversation.ts';
import { chooseModel, keyVariableOf, type ModelConfig } from './model-config.ts';
import { fitPictures } from './pictures.ts';
import { clip } from './templates.ts';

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
  Model: ModelConfig | string | undefined;
  /** Aborts when the reply is no longer wanted. */
  Signal: AbortSignal;
}

export const promptOf = (Instructions: string, rest: string): Pick<PromptRequest, 'Prompt' | 'Instructions'> => ({
  Instructions,
  Prompt: `${Instructions}\n\n${rest}`,
});

/** Adds each reply's cost to `usage`, and throws a `Fault` for every way in which a model can fail. */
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
      const reply = await within(send(turn, request.signal), REPLY_DEADLINE_MS, signal);
      if (reply === TIMED_OUT) throw new Error(`No reply came in ${REPLY_DEADLINE_MS / 1000} s.`);
      usage.InputTokens += reply.usage.InputTokens;
      usage.CachedInputTokens += reply.usage.CachedInputTokens;
      usage.OutputTokens += reply.usage.OutputTokens;
      if (reply.flaw !== 'refused') return reply;
      throw new Fault('LLMError', `The model ${model.id} refused to go on. ${clip(reply.text, 300)}`.trim());
    } catch (error) {
      signal.throwIfAborted();
      throw error instanceof Fault ? error : faultOf(model, error);
    } finally {
      request.abort();
    }
  };
}

export const CUT_SHORT = 'The reply was cut short, so none of it was used. Give a shorter one.';

/** One question and its answer. */
export async function askModel(request: PromptRequest, usage: TokenUsage): Promise<string> {
  const { Prompt, Instructions, Screenshots, Model, Signal } = request;
  // A subclass may have rewritten the prompt.
  const system = Prompt.startsWith(Instructions) ? Instructions : '';
  const send = await openConversation(Model, { system }, usage);
  const reply = await send(
    { text: Prompt.slice(system.length).trim(), pictures: await fitPictures(Screenshots) },
    Signal,
  );
  if (reply.flaw) throw new Fault('LLMParseError', CUT_SHORT);
  return reply.text;
}

function faultOf({ vendor, id }: ChosenModel, error: unknown): Fault {
  const name = `${vendor}/${id}`;
  const { status } = Object(error) as { status?: number };
  // What a provider says of a bad key may quote it, so neither its words nor its error are kept.
  if (status === 401)
    return new Fault('LLMError', `The key for ${name} was refused (401). Check ${keyVariableOf(vendor)}.`);
  const what = FAILURES[status ?? 0] ?? 'failed.';
  return new Fault('LLMError', `The model ${name} ${what} ${clip(messageOf(rootCauseOf(error)), 500)}`, {
    cause: error,
  });
}

/** The SDKs say only "Connection error." of whatever kept a request from arriving. */
const rootCauseOf = (error: unknown): unknown =>
  error instanceof Error && error.cause instanceof Error && error.cause.message ? rootCauseOf(error.cause) : error;
