export interface ClusterOptions {
  /** Of Redis or Valkey, such as `redis://redis:6379`. Every node needs the same, and the same admin token. */
  redisUrl: string;
  /** Where the other nodes reach this one. Default: where it listens, or else the address by which it reaches Redis. */
  nodeUrl?: string;
  /** How long a node may be silent before the others check on it. Default: 5 s. */
  leaseMs?: number;
}
