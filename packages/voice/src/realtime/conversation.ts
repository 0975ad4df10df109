import { ignore, type VoiceListener } from '@wheelhouse/base';
import type { Conversation } from '../dialogue/dialogue.ts';
import { newID, type ConversationItem, type RealtimeServerEvent, type Send } from '../protocol.ts';
import { AgentSpeech } from './audio.ts';

/** How long a response that is due may take to begin, before another is asked for. */
const RESPONSE_TIMEOUT_MS = 3000;

/**
 * A conversation as the events of one Realtime connection show it. It lets the model give one response at a time,
 * never over a person, and none for items that it has already seen.
 */
export class RealtimeConversation implements Conversation {
  readonly speech: AgentSpeech;
  /** The items that call for a response, and whether the service has them yet. */
  readonly #unanswered = new Map<string, boolean>();
  #active: { id: string | undefined; cutOff: boolean } | undefined;
  /** A response that we have asked for, or that the service owes to what a person said. */
  #due: { cutOff?: boolean; deadline: NodeJS.Timeout } | undefined;
  #lastAsked: string | undefined;
  #personSpeaks = false;
  #lastBusyAt = performance.now();

  /** `player` is null where somebody else plays the audio, and cuts it. */
  constructor(
    readonly send: Send,
    private readonly onFree: () => void,
    player: VoiceListener | null,
  ) {
    this.speech = new AgentSpeech(player ? send : ignore, player ?? {});
  }

  /** Whether a response could begin now. */
  get isFree(): boolean {
    return !this.#active && !this.#due && !this.#personSpeaks;
  }

  get quietSince(): number {
    return Math.max(this.#lastBusyAt, this.speech.endsAt);
  }

  get wantsResponse(): boolean {
    return this.#unanswered.size > 0;
  }

  /** Whether someone is still waiting to hear from the model. */
  get owesResponse(): boolean {
    return this.wantsResponse || this.#active !== undefined || this.#due !== undefined;
  }

  /** Whether the event belongs to a response that has been interrupted. */
  protected isCutOff(event: RealtimeServerEvent): boolean {
    return 'response_id' in event && this.#active?.id === event.response_id && this.#active.cutOff;
  }

  add(item: ConversationItem, needsResponse: boolean): void {
    const id = newID();
    if (needsResponse) this.#unanswered.set(id, false);
    this.send({ type: 'conversation.item.create', event_id: id, item: { ...item, id } });
  }

  needResponse(): void {
    this.#unanswered.set(newID(), true);
  }

  /** Call it only while `isFree`. */
  respond(mayCallTools: boolean): void {
    const eventID = (this.#lastAsked = newID());
    this.#unanswered.clear();
    this.expectResponse();
    this.send({
      type: 'response.create',
      event_id: eventID,
      ...(!mayCallTools && { response: { tool_choice: 'none' } }),
    });
  }

  cutOff(): void {
    this.#cancelResponse();
    this.speech.cutOff();
  }

  /** Cancels the response that is under way, or the one that we have asked for as soon as it begins. */
  #cancelResponse(): void {
    if (this.#due) this.#due.cutOff = true;
    if (!this.#active || this.#active.cutOff) return;
    this.#active.cutOff = true;
    this.send({ type: 'response.cancel', event_id: newID(), response_id: this.#active.id });
  }

  follow(event: RealtimeServerEvent): void {
    this.speech.follow(event, this.isCutOff(event));
    switch (event.type) {
      case 'output_audio_buffer.stopped':
      case 'output_audio_buffer.cleared':
        return this.onFree();
      case 'input_audio_buffer.speech_started':
        this.#personSpeaks = true;
        return;
      case 'input_audio_buffer.speech_stopped':
        this.#personSpeaks = false;
        return this.expectResponse();
      case 'input_audio_buffer.cleared':
        this.#personSpeaks = false;
        return this.#release();
      case 'conversation.item.added':
      case 'conversation.item.created':
        if (event.item.id && this.#unanswered.has(event.item.id)) this.#unanswered.set(event.item.id, true);
        return;
      case 'response.created':
        // A response outside the conversation belongs to the host.
        if (event.response.conversation_id !== null) this.#begin(event.response.id);
        return;
      case 'response.done':
        if (!this.#active || this.#active.id !== event.response.id) return;
        this.#active = undefined;
        return this.#release();
      case 'error':
        return this.#refused(event.error);
      default:
    }
  }

  close(): void {
    this.#expectNothing();
  }

  #begin(id: string | undefined): void {
    const isUnwanted = this.#personSpeaks || this.#due?.cutOff;
    this.#expectNothing();
    this.#active = { id, cutOff: false };
    if (isUnwanted) return this.#cancelResponse();
    for (const [itemID, seen] of this.#unanswered) if (seen) this.#unanswered.delete(itemID);
  }

  #refused({ code, event_id }: { code?: string | null; event_id?: string | null }): void {
    if (!event_id || event_id !== this.#lastAsked) return;
    // Our request raced with another response, which may have begun before the service had our items.
    if (code === 'conversation_already_has_active_response') return this.needResponse();
    this.#expectNothing();
    this.#release();
  }

  expectResponse(): void {
    this.#expectNothing();
    const deadline = setTimeout(() => {
      this.#due = undefined;
      this.#release();
    }, RESPONSE_TIMEOUT_MS);
    this.#due = { deadline };
  }

  #expectNothing(): void {
    clearTimeout(this.#due?.deadline);
    this.#due = undefined;
  }

  #release(): void {
    this.#lastBusyAt = performance.now();
    this.onFree();
  }
}
