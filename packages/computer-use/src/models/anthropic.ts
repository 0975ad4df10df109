import Anthropic from '@anthropic-ai/sdk';
import {
  MAX_OUTPUT_TOKENS,
  REPLY_TIMEOUT_MS,
  fetchWithoutLongRetries,
  type ChosenModel,
  type Conversation,
  type ConversationSetup,
  type ModelReply,
  type UserMessage,
} from './conversation.ts';

const CACHED = { type: 'ephemeral' } as const;
const FLAWS: Partial<Record<Anthropic.StopReason, ModelReply['unusable']>> = {
  refusal: 'refused',
  max_tokens: 'truncated',
  model_context_window_exceeded: 'truncated',
  schema_enforcement_failed: 'truncated',
  pause_turn: 'truncated',
};

export function converse({ id, apiKey, baseURL }: ChosenModel, { system, tools }: ConversationSetup): Conversation {
  // Without a timeout of ours, the SDK refuses this many tokens for some models.
  const client = new Anthropic({ apiKey, baseURL, timeout: REPLY_TIMEOUT_MS, fetch: fetchWithoutLongRetries });
  const messages: Anthropic.MessageParam[] = [];
  return async (turn, signal) => {
    messages.push({ role: 'user', content: blocksOf(turn) });
    const { content, stop_reason, stop_details, usage } = await client.messages.create(
      {
        model: id,
        max_tokens: MAX_OUTPUT_TOKENS,
        system: system ? [{ type: 'text', text: system, cache_control: CACHED }] : undefined,
        // Only a conversation with tools is sent again, so only there is the whole of it worth caching.
        cache_control: tools && CACHED,
        tools: tools?.map(({ parameters, ...tool }) => ({ ...tool, input_schema: { ...parameters, type: 'object' } })),
        messages,
      },
      { signal },
    );
    messages.push({ role: 'assistant', content });
    const cached = usage.cache_read_input_tokens ?? 0;
    return {
      text:
        stop_details?.explanation ?? content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n'),
      calls: content.flatMap((block) => (block.type === 'tool_use' ? block : [])),
      unusable: FLAWS[stop_reason ?? 'end_turn'],
      usage: {
        InputTokens: usage.input_tokens + (usage.cache_creation_input_tokens ?? 0) + cached,
        CachedInputTokens: cached,
        OutputTokens: usage.output_tokens,
      },
    };
  };
}

function blocksOf({ results = [], stable = [], text, pictures }: UserMessage): Anthropic.ContentBlockParam[] {
  return [
    ...results.map((result) => ({
      type: 'tool_result' as const,
      tool_use_id: result.id,
      content: result.text,
      is_error: result.failed,
    })),
    // The next request finds this breakpoint by looking back from its own.
    ...stable.map((part, at) => ({
      type: 'text' as const,
      text: part,
      ...(at === stable.length - 1 && { cache_control: CACHED }),
    })),
    ...pictures.map(({ mediaType, base64 }) => ({
      type: 'image' as const,
      source: { type: 'base64' as const, media_type: mediaType, data: base64 },
    })),
    { type: 'text', text },
  ];
}
