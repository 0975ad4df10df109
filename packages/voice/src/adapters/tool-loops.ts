import type { Anthropic } from '@anthropic-ai/sdk';
import type { GoalOptions, ServerToolDefinition, ToolChannel } from '@wheelhouse/base';
import type { OpenAI } from 'openai';
import { dataUrl, runTool, type ToolOutput } from '../protocol.ts';

export interface RunOptions {
  /** Stops the call that is running, or its goal, and keeps the later ones from starting. */
  signal?: AbortSignal;
  /** A goal's steps, while its call waits for the result. */
  onProgress?: GoalOptions['OnProgress'];
}

export interface LoopTools<Tool, Output, Reply> {
  /** For the request's `tools`. */
  tools: Tool[];
  /** Runs the browser's calls in a model's turn, in order, and gives what to send back. Other tools' calls are left. */
  run(turn: Output, options?: RunOptions): Promise<Reply[]>;
}

interface Call {
  id: string;
  name: string;
  args: unknown;
}

const SKIPPED: ToolOutput = {
  success: false,
  text: 'Not run, because an earlier call in this turn failed or was cancelled. Call it again if it is still wanted.',
};

/** Later calls were planned for the page that the earlier ones should have left, so a failure ends the run. */
async function runInOrder(channel: ToolChannel, calls: Call[], { signal, onProgress }: RunOptions = {}) {
  const names = channel.GetServerToolDefinitions().map(({ Name }) => Name);
  const ours = calls.filter(({ name }) => names.includes(name) || name.startsWith('browser_'));
  const options = { Signal: signal, WaitForGoal: { OnProgress: onProgress } };
  const replies: (ToolOutput & { id: string })[] = [];
  for (const { id, name, args } of ours) {
    const skips = signal?.aborted || replies.some(({ success }) => !success);
    replies.push({ id, ...(skips ? SKIPPED : await runTool(channel, name, args, options)) });
  }
  return replies;
}

const asFunction = ({ Name, Description, ParametersSchema }: ServerToolDefinition) => ({
  name: Name,
  description: Description,
  parameters: ParametersSchema,
  strict: false,
});

/** The tools for Anthropic's Messages API. `run` takes a message's `content`, and gives the next user message's. */
export function anthropicTools(
  channel: ToolChannel,
): LoopTools<Anthropic.Tool, readonly Anthropic.ContentBlock[], Anthropic.ToolResultBlockParam> {
  return {
    tools: channel.GetServerToolDefinitions().map(({ Name, Description, ParametersSchema }) => ({
      name: Name,
      description: Description,
      input_schema: ParametersSchema,
    })),
    async run(content, options) {
      const calls = content.flatMap((block) =>
        block.type === 'tool_use' ? { id: block.id, name: block.name, args: block.input } : [],
      );
      return (await runInOrder(channel, calls, options)).map(({ id, success, text, image }) => ({
        type: 'tool_result',
        tool_use_id: id,
        is_error: !success,
        content: image
          ? [
              { type: 'text', text },
              { type: 'image', source: { type: 'base64', media_type: 'image/png', data: image } },
            ]
          : text,
      }));
    },
  };
}

/** The tools for OpenAI's Responses API. `run` takes a response's `output`, and gives the next request's `input`. */
export function openAITools(
  channel: ToolChannel,
): LoopTools<
  OpenAI.Responses.FunctionTool,
  readonly OpenAI.Responses.ResponseOutputItem[],
  OpenAI.Responses.ResponseInputItem.FunctionCallOutput
> {
  return {
    tools: channel.GetServerToolDefinitions().map((definition) => ({ type: 'function', ...asFunction(definition) })),
    async run(output, options) {
      const calls = output.flatMap((item) =>
        item.type === 'function_call' ? { id: item.call_id, name: item.name, args: item.arguments } : [],
      );
      return (await runInOrder(channel, calls, options)).map(({ id, text, image }) => ({
        type: 'function_call_output',
        call_id: id,
        output: image
          ? [
              { type: 'input_text', text },
              { type: 'input_image', image_url: dataUrl(image) },
            ]
          : text,
      }));
    },
  };
}

/** The tools for Chat Completions. `run` takes the assistant's message, and gives the messages that follow it. */
export function openAIChatTools(
  channel: ToolChannel,
): LoopTools<OpenAI.ChatCompletionFunctionTool, OpenAI.ChatCompletionMessage, OpenAI.ChatCompletionMessageParam> {
  return {
    tools: channel
      .GetServerToolDefinitions()
      .map((definition) => ({ type: 'function', function: asFunction(definition) })),
    async run(message, options) {
      const calls = (message.tool_calls ?? []).flatMap((call) =>
        call.type === 'function' ? { id: call.id, name: call.function.name, args: call.function.arguments } : [],
      );
      const replies = await runInOrder(channel, calls, options);
      // A tool's message can only be text, and nothing may come between a turn's tool messages.
      const pictures = replies.flatMap(({ image }) =>
        image ? { type: 'image_url' as const, image_url: { url: dataUrl(image) } } : [],
      );
      return [
        ...replies.map(({ id, text }) => ({ role: 'tool' as const, tool_call_id: id, content: text })),
        ...(pictures.length > 0 ? [{ role: 'user' as const, content: pictures }] : []),
      ];
    },
  };
}
