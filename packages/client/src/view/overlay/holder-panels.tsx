// What only the person driving is shown.
import { useEffect, useRef } from 'preact/hooks';
import { saveDownload } from '../save-file.ts';
import type { Panel, Steering } from '../steering.ts';
import { Buttons } from './answering.tsx';
import { Choices } from './choices.tsx';
import { Card, Popup } from './frames.tsx';

const NOTICE_MS = 10_000;

function ContextMenu({ menu, steering }: { menu: Extract<Panel, { Kind: 'menu' }>; steering: Steering }) {
  const { Link, Selection, Editable, X, Y } = menu;
  const shortcut = (Key: string) => () => steering.send({ Kind: 'key', Key, Modifiers: ['Control'] });
  const isPlain = !Link && !Selection && !Editable;
  const offers: [label: string, applies: unknown, choose: () => unknown][] = [
    ['Open link in a new tab', Link, () => steering.submit({ Kind: 'new-tab', Url: Link })],
    ['Copy link address', Link, () => steering.copy(Link ?? '')],
    ['Cut', Selection && Editable, shortcut('x')],
    ['Copy', Selection, shortcut('c')],
    ['Paste', Editable, () => steering.paste()],
    ['Back', isPlain, () => steering.submit({ Kind: 'back' })],
    ['Forward', isPlain, () => steering.submit({ Kind: 'forward' })],
    ['Reload', isPlain, () => steering.submit({ Kind: 'reload' })],
    ['Select all', !Link, shortcut('a')],
  ];
  const items = offers.filter(([, applies]) => applies);
  const close = () => steering.open(undefined);
  const choose = (index: number) => {
    close();
    items[index]?.[2]();
  };
  return (
    <Popup
      label="Menu"
      box={{ X, Y, Width: 0, Height: 0 }}
      viewport={steering.connection.state.Viewport}
      onDismiss={close}
    >
      <Choices kind="menu" label="Page" options={items.map(([Label]) => ({ Label }))} onChoose={choose} />
    </Popup>
  );
}

export function HolderPanel({ panel, steering }: { panel: Panel; steering: Steering }) {
  const text = useRef<HTMLTextAreaElement>(null);
  const close = () => steering.open(undefined);
  if (panel.Kind === 'menu') return <ContextMenu menu={panel} steering={steering} />;
  if (panel.Kind === 'copy') {
    return (
      <Card label="Copy this text" onDismiss={close} onSubmit={close}>
        <p>Your browser did not let the page reach your clipboard, so copy it from here.</p>
        <textarea aria-label="Copied text" rows={4} readOnly value={panel.Text} data-first />
        <Buttons action="Done" />
      </Card>
    );
  }
  const paste = () => {
    steering.send({ Kind: 'paste', Text: text.current?.value ?? '' });
    close();
  };
  return (
    <Card label="Paste into the page" onDismiss={close} onSubmit={paste}>
      <p>Your browser did not let the page read your clipboard, so paste here first.</p>
      <textarea ref={text} aria-label="Text to paste" rows={4} data-first />
      <Buttons action="Paste" onCancel={close} />
    </Card>
  );
}

export function Notice({ notice, steering }: { notice: NonNullable<Steering['notice']>; steering: Steering }) {
  const { text, download } = notice;
  const close = () => steering.say(undefined);
  useEffect(() => {
    const timer = download ? undefined : setTimeout(close, NOTICE_MS);
    return () => clearTimeout(timer);
  }, [notice]);
  return (
    <div class="notice" part="notice" role="status">
      <span>{text}</span>
      {download && (
        <button
          class="primary"
          onClick={() => void steering.attempt(saveDownload(steering.connection, download).then(close))}
        >
          Save
        </button>
      )}
      <button onClick={close}>Dismiss</button>
    </div>
  );
}
