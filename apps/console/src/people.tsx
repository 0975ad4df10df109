import type { Attendee, Person, SessionInvitation } from '@wheelhouse/base';
import type { ComponentChildren } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { Icon } from './parts/icon.tsx';
import { isFacilitator, isMe, type SessionProps } from './parts/session.ts';
import { Avatar, ConfirmButton, Modal } from './parts/widgets.tsx';

const MAX_AVATARS = 5;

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
    isFacilitator(connection) && !isMe(connection, person) && person.Role !== 'Admin';
  const queueStatus = ({ ParticipantID }: Person, place: number) => {
    if (Away.some((away) => away.ParticipantID === ParticipantID)) return 'Reconnecting…';
    return place === 0 ? 'Asks for the wheel' : `Number ${place + 1} in line`;
  };
  return (
    <section class="panel people" aria-label="People">
      <details>
        <summary>
          <h2>{people.length} here</h2>
          {people.slice(0, MAX_AVATARS).map(({ ParticipantID, Name }) => (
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
          row(person, queueStatus(person, place), isFacilitator(connection) && decision(person)),
        )}
      </ol>
    </section>
  );
}

function Remove({ person: { ParticipantID, Name }, connection, attempt }: SessionProps & { person: Person }) {
  const consequence =
    'They are disconnected at once. If they came by a shared link, reset it under Invite to keep them out.';
  const question = { title: `Remove ${Name}?`, consequence, no: 'Cancel', yes: 'Remove' };
  const remove = () => attempt(connection.call('removeParticipant', { ParticipantID }));
  return (
    <ConfirmButton button={{ class: 'quiet', 'aria-label': `Remove ${Name}` }} question={question} onConfirm={remove}>
      Remove
    </ConfirmButton>
  );
}

const ROLES = [
  ['Participant', 'Watches, and can ask for the wheel.'],
  ['Viewer', 'Only watches.'],
  ['Facilitator', 'Decides who drives, and can end the session.'],
] as const;

export function Invite({ connection, attempt }: SessionProps) {
  const [links, setLinks] = useState<SessionInvitation['Links']>();
  const [copied, setCopied] = useState('');
  const show = (shown: typeof links) => {
    setLinks(shown);
    setCopied('');
  };
  return (
    <>
      <button class="collapsing" aria-label="Invite" onClick={() => attempt(connection.call('getLinks').then(show))}>
        <Icon name="invite" />
        <span>Invite</span>
      </button>
      {links && (
        <Modal title="Invite people" onClose={() => show(undefined)}>
          <p>
            Anyone with a link can join in its role, until you reset the link, your own access ends, or the session
            does.
          </p>
          {ROLES.map(([role, meaning]) => (
            <div class="invitation" key={role}>
              <label for={role}>
                <strong>{role}</strong> {meaning}
              </label>
              <input id={role} readOnly value={links[role]} onFocus={({ currentTarget }) => currentTarget.select()} />
              {/* Browsers offer the clipboard only over HTTPS and on localhost. */}
              {isSecureContext && (
                <button
                  aria-label={`Copy the ${role} link`}
                  onClick={() => attempt(navigator.clipboard.writeText(links[role]).then(() => setCopied(role)))}
                >
                  {copied === role ? 'Copied' : 'Copy'}
                </button>
              )}
              <button
                class="quiet"
                aria-label={`Reset the ${role} link`}
                title="The old link stops working. Those who have joined stay."
                onClick={() => attempt(connection.call('revokeLink', { Role: role }).then(show))}
              >
                Reset
              </button>
            </div>
          ))}
        </Modal>
      )}
    </>
  );
}

/** Who this tab is. Someone who came by a shared link can choose a name. */
export function You({ connection, attempt }: SessionProps) {
  const [editing, setEditing] = useState(false);
  const field = useRef<HTMLInputElement>(null);
  const { Name, Role, Guest } = connection.identity;
  const label = (
    <>
      <Icon name="person" />
      <span class="name">{Name}</span>
      {!Name.startsWith(Role) && <span class="role">{Role}</span>}
    </>
  );
  if (!Guest) return <span class="you">{label}</span>;

  function save(event: Event): void {
    event.preventDefault();
    attempt(connection.call('join', { Name: field.current?.value }));
    setEditing(false);
  }
  return (
    <>
      <button class="you quiet" aria-label={`${Name}: change your name`} onClick={() => setEditing(true)}>
        {label}
      </button>
      {editing && (
        <Modal title="Your name" onClose={() => setEditing(false)}>
          <p>Everyone sees it from the next time that you ask for the wheel.</p>
          <form onSubmit={save}>
            <input
              ref={field}
              aria-label="Name"
              placeholder={Name}
              required
              pattern=".*\S.*"
              maxLength={80}
              autocomplete="name"
            />
            <div class="buttons">
              <button class="primary">Save</button>
            </div>
          </form>
        </Modal>
      )}
    </>
  );
}
