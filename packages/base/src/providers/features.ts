import { z } from 'zod';
import { RemoteBrowserCapabilityNotSupportedError } from '../errors/errors.ts';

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
