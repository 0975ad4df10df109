import type { Attendee, Person, SessionInvitation } from '@wheelhouse/base';
import { forgetGuest, type SessionConnection } from '@wheelhouse/client';
import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { Icon } from './parts/icon.tsx';
import { isFacilitator, isMe, type SessionProps } from './parts/session.ts';
import { Avatar, Modal } from './parts/widgets.tsx';

const MAX_AVATARS = 5;

/** Who is here, and who is waiting for the wheel. */
export function People({ connection, attempt }: SessionProps) {
  const { People: present, Requests, Away } = connection.state;
  // It is kept here, since their row goes whenever they reload.
  const [removing, setRemoving] = useState<Attendee>();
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
              person.ExternalID ? `${person.Role} · ${person.ExternalID}` : person.Role,
              mayRemove(person) && (
                <button class="quiet" aria-label={`Remove ${person.Name}`} onClick={() => setRemoving(person)}>
                  Remove
                </button>
              ),
            ),
          )}
        </ol>
      </details>
      <ol class="queue" aria-label="Waiting for the wheel" aria-live="polite">
        {Requests.map((person, place) =>
          row(person, queueStatus(person, place), isFacilitator(connection) && decision(person)),
        )}
      </ol>
      {removing && (
        <RemoveQuestion
          person={people.find(({ ParticipantID }) => ParticipantID === removing.ParticipantID) ?? removing}
          onClose={() => setRemoving(undefined)}
          connection={connection}
          attempt={attempt}
        />
      )}
    </section>
  );
}

function RemoveQuestion({
  person,
  onClose,
  connection,
  attempt,
}: SessionProps & { person: Attendee; onClose: () => void }) {
  const { ParticipantID, Name } = person;
  const role = linkRoleOf(person.Role);
  // Another facilitator may be quicker.
  useEffect(() => onRemoval(connection, (id) => id === ParticipantID && onClose()), [connection, ParticipantID]);
  async function remove(Role?: LinkRole): Promise<void> {
    onClose();
    // The link goes first, or they could be back in between.
    if (Role) await connection.call('revokeLink', { Role });
    await connection.call('removeParticipant', { ParticipantID });
  }
  return (
    <Modal title={`Remove ${Name}?`} onClose={onClose}>
      <p>
        They are disconnected at once, but can come back as someone new if they have the {role} link. Reset it to keep
        them out: everyone else stays, and the new link is under Invite.
      </p>
      <div class="buttons wrapping">
        <button onClick={onClose}>Cancel</button>
        <button onClick={() => attempt(remove())}>Remove</button>
        <button class="danger" onClick={() => attempt(remove(role))}>
          Remove and reset the link
        </button>
      </div>
    </Modal>
  );
}

/** Hears the id of each person who is removed, and of each link that is reset. Returns what stops it. */
const onRemoval = (connection: SessionConnection, hear: (id: string) => void) =>
  connection.on('event', (event) => event.Type === 'removed' && hear(event.ParticipantID));

const ROLES = [
  ['Participant', 'Watches, and can ask for the wheel.'],
  ['Viewer', 'Only watches.'],
  ['Facilitator', 'Decides who drives, and can end the session.'],
] as const;
type LinkRole = (typeof ROLES)[number][0];

/** From a role, or from the id of its link. */
const linkRoleOf = (name: string) => ROLES.find(([role]) => role.toLowerCase() === name.toLowerCase())?.[0];

export function Invite({ connection, attempt }: SessionProps) {
  const [open, setOpen] = useState(false);
  const [links, setLinks] = useState<SessionInvitation['Links']>();
  const [reset, setReset] = useState<{ role: LinkRole }>();
  const [asking, setAsking] = useState<LinkRole>();
  const [copied, setCopied] = useState('');
  const close = () => {
    setOpen(false);
    setLinks(undefined);
    setCopied('');
    setReset(undefined);
  };
  useEffect(
    () =>
      onRemoval(connection, (id) => {
        const role = linkRoleOf(id);
        if (!role || !open) return;
        setReset({ role });
        setAsking((asked) => (asked === role ? undefined : asked));
      }),
    [connection, open],
  );
  // A reset during a long outage is not among the events that follow it.
  useEffect(() => {
    let isLatest = true;
    const fail = (error: unknown) => {
      if (isLatest) close();
      throw error;
    };
    if (open) attempt(connection.call('getLinks').then((fresh) => isLatest && setLinks(fresh), fail));
    return () => {
      isLatest = false;
    };
  }, [connection, connection.status, open, reset]);
  function revoke(Role: LinkRole): void {
    setAsking(undefined);
    attempt(connection.call('revokeLink', { Role }));
  }
  return (
    <>
      <button class="collapsing" aria-label="Invite" onClick={() => setOpen(true)}>
        <Icon name="invite" />
        <span>Invite</span>
      </button>
      {open && links && (
        <Modal title="Invite people" onClose={close}>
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
                  onClick={() => attempt(navigator.clipboard.writeText(links[role]).then(() => setCopied(links[role])))}
                >
                  {copied === links[role] ? 'Copied' : 'Copy'}
                </button>
              )}
              <button class="quiet" aria-label={`Reset the ${role} link`} onClick={() => setAsking(role)}>
                Reset
              </button>
            </div>
          ))}
          {reset && <p role="status">The {reset.role} link has been reset. Only the new one, above, works.</p>}
        </Modal>
      )}
      {asking && (
        <Modal title={`Reset the ${asking} link?`} onClose={() => setAsking(undefined)}>
          <p>It stops working for everyone who has not opened it yet. Those who have joined stay.</p>
          <div class="buttons">
            <button onClick={() => setAsking(undefined)}>Cancel</button>
            <button class="danger" onClick={() => revoke(asking)}>
              Reset the link
            </button>
          </div>
        </Modal>
      )}
    </>
  );
}

/** For the next person at a shared computer. */
function joinAnew(): void {
  forgetGuest(location.href);
  location.reload();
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
          <p>Everyone sees it at once. If somebody has it already, yours gets a number.</p>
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
            <div class="buttons wrapping">
              <button type="button" class="quiet" onClick={joinAnew}>
                Not you? Join as someone else
              </button>
              <button class="primary">Save</button>
            </div>
          </form>
        </Modal>
      )}
    </>
  );
}
