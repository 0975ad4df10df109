import {
  resolveControlStrategy,
  type GoalOptions,
  type GoalOutcome,
  type IRemoteBrowserSession,
  type RemoteBrowserFeatures,
  type RemoteBrowserGoalResult,
} from '@wheelhouse/base';

type Harness = Pick<IRemoteBrowserSession, 'InvokeNativeAIControl' | 'SecretLabels'>;

const holdsSecrets = (labels: string[] | undefined, { Context }: GoalOptions) =>
  Object.keys(Context ?? {}).length + (labels?.length ?? 0) > 0;

/** Secrets and traces need our own loop, which they get unless a native harness was demanded. */
export function strategyFor(labels: string[] | undefined, features: RemoteBrowserFeatures, options: GoalOptions) {
  const needsOurLoop = holdsSecrets(labels, options) || options.Trace !== undefined;
  return resolveControlStrategy(features, options.PreferredStrategy ?? (needsOurLoop ? 'ComputerUse' : undefined));
}

/** Gives a goal to the ComputerUse loop or to the provider's own harness. */
export async function dispatchRemoteBrowserGoal(
  session: Harness & Pick<IRemoteBrowserSession, 'RunComputerUseGoal'>,
  features: RemoteBrowserFeatures,
  goal: string,
  options: GoalOptions = {},
): Promise<RemoteBrowserGoalResult> {
  const Strategy = strategyFor(session.SecretLabels, features, options);
  const outcome = await (Strategy === 'ComputerUse'
    ? session.RunComputerUseGoal(goal, options)
    : runOnHarness(session, goal, options));
  return { ...outcome, Strategy };
}

export async function runOnHarness(harness: Harness, goal: string, options: GoalOptions): Promise<GoalOutcome> {
  if (holdsSecrets(harness.SecretLabels, options)) {
    const Detail =
      "A provider's own AI would see the values in Context. Use the ComputerUse strategy (browser_AchieveGoal).";
    return { Success: false, Status: 'Error', Detail };
  }
  const { StartUrl, MaxSteps, OnProgress, Signal } = options;
  const task = { StartUrl, MaxSteps, OnProgress, Signal };
  const { Success, CurrentUrl, Detail } = await harness.InvokeNativeAIControl(goal, task);
  return { Success, Status: Success ? 'Completed' : Signal?.aborted ? 'Cancelled' : 'Error', CurrentUrl, Detail };
}
