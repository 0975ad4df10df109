import { report, turn } from './listening.ts';

/** The browser tells of a new title late or never, and no action of the agent's is there to read it. */
export function watchTitle(): void {
  if (window !== top) return;
  let told = '';
  const check = () => {
    if (document.head) observer.observe(document.head, { subtree: true, childList: true, characterData: true });
    if (document.title !== told) report({ kind: 'title', title: (told = document.title).slice(0, 300) });
  };
  const observer = new MutationObserver(check);
  turn.signal.addEventListener('abort', () => observer.disconnect());
  addEventListener('DOMContentLoaded', check, { signal: turn.signal });
  check();
}
