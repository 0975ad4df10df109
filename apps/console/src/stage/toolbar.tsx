import type { RemoteBrowserHumanInput } from '@wheelhouse/base';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Icon, type IconName } from '../parts/icon.tsx';
import { isHidden, type SessionProps } from '../session/session-props.ts';

interface Props extends SessionProps {
  send: ((input: RemoteBrowserHumanInput) => void) | undefined;
  /** Gives the keyboard back to the page. */
  onDone: () => void;
}

export function Toolbar({ connection, attempt, send, onDone }: Props) {
  const { CurrentUrl, Tabs } = connection.state;
  const field = useRef<HTMLInputElement>(null);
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
    if (active?.Url === 'about:blank' && !matchMedia('(pointer: coarse)').matches) field.current?.focus();
    const jump = (event: KeyboardEvent) => {
      if (event.key !== 'l' || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      field.current?.focus();
    };
    addEventListener('keydown', jump);
    return () => removeEventListener('keydown', jump);
  }, [drives, active?.Tab]);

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
