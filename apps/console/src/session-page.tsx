import type { PicturePath, SessionConnection, WheelhouseView } from '@wheelhouse/client';
import { driverOf, isHidden } from '@wheelhouse/client/ui';
import { useEffect, useState } from 'preact/hooks';
import { Downloads, Recordings } from './activity/files.tsx';
import { Timeline } from './activity/timeline.tsx';
import { AdminLink } from './admin-page.tsx';
import { ClosedPage } from './closed-page.tsx';
import { HelpRequest } from './help-request.tsx';
import { OpenConfirmations, announceWithdrawal, decides } from './goals/confirmations.tsx';
import { GoalPanel } from './goals/goal-panel.tsx';
import { isFacilitator, useSession } from './parts/session.ts';
import { Brand, EndSession, FullPageState, useToast } from './parts/widgets.tsx';
import { Invite, People, You } from './people.tsx';
import { Stage } from './stage.tsx';
import { Talk } from './voice/talk.tsx';

export function App() {
  const { connection, failure } = useSession();
  if (failure) return <ClosedPage failure={failure} connection={connection} />;
  return connection ? (
    <SessionPage connection={connection} />
  ) : (
    <FullPageState icon="wheel" title="Joining the session…" busy />
  );
}

const PATHS: Record<PicturePath, [name: string, meaning: string]> = {
  webrtc: ['WebRTC', 'The picture arrives over WebRTC.'],
  websocket: ['WebSocket', 'WebRTC is not getting through, so the picture arrives over the WebSocket.'],
};

function SessionPage({ connection }: { connection: SessionConnection }) {
  const { toast, say, attempt } = useToast(isFacilitator(connection));
  const [{ live, path }, setPicture] = useState<Pick<WheelhouseView, 'live' | 'path'>>({
    live: false,
    path: undefined,
  });
  const props = { connection, attempt };
  const { kind, headline } = driverOf(connection);
  const { Requests, Confirmations, Limits } = connection.state;
  const isCovered = connection.status === 'open' && isHidden(connection);
  const notLive = isCovered ? 'Private' : connection.status === 'open' ? 'No picture' : 'Reconnecting…';
  const toDecide = (isFacilitator(connection) ? Requests.length : 0) + (decides(connection) ? Confirmations.length : 0);
  useEffect(() => announceWithdrawal(connection, say), [connection]);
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
        <AdminLink />
        <span class="presence" data-live={live} data-covered={isCovered} role="status" title={path && PATHS[path][1]}>
          {live ? `Live${path ? ` · ${PATHS[path][0]}` : ''}` : notLive}
        </span>
        {connection.state.Recording && (
          <span class="recorded" role="status">
            Recording
          </span>
        )}
        <You {...props} />
        {isFacilitator(connection) && <Invite {...props} />}
        {isFacilitator(connection) && (
          <EndSession onEnd={() => attempt(connection.call('endSession'))} label="End session" />
        )}
      </header>
      <main>
        <Stage connection={connection} onPicture={setPicture} />
      </main>
      <aside aria-label="The session">
        <div class="calls" aria-live="polite">
          <OpenConfirmations {...props} />
          <HelpRequest {...props} />
        </div>
        <Talk {...props} />
        <People {...props} />
        <GoalPanel {...props} />
        <Downloads {...props} />
        {isFacilitator(connection) && <Recordings {...props} />}
        <Timeline {...props} />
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
