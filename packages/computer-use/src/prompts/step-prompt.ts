import { z } from 'zod';
import type { PromptRequest } from '../models/model-client.ts';
import { section, type Variables } from '../models/templates.ts';
import { RunContext } from '../run/run-context.ts';

// What the controller's and the judge's prompts share.

export interface StepPromptRequest extends PromptRequest {
  Goal: string;
  StepNumber: number;
  CurrentUrl: string;
}

/** Sends a prompt, and gives the model's text. */
export type SendPrompt<Request> = (request: Request) => Promise<string>;

/** The variables that both prompts have. */
export function templateVariables(run: RunContext, stepNumber: number, url: string): Variables {
  const labels = run.browser.labels.join(', ');
  const tools = run.Tools.GetToolDefinitions();
  return {
    goal: run.Redact(run.Params.Goal),
    stepNumber,
    maxSteps: run.lastStepNumber,
    url,
    today: today(),
    downloads: section('Downloads', [...run.browser.downloads.values()].join('\n')),
    judgeFeedback: run.LastVerdict?.Feedback ?? '',
    credentials: section('Labels that may be typed', labels),
    tools: section('Tools', tools.map((tool) => run.Redact(JSON.stringify(tool))).join('\n')),
  };
}

/** Models also answer with lists and objects. */
export const answerSchema = z
  .unknown()
  .transform((answer) => (typeof answer === 'string' ? answer.trim() : JSON.stringify(answer)) || undefined)
  .optional();

/** In the server's time zone. Without the time of day, it is the same in each of a run's prompts. */
export function today(): string {
  const format = new Intl.DateTimeFormat('en-GB', { dateStyle: 'full' });
  return `Today is ${format.format()} (${format.resolvedOptions().timeZone}).`;
}
