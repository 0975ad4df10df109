import type { ComponentChildren } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { SessionConnection } from '../session/session-connection.ts';
import { Icon } from './icon.tsx';

/** It is not a live region, or screen readers would read out every tick. */
export function Countdown({ connection, until }: { connection: SessionConnection; until: number }) {
  const [now, setNow] = useState(connection.serverTime);
  useEffect(() => {
    const timer = setInterval(() => setNow(connection.serverTime), 500);
    return () => clearInterval(timer);
  }, [connection]);
  const seconds = Math.max(0, Math.round((until - now) / 1000));
  return (
    <time aria-live="off">
      {Math.floor(seconds / 60)}:{String(seconds % 60).padStart(2, '0')}
    </time>
  );
}

type ModalProps = { title: string; onClose: () => void; children: ComponentChildren };

export function Modal({ title, onClose, children }: ModalProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing it, rather than only removing it, returns the focus to where it was.
    return () => element?.close();
  }, []);
  return (
    <dialog ref={dialog} class="card" aria-label={title} onClose={onClose}>
      <h2>{title}</h2>
      {children}
      <button class="quiet corner" aria-label="Close" onClick={onClose}>
        <Icon name="close" />
      </button>
    </dialog>
  );
}

export type Question = Record<'title' | 'consequence' | 'no' | 'yes', string>;

interface ConfirmProps {
  button: { class: string; part?: string; 'aria-label'?: string; disabled?: boolean };
  question: Question | undefined;
  onConfirm: () => void;
  children: ComponentChildren;
}

/** A button that asks its question, if it has one, before it does something that cannot be undone. */
export function ConfirmButton({ button, question, onConfirm, children }: ConfirmProps) {
  const [asking, setAsking] = useState(false);
  const close = () => setAsking(false);
  const confirm = () => {
    close();
    onConfirm();
  };
  return (
    <>
      <button {...button} onClick={question ? () => setAsking(true) : onConfirm}>
        {children}
      </button>
      {asking && question && (
        <Modal title={question.title} onClose={close}>
          <p>{question.consequence}</p>
          <div class="buttons">
            <button onClick={close}>{question.no}</button>
            <button class="danger" onClick={confirm}>
              {question.yes}
            </button>
          </div>
        </Modal>
      )}
    </>
  );
}
