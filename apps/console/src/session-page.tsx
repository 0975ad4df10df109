import type { ErrorCode, SessionEvent } from '@wheelhouse/base';
import type { PicturePath, SessionConnection, WheelhouseView } from '@wheelhouse/client';
import { driverOf } from '@wheelhouse/client/ui';
import { useEffect, useState } from 'preact/hooks';
import { describeEvents } from './activity/describe-events.ts';
import { Downloads, Recordings } from './activity/files.tsx';
import { OpenConfirmations, announceWithdrawal, decides } from './goals/confirmations.tsx';
import { GoalPanel } from './goals/goal-panel.tsx';
import { HelpRequest } from './help-request.tsx';
import { Icon } from './parts/icon.tsx';
import { isFacilitator, useSession } from './parts/session.ts';
import { Brand, EndSession, FullPageState, useToast } from './parts/widgets.tsx';
import { Invite, People, You } from './people.tsx';
import { Stage } from './stage.tsx';
import { Talk } from './voice/talk.tsx';

const REFUSALS: readonly ErrorCode[] = ['bad-input', 'unauthenticated', 'forbidden'];

export function App() {
  const { connection, failure } = useSession();
  if (failure?.Code === 'not-found') {
    const last = connection?.recentEvents.at(-1);
    return (
      <FullPageState icon="check" title="This session has ended">
        <p>{last?.Type === 'ended' ? last.Reason : 'Its browser is closed, and its links no longer work.'}</p>
        <p>To go on, ask the host for a new link.</p>
      </FullPageState>
    );
  }
  if (connection && failure && REFUSALS.includes(failure.Code)) {
    return (
      <FullPageState icon="lock" title="You are no longer in this session">
        <p>{failure.message}</p>
      </FullPageState>
    );
  }
  if (failure && REFUSALS.includes(failure.Code)) {
    return (
      <FullPageState icon="lock" title="This link does not let you in">
        {failure.Code !== 'unauthenticated' && <p>{failure.message}</p>}
        <p>Check that you have the whole link, or ask the host for a new one.</p>
      </FullPageState>
    );
  }
  if (failure) {
    return (
      <FullPageState icon="alert" title="Wheelhouse cannot be reached">
        <p>Check your connection. The session may still be running.</p>
        <button class="primary" onClick={() => location.reload()}>
          Try again
        </button>
      </FullPageState>
    );
  }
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
  const { toast, say, attempt } = useToast();
  const [{ live, path }, setPicture] = useState<Pick<WheelhouseView, 'live' | 'path'>>({
    live: false,
    path: undefined,
  });
  const props = { connection, attempt };
  const { kind, headline } = driverOf(connection);
  const { Requests, Confirmations, Limits } = connection.state;
  const notLive = connection.status === 'open' ? 'No picture' : 'Reconnecting…';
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
        <span class="presence" data-live={live} role="status" title={path && PATHS[path][1]}>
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

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });

function Timeline({ events }: { events: readonly SessionEvent[] }) {
  const entries = describeEvents(events);
  return (
    <section class="panel timeline">
      <h2>Activity</h2>
      {entries.length === 0 && <p class="empty">What the agent and people do will appear here.</p>}
      <ol tabIndex={entries.length > 0 ? 0 : -1} aria-label="Activity, newest first">
        {entries.map(({ key, At, icon, tone, text, by }) => (
          <li key={key} data-tone={tone}>
            <span class="badge">
              <Icon name={icon} />
            </span>
            <div>
              <p title={text}>{text}</p>
              <small>
                {by && `${by} · `}
                <time>{clock.format(At)}</time>
              </small>
            </div>
          </li>
        ))}
      </ol>
    </section>
  );
}
