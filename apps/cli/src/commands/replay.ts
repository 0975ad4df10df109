import { WheelhouseError } from '@wheelhouse/base';
import { ComputerUseEngine } from '@wheelhouse/computer-use';
import type { ConfigFile } from '@wheelhouse/server';
import type { GoalFlags } from '../goals/goal-options.ts';
import { pursue } from '../goals/pursue.ts';
import { readTrace } from '../goals/trace-file.ts';

export async function replay(path: string, settings: ConfigFile, flags: GoalFlags): Promise<void> {
  const trace = await readTrace(path);
  const startUrl = flags.url ?? trace.StartUrl;
  if (!startUrl && trace.Steps[0]?.Action.Method !== 'navigate')
    throw new WheelhouseError('bad-input', 'The trace does not say where it starts. Give --url.');
  await pursue({ goal: trace.Goal ?? path, startUrl }, flags, settings, (params) =>
    new ComputerUseEngine().Replay(trace, params),
  );
}
