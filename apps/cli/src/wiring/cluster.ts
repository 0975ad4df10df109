import { WheelhouseError } from '@wheelhouse/base';
import type { ClusterOptions } from '@wheelhouse/gateway';
import type { ConfigFile } from '@wheelhouse/server';

export function clusterOf({ RedisUrl, NodeUrl, NodeLeaseMs, Token }: ConfigFile): ClusterOptions | undefined {
  if (!RedisUrl) return undefined;
  if (Token) return { redisUrl: RedisUrl, nodeUrl: NodeUrl, leaseMs: NodeLeaseMs };
  throw new WheelhouseError(
    'bad-input',
    "A cluster's nodes must share one admin token. Set WHEELHOUSE_TOKEN to the same value on each.",
  );
}

/** Video comes straight from a session's node, so a cluster's public address, the load balancer's, is no use to it. */
export function mediaSettingsOf(settings: ConfigFile): ConfigFile {
  if (!settings.RedisUrl) return settings;
  if (!settings.MediaAddress && !settings.NodeUrl && ['0.0.0.0', '::'].includes(settings.Host ?? '')) {
    console.error('WebRTC needs the address at which viewers reach this node. Set WHEELHOUSE_MEDIA_ADDRESS.');
  }
  return { ...settings, PublicUrl: settings.NodeUrl };
}
