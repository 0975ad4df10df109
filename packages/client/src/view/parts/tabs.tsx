import { useLayoutEffect, useRef } from 'preact/hooks';
import { Icon } from '../../ui/icon.tsx';
import { isHidden } from '../../ui/who.ts';
import { FitButton } from './fit-button.tsx';
import type { PartProps } from './part.tsx';

/** Not `scrollIntoView`, which would also scroll the app around the tabs. */
function revealActive(list: HTMLElement): void {
  const tab = list.querySelector<HTMLElement>('[data-active=true]');
  if (!tab) return;
  const least = tab.offsetLeft + tab.offsetWidth - list.clientWidth;
  list.scrollLeft = Math.min(Math.max(list.scrollLeft, least), tab.offsetLeft);
}

export function Tabs({ stage, connection }: PartProps) {
  const list = useRef<HTMLOListElement>(null);
  const { drives } = stage;
  const tabs = isHidden(connection) ? [] : connection.state.Tabs;
  useLayoutEffect(() => {
    const element = list.current;
    if (!element) return undefined;
    const observer = new ResizeObserver(() => revealActive(element));
    observer.observe(element);
    revealActive(element);
    return () => observer.disconnect();
  }, [tabs.find(({ Active }) => Active)?.Tab, tabs.length]);
  // A mouse's wheel is the only way that it has to reach the other tabs.
  const scroll = (event: WheelEvent) => {
    const element = list.current;
    if (!element || event.ctrlKey || element.scrollWidth <= element.clientWidth) return;
    event.preventDefault();
    element.scrollLeft += event.deltaX || event.deltaY;
  };

  return (
    <nav part="tabs" aria-label="Tabs">
      <ol ref={list} onWheel={scroll}>
        {tabs.map(({ Tab, Title, Url, PendingUrl, Active, Loading }) => {
          const isBlank = Url === 'about:blank' && (!Title || Title === Url);
          const title = isBlank ? PendingUrl || 'New tab' : Title || Url;
          return (
            <li key={Tab} part={Active ? 'tab active-tab' : 'tab'} data-active={Active}>
              <button
                class="tab"
                title={title}
                aria-current={Active}
                aria-disabled={!drives}
                onClick={() => drives && stage.command({ Kind: 'switch-tab', Tab })}
              >
                <Icon name={Loading ? 'spinner' : 'globe'} />
                <span>{title}</span>
              </button>
              {drives && (
                <button
                  class="quiet"
                  part="button close-tab"
                  aria-label={`Close ${title}`}
                  onClick={() => stage.command({ Kind: 'close-tab', Tab })}
                >
                  <Icon name="close" />
                </button>
              )}
            </li>
          );
        })}
      </ol>
      {drives && (
        <button
          class="quiet"
          part="button new-tab"
          aria-label="Open a new tab"
          onClick={() => stage.command({ Kind: 'new-tab' })}
        >
          <Icon name="plus" />
        </button>
      )}
      <FitButton stage={stage} />
      {/* It keeps its room, or the tabs would move from under the press that takes the focus. */}
      {drives && (
        <small part="hint" style={{ visibility: stage.host.matches(':focus-within') ? undefined : 'hidden' }}>
          Shift+Esc leaves the page
        </small>
      )}
    </nav>
  );
}
