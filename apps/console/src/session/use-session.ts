import { WheelhouseError, messageOf } from '@wheelhouse/base';
import { SessionClient, parseLink, type SessionConnection } from '@wheelhouse/client';
import { useEffect, useState } from 'preact/hooks';
import { withStorage } from '../parts/storage.ts';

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
