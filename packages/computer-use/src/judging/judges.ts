import { LRUCache } from 'lru-cache';
import type { JudgeVerdict, StepRecord } from '../results.ts';
import { parseInput } from '@wheelhouse/base';
import { z } from 'zod';

/** The run as it stands after a step's actions. */
export interface JudgeContext {
  Goal: string;
  StepNumber: number;
  StepHistory: readonly StepRecord[];
  CurrentUrl: string;
  CurrentScreenshot: string;
  Outline: string;
  /** The controller says that it is done, and none of its last actions failed. */
  Claim?: 'done';
  Answer?: string;
  /** The run cannot end, or get unstuck, on heuristics alone. */
  NeedsModel: boolean;
  /** Asks the judge model, through the verdict cache and `executeJudgePrompt`. */
  AskModel(): Promise<JudgeVerdict>;
}

export abstract class BaseJudge {
  abstract Evaluate(context: JudgeContext): Promise<JudgeVerdict>;
}

/** Costs nothing. It detects stagnation, and otherwise believes the controller. */
export class HeuristicJudge extends BaseJudge {
  Evaluate(context: JudgeContext): Promise<JudgeVerdict> {
    const Done = context.Claim === 'done';
    const Reason = Done ? 'The controller says so. No model has checked it.' : 'Nothing suggests a problem.';
    const inconclusive = { Done, Confidence: 0, Reason, Feedback: '' };
    return Promise.resolve(Done ? inconclusive : (stagnationVerdict(context) ?? inconclusive));
  }
}

export class LLMJudge extends BaseJudge {
  Evaluate(context: JudgeContext): Promise<JudgeVerdict> {
    return context.AskModel();
  }
}

/** Heuristics first, and the model when they find nothing or cannot decide what is asked. */
export class HybridJudge extends BaseJudge {
  Evaluate(context: JudgeContext): Promise<JudgeVerdict> {
    const trouble = context.NeedsModel ? undefined : stagnationVerdict(context);
    return trouble ? Promise.resolve(trouble) : context.AskModel();
  }
}

function stagnationVerdict({ StepHistory, CurrentUrl, CurrentScreenshot }: JudgeContext): JudgeVerdict | undefined {
  const { kind, count } = stagnationOf(StepHistory, CurrentUrl, CurrentScreenshot);
  if (count < MIN_STAGNATION) return undefined;
  const [Reason, advice] = {
    stuck: [`The run is stuck: the last ${count} screenshots are identical.`, 'Try another element or another way.'],
    loop: ['The run is in a navigation loop between the same pages.', 'Take another route.'],
    errors: [`The last ${count} steps have ended in errors.`, 'Read the errors, and change the approach.'],
  }[kind] as [string, string];
  return { Done: false, Confidence: 0.8, Reason, Feedback: `${Reason} ${advice}` };
}

interface Stagnation {
  /** How many screenshots, steps or addresses in a row show it. */
  count: number;
  kind: 'stuck' | 'loop' | 'errors';
}

export const MIN_STAGNATION = 3;

function trailing<T>(items: readonly T[], test: (item: T, index: number) => boolean): number {
  return items.length - 1 - items.findLastIndex((item, index) => !test(item, index));
}

/** Reading, asking and calling tools are progress that no screenshot shows. */
const learned = (step: StepRecord) =>
  !step.Error &&
  (step.ToolCalls.length > 0 ||
    step.Asked !== undefined ||
    step.ActionsRequested.some(({ Type }) => Type === 'Inspect' || Type === 'GetPageText'));

/** The strongest sign of stagnation in the steps that led to this page. */
export function stagnationOf(steps: readonly StepRecord[], url: string, screenshot: string): Stagnation {
  const urls = [...steps.map(({ Url }) => Url), url];
  const cycle = (length: number) => {
    const repeated = trailing(urls, (address, index) => address === urls[index - length]);
    return repeated >= length && new Set(urls.slice(-length)).size > 1 ? repeated + length : 0;
  };
  const unchanged = trailing(steps, (step) => screenshot !== '' && step.Screenshot === screenshot && !learned(step));
  const signs: Stagnation[] = [
    { kind: 'errors', count: trailing(steps, ({ Error }) => Error !== undefined) },
    { kind: 'loop', count: Math.max(cycle(2), cycle(3)) },
    { kind: 'stuck', count: unchanged > 0 ? unchanged + 1 : 0 },
  ];
  return signs.reduce((a, b) => (b.count > a.count ? b : a));
}

/** Verdicts that several runs share, so that a state which has been judged is not paid for again. */
export class JudgeVerdictCache {
  readonly #verdicts: LRUCache<string, JudgeVerdict>;

  constructor({ MaxEntries = 1000, TtlMs = 3_600_000 } = {}) {
    this.#verdicts = new LRUCache({ max: MaxEntries, ttl: TtlMs });
  }

  get Size(): number {
    return this.#verdicts.size;
  }

  Get(key: string): JudgeVerdict | undefined {
    return structuredClone(this.#verdicts.get(key));
  }

  Set(key: string, verdict: JudgeVerdict): void {
    this.#verdicts.set(key, structuredClone(verdict));
  }
}

const count = z.int().min(1);

/** How often the judge runs. It also runs whenever the controller says that it is done or stuck. */
export type JudgeFrequency = EveryStepFrequency | EveryNStepsFrequency | OnStagnationFrequency;

export class EveryStepFrequency {
  readonly Type = 'EveryStep';
}

export class EveryNStepsFrequency {
  readonly Type = 'EveryNSteps';

  constructor(public N = 3) {}
}

export class OnStagnationFrequency {
  readonly Type = 'OnStagnation';

  /** Counts identical screenshots, failed steps, or addresses in a cycle. */
  constructor(public StagnationThreshold = 3) {}
}

const frequencySchema = z.discriminatedUnion('Type', [
  z.object({ Type: z.literal('EveryStep') }),
  z.object({ Type: z.literal('EveryNSteps'), N: count }),
  z.object({ Type: z.literal('OnStagnation'), StagnationThreshold: count }),
]);

export const parseFrequency = (given: unknown): JudgeFrequency => parseInput(frequencySchema, given, 'JudgeFrequency');

export function isDue(frequency: JudgeFrequency, stepNumber: number, stagnation: number): boolean {
  if (frequency.Type === 'OnStagnation') return stagnation >= frequency.StagnationThreshold;
  return frequency.Type === 'EveryStep' || stepNumber % frequency.N === 0;
}
