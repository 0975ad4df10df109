import { roleMay } from '@wheelhouse/base';
import type { SessionConnection } from '@wheelhouse/client';
import { Countdown } from '../parts/countdown.tsx';
import { Icon } from '../parts/icon.tsx';
import { facilitates, isHidden, isMe, type SessionProps } from '../session/session-props.ts';
import { driverOf } from './driver.ts';

interface Choice {
  label: string;
  quiet?: boolean;
  choose: () => Promise<unknown>;
}

/** What this person can do about the wheel just now. */
function wheelOffer(connection: SessionConnection): { hint: string; choices: Choice[] } {
  const { state, identity } = connection;
  const letGo = () => connection.call('yieldControl');
  if (connection.driving) {
    const hint = state.PrivateTo
      ? 'Only you can see the page. Handing back shows it again.'
      : matchMedia('(pointer: coarse)').matches
        ? 'Tap, swipe and pinch the page as usual. The agent waits.'
        : 'Your mouse and keyboard control the page. The agent waits.';
    return { hint, choices: [{ label: 'Hand back', choose: letGo }] };
  }
  if (state.ControlMode !== 'Collaborative') return { hint: 'Only the agent drives in this session.', choices: [] };
  if (facilitates(connection)) {
    const take = { label: 'Take the wheel', choose: () => connection.call('takeControl') };
    const reclaim = () => connection.call('grantControl', { To: 'Agent' });
    return state.Holder
      ? {
          hint: 'The agent waits until the wheel comes back.',
          choices: [{ label: 'Return to the agent', quiet: true, choose: reclaim }, take],
        }
      : { hint: 'You can take over at any moment.', choices: [take] };
  }
  if (!roleMay(identity.Role, ['Participant'])) return { hint: 'You are watching.', choices: [] };
  const ahead = state.Requests.findIndex((person) => isMe(connection, person));
  if (ahead < 0) {
    const atOnce = state.AutoGrant === 'when-free' || (state.AutoGrant === 'on-help' && state.Help !== null);
    return {
      hint: atOnce ? 'Ask, and it is yours once nobody else has it.' : 'Ask, and the facilitator can let you drive.',
      choices: [{ label: 'Ask for the wheel', choose: () => connection.call('requestControl') }],
    };
  }
  return {
    hint: `You have asked for the wheel. ${ahead === 0 ? 'You are first in line.' : `${ahead} ahead of you.`}`,
    choices: [{ label: 'Cancel request', quiet: true, choose: letGo }],
  };
}

function privacyChoices(connection: SessionConnection): Choice[] {
  const { PrivateTo, Holder } = connection.state;
  const set = (label: string, Private: boolean) => [
    { label, quiet: true, choose: () => connection.call('setPrivate', { Private }) },
  ];
  if (!PrivateTo) return connection.driving ? set('Go private', true) : [];
  const isInUse = PrivateTo.ParticipantID === Holder?.ParticipantID;
  return isMe(connection, PrivateTo) || (facilitates(connection) && !isInUse) ? set('Show the page', false) : [];
}

export function DriverBar({ connection, attempt }: SessionProps) {
  const { PrivateTo, Holder, Away, Goal } = connection.state;
  const { kind, headline } = driverOf(connection);
  const { hint, choices } = wheelOffer(connection);
  const away = Away.find(({ ParticipantID }) => ParticipantID === Holder?.ParticipantID);
  const leftPrivate = PrivateTo && PrivateTo.ParticipantID !== Holder?.ParticipantID;
  const buttons = [...privacyChoices(connection), ...choices];
  return (
    <section class="driver-bar" aria-label="Who is driving">
      <span class="badge">
        <Icon name={PrivateTo ? 'lock' : kind === 'agent' ? 'agent' : 'wheel'} />
      </span>
      <div class="words" role="status">
        <h2>{headline}</h2>
        {Goal?.Stopping ? (
          <p class="warning">Stopping… The provider's agent has not confirmed it yet, and may still act.</p>
        ) : away && !connection.driving ? (
          <p>
            Their connection dropped. The wheel returns to the agent in{' '}
            <Countdown connection={connection} until={away.Until} />.
          </p>
        ) : leftPrivate ? (
          <p>
            The page stays private until{' '}
            {isHidden(connection) ? `${PrivateTo.Name} or a facilitator shows` : 'you show'} it again.
          </p>
        ) : (
          <p>{hint}</p>
        )}
      </div>
      {buttons.length > 0 && (
        <div class="buttons">
          {buttons.map(({ label, quiet, choose }) => (
            <button
              key={label}
              class={quiet ? '' : 'primary'}
              disabled={connection.status !== 'open'}
              onClick={() => attempt(choose())}
            >
              {label}
            </button>
          ))}
        </div>
      )}
    </section>
  );
}
