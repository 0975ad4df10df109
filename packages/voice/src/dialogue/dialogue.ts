import type { ContextNote, ToolChannel } from '@wheelhouse/base';
import { noteItem, noteItems, type ConversationItem } from '../protocol.ts';
import { Backlog, GoalTracker, STOPPED_FOR_SPEECH, callsForResponse } from './dialogue-state.ts';
import { ToolCalls } from './tool-calls.ts';

/** How long a response waits for a goal that was stopped, so that the model knows how far it got. */
const STOP_WAIT_MS = 500;

/** A live conversation with a model, whoever runs it. Its owner calls `proceed` whenever it becomes free. */
export interface Conversation {
  /** Whether a response could begin now: none is under way, and no person is speaking. */
  readonly isFree: boolean;
  /** When the last voice fell silent, or will, by `performance.now()`. */
  readonly quietSince: number;
  /** Whether it holds an item that needs a response and has had none. */
  readonly wantsResponse: boolean;
  add(item: ConversationItem, needsResponse: boolean): void;
  respond(mayCallTools: boolean): void;
}

export interface Pacing {
  /** A call that takes longer is acknowledged, and its result follows. Default: 1000. */
  acknowledgeAfterMs?: number;
  /** A goal's progress is spoken of only after this much silence. Default: 8000. */
  narrateAfterMs?: number;
}

/** The browser's side of a spoken conversation: what the model is told, and when it is asked to speak. */
export class Dialogue {
  readonly goal = new GoalTracker();
  readonly backlog = new Backlog();
  readonly calls: ToolCalls;
  readonly #narrateAfterMs: number;
  readonly #unsubscribe: (() => void) | undefined;
  #conversation: Conversation | undefined;
  #interruptedAt = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(channel: ToolChannel, { acknowledgeAfterMs = 1000, narrateAfterMs = 8000 }: Pacing) {
    this.#narrateAfterMs = narrateAfterMs;
    this.calls = new ToolCalls(channel, this.goal, this.backlog, acknowledgeAfterMs, () => this.proceed());
    this.#unsubscribe = channel.SubscribeToNotes?.((note) => this.#note(note));
  }

  join(conversation: Conversation): void {
    this.#conversation = conversation;
    this.proceed();
  }

  /** Calls and the goal run on, and their results wait for the next conversation. */
  leave(): void {
    this.#conversation = undefined;
    this.calls.orphan();
    clearTimeout(this.#timer);
  }

  /** A person has begun to speak. */
  interrupt(): void {
    this.#interruptedAt = performance.now();
    this.goal.interrupt();
    this.calls.interrupt();
  }

  /** Sends what is held, and has the model speak if it has something to answer and nobody else is speaking. */
  proceed(): void {
    const conversation = this.#conversation;
    clearTimeout(this.#timer);
    if (!conversation || this.calls.areAwaited) return;
    const now = performance.now();
    for (const { items, needsResponse } of this.backlog.take(now)) {
      for (const item of items) conversation.add(item, needsResponse);
    }
    if (this.#timeToSpeak(conversation) <= now) this.#speak(conversation);
    const wait = Math.min(this.#timeToSpeak(conversation), this.backlog.pageDueAt) - now;
    if (wait < Infinity) this.#timer = setTimeout(() => this.proceed(), wait);
  }

  close(): void {
    this.#unsubscribe?.();
    this.leave();
    this.calls.close();
    this.goal.abandon();
  }

  #note(given: ContextNote): void {
    const { topic, event } = given;
    if (topic === 'address') return;
    this.goal.follow(given);
    if (topic !== 'goal-progress') {
      const wasInterrupted = this.goal.isStopping && event?.Type === 'goal' && event.Goal.Status === 'Cancelled';
      const note = wasInterrupted ? { ...given, text: `${given.text}\n${STOPPED_FOR_SPEECH}` } : given;
      this.backlog.hold({ note, items: noteItems(note), needsResponse: callsForResponse(note, this.goal.isUnderWay) });
      if (topic === 'goal') this.goal.end();
    }
    this.proceed();
  }

  /** A result does not wait for the agent's last words to finish playing. Progress does, and for a silence too. */
  #timeToSpeak({ isFree, wantsResponse, quietSince }: Conversation): number {
    if (!isFree) return Infinity;
    if (wantsResponse) return this.goal.isStopping ? this.#interruptedAt + STOP_WAIT_MS : 0;
    return this.goal.progress === undefined ? Infinity : quietSince + this.#narrateAfterMs;
  }

  #speak(conversation: Conversation): void {
    const { progress } = this.goal;
    if (conversation.wantsResponse || progress === undefined) return conversation.respond(true);
    this.goal.progress = undefined;
    conversation.add(noteItem(progress), true);
    conversation.respond(false);
  }
}
