import type { ServerToolDefinition, ToolChannel } from '@wheelhouse/base';
import { Dialogue, type Pacing } from '../dialogue/dialogue.ts';
import { resultItems } from '../dialogue/items.ts';
import { LiveKitConversation, type LiveKitChat, type LiveKitSession } from './livekit-conversation.ts';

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
