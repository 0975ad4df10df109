import { roleMay, type ControlChange } from '@wheelhouse/base';
import type { SessionConnection } from '@wheelhouse/client';
import { Icon } from './parts/icon.tsx';
import { isFacilitator, isHidden, isMe, type SessionProps } from './parts/session.ts';
import { ConfirmButton, Countdown, type Question } from './parts/widgets.tsx';

const CONTROL_LOSSES: Partial<Record<ControlChange, string>> = {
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
export function announceControlLoss(connection: SessionConnection, say: (text: string) => void): () => void {
  let drove = connection.driving;
  return connection.on('event', (event) => {
    if (event.Type !== 'control') return;
    const loss = isMe(connection, event.Who) && !isMe(connection, event.By) ? CONTROL_LOSSES[event.Change] : undefined;
    const passedOn = drove && event.Change === 'granted' && !isMe(connection, event.By);
    if (loss) say(loss);
    else if (passedOn) say(`${event.Holder?.Name} has the wheel now.`);
    drove = isMe(connection, event.Holder);
  });
}

interface Choice {
  label: string;
  quiet?: boolean;
  /** Asked first. */
  question?: Question;
  choose: () => Promise<unknown>;
}

/** What this person can do about the wheel just now. */
function controlChoices(connection: SessionConnection): { hint: string; choices: Choice[] } {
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
  if (isFacilitator(connection)) {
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
  const set = (label: string, Private: boolean, question?: Question) => [
    { label, quiet: true, question, choose: () => connection.call('setPrivate', { Private }) },
  ];
  if (!PrivateTo) return connection.driving ? set('Go private', true) : [];
  if (isMe(connection, PrivateTo)) return set('Show the page', false);
  if (!isFacilitator(connection) || PrivateTo.ParticipantID === Holder?.ParticipantID) return [];
  return set('Show the page', false, {
    title: `Show ${PrivateTo.Name}'s private page?`,
    consequence:
      'Everyone here, the agent and any recording will see the page as they left it. What they typed stays masked, but the page may show their account. The timeline will say that you showed it.',
    no: 'Keep it private',
    yes: 'Show it to everyone',
  });
}

export function DriverBar({ connection, attempt }: SessionProps) {
  const { PrivateTo, Holder, Away, Goal } = connection.state;
  const { kind, headline } = driverOf(connection);
  const { hint, choices } = controlChoices(connection);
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
          {buttons.map(({ label, quiet, question, choose }) => (
            <ConfirmButton
              key={label}
              button={{ class: quiet ? '' : 'primary', disabled: connection.status !== 'open' }}
              question={question}
              onConfirm={() => attempt(choose())}
            >
              {label}
            </ConfirmButton>
          ))}
        </div>
      )}
    </section>
  );
}

/** Why the agent wants a person. It stays while they drive, to say what is needed. */
export function HelpRequest({ connection, attempt }: SessionProps) {
  const { Help, Holder } = connection.state;
  if (Help === null) return null;
  return (
    <section class="panel call">
      <h2>
        <Icon name="help" /> The agent asks for help
      </h2>
      <p>{Help}</p>
      {isFacilitator(connection) && !Holder && (
        <div class="buttons">
          <button onClick={() => attempt(connection.call('grantControl', { To: 'Agent' }))}>Let it carry on</button>
        </div>
      )}
    </section>
  );
}
