import { WheelhouseError, messageOf, type SessionState } from '@wheelhouse/base';
import { WheelhouseClient } from '@wheelhouse/client';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { Brand } from '../parts/brand.tsx';
import { FullPageState } from '../parts/full-page-state.tsx';
import { withStorage } from '../parts/storage.ts';
import { SessionList } from './session-list.tsx';

const STORAGE_KEY = 'wheelhouse.v1.admin';
const REFRESH_MS = 2000;
/** This script is served from the server's `/console/`. */
const SERVER_URL = import.meta.url.replace(/\/console\/[^/]*$/, '');

function SignIn({ fault, onToken }: { fault: string; onToken: (token: string) => void }) {
  const field = useRef<HTMLInputElement>(null);
  const submit = (event: Event) => {
    event.preventDefault();
    onToken(field.current?.value.trim() ?? '');
  };
  return (
    <FullPageState icon="wheel" title="Wheelhouse is running">
      <p>To join a session, open its link. To see and start sessions, give the admin token that the server printed.</p>
      <form class="one-line" onSubmit={submit}>
        <input ref={field} type="password" aria-label="Admin token" placeholder="Admin token" required />
        <button class="primary">Sign in</button>
      </form>
      <p class="fault" role="alert">
        {fault}
      </p>
    </FullPageState>
  );
}

/** The server's root address. The token is kept for this tab only. */
export function AdminPage() {
  const [token, setToken] = useState(() => withStorage((storage) => storage.getItem(STORAGE_KEY)) ?? '');
  const [sessions, setSessions] = useState<SessionState[]>();
  const [fault, setFault] = useState('');
  const client = useMemo(() => new WheelhouseClient({ url: SERVER_URL, token }), [token]);

  useEffect(() => {
    withStorage((storage) => (token ? storage.setItem(STORAGE_KEY, token) : storage.removeItem(STORAGE_KEY)));
    if (!token) return setSessions(undefined);
    const leaving = new AbortController();
    async function refresh(): Promise<void> {
      try {
        setSessions(await client.call('listSessions', {}, { Signal: leaving.signal }));
        setFault('');
      } catch (error) {
        if (leaving.signal.aborted) return;
        const isRefused = error instanceof WheelhouseError && ['unauthenticated', 'forbidden'].includes(error.Code);
        setFault(isRefused ? 'That is not the admin token. It is WHEELHOUSE_TOKEN, if that is set.' : messageOf(error));
        if (isRefused) setToken('');
      }
    }
    const timer = setInterval(() => void refresh(), REFRESH_MS);
    void refresh();
    return () => {
      leaving.abort();
      clearInterval(timer);
    };
  }, [client]);

  if (!token || !sessions) return <SignIn fault={fault} onToken={setToken} />;
  return (
    <div class="admin">
      <header>
        <Brand />
        <span class="presence" data-live={!fault} role="status">
          {fault ? 'Reconnecting…' : 'Admin'}
        </span>
        <button onClick={() => setToken('')}>Sign out</button>
      </header>
      <SessionList client={client} sessions={sessions} />
    </div>
  );
}
