import type { ComponentChildren } from 'preact';
import { Icon, type IconName } from './icon.tsx';

interface Props {
  icon: IconName;
  title: string;
  busy?: boolean;
  children?: ComponentChildren;
}

export function FullPageState({ icon, title, busy = false, children }: Props) {
  return (
    <main class="full-page" aria-busy={busy} aria-live="polite">
      <span class="badge">
        <Icon name={icon} />
      </span>
      <h1>{title}</h1>
      {children}
    </main>
  );
}
