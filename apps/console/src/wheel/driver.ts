import type { ControlChange } from '@wheelhouse/base';
import type { SessionConnection } from '@wheelhouse/client';
import { isMe } from '../session/session-props.ts';

const SETBACKS: Partial<Record<ControlChange, string>> = {
  declined: 'The facilitator declined your request for the wheel.',
  reclaimed: 'The facilitator returned the wheel to the agent.',
  dropped: 'You were offline for too long, so the wheel went back to the agent.',
  idle: 'You had not used the wheel for a while, so it went back to the agent.',
};

export function driverOf({ state, driving }: SessionConnection): { kind: 'agent' | 'you' | 'other'; headline: string } {
  const { Holder, PrivateTo, Help } = state;
  const manner = PrivateTo && PrivateTo.ParticipantID === Holder?.ParticipantID ? ' in private' : '';
  if (driving) return { kind: 'you', headline: `You are driving${manner}` };
  if (Holder) return { kind: 'other', headline: `${Holder.Name} is driving${manner}` };
  if (PrivateTo) return { kind: 'agent', headline: 'The agent is waiting for the page' };
  return { kind: 'agent', headline: Help === null ? 'The agent is driving' : 'The agent needs a person' };
}

/** Says why, whenever this person loses the wheel or their place without choosing to. Returns what stops it. */
export function followSetbacks(connection: SessionConnection, say: (text: string) => void): () => void {
  let drove = connection.driving;
  return connection.on('event', (event) => {
    if (event.Type !== 'control') return;
    const setback = isMe(connection, event.Who) && !isMe(connection, event.By) ? SETBACKS[event.Change] : undefined;
    const passedOn = drove && event.Change === 'granted' && !isMe(connection, event.By);
    if (setback) say(setback);
    else if (passedOn) say(`${event.Holder?.Name} has the wheel now.`);
    drove = isMe(connection, event.Holder);
  });
}
