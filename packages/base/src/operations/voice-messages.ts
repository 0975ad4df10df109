import { z } from 'zod';
import type { Person } from '../control/floor.ts';
import type { TokenUsage } from '../goals/goal.ts';
import type { ToolChannel } from '../tools/tool-table.ts';
import type { Problem } from './protocol.ts';

/** All audio is 16-bit little-endian mono PCM at this rate. */
export const VOICE_SAMPLE_RATE = 24_000;
export const VOICE_BYTES_PER_MS = (VOICE_SAMPLE_RATE * 2) / 1000;
export const MAX_TYPED_CHARACTERS = 4000;

/** The text messages to a session's voice socket. A binary one is audio from the microphone. */
export const voiceClientMessageSchema = z.discriminatedUnion('Type', [
  /** The first message, unless the upgrade carried a token. */
  z.strictObject({ Type: z.literal('hello'), Token: z.string().max(4000) }),
  /** The agent hears one microphone: the last to be turned on. */
  z.strictObject({ Type: z.literal('microphone'), On: z.boolean() }),
  /** One with an `ID` is answered with `said`. */
  z.strictObject({
    Type: z.literal('say'),
    Text: z.string().trim().min(1).max(MAX_TYPED_CHARACTERS),
    ID: z.int().optional(),
  }),
]);
export type VoiceClientMessage = z.infer<typeof voiceClientMessageSchema>;

export interface VoiceState {
  /** The agent is `off` until somebody talks or types to it. */
  Status: 'unavailable' | 'off' | 'connecting' | 'on';
  /** Why it is unavailable, or what is wrong with it now. */
  Reason?: string;
  /** The same, in words to show a person. */
  Notice?: string;
  /** Whose microphone the agent hears. */
  Talker: Person | null;
}

/** The text messages from a session's voice socket. A binary one is the agent's voice, sent faster than it plays. */
export type VoiceServerMessage =
  /** The first message, and then each change. `Talking` says that this socket's microphone is the one heard. */
  | { Type: 'state'; State: VoiceState; MayTalk: boolean; Talking: boolean }
  /** The agent was interrupted: drop whatever has not been played. */
  | { Type: 'hush' }
  | { Type: 'said'; ID: number; Delivered: boolean }
  | { Type: 'problem'; Problem: Problem };

export interface TranscriptLine {
  /** Null for the agent. */
  speaker: Person | null;
  text: string;
}

/** What a voice agent tells whoever plays it. */
export interface VoiceListener {
  /** Comes faster than it plays. Queue it. */
  onAudio?(audio: Uint8Array): void;
  /** Stop playing, and drop what is queued. */
  onInterrupt?(): void;
  /** Each line of the conversation, in order. */
  onTranscript?(line: TranscriptLine): void;
  /** A line that `onTranscript` was given, the same object, was interrupted before all of it had been spoken. */
  onCutShort?(line: TranscriptLine): void;
  /** Someone has begun to speak, or has typed. Return true if you have stopped a goal for that. */
  onBargeIn?(speaker: Person): boolean;
  /** `closed` is final. It comes with a reason unless `close` was called. */
  onStatus?(status: 'connected' | 'reconnecting' | 'closed', reason?: Error): void;
  /** What each of the model's responses cost. */
  onUsage?(usage: TokenUsage): void;
  /** A fault that the conversation survives. */
  onError?(error: Error): void;
  /** The model is answering, so any earlier fault is over. */
  onRecovered?(): void;
}

export interface VoiceAgent {
  /** Takes a microphone's audio. */
  hear(audio: Uint8Array, speaker?: Person): void;
  /** Takes typed words, which interrupt the agent as speech does. */
  read(text: string, speaker?: Person): void;
  /** Stops its calls and its goal. The browser stays as it is. */
  close(): void;
}

/** Resolves once the agent can hear. */
export type VoiceAgentFactory = (
  channel: ToolChannel,
  options: VoiceListener & { signal: AbortSignal },
) => Promise<VoiceAgent>;
