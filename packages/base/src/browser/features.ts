import { z } from 'zod';
import { RemoteBrowserCapabilityNotSupportedError } from '../errors.ts';

const flag = z.boolean().optional();

export const featuresSchema = z.strictObject({
  RawCdpControl: flag,
  NativeAIControl: flag,
  LiveView: flag,
  HumanTakeover: flag,
  ScreenStreaming: flag,
  Stealth: flag,
  ProxyEgress: flag,
  SessionRecording: flag,
  PersistentContext: flag,
  MultiTab: flag,
  FileDownloads: flag,
  CaptchaSolving: flag,
});

/** What a provider can do. An absent flag is off. */
export type RemoteBrowserFeatures = z.infer<typeof featuresSchema>;
export type RemoteBrowserFeature = keyof RemoteBrowserFeatures;

export function requireFeature(features: RemoteBrowserFeatures, feature: RemoteBrowserFeature, provider: string): void {
  if (!features[feature]) throw new RemoteBrowserCapabilityNotSupportedError(feature, provider);
}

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
