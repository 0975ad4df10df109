import {
  resolveControlStrategy,
  type GoalOptions,
  type IRemoteBrowserSession,
  type RemoteBrowserControlStrategy,
  type RemoteBrowserFeatures,
  type RemoteBrowserGoalResult,
} from '@wheelhouse/base';

export type GoalTarget = Pick<IRemoteBrowserSession, 'RunComputerUseGoal' | 'InvokeNativeAIControl' | 'SecretLabels'>;

const holdsSecrets = ({ SecretLabels }: Pick<GoalTarget, 'SecretLabels'>, { Context }: GoalOptions) =>
  Object.keys(Context ?? {}).length + (SecretLabels?.length ?? 0) > 0;

/** Secrets and traces need our own loop, which they get unless a native harness was demanded. */
export function strategyFor(
  session: Pick<GoalTarget, 'SecretLabels'>,
  features: RemoteBrowserFeatures,
  options: GoalOptions,
): RemoteBrowserControlStrategy {
  const needsOurLoop = holdsSecrets(session, options) || options.Trace !== undefined;
  return resolveControlStrategy(features, options.PreferredStrategy ?? (needsOurLoop ? 'ComputerUse' : undefined));
}

/** Gives a goal to the ComputerUse loop or to the provider's own harness. */
export async function dispatchRemoteBrowserGoal(
  session: GoalTarget,
  features: RemoteBrowserFeatures,
  goal: string,
  options: GoalOptions = {},
): Promise<RemoteBrowserGoalResult> {
  const Strategy = strategyFor(session, features, options);
  if (Strategy === 'ComputerUse') return { ...(await session.RunComputerUseGoal(goal, options)), Strategy };
  if (holdsSecrets(session, options)) {
    const Detail =
      "A provider's own AI would see the values in Context. Use the ComputerUse strategy (browser_AchieveGoal).";
    return { Success: false, Strategy, Status: 'Error', Detail };
  }
  const { StartUrl, MaxSteps, OnProgress, Signal } = options;
  const { Success, CurrentUrl, Detail } = await session.InvokeNativeAIControl(goal, {
    StartUrl,
    MaxSteps,
    OnProgress,
    Signal,
  });
  const Status = Success ? 'Completed' : Signal?.aborted ? 'Cancelled' : 'Error';
  return { Success, Strategy, Status, CurrentUrl, Detail };
}
