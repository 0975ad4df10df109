import type { PicturePath, SessionConnection } from '@wheelhouse/client';
import { useEffect, useState } from 'preact/hooks';
import { Downloads } from '../activity/downloads.tsx';
import { Timeline } from '../activity/timeline.tsx';
import { Approvals } from '../goals/approvals.tsx';
import { GoalPanel } from '../goals/goal-panel.tsx';
import { Brand } from '../parts/brand.tsx';
import { useToast } from '../parts/use-toast.tsx';
import { Invite } from '../people/invite.tsx';
import { People } from '../people/people.tsx';
import { You } from '../people/you.tsx';
import { Stage } from '../stage/stage.tsx';
import { Talk } from '../voice/talk.tsx';
import { DriverBar } from '../wheel/driver-bar.tsx';
import { driverOf, followSetbacks } from '../wheel/driver.ts';
import { HelpCall } from '../wheel/help-call.tsx';
import { EndSession } from './end-session.tsx';
import { Recordings } from './recording.tsx';
import { facilitates } from './session-props.ts';

const PATHS: Record<PicturePath, [name: string, meaning: string]> = {
  webrtc: ['WebRTC', 'The picture arrives over WebRTC.'],
  websocket: ['WebSocket', 'WebRTC is not getting through, so the picture arrives over the WebSocket.'],
};

export function SessionPage({ connection }: { connection: SessionConnection }) {
  const { toast, say, attempt } = useToast();
  const [path, setPath] = useState<PicturePath>();
  const props = { connection, attempt };
  const { kind, headline } = driverOf(connection);
  const { Requests, Confirmations, Limits } = connection.state;
  const live = connection.status === 'open';
  const toDecide = facilitates(connection) ? Requests.length + Confirmations.length : 0;
  useEffect(() => followSetbacks(connection, say), [connection]);
  useEffect(() => {
    document.title = `${toDecide > 0 ? `(${toDecide}) ` : ''}${headline} · Wheelhouse`;
    return () => {
      document.title = 'Wheelhouse';
    };
  }, [headline, toDecide]);

  return (
    <div class="session" data-driver={kind}>
      <header>
        <Brand />
        <span class="presence" data-live={live} role="status" title={path && PATHS[path][1]}>
          {live ? `Live${path ? ` · ${PATHS[path][0]}` : ''}` : 'Reconnecting…'}
        </span>
        {connection.state.Recording && (
          <span class="recorded" role="status">
            Recording
          </span>
        )}
        <You {...props} />
        {facilitates(connection) && <Invite {...props} />}
        {facilitates(connection) && (
          <EndSession onEnd={() => attempt(connection.call('endSession'))} label="End session" />
        )}
      </header>
      <main>
        <DriverBar {...props} />
        <Stage {...props} onPath={setPath} />
      </main>
      <aside aria-label="The session">
        <div class="calls" aria-live="polite">
          <Approvals {...props} />
          <HelpCall {...props} />
        </div>
        <Talk {...props} />
        <People {...props} />
        <GoalPanel {...props} />
        <Downloads {...props} />
        {facilitates(connection) && <Recordings {...props} />}
        <Timeline events={connection.recentEvents} />
        {Limits.length > 0 && (
          <details class="limits">
            <summary>What this browser cannot do</summary>
            {Limits.map((limit) => (
              <p key={limit}>{limit}</p>
            ))}
          </details>
        )}
      </aside>
      {toast}
    </div>
  );
}
