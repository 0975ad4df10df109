import { messageOf } from '@wheelhouse/base';
import { useEffect, useState } from 'preact/hooks';
import { Icon } from './icon.tsx';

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
