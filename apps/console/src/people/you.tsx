import { useRef, useState } from 'preact/hooks';
import { Icon } from '../parts/icon.tsx';
import { Modal } from '../parts/modal.tsx';
import type { SessionProps } from '../session/session-props.ts';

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
