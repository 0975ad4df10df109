import type { PageDialog } from '@wheelhouse/base';
import { useRef } from 'preact/hooks';
import { Buttons, Waiting, type Audience } from './answering.tsx';
import { Card } from './frames.tsx';

/** The page's own alert, confirm or prompt. */
export function DialogCard({ dialog, state, steering }: Audience & { dialog: PageDialog }) {
  const text = useRef<HTMLInputElement>(null);
  const answer = (Accept: boolean) => void steering?.submit({ Kind: 'dialog', Accept, Text: text.current?.value });
  const cancel = steering && (() => answer(false));
  const leaving = dialog.Kind === 'beforeunload';
  const asksForText = dialog.Kind === 'prompt';
  return (
    <Card label={leaving ? 'Leave this page?' : 'The page says'} onDismiss={cancel} onSubmit={() => answer(true)}>
      <p class="words">{leaving ? 'Changes may not be saved.' : dialog.Message}</p>
      {steering && asksForText && (
        <input ref={text} aria-label="Your answer" defaultValue={dialog.DefaultText} data-first />
      )}
      {steering ? (
        <Buttons
          action={leaving ? 'Leave' : 'OK'}
          onCancel={dialog.Kind === 'alert' ? undefined : cancel}
          first={!asksForText}
        />
      ) : (
        <Waiting state={state} />
      )}
    </Card>
  );
}
