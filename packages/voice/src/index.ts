export { VOICE_SAMPLE_RATE, type TranscriptLine, type VoiceListener } from '@wheelhouse/base';
export { liveKitTools, type LiveKitOptions } from './adapters/livekit.ts';
export { openAIAgentsTools, type OpenAIAgentsOptions } from './adapters/openai-agents.ts';
export {
  anthropicTools,
  openAIChatTools,
  openAITools,
  type LoopTools,
  type RunOptions,
} from './adapters/tool-loops.ts';
export { DEFAULT_VOICE_MODEL, openVoiceAgent, type VoiceAgentOptions } from './realtime/open-agent.ts';
export { browserInstructions, type RealtimeConnection } from './protocol.ts';
export { attachRealtime, type RealtimeAgent, type RealtimeAgentOptions } from './realtime/realtime-agent.ts';
