import { randomUUID } from 'node:crypto';
import type { SecretContext } from '@wheelhouse/base';
import { ControllerAdapter, type BrowserController, type Screenshot } from '../adapters/controller-adapter.ts';
import { ComputerUseEngine } from '../engine/engine.ts';
import type { ComputerUseResult, ComputerUseStatus, StepRecord } from '../results.ts';
import type { RunContext } from '../run/run-context.ts';
import type { LoopParts } from '../run/step-loop.ts';
import type { ModelConfig } from '../models/model-config.ts';
import { mediaTypeOf } from '../models/pictures.ts';
import {
  actionTools,
  buildComputerUseSystemPrompt,
  type ComputerUseToolOptions,
  type SystemPromptOptions,
} from './action-tools.ts';
import { toolController } from './tool-controller.ts';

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
