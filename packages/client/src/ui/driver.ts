import type { ControlChange } from '@wheelhouse/base';
import type { SessionConnection } from '../session/session-connection.ts';
import { isMe } from './who.ts';

/** Who is driving, as far as this person can know. */
export function driverOf(connection: SessionConnection): {
  kind: 'agent' | 'you' | 'other' | 'unknown';
  headline: string;
} {
  const { status, state, driving } = connection;
  const { Holder, PrivateTo, Help } = state;
  const manner = PrivateTo && PrivateTo.ParticipantID === Holder?.ParticipantID ? ' in private' : '';
  if (status === 'reconnecting') return { kind: 'unknown', headline: 'You are offline' };
  if (status === 'ended') return { kind: 'unknown', headline: 'This session has ended' };
  if (status === 'closed') return { kind: 'unknown', headline: 'You are no longer in this session' };
  if (driving) return { kind: 'you', headline: `You are driving${manner}` };
  if (Holder) return { kind: 'other', headline: `${Holder.Name} is driving${manner}` };
  if (PrivateTo) return { kind: 'agent', headline: 'The agent is waiting for the page' };
  return { kind: 'agent', headline: Help === null ? 'The agent is driving' : 'The agent needs a person' };
}

const CONTROL_LOSSES: Partial<Record<ControlChange, string>> = {
  declined: 'The facilitator declined your request for the wheel.',
  reclaimed: 'The facilitator returned the wheel to the agent.',
  dropped: 'You were offline for too long, so the wheel went back to the agent.',
  idle: 'You had not used the wheel for a while, so it went back to the agent.',
};

/** Says why, whenever this person loses the wheel or their place without choosing to. Returns what stops it. */
export function announceControlLoss(
  connection: SessionConnection,
  say: (text: string, change: ControlChange) => void,
): () => void {
  let drove = connection.driving;
  return connection.on('event', (event) => {
    if (event.Type !== 'control') return;
    const loss = isMe(connection, event.Who) && !isMe(connection, event.By) ? CONTROL_LOSSES[event.Change] : undefined;
    const passedOn = drove && event.Change === 'granted' && !isMe(connection, event.By);
    if (loss) say(loss, event.Change);
    else if (passedOn) say(`${event.Holder?.Name} has the wheel now.`, event.Change);
    drove = isMe(connection, event.Holder);
  });
}
