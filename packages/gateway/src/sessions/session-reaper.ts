import { setTimeout } from 'node:timers/promises';
import { isGoalOver } from '@wheelhouse/base';
import { partsOf, type RemoteBrowserSessionHandle } from '@wheelhouse/server';
import type { SessionRegistry } from './session-registry.ts';

const MAX_SWEEP_MS = 30_000;
const DRAIN_POLL_MS = 50;
/** While draining, a session that has been quiet for this share of the deadline is taken to be finished. */
const QUIET_SHARE = 0.2;

export interface SessionLifetimes {
  /** A session with nobody connected and no call for this long is ended. Default: an hour. */
  SessionIdleMs?: number;
  /** Default: a day. */
  SessionLifetimeMs?: number;
}

function quietFor(handle: RemoteBrowserSessionHandle): number {
  const { State } = handle;
  return State.Holder || (State.Goal && !isGoalOver(State.Goal))
    ? 0
    : Date.now() - partsOf(handle).session.lastActiveAt;
}

/** Ends idle and overlong sessions, and deletes the downloads that a killed server left. The engine has no timer for this. */
export class SessionReaper {
  readonly #idleMs: number;
  readonly #lifetimeMs: number;
  readonly #timer: NodeJS.Timeout;

  constructor(
    private readonly sessions: SessionRegistry,
    { SessionIdleMs = 3_600_000, SessionLifetimeMs = 86_400_000 }: SessionLifetimes,
    onError: (error: unknown) => void,
  ) {
    this.#idleMs = SessionIdleMs;
    this.#lifetimeMs = SessionLifetimeMs;
    const sweep = () => void this.#sweep().catch(onError);
    this.#timer = setInterval(sweep, Math.min(MAX_SWEEP_MS, SessionIdleMs / 2, SessionLifetimeMs / 2)).unref();
    sweep();
  }

  /** Refuses new sessions, and resolves once the others have ended or gone quiet, or at the deadline. */
  async drain(deadlineMs: number): Promise<void> {
    this.sessions.draining = true;
    const deadline = Date.now() + deadlineMs;
    const isInUse = (handle: RemoteBrowserSessionHandle) => quietFor(handle) < deadlineMs * QUIET_SHARE;
    while (Date.now() < deadline && this.sessions.engine.ActiveSessions.some(isInUse)) await setTimeout(DRAIN_POLL_MS);
  }

  close(): void {
    clearInterval(this.#timer);
  }

  async #sweep(): Promise<void> {
    const { engine, keptDownloads } = this.sessions;
    await engine.ReconcileOrphans(
      ({ StartedAt }) => Date.now() - StartedAt > this.#lifetimeMs,
      'It reached the longest life of a session (SessionLifetimeMs).',
    );
    await engine.ReconcileOrphans(
      (handle) => handle.State.People.length === 0 && quietFor(handle) > this.#idleMs,
      'Nobody used it for too long (SessionIdleMs).',
    );
    await keptDownloads.discardAbandoned(this.#lifetimeMs);
  }
}
