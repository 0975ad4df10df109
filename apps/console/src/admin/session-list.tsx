import type { SessionState } from '@wheelhouse/base';
import type { WheelhouseClient } from '@wheelhouse/client';
import { useToast } from '../parts/use-toast.tsx';
import { EndSession } from '../session/end-session.tsx';
import { StartSession } from './start-session.tsx';

const clock = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

function standingOf({ Holder, Help, Confirmations, Requests }: SessionState): string {
  if (Confirmations.length > 0) return 'Needs approval';
  if (Holder) return `${Holder.Name} is driving`;
  if (Help !== null) return 'Needs a person';
  return Requests.length > 0 ? `${Requests.length} waiting` : 'The agent is driving';
}

export function SessionList({ client, sessions }: { client: WheelhouseClient; sessions: SessionState[] }) {
  const { toast, attempt } = useToast();
  const enter = ({ Facilitator }: { Facilitator: string }) => location.assign(Facilitator);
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
              <span class="chip">{standingOf(state)}</span>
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
