import type { SessionEvent } from '@wheelhouse/base';
import { Icon } from '../parts/icon.tsx';
import { describeEvents } from './describe-events.ts';

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });

export function Timeline({ events }: { events: readonly SessionEvent[] }) {
  const entries = describeEvents(events);
  return (
    <section class="panel timeline">
      <h2>Activity</h2>
      {entries.length === 0 && <p class="empty">What the agent and people do will appear here.</p>}
      <ol tabIndex={entries.length > 0 ? 0 : -1} aria-label="Activity, newest first">
        {entries.map(({ Sequence, At, icon, tone, text, by }) => (
          <li key={Sequence} data-tone={tone}>
            <span class="badge">
              <Icon name={icon} />
            </span>
            <div>
              <p title={text}>{text}</p>
              <small>
                {by && `${by} · `}
                <time>{clock.format(At)}</time>
              </small>
            </div>
          </li>
        ))}
      </ol>
    </section>
  );
}
