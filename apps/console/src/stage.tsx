import type { SessionConnection, WheelhouseView } from '@wheelhouse/client';
import { h } from 'preact';

interface StageProps {
  connection: SessionConnection;
  onPicture: (picture: Pick<WheelhouseView, 'live' | 'path'>) => void;
}

/** The shared browser: who drives it, its tabs, its address and its picture. */
export function Stage({ connection, onPicture }: StageProps) {
  const onpicture = ({ target }: Event) => {
    const { live, path } = target as WheelhouseView;
    onPicture({ live, path });
  };
  return (
    <section class="stage" aria-label="The shared browser">
      {h('wheelhouse-bar', null)}
      {h('wheelhouse-tabs', null)}
      {h('wheelhouse-address', null)}
      {h('wheelhouse-view', { connection, onpicture })}
    </section>
  );
}
