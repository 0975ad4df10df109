import type { ErrorCode } from '@wheelhouse/base';
import { FullPageState } from './parts/full-page-state.tsx';
import { SessionPage } from './session/session-page.tsx';
import { useSession } from './session/use-session.ts';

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
