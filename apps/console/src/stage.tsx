import type { OpenTab, RemoteBrowserHumanInput, Viewport } from '@wheelhouse/base';
import type { PicturePath, WheelhouseView } from '@wheelhouse/client';
import { h, type ComponentChildren, type RefObject } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Icon, type IconName } from './parts/icon.tsx';
import { isHidden, type SessionProps } from './parts/session.ts';

/** The shared browser: its tabs, its address and its picture. */
export function Stage({ connection, attempt, onPath }: SessionProps & { onPath: (path?: PicturePath) => void }) {
  const view = useRef<WheelhouseView>(null);
  const address = useRef<HTMLInputElement>(null);
  const { Tabs, PrivateTo, Viewport } = connection.state;
  const hidden = isHidden(connection);
  const drives = connection.driving && connection.status === 'open' && !hidden;
  const toPage = () => view.current?.focus();
  // A phone would raise its keyboard over the page.
  const toAddress = () => (matchMedia('(pointer: coarse)').matches ? view : address).current?.focus();
  const hasNoPage = Tabs.length === 1 && Tabs[0]?.Url === 'about:blank';
  // The keyboard moves only when the person presses something: a popup is blank at first too, and may want a password.
  useLayoutEffect(() => (drives ? (hasNoPage ? toAddress : toPage)() : undefined), [drives, PrivateTo === null]);
  const send = (input: RemoteBrowserHumanInput) => {
    attempt(connection.call('sendInput', input));
    (input.Kind === 'new-tab' ? toAddress : toPage)();
  };
  const controls = { send: drives ? send : undefined };

  return (
    <section class="stage" aria-label="The shared browser">
      <TabStrip tabs={hidden ? [] : Tabs} {...controls}>
        {drives && <FitButton viewport={Viewport} send={send} />}
      </TabStrip>
      <Toolbar connection={connection} attempt={attempt} field={address} onDone={toPage} {...controls} />
      {h('wheelhouse-view', { ref: view, connection, onpicture: () => onPath(view.current?.path) })}
    </section>
  );
}

interface TabStripProps {
  tabs: readonly OpenTab[];
  /** Absent unless this person drives. */
  send: ((input: RemoteBrowserHumanInput) => void) | undefined;
  children: ComponentChildren;
}

function TabStrip({ tabs, send, children }: TabStripProps) {
  return (
    <nav class="tabs" aria-label="Tabs">
      <ol>
        {tabs.map(({ Tab, Title, Url, Active, Loading }) => {
          const title = Url === 'about:blank' && (!Title || Title === Url) ? 'New tab' : Title || Url;
          return (
            <li key={Tab} data-active={Active}>
              <button
                class="tab"
                title={title}
                aria-current={Active}
                aria-disabled={!send}
                onClick={() => send?.({ Kind: 'switch-tab', Tab })}
              >
                <Icon name={Loading ? 'spinner' : 'globe'} />
                <span class="name">{title}</span>
              </button>
              {send && (
                <button class="quiet" aria-label={`Close ${title}`} onClick={() => send({ Kind: 'close-tab', Tab })}>
                  <Icon name="close" />
                </button>
              )}
            </li>
          );
        })}
      </ol>
      {send && (
        <button class="quiet" aria-label="Open a new tab" onClick={() => send({ Kind: 'new-tab' })}>
          <Icon name="plus" />
        </button>
      )}
      {children}
      <small class="way-out">Shift+Esc leaves the page</small>
    </nav>
  );
}

interface ToolbarProps extends SessionProps {
  send: ((input: RemoteBrowserHumanInput) => void) | undefined;
  field: RefObject<HTMLInputElement | null>;
  /** Gives the keyboard back to the page. */
  onDone: () => void;
}

function Toolbar({ connection, attempt, send, field, onDone }: ToolbarProps) {
  const { CurrentUrl, Tabs } = connection.state;
  const [draft, setDraft] = useState<string>();
  const [history, setHistory] = useState({ CanGoBack: false, CanGoForward: false });
  const active = Tabs.find(({ Active }) => Active);
  const isBlank = CurrentUrl === 'about:blank';
  const drives = send !== undefined;
  const hidden = isHidden(connection);

  useLayoutEffect(
    () => connection.on('holder', (message) => message.Kind === 'history' && setHistory(message)),
    [connection],
  );
  useEffect(() => {
    setDraft(undefined);
    if (!drives) return undefined;
    const jump = (event: KeyboardEvent) => {
      if (event.key !== 'l' || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      field.current?.focus();
    };
    addEventListener('keydown', jump);
    return () => removeEventListener('keydown', jump);
  }, [drives]);
  // The address of a tab that has just been opened replaces the one that was selected.
  useLayoutEffect(
    () => (draft === undefined && field.current?.matches(':focus') ? field.current.select() : undefined),
    [CurrentUrl],
  );

  function finish(): void {
    setDraft(undefined);
    onDone();
  }
  function go(event: Event): void {
    event.preventDefault();
    // A refused address stays, to be corrected.
    const Url = field.current?.value.trim();
    if (drives && Url) attempt(connection.call('sendInput', { Kind: 'navigate', Url }).then(finish));
  }
  const button = (label: string, icon: IconName, Kind: 'back' | 'forward' | 'reload' | 'stop', possible = true) => (
    <button
      class="quiet"
      aria-label={label}
      title={label}
      disabled={!send || !possible}
      onClick={() => send?.({ Kind })}
    >
      <Icon name={icon} />
    </button>
  );
  return (
    <div class="toolbar" data-drives={drives}>
      {button('Back', 'back', 'back', history.CanGoBack)}
      {button('Forward', 'forward', 'forward', history.CanGoForward)}
      {active?.Loading ? button('Stop loading', 'close', 'stop') : button('Reload', 'reload', 'reload')}
      <form class="address" onSubmit={go}>
        <Icon name={hidden || CurrentUrl.startsWith('https:') ? 'lock' : 'globe'} />
        <input
          ref={field}
          aria-label="Address"
          placeholder={hidden ? 'Private' : drives ? 'Enter an address' : 'No page yet'}
          value={draft ?? (isBlank || hidden ? '' : CurrentUrl)}
          readOnly={!drives}
          inputMode="url"
          enterKeyHint="go"
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          onInput={({ currentTarget }) => setDraft(currentTarget.value)}
          onFocus={({ currentTarget }) => currentTarget.select()}
          onBlur={() => document.hasFocus() && setDraft(undefined)}
          onKeyDown={({ key }) => key === 'Escape' && finish()}
        />
      </form>
    </div>
  );
}

const MIN_SIDE = 320;
/** The rest of the screen is for the bars above the page. */
const SHARE_OF_HEIGHT = 0.6;

interface FitButtonProps {
  viewport: Viewport;
  send: (input: RemoteBrowserHumanInput) => void;
}

/** A desktop page is too small to use on a phone, so its holder can have it laid out for theirs. */
function FitButton({ viewport, send }: FitButtonProps) {
  const [width, setWidth] = useState(innerWidth);
  useEffect(() => {
    const follow = () => setWidth(innerWidth);
    addEventListener('resize', follow);
    return () => removeEventListener('resize', follow);
  }, []);
  const fits = viewport.Width <= Math.max(width, MIN_SIDE);
  const side = (pixels: number) => Math.max(MIN_SIDE, 2 * Math.floor(pixels / 2));
  const mine = () => ({ Width: side(innerWidth), Height: side(innerHeight * SHARE_OF_HEIGHT) });
  return (
    <button class="fit" onClick={() => send({ Kind: 'fit', Viewport: fits ? undefined : mine() })}>
      <Icon name={fits ? 'globe' : 'fit'} /> <span>{fits ? 'Full size' : 'Fit to me'}</span>
    </button>
  );
}
