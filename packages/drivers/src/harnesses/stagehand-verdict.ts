import { messageOf, type RemoteBrowserActionResult } from '@wheelhouse/base';
import { z } from 'zod';

import type { AgentResult, ModelConfiguration } from '@browserbasehq/stagehand';

type Middleware = NonNullable<Exclude<ModelConfiguration, string>['middleware']>;
type ModelRequest = Parameters<NonNullable<Middleware['transformParams']>>[0]['params'];

const verdictSchema = z.object({ type: z.literal('done'), taskComplete: z.boolean(), reasoning: z.string() });

/**
 * Stagehand ends a task by asking its model for a verdict. If that request fails, it drops the error and reports
 * success. So its model requests pass through here, and only the verdict itself counts.
 */
export class StagehandVerdict {
  #failure: string | undefined;

  constructor(private readonly signal: AbortSignal) {}

  readonly middleware: Middleware = {
    transformParams: async ({ params, model }) => ({
      ...(model.modelId.includes('claude') ? forClaude(params) : params),
      // Stagehand gives its signal to the steps, but not to the verdict.
      abortSignal: params.abortSignal ?? this.signal,
    }),
    wrapGenerate: async ({ doGenerate }) => {
      this.#failure = undefined;
      try {
        return await doGenerate();
      } catch (error) {
        this.#failure = messageOf(error);
        throw error;
      }
    },
  };

  of({ success, message, actions }: AgentResult): RemoteBrowserActionResult {
    const verdict = verdictSchema.safeParse(actions.findLast(({ type }) => type === 'done')).data;
    if (verdict?.taskComplete && success) return { Success: true, Detail: message };
    if (verdict?.taskComplete === false)
      return { Success: false, Detail: `Stagehand did not confirm that the task is done: ${verdict.reasoning}` };
    if (!success) return { Success: false, Detail: message };
    const cause = this.#failure
      ? `Its model request failed: ${this.#failure}`
      : 'Its model gave none that could be read.';
    return {
      Success: false,
      Detail: `Stagehand ended without a verdict, so the task may or may not be done. ${cause}`,
    };
  }
}

/**
 * Current Claude models refuse a forced tool, and the verdict's prompt asks for the call anyway. They also refuse their
 * own thinking once anything before it has changed, and Stagehand trims its history and swaps its prompt and tools.
 */
function forClaude(request: ModelRequest): ModelRequest {
  const prompt = request.prompt.flatMap((message): ModelRequest['prompt'] => {
    if (message.role !== 'assistant') return [message];
    const content = message.content.filter(({ type }) => type !== 'reasoning');
    return content.length > 0 ? [{ ...message, content }] : [];
  });
  const isForced = request.toolChoice?.type === 'tool' || request.toolChoice?.type === 'required';
  return { ...request, prompt, ...(isForced && { toolChoice: { type: 'auto' } }) };
}
