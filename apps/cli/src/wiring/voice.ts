import type { VoiceAgentFactory } from '@wheelhouse/base';
import { openVoiceAgent } from '@wheelhouse/voice';

/** The console's voice agent, if the server has a key for it. */
export function voiceAgents(settings: { VoiceModel?: string; Voice?: string }): VoiceAgentFactory | undefined {
  if (!process.env.OPENAI_API_KEY?.trim()) return undefined;
  return (channel, options) =>
    openVoiceAgent(channel, { ...options, model: settings.VoiceModel, voice: settings.Voice });
}
