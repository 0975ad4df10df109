import type { RemoteBrowserHumanInput } from '@wheelhouse/base';
import type { PicturePath, WheelhouseView } from '@wheelhouse/client';
import { h } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { isHidden, type SessionProps } from '../session/session-props.ts';
import { FitButton } from './fit-button.tsx';
import { TabStrip } from './tab-strip.tsx';
import { Toolbar } from './toolbar.tsx';

/** The shared browser: its tabs, its address and its picture. */
export function Stage({ connection, attempt, onPath }: SessionProps & { onPath: (path?: PicturePath) => void }) {
  const view = useRef<WheelhouseView>(null);
  const { Tabs, PrivateTo, Viewport } = connection.state;
  const hidden = isHidden(connection);
  const drives = connection.driving && connection.status === 'open' && !hidden;
  const toPage = () => view.current?.focus();
  // Whichever button brought this about, the next key is meant for the page.
  useLayoutEffect(() => (drives ? toPage() : undefined), [drives, PrivateTo === null]);
  const send = (input: RemoteBrowserHumanInput) => {
    attempt(connection.call('sendInput', input));
    toPage();
  };
  const controls = { send: drives ? send : undefined };

  return (
    <section class="stage" aria-label="The shared browser">
      <TabStrip tabs={hidden ? [] : Tabs} {...controls}>
        {drives && <FitButton viewport={Viewport} send={send} />}
      </TabStrip>
      <Toolbar connection={connection} attempt={attempt} onDone={toPage} {...controls} />
      {h('wheelhouse-view', { ref: view, connection, onpicture: () => onPath(view.current?.path) })}
    </section>
  );
}
