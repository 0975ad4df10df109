import { MAX_RETRY_WAIT_MS, jsonOr, retryAfterMs, type TokenUsage } from '@wheelhouse/base';

export const VENDORS = ['anthropic', 'openai', 'openai-compatible'] as const;
export type Vendor = (typeof VENDORS)[number];

export interface ChosenModel {
  vendor: Vendor;
  id: string;
  apiKey: string | undefined;
  baseURL: string | undefined;
}

export interface Picture {
  mediaType: 'image/png' | 'image/jpeg' | 'image/webp';
  base64: string;
}

export interface UserTurn {
  /** One for each tool call of the model's last reply. */
  results?: { id: string; text: string; failed: boolean }[];
  text: string;
  pictures: Picture[];
}

export interface ModelReply {
  text: string;
  calls: { id: string; name: string; input: unknown }[];
  /** Why none of it may be acted on. */
  flaw?: 'refused' | 'truncated';
  usage: Omit<TokenUsage, 'ModelCalls'>;
}

export interface ConversationSetup {
  /** The same in every request, so that the provider can cache it. */
  system: string;
  tools?: { name: string; description: string; parameters: Record<string, unknown> }[];
}

/** An exchange with one model. It only ever grows, as providers require of one that holds their reasoning. */
export type Conversation = (turn: UserTurn, signal: AbortSignal) => Promise<ModelReply>;

/** Reasoning counts towards it. */
export const MAX_OUTPUT_TOKENS = 16_000;
/** For one reply, with the SDK's retries. */
export const REPLY_DEADLINE_MS = 300_000;

export const dataUrlOf = ({ mediaType, base64 }: Picture): string => `data:${mediaType};base64,${base64}`;

/** The SDKs wait for as long as `Retry-After` says, which for a spent quota can be hours. */
export const fetchWithoutLongRetries: typeof fetch = async (input, init) => {
  const response = await fetch(input, init);
  if ((retryAfterMs(response.headers) ?? 0) <= MAX_RETRY_WAIT_MS) return response;
  const headers = new Headers(response.headers);
  headers.set('x-should-retry', 'false');
  return new Response(response.body, { status: response.status, headers });
};

/** Arguments that are not JSON stay text, which the tool's schema then refuses. */
export const parseArguments = (written: string): unknown => jsonOr(written, written || '{}');
