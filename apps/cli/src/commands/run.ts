import { parseInput } from '@wheelhouse/base';
import { ComputerUseEngine, OnStagnationFrequency } from '@wheelhouse/computer-use';
import type { ConfigFile } from '@wheelhouse/server';
import { z } from 'zod';
import type { GoalFlags } from '../goals/goal-options.ts';
import { pursue } from '../goals/pursue.ts';
import { readTrace } from '../goals/trace-file.ts';

export interface RunFlags extends GoalFlags {
  judgeModel?: string;
  maxSteps?: string;
  trace?: string;
}

export async function run(goal: string, settings: ConfigFile, flags: RunFlags): Promise<void> {
  const MaxSteps = parseInput(z.int().min(1).optional(), flags.maxSteps, '--max-steps');
  const Trace = flags.trace === undefined ? undefined : await readTrace(flags.trace);
  const judging = { JudgeModel: flags.judgeModel, JudgeFrequency: new OnStagnationFrequency() };
  await pursue({ goal, startUrl: flags.url ?? Trace?.StartUrl }, flags, settings, (params) =>
    new ComputerUseEngine().Run({ ...params, ...judging, MaxSteps, Trace, ScreenshotHistoryDepth: 2 }),
  );
}
