import type { OpenTab, RemoteBrowserHumanInput } from '@wheelhouse/base';
import type { ComponentChildren } from 'preact';
import { Icon } from '../parts/icon.tsx';

interface Props {
  tabs: readonly OpenTab[];
  /** Absent unless this person drives. */
  send: ((input: RemoteBrowserHumanInput) => void) | undefined;
  children: ComponentChildren;
}

export function TabStrip({ tabs, send, children }: Props) {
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
