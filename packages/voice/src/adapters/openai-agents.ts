import type { ServerToolDefinition, ToolChannel } from '@wheelhouse/base';
import { Dialogue, type Pacing } from '../dialogue/dialogue.ts';
import { dataUrl, pictureItem, runTool, type RealtimeServerEvent } from '../protocol.ts';
import { RealtimeConversation } from '../realtime/conversation.ts';

type Execute = (name: string, args: unknown, signal: AbortSignal | undefined) => Promise<unknown>;

interface ToolSpecification {
  name: string;
  description: string;
  parameters: { type: 'object'; properties: Record<string, never>; required: string[]; additionalProperties: true };
  strict: false;
  execute(args: unknown, context?: unknown, details?: { signal?: AbortSignal }): Promise<unknown>;
}

/** What the adapter uses of a `RealtimeSession`. */
interface AgentsRealtimeSession {
  readonly transport: {
    readonly status: string;
    sendEvent(event: { type: string }): void;
    on(name: '*', listener: (event: { type: string }) => void): unknown;
    on(name: 'connection_change', listener: (status: string) => void): unknown;
  };
}

export interface OpenAIAgentsOptions<Tool> extends Pacing {
  /** The SDK's own `tool`. */
  tool(specification: ToolSpecification): Tool;
  /** For a voice agent: its calls no longer block, it gets the notes, and a barge-in stops its goal. */
  session?: AgentsRealtimeSession;
}

/** The tools for the OpenAI Agents SDK. Under `run`, a goal's call waits for it, and the run's signal stops it. */
export function openAIAgentsTools<Tool>(channel: ToolChannel, options: OpenAIAgentsOptions<Tool>): Tool[] {
  const execute = options.session ? inSession(channel, options.session, options) : inRun(channel);
  return channel.GetServerToolDefinitions().map((definition) =>
    options.tool({
      name: definition.Name,
      description: definition.Description,
      parameters: parametersOf(definition),
      strict: false,
      execute: (args, _context, details) => execute(definition.Name, args, details?.signal),
    }),
  );
}

const parametersOf = ({ ParametersSchema }: ServerToolDefinition): ToolSpecification['parameters'] => ({
  properties: {},
  required: [],
  ...ParametersSchema,
  additionalProperties: true,
});

function inRun(channel: ToolChannel): Execute {
  return async (name, args, Signal) => {
    const { text, image } = await runTool(channel, name, args, { Signal, WaitForGoal: {} });
    if (!image) return text;
    return [
      { type: 'text', text },
      { type: 'image', image: dataUrl(image) },
    ];
  };
}

function inSession(channel: ToolChannel, { transport }: AgentsRealtimeSession, pacing: Pacing): Execute {
  let live: { dialogue: Dialogue; conversation: RealtimeConversation } | undefined;

  function follow(status: string): void {
    live?.dialogue.close();
    live?.conversation.close();
    live = undefined;
    if (status !== 'connected') return;
    const dialogue = new Dialogue(channel, pacing);
    const conversation = new RealtimeConversation(
      (event) => transport.sendEvent(event),
      () => dialogue.proceed(),
      null,
    );
    live = { dialogue, conversation };
    dialogue.join(conversation);
  }

  follow(transport.status);
  transport.on('connection_change', follow);
  transport.on('*', (event) => {
    live?.conversation.follow(event as RealtimeServerEvent);
    if (event.type !== 'input_audio_buffer.speech_started') return;
    live?.conversation.speech.cutOff();
    live?.dialogue.interrupt();
  });

  return (name, args, signal) =>
    new Promise((resolve) => {
      if (!live) return resolve('Not run, because the session is not connected.');
      const { dialogue, conversation } = live;
      dialogue.calls.start({
        name,
        args: JSON.stringify(args),
        signal,
        answer({ text, image }) {
          if (image) conversation.add(pictureItem(image), false);
          // The SDK sends the output, and asks for the response.
          conversation.expectResponse();
          resolve(text);
        },
      });
    });
}
