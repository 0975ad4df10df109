import { WheelhouseError, messageOf } from '@wheelhouse/base';
import { SessionClient, parseLink, type SessionConnection } from '@wheelhouse/client';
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

const storageKey = () => `wheelhouse.v1.identity ${location.hash}`;

/** This tab keeps its identity, so that whoever reloads it keeps the wheel, or their place in the queue. */
async function connect(): Promise<SessionConnection> {
  const token = withStorage((storage) => storage.getItem(storageKey()));
  const session = token
    ? new SessionClient({ ...parseLink(location.href), token })
    : await SessionClient.join(location.href);
  return session.connect({ after: 0 });
}

/** Joins the session of this page's link, and renders again whenever it changes. */
export function useSession(): Session {
  const [session, setSession] = useState<Session>({});
  useEffect(() => {
    connect().then(
      (connection) => {
        const update = () => {
          withStorage((storage) => storage.setItem(storageKey(), connection.address.token));
          setSession({ connection, failure: connection.reason });
        };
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
