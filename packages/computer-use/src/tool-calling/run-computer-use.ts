import { randomUUID } from 'node:crypto';
import type { GoalProgress, SecretContext } from '@wheelhouse/base';
import { ControllerAdapter, type BrowserController } from '../adapters/controller-adapter.ts';
import { ComputerUseEngine } from '../engine/engine.ts';
import type { ComputerUseResult, ComputerUseStatus } from '../engine/results.ts';
import type { RunContext } from '../engine/run-context.ts';
import type { LoopParts } from '../engine/step-loop.ts';
import type { ModelConfig } from '../models/model-config.ts';
import {
  actionTools,
  buildComputerUseSystemPrompt,
  type ComputerUseToolOptions,
  type SystemPromptOptions,
} from './action-tools.ts';
import { toolController } from './tool-controller.ts';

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
  onProgress?: (progress: GoalProgress) => void;
}

export interface RunComputerUseResult {
  /** The model's closing reply. Empty if it gave none. */
  finalText: string;
  /** How many turns the model took. */
  steps: number;
  sessionId: string;
  stoppedReason: 'completed' | 'max_steps' | 'cancelled' | 'error';
  error?: string;
  /** Each step's record, and the tokens used. */
  result: ComputerUseResult;
}

const REASONS: Partial<Record<ComputerUseStatus, RunComputerUseResult['stoppedReason']>> = {
  Completed: 'completed',
  MaxStepsReached: 'max_steps',
  Cancelled: 'cancelled',
};

class ToolCallingEngine extends ComputerUseEngine {
  constructor(private readonly options: RunComputerUseOptions) {
    super();
  }

  protected override createLoopParts(run: RunContext): LoopParts {
    const { systemPrompt = buildComputerUseSystemPrompt(this.options), excludeActions } = this.options;
    const controller = toolController(run, systemPrompt, actionTools(excludeActions));
    return { ...super.createLoopParts(run), controller, judge: undefined };
  }
}

/** Screenshots in, tool calls out, until the model replies in plain text. Never throws. */
export async function runComputerUse(options: RunComputerUseOptions): Promise<RunComputerUseResult> {
  const result = await new ToolCallingEngine(options).Run({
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
    OnProgress: options.onProgress,
  });
  const stoppedReason = REASONS[result.Status] ?? 'error';
  const error = stoppedReason === 'error' ? result.Detail : undefined;
  return {
    finalText: result.Answer ?? '',
    steps: result.TotalSteps,
    sessionId: randomUUID(),
    stoppedReason,
    error,
    result,
  };
}
