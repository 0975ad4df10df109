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

/** Limits work to an average rate. A burst of `slackMs` is allowed, so that nothing waits after an idle period. */
export class Pace {
  #readyAt = -Infinity;

  constructor(private readonly slackMs: number) {}

  get allowedAt(): number {
    return this.#readyAt - this.slackMs;
  }

  /** How far the work is ahead of its rate. */
  leadMs(now: number): number {
    return Math.max(0, this.#readyAt - now);
  }

  spend(costMs: number, now: number): void {
    this.#readyAt = Math.max(this.#readyAt, now) + costMs;
  }
}
