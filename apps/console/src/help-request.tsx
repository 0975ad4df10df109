import { Icon } from './parts/icon.tsx';
import { isFacilitator, type SessionProps } from './parts/session.ts';

/** Why the agent wants a person. It stays while they drive, to say what is needed. */
export function HelpRequest({ connection, attempt }: SessionProps) {
  const { Help, Holder } = connection.state;
  if (Help === null) return null;
  return (
    <section class="panel call">
      <h2>
        <Icon name="help" /> The agent asks for help
      </h2>
      <p>{Help}</p>
      {isFacilitator(connection) && !Holder && (
        <div class="buttons">
          <button onClick={() => attempt(connection.call('grantControl', { To: 'Agent' }))}>Let it carry on</button>
        </div>
      )}
    </section>
  );
}
