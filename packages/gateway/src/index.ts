export type { ClusterOptions } from './cluster/cluster-options.ts';
export { startGateway, type Gateway, type GatewayOptions } from './gateway.ts';
