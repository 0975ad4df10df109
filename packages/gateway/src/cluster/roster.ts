import { hostname } from 'node:os';
import type { NodeRecord } from './directory.ts';
import { Peer } from './peer.ts';

/** This node's copy of the list of the others. Calls are routed by it, so they need no Redis. */
export class Roster {
  #peers = new Map<string, Peer>();
  /** The ports of other nodes on this machine, which this one's pages may not reach either. */
  #neighbourPorts: number[] = [];

  constructor(private readonly reservedPorts: Set<number>) {}

  get peers(): Peer[] {
    return [...this.#peers.values()];
  }

  get ownPorts(): number[] {
    return [...this.reservedPorts].filter((port) => !this.#neighbourPorts.includes(port));
  }

  get(id: string): Peer | undefined {
    return this.#peers.get(id);
  }

  replace(nodes: [id: string, record: NodeRecord][]): void {
    const earlier = this.#peers;
    this.#peers = new Map(
      nodes.map(([id, record]) => [id, Object.assign(earlier.get(id) ?? new Peer(id, record), { record })]),
    );
    for (const [id, peer] of earlier) if (!this.#peers.has(id)) peer.close();

    for (const port of this.#neighbourPorts) this.reservedPorts.delete(port);
    this.#neighbourPorts = nodes
      .flatMap(([, { Machine, Ports }]) => (Machine === hostname() ? Ports : []))
      .filter((port) => !this.reservedPorts.has(port));
    for (const port of this.#neighbourPorts) this.reservedPorts.add(port);
  }
}
