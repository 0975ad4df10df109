import { parseInput } from '@wheelhouse/base';
import { z } from 'zod';

const count = z.int().min(1);

/** When the judge looks unasked. It always looks when the controller says that it is done or stuck. */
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
