import OpenAI from 'openai';
import {
  MAX_OUTPUT_TOKENS,
  dataUrlOf,
  fetchWithoutLongRetries,
  parseArguments,
  type ChosenModel,
  type Conversation,
  type ConversationSetup,
} from './conversation.ts';

/** Models before GPT-5.6 have only the implicit one. */
const takesBreakpoints = (id: string) => !/^(ft:)?(o\d|chatgpt|gpt-([34]|5(?!\.([6-9]|\d\d))))/.test(id);

/** Through the Responses API, the only one in which OpenAI's reasoning models take tools. */
export function converseByResponses(
  { id, apiKey, baseURL }: ChosenModel,
  { system, tools }: ConversationSetup,
): Conversation {
  const client = new OpenAI({ apiKey, baseURL, fetch: fetchWithoutLongRetries });
  const input: OpenAI.Responses.ResponseInputItem[] = [];
  // The implicit breakpoint is at a request's end, which only a growing conversation sends again.
  const setsBreakpoints = !tools && takesBreakpoints(id);
  const breakpoint = setsBreakpoints && ({ prompt_cache_breakpoint: { mode: 'explicit' } } as const);
  return async ({ results = [], stable = [], text, pictures }, signal) => {
    for (const result of results) input.push({ type: 'function_call_output', call_id: result.id, output: result.text });
    const images = pictures.map(
      (picture) => ({ type: 'input_image', image_url: dataUrlOf(picture), detail: 'auto' }) as const,
    );
    const opening = stable.map((part) => ({ type: 'input_text', text: part, ...breakpoint }) as const);
    input.push({ role: 'user', content: [...opening, ...images, { type: 'input_text', text }] });
    const { output, status, incomplete_details, error, usage } = await client.responses.create(
      {
        model: id,
        instructions: system || undefined,
        input,
        tools: tools?.map((tool) => ({ type: 'function', ...tool, strict: false })),
        max_output_tokens: MAX_OUTPUT_TOKENS,
        prompt_cache_options: setsBreakpoints ? { mode: 'explicit' } : undefined,
        // Pages are not left on the provider's servers, so reasoning has to travel with the conversation.
        store: false,
        include: tools && ['reasoning.encrypted_content'],
      },
      { signal },
    );
    if (error) throw new Error(error.message);
    input.push(
      ...output.filter((item) => item.type === 'message' || item.type === 'reasoning' || item.type === 'function_call'),
    );
    const messages = output.filter((item) => item.type === 'message');
    // Commentary comes on the way to an answer, and is no part of it.
    const answers = messages.filter(({ phase }) => phase !== 'commentary');
    const parts = (answers.length > 0 ? answers : messages).flatMap(({ content }) => content);
    const refused = parts.some(({ type }) => type === 'refusal') || incomplete_details?.reason === 'content_filter';
    return {
      text: parts.map((part) => (part.type === 'refusal' ? part.refusal : part.text)).join('\n'),
      calls: output.flatMap((item) =>
        item.type === 'function_call'
          ? { id: item.call_id, name: item.name, input: parseArguments(item.arguments) }
          : [],
      ),
      unusable: refused ? 'refused' : status === 'incomplete' ? 'truncated' : undefined,
      usage: {
        InputTokens: usage?.input_tokens ?? 0,
        CachedInputTokens: usage?.input_tokens_details?.cached_tokens ?? 0,
        OutputTokens: usage?.output_tokens ?? 0,
      },
    };
  };
}

/** Through Chat Completions, with none of the optional fields on which servers disagree. */
export function converseByChat(
  { id, apiKey, baseURL }: ChosenModel,
  { system, tools }: ConversationSetup,
): Conversation {
  // The SDK would otherwise send the ids of an OpenAI account to another vendor's server.
  const client = new OpenAI({ apiKey, baseURL, organization: null, project: null, fetch: fetchWithoutLongRetries });
  const messages: OpenAI.ChatCompletionMessageParam[] = system ? [{ role: 'system', content: system }] : [];
  return async ({ results = [], stable = [], text, pictures }, signal) => {
    for (const result of results) messages.push({ role: 'tool', tool_call_id: result.id, content: result.text });
    const images = pictures.map((picture) => ({ type: 'image_url', image_url: { url: dataUrlOf(picture) } }) as const);
    const opening = stable.length > 0 ? [{ type: 'text', text: stable.join('\n\n') } as const] : [];
    messages.push({ role: 'user', content: [...opening, ...images, { type: 'text', text }] });
    const { choices, usage } = await client.chat.completions.create(
      { model: id, messages, tools: tools?.map((tool) => ({ type: 'function', function: tool })) },
      { signal },
    );
    const choice = choices?.[0];
    if (!choice)
      throw new Error('Its reply is not a chat completion. Check OPENAI_BASE_URL, which usually ends in /v1.');
    const { message, finish_reason } = choice;
    messages.push(message);
    const refused = Boolean(message.refusal) || finish_reason === 'content_filter';
    return {
      text: message.refusal || message.content || '',
      calls: (message.tool_calls ?? []).flatMap((call) =>
        'function' in call
          ? { id: call.id, name: call.function.name, input: parseArguments(call.function.arguments) }
          : [],
      ),
      unusable: refused ? 'refused' : finish_reason === 'length' ? 'truncated' : undefined,
      usage: {
        InputTokens: usage?.prompt_tokens ?? 0,
        CachedInputTokens: usage?.prompt_tokens_details?.cached_tokens ?? 0,
        OutputTokens: usage?.completion_tokens ?? 0,
      },
    };
  };
}
