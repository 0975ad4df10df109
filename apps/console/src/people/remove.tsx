import type { Person } from '@wheelhouse/base';
import { useState } from 'preact/hooks';
import { Modal } from '../parts/modal.tsx';
import type { SessionProps } from '../session/session-props.ts';

export function Remove({ person: { ParticipantID, Name }, connection, attempt }: SessionProps & { person: Person }) {
  const [asking, setAsking] = useState(false);
  const remove = () => {
    setAsking(false);
    attempt(connection.call('removeParticipant', { ParticipantID }));
  };
  return (
    <>
      <button class="quiet" aria-label={`Remove ${Name}`} onClick={() => setAsking(true)}>
        Remove
      </button>
      {asking && (
        <Modal title={`Remove ${Name}?`} onClose={() => setAsking(false)}>
          <p>They are disconnected at once. If they came by a shared link, reset it under Invite to keep them out.</p>
          <div class="buttons">
            <button onClick={() => setAsking(false)}>Cancel</button>
            <button class="danger" onClick={remove}>
              Remove
            </button>
          </div>
        </Modal>
      )}
    </>
  );
}
