import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Icon, type IconName } from '../../ui/icon.tsx';
import { isHidden } from '../../ui/who.ts';
import type { PartProps } from './part.tsx';

export function AddressBar({ stage, connection }: PartProps) {
  const field = useRef<HTMLInputElement>(null);
  const { CurrentUrl, Tabs } = connection.state;
  const [draft, setDraft] = useState<string>();
  const [history, setHistory] = useState({ CanGoBack: false, CanGoForward: false });
  const active = Tabs.find(({ Active }) => Active);
  const { drives } = stage;
  const hidden = isHidden(connection);
  const pending = hidden ? undefined : active?.PendingUrl;
  const address = pending || (hidden || CurrentUrl === 'about:blank' ? '' : CurrentUrl);

  useLayoutEffect(
    () => connection.on('holder', (message) => message.Kind === 'history' && setHistory(message)),
    [connection],
  );
  // What they were typing outlasts an outage, but not their turn.
  useEffect(() => setDraft(undefined), [connection.driving, hidden]);
  useEffect(() => {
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
    [address],
  );

  function finish(): void {
    setDraft(undefined);
    stage.focus();
  }
  function go(event: Event): void {
    event.preventDefault();
    // A refused address stays, to be corrected.
    const Url = field.current?.value.trim();
    if (drives && Url) stage.attempt(connection.call('sendInput', { Kind: 'navigate', Url }).then(finish));
  }
  const button = (label: string, icon: IconName, Kind: 'back' | 'forward' | 'reload' | 'stop', possible = true) => (
    <button
      class="quiet"
      part={`button ${Kind}`}
      aria-label={label}
      title={label}
      disabled={!drives || !possible}
      onClick={() => stage.command({ Kind })}
    >
      <Icon name={icon} />
    </button>
  );
  return (
    <div class="toolbar" part="toolbar" data-drives={drives}>
      {button('Back', 'back', 'back', history.CanGoBack)}
      {button('Forward', 'forward', 'forward', history.CanGoForward)}
      {active?.Loading ? button('Stop loading', 'close', 'stop') : button('Reload', 'reload', 'reload')}
      <form part="address" onSubmit={go}>
        <Icon name={pending ? 'spinner' : hidden || CurrentUrl.startsWith('https:') ? 'lock' : 'globe'} />
        {/* The old page is still showing, and must not pass for the one at this address. */}
        {pending && draft === undefined && <span>Opening</span>}
        <input
          ref={field}
          part="input"
          aria-label="Address"
          placeholder={hidden ? 'Private' : drives ? 'Enter an address' : 'No page yet'}
          value={draft ?? address}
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
