import type { Attendee, Person } from '@wheelhouse/base';
import type { ComponentChildren } from 'preact';
import { Avatar } from '../parts/avatar.tsx';
import { Icon } from '../parts/icon.tsx';
import { facilitates, isMe, type SessionProps } from '../session/session-props.ts';
import { Remove } from './remove.tsx';

const FACES_SHOWN = 5;

/** Who is here, and who is waiting for the wheel. */
export function People({ connection, attempt }: SessionProps) {
  const { People: present, Requests, Away } = connection.state;
  const people = present.filter(({ Role }) => Role !== 'Agent');
  const row = (person: Person, note: string, buttons?: ComponentChildren) => (
    <li key={person.ParticipantID}>
      <Avatar name={person.Name} />
      <div class="who">
        <span class="name">
          {person.Name}
          {isMe(connection, person) && ' (you)'}
        </span>
        <small>{note}</small>
      </div>
      {buttons}
    </li>
  );
  const decision = ({ ParticipantID, Name }: Person) => (
    <>
      <button
        class="quiet"
        aria-label={`Decline ${Name}`}
        title="Decline"
        onClick={() => attempt(connection.call('declineControl', { ParticipantID }))}
      >
        <Icon name="close" />
      </button>
      <button
        class="primary"
        aria-label={`Grant the wheel to ${Name}`}
        onClick={() => attempt(connection.call('grantControl', { To: 'Human', ParticipantID }))}
      >
        Grant
      </button>
    </>
  );
  const mayRemove = (person: Attendee) =>
    facilitates(connection) && !isMe(connection, person) && person.Role !== 'Admin';
  const standing = ({ ParticipantID }: Person, place: number) => {
    if (Away.some((away) => away.ParticipantID === ParticipantID)) return 'Reconnecting…';
    return place === 0 ? 'Asks for the wheel' : `Number ${place + 1} in line`;
  };
  return (
    <section class="panel people" aria-label="People">
      <details>
        <summary>
          <h2>{people.length} here</h2>
          {people.slice(0, FACES_SHOWN).map(({ ParticipantID, Name }) => (
            <Avatar key={ParticipantID} name={Name} />
          ))}
        </summary>
        <ol>
          {people.map((person) =>
            row(
              person,
              person.Role,
              mayRemove(person) && <Remove person={person} connection={connection} attempt={attempt} />,
            ),
          )}
        </ol>
      </details>
      <ol class="queue" aria-label="Waiting for the wheel" aria-live="polite">
        {Requests.map((person, place) =>
          row(person, standing(person, place), facilitates(connection) && decision(person)),
        )}
      </ol>
    </section>
  );
}
