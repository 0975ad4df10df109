import { roleMay } from '@wheelhouse/base';
import type { SessionConnection } from '../../session/session-connection.ts';
import { driverOf } from '../../ui/driver.ts';
import { Icon } from '../../ui/icon.tsx';
import { isFacilitator, isHidden, isMe } from '../../ui/who.ts';
import { ConfirmButton, Countdown, type Question } from '../../ui/widgets.tsx';
import { WhileOffline } from '../offline.tsx';
import type { PartProps } from './part.tsx';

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

function Hint({ connection, usual }: { connection: SessionConnection; usual: string }) {
  const { PrivateTo, Holder, Away, Goal } = connection.state;
  const away = Away.find(({ ParticipantID }) => ParticipantID === Holder?.ParticipantID);
  if (connection.reason) return null;
  if (connection.status !== 'open') return <WhileOffline connection={connection} />;
  if (Goal?.Stopping)
    return <span class="warning">Stopping… The provider's agent has not confirmed it yet, and may still act.</span>;
  if (away && !connection.driving) {
    return (
      <>
        Their connection dropped. The wheel returns to the agent in{' '}
        <Countdown connection={connection} until={away.Until} />.
      </>
    );
  }
  if (!PrivateTo || PrivateTo.ParticipantID === Holder?.ParticipantID) return <>{usual}</>;
  const who = isHidden(connection) ? `${PrivateTo.Name} or a facilitator shows` : 'you show';
  return <>The page stays private until {who} it again.</>;
}

/** The second click of a double-click would land on whichever button has taken the first one's place. */
const ignoreSecondClick = (event: MouseEvent) => event.detail > 1 && event.stopPropagation();

export function DriverBar({ stage, connection }: PartProps) {
  const { kind, headline } = driverOf(connection);
  const { hint, choices } = controlChoices(connection);
  const buttons = [
    ...privacyChoices(connection).map((choice) => ({ ...choice, part: 'button private-button' })),
    ...choices.map((choice) => ({ ...choice, part: 'button wheel-button' })),
  ];
  const usualIcon = connection.state.PrivateTo ? 'lock' : kind === 'agent' ? 'agent' : 'wheel';
  return (
    <section part="bar" aria-label="Who is driving">
      <span class="badge" part="badge">
        <Icon name={kind === 'unknown' ? 'alert' : usualIcon} />
      </span>
      <div class="words" role="status">
        <h2 part="headline">{headline}</h2>
        <p part="hint">
          <Hint connection={connection} usual={hint} />
        </p>
      </div>
      {buttons.length > 0 && !connection.reason && (
        <div class="buttons" onClickCapture={ignoreSecondClick}>
          {buttons.map(({ label, part, quiet, question, choose }) => (
            <ConfirmButton
              key={label}
              button={{ class: quiet ? '' : 'primary', part, disabled: connection.status !== 'open' }}
              question={question}
              onConfirm={() => stage.attempt(choose())}
            >
              {label}
            </ConfirmButton>
          ))}
        </div>
      )}
    </section>
  );
}
