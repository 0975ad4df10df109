import type { PagePrompt, SessionEvent } from '@wheelhouse/base';
import type { FunctionComponent } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { SessionConnection } from '../../session/session-connection.ts';
import type { HolderControls, Panel } from '../input/holder-controls.ts';
import { ClipboardCard, CopyCard, PasteCard } from './clipboard-cards.tsx';
import { FindBar } from './find-bar.tsx';
import { DialogCard, FilesCard, ListPopup, PickerPopup, SignInCard } from './prompts.tsx';
import { Suggestions } from './suggestions.tsx';
import { Choices, Popup, share, type AnswerProps, type PromptProps } from './widgets.tsx';

const PROMPTS = {
  list: ListPopup,
  picker: PickerPopup,
  files: FilesCard,
  clipboard: ClipboardCard,
  'sign-in': SignInCard,
};

function Question({ state, controls }: AnswerProps) {
  const { Dialog, Prompt: prompt } = state;
  if (Dialog) return <DialogCard key={Dialog} dialog={Dialog} state={state} controls={controls} />;
  if (!prompt)
    return controls?.panel ? <HolderPanel key={controls.panel} panel={controls.panel} controls={controls} /> : null;
  // It has no key, since each letter brings a new prompt.
  if (prompt.Kind === 'list' && prompt.Suggests)
    return <Suggestions prompt={prompt} state={state} controls={controls} />;
  // The compiler cannot see that the table gives each kind its own component.
  const Prompt = PROMPTS[prompt.Kind] as FunctionComponent<PromptProps<PagePrompt['Kind']>>;
  return <Prompt key={prompt.PromptID} prompt={prompt} state={state} controls={controls} />;
}

/** All that the view shows besides the picture. */
export function Overlay({
  connection,
  controls,
}: {
  connection: SessionConnection;
  controls: HolderControls | undefined;
}) {
  const { state } = connection;
  return (
    <>
      {controls?.finding.isOpen && <FindBar finding={controls.finding} viewport={state.Viewport} />}
      <div class="page">
        {!state.Holder && <AgentCursor connection={connection} />}
        <Question state={state} controls={controls} />
      </div>
      {controls?.byTouch && controls.inputMode !== 'none' && (
        <button class="keyboard" onClick={() => controls.showKeyboard()}>
          Keyboard
        </button>
      )}
      {controls?.masked.Text && !state.PrivateTo && (
        <p class="masked" part="masked">
          <span class="hint">{controls.masked.Label || 'Typed'}, seen only by you</span>{' '}
          <bdi>{controls.masked.Text}</bdi>
        </p>
      )}
    </>
  );
}

export function Cover({ name }: { name: string }) {
  return (
    <div class="cover" part="cover" role="status">
      <svg viewBox="0 0 24 24" aria-hidden="true">
        <path d="M5 11h14v9H5zm3 0V8a4 4 0 0 1 8 0v3" />
      </svg>
      <strong>The page is private to {name}</strong>
      <span>Nobody else can see it, not even the agent.</span>
    </div>
  );
}

/** Where the agent last aimed, with an outline of the element there that soon fades. */
function AgentCursor({ connection }: { connection: SessionConnection }) {
  const [aim, setAim] = useState<Extract<SessionEvent, { Type: 'aim' }> & { url: string }>();
  useLayoutEffect(
    () =>
      connection.on('event', (event) => event.Type === 'aim' && setAim({ ...event, url: connection.state.CurrentUrl })),
    [connection],
  );
  if (!aim) return null;
  const { Viewport, CurrentUrl } = connection.state;
  const { Width, Height } = Viewport;
  const { X, Y, Box, Sequence } = aim;
  const place = (x: number, y: number) => ({ left: share(x, Width), top: share(y, Height) });
  return (
    <div aria-hidden="true">
      {Box && aim.url === CurrentUrl && (
        <div
          key={Sequence}
          class="aim"
          part="agent-target"
          style={{ ...place(Box.X, Box.Y), width: share(Box.Width, Width), height: share(Box.Height, Height) }}
        />
      )}
      <div key="cursor" class="cursor" part="agent-cursor" style={place(X, Y)} data-flipped={X > Width * 0.85}>
        <svg viewBox="0 0 20 20">
          <path d="M1 1l6.5 17 2.8-7.7L18 7.5z" />
        </svg>
        <span>Agent</span>
      </div>
    </div>
  );
}

function ContextMenu({ menu, controls }: { menu: Extract<Panel, { Kind: 'menu' }>; controls: HolderControls }) {
  const { Link, Selection, Editable, X, Y } = menu;
  const shortcut = (Key: string) => () => controls.send({ Kind: 'key', Key, Modifiers: ['Control'] });
  const isPlain = !Link && !Selection && !Editable;
  const offers: [label: string, applies: unknown, choose: () => unknown, isDisabled?: boolean][] = [
    ['Open link in a new tab', Link, () => controls.submit({ Kind: 'new-tab', Url: Link })],
    ['Copy link address', Link, () => controls.copy({ Text: Link ?? '' })],
    ['Cut', Selection && Editable, shortcut('x')],
    ['Copy', Selection, shortcut('c')],
    ['Paste', Editable, () => controls.paste()],
    ['Back', isPlain, () => controls.submit({ Kind: 'back' }), !controls.history.CanGoBack],
    ['Forward', isPlain, () => controls.submit({ Kind: 'forward' }), !controls.history.CanGoForward],
    ['Reload', isPlain, () => controls.submit({ Kind: 'reload' })],
    ['Select all', !Link, shortcut('a')],
    ['Find in page', isPlain, () => controls.finding.open()],
  ];
  const items = offers.filter(([, applies]) => applies);
  const options = items.map(([Label, , , Disabled]) => ({ Label, Disabled }));
  const close = () => controls.open(undefined);
  const choose = (index: number) => {
    close();
    items[index]?.[2]();
  };
  return (
    <Popup
      label="Menu"
      box={{ X, Y, Width: 0, Height: 0 }}
      viewport={controls.connection.state.Viewport}
      onDismiss={close}
    >
      <Choices kind="menu" label="Page" options={options} onChoose={choose} />
    </Popup>
  );
}

function HolderPanel({ panel, controls }: { panel: Panel; controls: HolderControls }) {
  const close = () => controls.open(undefined);
  if (panel.Kind === 'menu') return <ContextMenu menu={panel} controls={controls} />;
  if (panel.Kind === 'copy') return <CopyCard content={panel} controls={controls} />;
  const paste = (Text: string) => {
    controls.send({ Kind: 'paste', Text });
    close();
  };
  return <PasteCard onPaste={paste} onCancel={close} />;
}
