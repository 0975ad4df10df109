import type { SessionConnection } from '../session/session-connection.ts';
import { Countdown } from '../ui/widgets.tsx';

/** What being offline means for this person. */
export function WhileOffline({ connection }: { connection: SessionConnection }) {
  const { wheelGoesAt, driving } = connection;
  if (wheelGoesAt === undefined) return <>Reconnecting…</>;
  if (!driving) return <>The wheel has gone back to the agent. Reconnecting…</>;
  return (
    <>
      The wheel returns to the agent in <Countdown connection={connection} until={wheelGoesAt} />. Reconnecting…
    </>
  );
}
