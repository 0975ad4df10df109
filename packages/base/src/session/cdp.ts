import type { Turn } from '../control/floor.ts';

/** One end of a conversation in the DevTools protocol. Each message is one JSON text. */
export interface CdpPeer {
  Send(message: string): void;
  Close(reason: string): void;
}

/** What a driver needs of the arbiter to relay a client's commands. */
export interface CdpGate {
  /** The agent's turn as it is now. Its signal has aborted already while a person drives. */
  Turn(): Turn;
  OnRefused(method: string, reason: string): void;
}
