import { z } from 'zod';
import type { RemoteBrowserFeature, RemoteBrowserFeatures } from '../providers/features.ts';

export const controlModeSchema = z.enum(['AgentOnly', 'ViewOnly', 'Collaborative']);
export type RemoteBrowserControlMode = z.infer<typeof controlModeSchema>;
export type RemoteBrowserControlStrategy = 'ComputerUse' | 'NativeAI';

const featuresNeeded: Record<RemoteBrowserControlMode, RemoteBrowserFeature[]> = {
  AgentOnly: [],
  ViewOnly: ['LiveView'],
  Collaborative: ['LiveView', 'HumanTakeover'],
};

export function featuresMissingFor(
  mode: RemoteBrowserControlMode,
  features: RemoteBrowserFeatures,
): RemoteBrowserFeature[] {
  return featuresNeeded[mode].filter((feature) => !features[feature]);
}

export function isControlModeSupported(mode: RemoteBrowserControlMode, features: RemoteBrowserFeatures): boolean {
  return Object.hasOwn(featuresNeeded, mode) && featuresMissingFor(mode, features).length === 0;
}

/** A provider's own AI harness is used where it has one, unless the caller prefers the ComputerUse loop. */
export function resolveControlStrategy(
  features: RemoteBrowserFeatures,
  preferred?: RemoteBrowserControlStrategy,
): RemoteBrowserControlStrategy {
  return features.NativeAIControl && preferred !== 'ComputerUse' ? 'NativeAI' : 'ComputerUse';
}
