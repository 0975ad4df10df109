import type { VoiceListener } from '@wheelhouse/base';
import type { Conversation } from '../dialogue/dialogue.ts';
import { AgentSpeech } from './agent-speech.ts';
import type { ConversationItem, RealtimeServerEvent, Send } from './protocol.ts';
import { Turns } from './turns.ts';

/** A conversation as the events of one Realtime connection show it. */
export class RealtimeConversation implements Conversation {
  readonly turns: Turns;
  readonly speech: AgentSpeech;

  /** `player` is null where somebody else plays the audio, and cuts it. */
  constructor(
    readonly send: Send,
    private readonly onFree: () => void,
    player: VoiceListener | null,
  ) {
    this.turns = new Turns(send, onFree);
    this.speech = new AgentSpeech(player ? send : () => undefined, player ?? {});
  }

  get isFree(): boolean {
    return this.turns.isFree;
  }

  get quietSince(): number {
    return Math.max(this.turns.freeSince, this.speech.endsAt);
  }

  get wantsResponse(): boolean {
    return this.turns.wantsResponse;
  }

  add(item: ConversationItem, needsResponse: boolean): void {
    this.turns.add(item, needsResponse);
  }

  respond(mayCallTools: boolean): void {
    this.turns.respond(mayCallTools);
  }

  cutOff(): void {
    this.turns.cutOff();
    this.speech.cutOff();
  }

  follow(event: RealtimeServerEvent): void {
    this.speech.follow(event, this.isCutOff(event));
    this.turns.follow(event);
    if (event.type === 'output_audio_buffer.stopped' || event.type === 'output_audio_buffer.cleared') this.onFree();
  }

  close(): void {
    this.turns.close();
  }

  /** Whether the event belongs to a response that has been interrupted. */
  protected isCutOff(event: RealtimeServerEvent): boolean {
    return 'response_id' in event && this.turns.isCutOff(event.response_id);
  }
}
