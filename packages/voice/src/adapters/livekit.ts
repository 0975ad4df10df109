import { messageOf, type ServerToolDefinition, type ToolChannel } from '@wheelhouse/base';
import { Dialogue, type Conversation, type Pacing } from '../dialogue/dialogue.ts';
import { resultItems, type ConversationItem } from '../protocol.ts';

interface ToolSpecification {
  name: string;
  description: string;
  parameters: ServerToolDefinition['ParametersSchema'];
  execute(args: unknown, options: { abortSignal: AbortSignal }): Promise<string | undefined>;
}

/** Of the overloads of `llm.tool`, types are inferred from the one for a tool without a name. */
type Named<Tool> = Omit<Tool, 'id' | 'name'> & { id: string; name: string };

export interface LiveKitOptions<Tool> extends Pacing {
  /** The `llm` that `@livekit/agents` exports. */
  llm: LiveKitChat & { tool: (specification: never) => Tool };
  /** The session in which the tools will run. Closing it stops their calls and their goal. */
  session: LiveKitSession;
}

/** The tools for LiveKit Agents. Their calls do not block, the agent gets the notes, and a barge-in stops its goal. */
export function liveKitTools<Tool>(channel: ToolChannel, options: LiveKitOptions<Tool>): Named<Tool>[] {
  const { llm, session } = options;
  const makeTool = llm.tool as unknown as (specification: ToolSpecification) => Named<Tool>;
  const dialogue = new Dialogue(channel, options);
  const conversation = new LiveKitConversation(llm, session);

  function follow(): void {
    conversation.follow();
    // Until it has started, a session has no agent to tell.
    if (session.agentState !== 'initializing') dialogue.join(conversation);
  }

  follow();
  session.on('agent_state_changed', follow);
  session.on('user_state_changed', () => {
    if (session.userState === 'speaking') dialogue.interrupt();
    follow();
  });
  session.on('close', () => dialogue.close());

  return channel.GetServerToolDefinitions().map(({ Name: name, Description, ParametersSchema }) =>
    makeTool({
      name,
      description: Description,
      parameters: ParametersSchema,
      execute: (args, { abortSignal: signal }) =>
        new Promise((resolve) => {
          signal.addEventListener('abort', () => resolve('It was cancelled.'));
          dialogue.calls.start({
            name,
            args: JSON.stringify(args),
            signal,
            answer(reply) {
              if (!reply.image) return resolve(reply.text);
              // The reply that LiveKit gives to an output would not see the picture, and it gives none to no output.
              dialogue.backlog.hold({ items: resultItems(name, '{}', reply), needsResponse: true });
              resolve(undefined);
            },
          });
        }),
    }),
  );
}

interface ChatContext {
  insert(items: unknown): void;
}

/** What the adapter uses of LiveKit's `llm`. */
interface LiveKitChat {
  ChatMessage: { create(message: { role: string; content: unknown }): unknown };
  FunctionCall: { create(call: { callId: string; name: string; args: string }): unknown };
  FunctionCallOutput: { create(output: { callId: string; name: string; output: string; isError: boolean }): unknown };
  createImageContent(picture: { image: string }): unknown;
}

/** What the adapter uses of an `AgentSession`. */
interface LiveKitSession {
  readonly agentState: string;
  readonly userState: string;
  readonly currentAgent: { chatCtx: { copy(): ChatContext }; updateChatCtx(context: ChatContext): Promise<void> };
  on(name: string, listener: () => void): unknown;
  waitForIdle(): Promise<unknown>;
  generateReply(options?: { toolChoice?: 'none' }): unknown;
}

/** A conversation that LiveKit runs. */
class LiveKitConversation implements Conversation {
  quietSince = performance.now();
  /** Resolves once the agent has every item that has been added. */
  #updated = Promise.resolve();
  /** Each stands for an item that needs a response, and says whether the agent has it yet. */
  readonly #unanswered = new Set<{ added: boolean }>();
  readonly #pending: { item: unknown; added: boolean }[] = [];
  #awaitingIdle = false;
  #lastCallName = '';
  #agentState = '';

  constructor(
    private readonly llm: LiveKitChat,
    private readonly session: LiveKitSession,
  ) {}

  get isFree(): boolean {
    return !this.#awaitingIdle && this.session.agentState === 'listening' && this.session.userState !== 'speaking';
  }

  get wantsResponse(): boolean {
    return this.#unanswered.size > 0;
  }

  /** Call it at each change of the session's state. */
  follow(): void {
    const { agentState } = this.session;
    this.quietSince = performance.now();
    if (agentState === 'thinking' && this.#agentState === 'listening') {
      for (const update of this.#unanswered) if (update.added) this.#unanswered.delete(update);
    }
    this.#agentState = agentState;
  }

  add(item: ConversationItem, needsResponse: boolean): void {
    const update = { item: this.#translate(item), added: false };
    if (needsResponse) this.#unanswered.add(update);
    // LiveKit drops a call that it finds without its output, so what is added together goes in as one.
    if (this.#pending.push(update) > 1) return;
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
    this.#awaitingIdle = true;
    void this.#updated
      .then(() => this.session.waitForIdle())
      .then(() => this.#updated)
      .then(() => this.wantsResponse && void this.session.generateReply(mayCallTools ? {} : { toolChoice: 'none' }))
      .catch(warn)
      .finally(() => {
        this.#unanswered.clear();
        this.#awaitingIdle = false;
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
