import type { SessionEvent } from '@wheelhouse/base';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { SessionConnection } from '../../socket/session-connection.ts';
import { share } from './frames.tsx';

/** Where the agent last aimed, with an outline of the element there that soon fades. */
export function AgentCursor({ connection }: { connection: SessionConnection }) {
  const [aim, setAim] = useState<Extract<SessionEvent, { Type: 'aim' }> & { url: string }>();
  useLayoutEffect(
    () =>
      connection.on('event', (event) => event.Type === 'aim' && setAim({ ...event, url: connection.state.CurrentUrl })),
    [connection],
  );
  if (!aim) return null;
  const { Viewport, CurrentUrl } = connection.state;
  const { Width, Height } = Viewport;
  const { X, Y, Box, Sequence } = aim;
  const place = (x: number, y: number) => ({ left: share(x, Width), top: share(y, Height) });
  return (
    <div aria-hidden="true">
      {Box && aim.url === CurrentUrl && (
        <div
          key={Sequence}
          class="aim"
          part="agent-target"
          style={{ ...place(Box.X, Box.Y), width: share(Box.Width, Width), height: share(Box.Height, Height) }}
        />
      )}
      <div key="cursor" class="cursor" part="agent-cursor" style={place(X, Y)} data-flipped={X > Width * 0.85}>
        <svg viewBox="0 0 20 20">
          <path d="M1 1l6.5 17 2.8-7.7L18 7.5z" />
        </svg>
        <span>Agent</span>
      </div>
    </div>
  );
}
