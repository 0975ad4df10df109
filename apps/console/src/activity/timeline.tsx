import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { Icon } from '../parts/icon.tsx';
import { isFacilitator, type SessionProps } from '../parts/session.ts';
import { Technical } from '../parts/technical.tsx';
import { describeEvents, type Line } from './describe-events.ts';
import { useHistory } from './history.ts';
import { LongText } from './long-text.tsx';

const LINES_AT_A_TIME = 100;
/** How near the end of the list the reader comes before more is added, in pixels. */
const NEAR_END = 800;

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });

function Row({ At, icon, tone, text, by, technical }: Omit<Line, 'key'>) {
  // Thousands of rows may be shown, and an event changes few of them.
  return useMemo(
    () => (
      <li data-tone={tone}>
        <span class="badge">
          <Icon name={icon} />
        </span>
        <div>
          <LongText text={text} />
          <small>
            {by && `${by} · `}
            <time>{clock.format(At)}</time>
          </small>
          <Technical text={technical} />
        </div>
      </li>
    ),
    [At, icon, tone, text, by, technical],
  );
}

export function Timeline({ connection }: SessionProps) {
  const history = useHistory(connection);
  const { events, earlier } = history;
  const list = useRef<HTMLOListElement>(null);
  /** Once the reader has scrolled, the number of the event with the last line shown. */
  const [oldest, setOldest] = useState<number>();
  const lines = useMemo(() => describeEvents(events), [events]);
  const shown = lines.filter(({ Sequence }, index) => index < LINES_AT_A_TIME || Sequence >= (oldest ?? Infinity));

  function follow(): void {
    const { scrollTop = 0, scrollHeight = 0, clientHeight = 0 } = list.current ?? {};
    const next = lines[Math.min(shown.length + LINES_AT_A_TIME, lines.length) - 1];
    if (scrollTop === 0) setOldest(undefined);
    else if (oldest === undefined) setOldest(shown.at(-1)?.Sequence);
    else if (scrollHeight - scrollTop - clientHeight < NEAR_END) setOldest(next?.Sequence);
    // A line's words may depend on the events before it, so more are held than are shown.
    if (lines.length < shown.length + LINES_AT_A_TIME) history.loadEarlier();
    else if (next && oldest === undefined) history.trimBefore(next.Sequence);
  }
  useEffect(follow, [events, earlier, oldest]);

  const isAllShown = shown.length === lines.length && earlier !== 'more';
  return (
    <section class="panel timeline">
      <h2>Activity</h2>
      {isAllShown && lines.length === 0 && <p class="empty">What the agent and people do will appear here.</p>}
      <ol ref={list} tabIndex={lines.length > 0 ? 0 : -1} aria-label="Activity, newest first" onScroll={follow}>
        {shown.map(({ key, technical, ...line }) => (
          <Row key={key} {...line} technical={isFacilitator(connection) ? technical : undefined} />
        ))}
        {!isAllShown && <li class="beginning">Loading earlier activity…</li>}
        {isAllShown && earlier === 'dropped' && <li class="beginning">Earlier activity is no longer kept.</li>}
      </ol>
    </section>
  );
}
