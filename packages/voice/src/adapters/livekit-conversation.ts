import { messageOf } from '@wheelhouse/base';
import type { Conversation } from '../dialogue/dialogue.ts';
import type { ConversationItem } from '../realtime/protocol.ts';

interface ChatContext {
  insert(items: unknown): void;
}

/** What the adapter uses of LiveKit's `llm`. */
export interface LiveKitChat {
  ChatMessage: { create(message: { role: string; content: unknown }): unknown };
  FunctionCall: { create(call: { callId: string; name: string; args: string }): unknown };
  FunctionCallOutput: { create(output: { callId: string; name: string; output: string; isError: boolean }): unknown };
  createImageContent(picture: { image: string }): unknown;
}

/** What the adapter uses of an `AgentSession`. */
export interface LiveKitSession {
  readonly agentState: string;
  readonly userState: string;
  readonly currentAgent: { chatCtx: { copy(): ChatContext }; updateChatCtx(context: ChatContext): Promise<void> };
  on(name: string, listener: () => void): unknown;
  waitForIdle(): Promise<unknown>;
  generateReply(options?: { toolChoice?: 'none' }): unknown;
}

/** A conversation that LiveKit runs. */
export class LiveKitConversation implements Conversation {
  quietSince = performance.now();
  /** Resolves once the agent has every item that has been added. */
  #updated = Promise.resolve();
  /** Each stands for an item that needs a response, and says whether the agent has it yet. */
  readonly #unanswered = new Set<{ added: boolean }>();
  readonly #pending: { item: unknown; added: boolean }[] = [];
  #awaitingTurn = false;
  #lastCallName = '';
  #agentState = '';

  constructor(
    private readonly llm: LiveKitChat,
    private readonly session: LiveKitSession,
  ) {}

  get isFree(): boolean {
    return !this.#awaitingTurn && this.session.agentState === 'listening' && this.session.userState !== 'speaking';
  }

  get wantsResponse(): boolean {
    return this.#unanswered.size > 0;
  }

  /** Call it at each change of the session's state. */
  follow(): void {
    const { agentState } = this.session;
    this.quietSince = performance.now();
    if (agentState === 'thinking' && this.#agentState === 'listening') {
      for (const news of this.#unanswered) if (news.added) this.#unanswered.delete(news);
    }
    this.#agentState = agentState;
  }

  add(item: ConversationItem, needsResponse: boolean): void {
    const news = { item: this.#translate(item), added: false };
    if (needsResponse) this.#unanswered.add(news);
    // LiveKit drops a call that it finds without its output, so what is added together goes in as one.
    if (this.#pending.push(news) > 1) return;
    this.#updated = this.#updated
      .then(async () => {
        const batch = this.#pending.splice(0);
        const agent = this.session.currentAgent;
        const context = agent.chatCtx.copy();
        context.insert(batch.map((each) => each.item));
        await agent.updateChatCtx(context);
        for (const each of batch) each.added = true;
      })
      .catch(warn);
  }

  /** A person who has just stopped speaking is owed a reply that LiveKit has yet to begin, and that one may do. */
  respond(mayCallTools: boolean): void {
    this.#awaitingTurn = true;
    void this.#updated
      .then(() => this.session.waitForIdle())
      .then(() => this.#updated)
      .then(() => this.wantsResponse && void this.session.generateReply(mayCallTools ? {} : { toolChoice: 'none' }))
      .catch(warn)
      .finally(() => {
        this.#unanswered.clear();
        this.#awaitingTurn = false;
        this.quietSince = performance.now();
      });
  }

  #translate(item: ConversationItem): unknown {
    const { llm } = this;
    if (item.type === 'function_call') {
      this.#lastCallName = item.name;
      return llm.FunctionCall.create({ callId: item.call_id ?? '', name: item.name, args: item.arguments });
    }
    if (item.type === 'function_call_output') {
      const { call_id: callId, output } = item;
      return llm.FunctionCallOutput.create({ callId, name: this.#lastCallName, output, isError: false });
    }
    if (item.type !== 'message') throw new Error(`LiveKit has no item like ${item.type}.`);
    const content = item.content.map((part) =>
      'image_url' in part && part.image_url ? llm.createImageContent({ image: part.image_url }) : part.text,
    );
    return llm.ChatMessage.create({ role: item.role, content });
  }
}

const warn = (error: unknown) =>
  process.emitWarning(`The LiveKit agent missed the browser's news: ${messageOf(error)}`);
