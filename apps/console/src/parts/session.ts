import { WheelhouseError, messageOf } from '@wheelhouse/base';
import { joinAsBefore, type SessionConnection } from '@wheelhouse/client';
import { useEffect, useState } from 'preact/hooks';

export interface SessionProps {
  connection: SessionConnection;
  /** Shows the reason if the call fails. */
  attempt: (call: Promise<unknown>) => void;
}

export { isFacilitator, isMe } from '@wheelhouse/client/ui';

interface Session {
  connection?: SessionConnection;
  failure?: WheelhouseError;
}

async function connect(): Promise<SessionConnection> {
  const session = await joinAsBefore(location.href);
  return session.connect({ after: 0 });
}

/** Joins the session of this page's link, and renders again whenever it changes. */
export function useSession(): Session {
  const [session, setSession] = useState<Session>({});
  useEffect(() => {
    connect().then(
      (connection) => {
        const update = () => setSession({ connection, failure: connection.reason });
        connection.on('change', update);
        update();
      },
      (error: unknown) =>
        setSession({
          failure: error instanceof WheelhouseError ? error : new WheelhouseError('unavailable', messageOf(error)),
        }),
    );
  }, []);
  return session;
}

/** A browser may refuse storage to an embedded page. Then a reload starts afresh. */
export function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}
