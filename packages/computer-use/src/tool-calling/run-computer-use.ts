import { randomUUID } from 'node:crypto';
import { messageOf, type ApprovalMode, type SecretContext } from '@wheelhouse/base';
import { ControllerAdapter, type BrowserController, type Screenshot } from '../adapters/base-adapter.ts';
import { ComputerUseEngine } from '../engine/engine.ts';
import {
  MAX_CHARACTERS_IN_ALL,
  MAX_PICTURES,
  fitPictures,
  mediaTypeOf,
  type Conversation,
  type ModelReply,
  type UserMessage,
} from '../models/conversation.ts';
import { CUT_SHORT, openConversation, type ModelConfig } from '../models/model-client.ts';
import { section } from '../models/templates.ts';
import { historyOf } from '../prompts/history.ts';
import { today } from '../prompts/step-prompt.ts';
import type { ComputerUseResult, ComputerUseStatus, StepRecord } from '../results.ts';
import type { Decision } from '../run/decision.ts';
import type { RunContext } from '../run/run-context.ts';
import type { Controller, LoopParts } from '../run/step-loop.ts';
import {
  acknowledgement,
  actionTools,
  buildComputerUseSystemPrompt,
  type ActionTool,
  type ComputerUseToolOptions,
  type SystemPromptOptions,
} from './action-tools.ts';

/** One turn of the model's. */
export interface ComputerUseStep {
  /** From 1. */
  step: number;
  /** What the model was shown. */
  screenshot: Screenshot;
  /** The tools that it called. None, in its closing reply. */
  actions: { name: string; input: unknown }[];
  /** What came of them. */
  record: StepRecord;
}

export interface RunComputerUseOptions extends ComputerUseToolOptions, SystemPromptOptions {
  goal: string;
  /** `anthropic/ID`, `openai/ID` or `openai-compatible/ID`. Default: as for the engine. */
  model?: ModelConfig | string;
  /** Default: a Chrome of the run's own. */
  controller?: BrowserController;
  startUrl?: string;
  /** Default: 30. */
  maxSteps?: number;
  /** In place of `buildComputerUseSystemPrompt`'s. */
  systemPrompt?: string;
  allowedDomains?: string[];
  blockedDomains?: string[];
  context?: SecretContext;
  contextDomains?: string[];
  /** As for the engine. Default: `never`. */
  approvals?: ApprovalMode;
  signal?: AbortSignal;
  /** The next turn waits for it. */
  onStep?: (step: ComputerUseStep) => unknown;
}

export interface RunComputerUseResult {
  /** The model's closing reply. Empty if it gave none. */
  finalText: string;
  steps: ComputerUseStep[];
  sessionId: string;
  stoppedReason: 'completed' | 'max_steps' | 'cancelled' | 'error';
  error?: string;
  /** The engine's own, with the tokens used. */
  result: ComputerUseResult;
}

const REASONS: Partial<Record<ComputerUseStatus, RunComputerUseResult['stoppedReason']>> = {
  Completed: 'completed',
  MaxStepsReached: 'max_steps',
  Cancelled: 'cancelled',
};

class ToolCallingEngine extends ComputerUseEngine {
  readonly steps: ComputerUseStep[] = [];
  #actions: ComputerUseStep['actions'] = [];

  constructor(private readonly options: RunComputerUseOptions) {
    super();
  }

  protected override createLoopParts(run: RunContext): LoopParts {
    const { systemPrompt = buildComputerUseSystemPrompt(this.options), excludeActions } = this.options;
    const controller = toolController(run, systemPrompt, actionTools(excludeActions), (calls) => {
      this.#actions = run.Redact(calls.map(({ name, input }) => ({ name, input })));
    });
    return { ...super.createLoopParts(run), controller, judge: undefined };
  }

  protected override async onStepComplete(record: StepRecord, run: RunContext): Promise<void> {
    const screenshot = { data: record.Screenshot, mimeType: mediaTypeOf(record.Screenshot) };
    const step = { step: record.StepNumber, screenshot, actions: run.Redact(this.#actions), record };
    this.steps.push(step);
    await this.options.onStep?.(step);
  }
}

/** Screenshots in, tool calls out, until the model replies in plain text. Never throws. */
export async function runComputerUse(options: RunComputerUseOptions): Promise<RunComputerUseResult> {
  const engine = new ToolCallingEngine(options);
  const result = await engine.Run({
    Goal: options.goal,
    ControllerModel: options.model,
    BrowserAdapter: options.controller && new ControllerAdapter(options.controller),
    StartUrl: options.startUrl,
    MaxSteps: options.maxSteps,
    AllowedDomains: options.allowedDomains,
    BlockedDomains: options.blockedDomains,
    Context: options.context,
    ContextDomains: options.contextDomains,
    Confirm: options.confirm,
    Approvals: options.approvals,
    Signal: options.signal,
  });
  const stoppedReason = REASONS[result.Status] ?? 'error';
  const error = stoppedReason === 'error' ? result.Detail : undefined;
  return {
    finalText: result.Answer ?? '',
    steps: engine.steps,
    sessionId: randomUUID(),
    stoppedReason,
    error,
    result,
  };
}

/** The controller that calls tools in one growing conversation, and ends the run by replying in plain text. */
function toolController(
  run: RunContext,
  system: string,
  tools: ActionTool[],
  onCalls: (calls: ModelReply['calls']) => void,
): Controller {
  const declared = tools.map(({ name, description, parameters }) => ({ name, description, parameters }));
  let open: { send: Conversation; pictures: number; characters: number; calls: ModelReply['calls'] } | undefined;
  return async (stepNumber, view, signal) => {
    const pictures = await fitPictures([view.Screenshot]);
    const size = pictures[0]?.base64.length ?? 0;
    // Old screenshots may not be taken out of a conversation, so a full one is begun again from a summary.
    if (open && (open.pictures >= MAX_PICTURES || open.characters + size > MAX_CHARACTERS_IN_ALL)) open = undefined;
    const last = run.Steps.at(-1);
    const told = open
      ? []
      : [
          section('Goal', run.Redact(run.Params.Goal)),
          today(),
          section('Labels that may be typed', run.browser.labels.join(', ')),
          section('Your steps so far', historyOf(run).join('\n')),
        ];
    const where = view.Url === 'about:blank' ? '' : ` The address is ${view.Url}`;
    const now = [
      `This is step ${stepNumber} of at most ${run.lastStepNumber}.${where}`,
      !view.Screenshot && view.Outline,
    ];
    open ??= {
      send: await openConversation(run.Params.ControllerModel, { system, tools: declared }, run.Usage),
      pictures: 0,
      characters: 0,
      calls: [],
    };
    const results: UserMessage['results'] = open.calls.map(({ id }, index) => {
      const result = last?.ActionResults[index] ?? { Success: false, Error: last?.Error?.Message };
      return { id, text: acknowledgement(result), failed: !result.Success };
    });
    const reply = await open.send({ results, text: [...told, ...now].filter(Boolean).join('\n\n'), pictures }, signal);
    // The providers refuse to be sent a reply back that is empty or was cut short.
    const canGoOn = !reply.unusable && reply.calls.length > 0;
    open = canGoOn
      ? { ...open, pictures: open.pictures + 1, characters: open.characters + size, calls: reply.calls }
      : undefined;
    onCalls(reply.calls);
    return decisionIn(reply, tools);
  };
}

function decisionIn({ text, calls, unusable }: ModelReply, tools: ActionTool[]): Decision {
  const decision: Decision = { reasoning: text, toolCalls: [], actions: [] };
  if (unusable) return { ...decision, parseError: CUT_SHORT };
  if (calls.length === 0) {
    return text.trim()
      ? { ...decision, answer: text, isFinal: true }
      : { ...decision, parseError: 'The reply was empty. Call a tool, or answer in text.' };
  }
  for (const { name, input } of calls) {
    try {
      const tool = tools.find((known) => known.name === name);
      if (!tool) throw new Error(`There is no such tool. Use one of: ${tools.map((known) => known.name).join(', ')}.`);
      decision.actions.push(tool.read(input));
    } catch (error) {
      return { ...decision, parseError: `${name} and any call after it were not run. ${messageOf(error)}` };
    }
  }
  return decision;
}
