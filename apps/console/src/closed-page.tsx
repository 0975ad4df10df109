import { plainWordsOf, type ErrorCode, type WheelhouseError } from '@wheelhouse/base';
import type { SessionConnection } from '@wheelhouse/client';
import { AdminLink } from './admin-page.tsx';
import { isFacilitator, isMe } from './parts/session.ts';
import { Technical } from './parts/technical.tsx';
import { FullPageState } from './parts/widgets.tsx';

const REFUSALS: readonly ErrorCode[] = ['bad-input', 'unauthenticated', 'forbidden', 'too-many'];

/** `connection` is missing for someone who never got in, or has reloaded since. */
interface Props {
  failure: WheelhouseError;
  connection?: SessionConnection;
}

function Ended({ failure, connection }: Props) {
  const last = connection?.recentEvents.at(-1);
  const { By, Reason = failure.message } = last?.Type === 'ended' ? last : {};
  const isMine = connection && isMe(connection, By);
  const isHost = connection && isFacilitator(connection);
  return (
    <FullPageState icon="check" title={isMine ? 'You ended this session' : 'This session has ended'}>
      <p>
        {By && !isMine && `${By.Name} ended it. `}
        Its browser is closed, and its links no longer work.
      </p>
      {connection && !isHost && <p>To go on, ask whoever invited you for a new link.</p>}
      {isHost && !By && <Technical text={Reason} />}
      <AdminLink />
    </FullPageState>
  );
}

/** Says why this person is not in the session, and what they can do about it. */
export function ClosedPage({ failure, connection }: Props) {
  if (failure.Code === 'not-found') return <Ended failure={failure} connection={connection} />;
  if (REFUSALS.includes(failure.Code)) {
    const title = connection ? 'You are no longer in this session' : 'This link does not let you in';
    return (
      <FullPageState icon="lock" title={title}>
        <p>{plainWordsOf(failure)}</p>
        <AdminLink />
      </FullPageState>
    );
  }
  return (
    <FullPageState icon="alert" title="Wheelhouse cannot be reached">
      <p>Check your connection. The session may still be running.</p>
      <button class="primary" onClick={() => location.reload()}>
        Try again
      </button>
      <AdminLink />
    </FullPageState>
  );
}
