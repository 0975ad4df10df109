export interface RemoteBrowserScreencastFrame {
  /** A JPEG. */
  DataBase64: string;
  Width: number;
  Height: number;
  SequenceNumber: number;
  /** When it was captured, in milliseconds since the epoch. */
  TimestampMs?: number;
}
export type ScreencastSink = (frame: RemoteBrowserScreencastFrame) => unknown;

export interface ScreencastOptions {
  /** The one person who sees this sink's frames. It goes on getting them while the page is private to that person. */
  ParticipantID?: string;
  /** Frames a second, from 1 to 60. Default: 30. Sinks share one capture, at the highest rate that any asks for. */
  MaxFps?: number;
}

export const DEFAULT_FPS = 30;
export const MAX_FPS = 60;

/** Holds work to an average rate, but lets `slackMs` of it run ahead, so that nothing waits after a quiet spell. */
export class Pace {
  #paidUpAt = -Infinity;

  constructor(private readonly slackMs: number) {}

  get allowedAt(): number {
    return this.#paidUpAt - this.slackMs;
  }

  /** How far the work is ahead of its rate. */
  leadMs(now: number): number {
    return Math.max(0, this.#paidUpAt - now);
  }

  spend(costMs: number, now: number): void {
    this.#paidUpAt = Math.max(this.#paidUpAt, now) + costMs;
  }
}
