import { WheelhouseError, plainWordsOf, type ClipboardContent } from '@wheelhouse/base';
import { useRef, useState } from 'preact/hooks';
import { readClipboard, writeClipboard } from '../input/clipboard.ts';
import type { HolderControls } from '../input/holder-controls.ts';
import { Buttons, Card, Waiting, dismissHandler, type PromptProps } from './widgets.tsx';

const PICTURE_DENIED = 'Your browser does not let the page put a picture on your clipboard.';

/** For a browser that denied a write to its clipboard. Some allow one only straight after a press, such as this card's. */
export function CopyCard({ content, controls }: { content: ClipboardContent; controls: HolderControls }) {
  const close = () => controls.open(undefined);
  if (content.Png) {
    const copy = () => {
      writeClipboard(content).catch(() => controls.say({ text: PICTURE_DENIED }));
      close();
    };
    return (
      <Card label="Copy this picture?" onDismiss={close} onSubmit={copy}>
        <p>The page has copied a picture, and your browser needs a press to take it.</p>
        <Buttons action="Copy" onCancel={close} first />
      </Card>
    );
  }
  return (
    <Card label="Copy this text" onDismiss={close} onSubmit={close}>
      <p>Your browser did not let the page reach your clipboard, so copy it from here.</p>
      <textarea aria-label="Copied text" rows={4} readOnly value={content.Text} data-first />
      <Buttons action="Done" />
    </Card>
  );
}

/** For a browser that denies reading its clipboard. */
export function PasteCard({ onPaste, onCancel }: { onPaste: (text: string) => void; onCancel?: () => void }) {
  const text = useRef<HTMLTextAreaElement>(null);
  return (
    <Card label="Paste into the page" onDismiss={onCancel} onSubmit={() => onPaste(text.current?.value ?? '')}>
      <p>Your browser did not let the page read your clipboard, so paste here first.</p>
      <textarea ref={text} aria-label="Text to paste" rows={4} data-first />
      <Buttons action="Paste" onCancel={onCancel} />
    </Card>
  );
}

/** Asks whether the page may read the person's clipboard, this once. */
export function ClipboardCard({ prompt, state, controls }: PromptProps<'clipboard'>) {
  const { PromptID, Origin, Rich } = prompt;
  const [isDenied, setDenied] = useState(false);
  const dismiss = dismissHandler(prompt, controls);
  const give = (content: ClipboardContent) => void controls?.submit({ Kind: 'answer-clipboard', PromptID, ...content });
  const fail = (error: unknown) =>
    error instanceof WheelhouseError ? controls?.say({ text: plainWordsOf(error) }) : setDenied(true);
  // Neither a key that was meant for the page nor the rest of a double-click may give consent.
  const allow = ({ detail }: MouseEvent) => detail > 1 || void readClipboard(Rich).then(give, fail);
  if (isDenied && controls) return <PasteCard onPaste={(Text) => give({ Text })} onCancel={dismiss} />;
  return (
    <Card
      label={controls ? 'Let the page read your clipboard?' : 'The page asks for the clipboard'}
      onDismiss={dismiss}
    >
      {controls ? (
        <>
          <p>
            {Origin || 'The page'} gets what you last copied on this device.
            {!state.PrivateTo && ' It may show that to everyone here.'}
          </p>
          <div class="buttons">
            <button type="button" onClick={dismiss} data-first>
              Don't allow
            </button>
            <button type="button" class="primary" onClick={allow}>
              Allow once
            </button>
          </div>
        </>
      ) : (
        <Waiting state={state} />
      )}
    </Card>
  );
}
