import type { SessionEvent } from '@wheelhouse/base';
import type { RemoteBrowserSessionHandle } from '@wheelhouse/server';
import type { FastifyBaseLogger } from 'fastify';

/** Hears a session's events from its first. */
export function follow({ Events }: RemoteBrowserSessionHandle, listener: (event: SessionEvent) => void): void {
  for (const event of Events.After(0) ?? []) listener(event);
  Events.Subscribe(listener);
}

/** The outline of a session's life. What its pages and people said is left to the audit log. */
export function logSession(handle: RemoteBrowserSessionHandle, parent: FastifyBaseLogger): void {
  const log = parent.child({ SessionID: handle.SessionID });
  log.info({ AgentSessionID: handle.AgentSessionID, ProviderName: handle.Provider.Name }, 'A session started.');
  follow(handle, (event) => {
    switch (event.Type) {
      case 'tool':
        return log.debug({ Tool: event.Name, Success: event.Success, DurationMs: event.DurationMs }, 'A tool ran.');
      case 'refused':
        return log.debug({ Operation: event.Operation }, 'A call was refused.');
      case 'control':
        return log.info({ Change: event.Change, FloorHolder: event.FloorHolder }, 'Control changed.');
      case 'goal': {
        const { GoalID, Status, Usage } = event.Goal;
        return event.Change === 'progress' ? undefined : log.info({ GoalID, Status, Usage }, `A goal ${event.Change}.`);
      }
      case 'relaunch':
        return event.State === 'ready' ? undefined : log.warn({ Reason: event.Reason }, 'A browser was lost.');
      case 'ended':
        return log.info({ Reason: event.Reason }, 'A session ended.');
      default:
    }
  });
}
