import OpenAI from 'openai';
import {
  dataUrlOf,
  fetchWithoutLongRetries,
  parseArguments,
  type Conversation,
  type ConversationSetup,
} from './conversation.ts';
import type { ChosenModel } from './model-config.ts';

/** Through Chat Completions, with none of the optional fields on which servers disagree. */
export function converse({ id, apiKey, baseURL }: ChosenModel, { system, tools }: ConversationSetup): Conversation {
  // The SDK would otherwise send the ids of an OpenAI account to another vendor's server.
  const client = new OpenAI({ apiKey, baseURL, organization: null, project: null, fetch: fetchWithoutLongRetries });
  const messages: OpenAI.ChatCompletionMessageParam[] = system ? [{ role: 'system', content: system }] : [];
  return async ({ results = [], text, pictures }, signal) => {
    for (const result of results) messages.push({ role: 'tool', tool_call_id: result.id, content: result.text });
    const images = pictures.map((picture) => ({ type: 'image_url', image_url: { url: dataUrlOf(picture) } }) as const);
    messages.push({ role: 'user', content: [...images, { type: 'text', text }] });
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
      flaw: refused ? 'refused' : finish_reason === 'length' ? 'truncated' : undefined,
      usage: {
        InputTokens: usage?.prompt_tokens ?? 0,
        CachedInputTokens: usage?.prompt_tokens_details?.cached_tokens ?? 0,
        OutputTokens: usage?.completion_tokens ?? 0,
      },
    };
  };
}
