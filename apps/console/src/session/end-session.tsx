import { useState } from 'preact/hooks';
import { Icon } from '../parts/icon.tsx';
import { Modal } from '../parts/modal.tsx';

export function EndSession({ label, onEnd }: { label: string; onEnd: () => void }) {
  const [asking, setAsking] = useState(false);
  const end = () => {
    setAsking(false);
    onEnd();
  };
  return (
    <>
      <button class="collapsing" aria-label={label} onClick={() => setAsking(true)}>
        <Icon name="power" />
        <span>End</span>
      </button>
      {asking && (
        <Modal title="End this session?" onClose={() => setAsking(false)}>
          <p>The browser closes for everyone, the agent included, and the links stop working.</p>
          <div class="buttons">
            <button onClick={() => setAsking(false)}>Keep going</button>
            <button class="danger" onClick={end}>
              End for everyone
            </button>
          </div>
        </Modal>
      )}
    </>
  );
}
