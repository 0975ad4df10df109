import { messageOf } from '@wheelhouse/base';
import type { SessionConnection } from '@wheelhouse/client';
import type { ComponentChildren } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Icon, type IconName } from './icon.tsx';

const TINTS = 6;
const letters = new Intl.Segmenter();

export function Avatar({ name }: { name: string }) {
  const words = name.split(/[\s(]+/).slice(0, 2);
  const initials = words.map((word) => letters.segment(word).containing(0)?.segment).join('');
  const tint = Array.from(name).reduce((sum, letter) => sum + (letter.codePointAt(0) ?? 0), 0) % TINTS;
  return (
    <span class="badge avatar" aria-hidden="true" style={{ '--hue': 20 + (tint * 360) / TINTS }}>
      {initials.toUpperCase()}
    </span>
  );
}

const MARK = new URL('icon.svg', import.meta.url).href;

export function Brand() {
  return (
    <h1 class="brand">
      <img src={MARK} alt="" width="26" height="26" />
      <span>Wheelhouse</span>
    </h1>
  );
}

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

interface Props {
  icon: IconName;
  title: string;
  busy?: boolean;
  children?: ComponentChildren;
}

export function FullPageState({ icon, title, busy = false, children }: Props) {
  return (
    <main class="full-page" aria-busy={busy} aria-live="polite">
      <span class="badge">
        <Icon name={icon} />
      </span>
      <h1>{title}</h1>
      {children}
    </main>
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
  button: { class: string; 'aria-label'?: string; disabled?: boolean };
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

const SHOWN_MS = 12_000;

/** One passing message at a time. `attempt` shows the reason if a call fails. */
export function useToast() {
  const [message, setMessage] = useState<{ text: string }>();
  const say = (text: string) => setMessage({ text });
  const attempt = (call: Promise<unknown>) => {
    setMessage(undefined);
    call.catch((error: unknown) => say(messageOf(error)));
  };
  useEffect(() => {
    const timer = setTimeout(() => setMessage(undefined), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [message]);
  const toast = message && (
    <div class="toast" role="alert">
      <span>{message.text}</span>
      <button class="quiet" aria-label="Dismiss" onClick={() => setMessage(undefined)}>
        <Icon name="close" />
      </button>
    </div>
  );
  return { toast, say, attempt };
}

export function EndSession({ label, onEnd }: { label: string; onEnd: () => void }) {
  const consequence = 'The browser closes for everyone, the agent included, and the links stop working.';
  const question = { title: 'End this session?', consequence, no: 'Keep going', yes: 'End for everyone' };
  return (
    <ConfirmButton button={{ class: 'collapsing', 'aria-label': label }} question={question} onConfirm={onEnd}>
      <Icon name="power" />
      <span>End</span>
    </ConfirmButton>
  );
}
