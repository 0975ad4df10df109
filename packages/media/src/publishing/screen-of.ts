import { WheelhouseError, type ScreencastOptions, type ScreencastSink, type SessionEvent } from '@wheelhouse/base';
import type { ScreenSource } from '../screen.ts';

/** What is needed of a `RemoteBrowserEngine`. */
export interface ScreenEngine {
  GetSession(
    sessionID: string,
  ): { Events: { Subscribe(listener: (event: SessionEvent) => void): () => void } } | undefined;
  PipeScreencastToTrack(sessionID: string, sink: ScreencastSink, options?: ScreencastOptions): Promise<void>;
  StopScreencast(sessionID: string, sink: ScreencastSink): Promise<void>;
}

/** A session's screen as everyone may see it: it stands still while the page is private. */
export function screenOf(engine: ScreenEngine, sessionID: string): ScreenSource {
  const events = engine.GetSession(sessionID)?.Events;
  if (!events) throw new WheelhouseError('not-found', `There is no session "${sessionID}". It may have ended.`);
  return {
    id: sessionID,
    start: (sink, options) => engine.PipeScreencastToTrack(sessionID, sink, { MaxFps: options?.MaxFps }),
    stop: (sink) => engine.StopScreencast(sessionID, sink),
    onEnded: (listener) => events.Subscribe(({ Type }) => Type === 'ended' && listener()),
  };
}
