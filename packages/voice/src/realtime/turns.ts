import { newID, type ConversationItem, type RealtimeServerEvent, type Send } from './protocol.ts';

/** How long a response that is due may take to begin, before another is asked for. */
const RESPONSE_WAIT_MS = 3000;

/** Decides when the model speaks: one response at a time, never over a person, and none for news that it has seen. */
export class Turns {
  /** The items that call for a response, and whether the service has them yet. */
  readonly #unanswered = new Map<string, boolean>();
  #active: { id: string | undefined; cutOff: boolean } | undefined;
  /** A response that we have asked for, or that the service owes to what a person said. */
  #due: { cutOff?: boolean; deadline: NodeJS.Timeout } | undefined;
  #lastAsked: string | undefined;
  #personSpeaks = false;
  #lastBusyAt = performance.now();

  constructor(
    private readonly send: Send,
    private readonly onFree: () => void,
  ) {}

  /** Whether a response could begin now. */
  get isFree(): boolean {
    return !this.#active && !this.#due && !this.#personSpeaks;
  }

  get freeSince(): number {
    return this.#lastBusyAt;
  }

  get wantsResponse(): boolean {
    return this.#unanswered.size > 0;
  }

  /** Whether someone is still waiting to hear from the model. */
  get owesResponse(): boolean {
    return this.wantsResponse || this.#active !== undefined || this.#due !== undefined;
  }

  isCutOff(responseID: string): boolean {
    return this.#active?.id === responseID && this.#active.cutOff;
  }

  add(item: ConversationItem, needsResponse: boolean): void {
    const id = newID();
    if (needsResponse) this.#unanswered.set(id, false);
    this.send({ type: 'conversation.item.create', event_id: id, item: { ...item, id } });
  }

  want(): void {
    this.#unanswered.set(newID(), true);
  }

  /** Call it only while `isFree`. */
  respond(mayCallTools: boolean): void {
    const eventID = (this.#lastAsked = newID());
    this.#unanswered.clear();
    this.expect();
    this.send({
      type: 'response.create',
      event_id: eventID,
      ...(!mayCallTools && { response: { tool_choice: 'none' } }),
    });
  }

  /** Cancels the response that is under way, or the one that we have asked for as soon as it begins. */
  cutOff(): void {
    if (this.#due) this.#due.cutOff = true;
    if (!this.#active || this.#active.cutOff) return;
    this.#active.cutOff = true;
    this.send({ type: 'response.cancel', event_id: newID(), response_id: this.#active.id });
  }

  follow(event: RealtimeServerEvent): void {
    switch (event.type) {
      case 'input_audio_buffer.speech_started':
        this.#personSpeaks = true;
        return;
      case 'input_audio_buffer.speech_stopped':
        this.#personSpeaks = false;
        return this.expect();
      case 'input_audio_buffer.cleared':
        this.#personSpeaks = false;
        return this.#release();
      case 'conversation.item.added':
      case 'conversation.item.created':
        if (event.item.id && this.#unanswered.has(event.item.id)) this.#unanswered.set(event.item.id, true);
        return;
      case 'response.created':
        // A response outside the conversation is the host's own affair.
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
    if (isUnwanted) return this.cutOff();
    for (const [itemID, seen] of this.#unanswered) if (seen) this.#unanswered.delete(itemID);
  }

  #refused({ code, event_id }: { code?: string | null; event_id?: string | null }): void {
    if (!event_id || event_id !== this.#lastAsked) return;
    // Ours crossed another, which may have begun before the service had our news.
    if (code === 'conversation_already_has_active_response') return this.want();
    this.#expectNothing();
    this.#release();
  }

  /** Says that a response is on its way. */
  expect(): void {
    this.#expectNothing();
    const deadline = setTimeout(() => {
      this.#due = undefined;
      this.#release();
    }, RESPONSE_WAIT_MS);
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
