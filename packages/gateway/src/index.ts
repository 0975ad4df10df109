export type { ClusterOptions } from './cluster/cluster.ts';
export { startGateway, type Gateway, type GatewayOptions } from './gateway.ts';
