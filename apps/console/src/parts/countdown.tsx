import type { SessionConnection } from '@wheelhouse/client';
import { useEffect, useState } from 'preact/hooks';

/** Screen readers are spared the ticking. */
export function Countdown({ connection, until }: { connection: SessionConnection; until: number }) {
  const [now, setNow] = useState(connection.serverTime);
  useEffect(() => {
    const timer = setInterval(() => setNow(connection.serverTime), 500);
    return () => clearInterval(timer);
  }, [connection]);
  const seconds = Math.max(0, Math.round((until - now) / 1000));
  return (
    <time aria-live="off">
      {Math.floor(seconds / 60)}:{String(seconds % 60).padStart(2, '0')}
    </time>
  );
}
