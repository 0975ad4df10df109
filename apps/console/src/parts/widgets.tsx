import { messageOf, plainWordsOf } from '@wheelhouse/base';
import { Technical } from './technical.tsx';
import { ConfirmButton } from '@wheelhouse/client/ui';
import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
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

export { ConfirmButton, Countdown, Modal, type Question } from '@wheelhouse/client/ui';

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

const SHOWN_MS = 12_000;

/** One passing message at a time. `attempt` shows the reason if a call fails, and `showsCauses` offers its details. */
export function useToast(showsCauses = false) {
  const [message, setMessage] = useState<{ text: string; cause?: string }>();
  const say = (text: string) => setMessage({ text });
  const attempt = (call: Promise<unknown>) => {
    setMessage(undefined);
    call.catch((error: unknown) => setMessage({ text: plainWordsOf(error), cause: messageOf(error) }));
  };
  useEffect(() => {
    const timer = setTimeout(() => setMessage(undefined), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [message]);
  const toast = message && (
    <div class="toast" role="alert">
      <div>
        {message.text}
        {showsCauses && message.cause !== message.text && <Technical text={message.cause} />}
      </div>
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
