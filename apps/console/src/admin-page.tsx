import {
  WheelhouseError,
  linkFor,
  parseLink,
  plainWordsOf,
  type SessionInvitation,
  type SessionState,
} from '@wheelhouse/base';
import { WheelhouseClient } from '@wheelhouse/client';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { Icon } from './parts/icon.tsx';
import { withStorage } from './parts/session.ts';
import { Brand, EndSession, FullPageState, useToast } from './parts/widgets.tsx';

const STORAGE_KEY = 'wheelhouse.v1.admin';
const REFRESH_MS = 2000;
/** This script is served from the server's `/console/`. */
const SERVER_URL = import.meta.url.replace(/\/console\/[^/]*$/, '');

/** Only for a tab that has signed in there. */
export function AdminLink() {
  return withStorage((storage) => storage.getItem(STORAGE_KEY)) ? (
    <a class="admin-link collapsing" href={`${SERVER_URL}/`} aria-label="All sessions">
      <Icon name="back" />
      <span>All sessions</span>
    </a>
  ) : null;
}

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
        setFault(
          isRefused ? 'That is not the admin token. It is WHEELHOUSE_TOKEN, if that is set.' : plainWordsOf(error),
        );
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

const clock = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

function statusOf({ Holder, Help, Confirmations, Requests }: SessionState): string {
  if (Confirmations.some(({ NeedsAnswer }) => NeedsAnswer)) return 'Needs an answer';
  if (Confirmations.length > 0) return 'Needs approval';
  if (Holder) return `${Holder.Name} is driving`;
  if (Help !== null) return 'Needs a person';
  return Requests.length > 0 ? `${Requests.length} waiting` : 'The agent is driving';
}

function SessionList({ client, sessions }: { client: WheelhouseClient; sessions: SessionState[] }) {
  const { toast, attempt } = useToast(true);
  // A link may name the server by another address, where this tab would not be signed in.
  const enter = ({ Facilitator }: { Facilitator: string }) =>
    location.assign(linkFor({ ...parseLink(Facilitator), url: SERVER_URL }));
  return (
    <main>
      <h2>Sessions</h2>
      <StartSession client={client} attempt={attempt} onStarted={({ Links }) => enter(Links)} />
      {sessions.length === 0 && <p class="panel empty">No session is running. Start one here, or from your agent.</p>}
      <ol>
        {sessions.toReversed().map((state) => {
          const { SessionID, Title, CurrentUrl, People, StartedAt, Holder } = state;
          const session = client.session(SessionID);
          const title = CurrentUrl === 'about:blank' ? 'No page yet' : Title || CurrentUrl;
          const watching = People.filter(({ Role }) => Role !== 'Agent').length;
          return (
            <li class="panel" key={SessionID} data-driver={Holder ? 'other' : 'agent'}>
              <div class="who">
                <strong class="name">{title}</strong>
                <small class="name">{CurrentUrl}</small>
                <small>
                  Since {clock.format(StartedAt)} · {watching} watching
                </small>
              </div>
              <span class="chip">{statusOf(state)}</span>
              <div class="buttons">
                <EndSession label={`End ${title}`} onEnd={() => attempt(session.call('endSession'))} />
                <button aria-label={`Open ${title}`} onClick={() => attempt(session.call('getLinks').then(enter))}>
                  Open
                </button>
              </div>
            </li>
          );
        })}
      </ol>
      {toast}
    </main>
  );
}

interface Props {
  client: WheelhouseClient;
  attempt: (call: Promise<unknown>) => void;
  onStarted: (invitation: SessionInvitation) => void;
}

function StartSession({ client, attempt, onStarted }: Props) {
  const [providers, setProviders] = useState<string[]>([]);
  const [starting, setStarting] = useState(false);
  useEffect(() => {
    const listing = client.call('listProviders');
    attempt(
      listing.then((all) => setProviders(all.filter(({ Status }) => Status === 'Active').map(({ Name }) => Name))),
    );
  }, [client]);

  function start(event: SubmitEvent): void {
    event.preventDefault();
    const form = new FormData(event.target as HTMLFormElement);
    const given = (name: string) => (form.get(name) as string | null)?.trim() || undefined;
    const options = { StartUrl: given('address'), Profile: given('profile'), ProviderName: given('provider') };
    setStarting(true);
    attempt(
      client
        .call('createSession', options)
        .then(onStarted)
        .finally(() => setStarting(false)),
    );
  }
  return (
    <form class="panel start-session" onSubmit={start}>
      <label>
        Start address
        <input name="address" placeholder="A blank page" inputMode="url" autocapitalize="off" />
      </label>
      <label title="Keeps cookies and storage under this name, for later sessions.">
        Profile
        <input name="profile" placeholder="None" autocapitalize="off" />
      </label>
      {providers.length > 1 && (
        <label>
          Browser
          <select name="provider">
            {providers.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
      )}
      <button class="primary" disabled={starting}>
        <Icon name={starting ? 'spinner' : 'plus'} /> Start a session
      </button>
    </form>
  );
}
