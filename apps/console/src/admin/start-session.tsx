import type { SessionInvitation } from '@wheelhouse/base';
import type { WheelhouseClient } from '@wheelhouse/client';
import { useEffect, useState } from 'preact/hooks';
import { Icon } from '../parts/icon.tsx';

interface Props {
  client: WheelhouseClient;
  attempt: (call: Promise<unknown>) => void;
  onStarted: (invitation: SessionInvitation) => void;
}

export function StartSession({ client, attempt, onStarted }: Props) {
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
