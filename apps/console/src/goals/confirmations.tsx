import { mayAnswer, type Confirmation, type PageControl } from '@wheelhouse/base';
import type { SessionConnection } from '@wheelhouse/client';
import { useEffect, useState } from 'preact/hooks';
import { Icon } from '../parts/icon.tsx';
import type { SessionProps } from '../parts/session.ts';
import { Countdown } from '../parts/widgets.tsx';
import { AnswerBox } from './answer-box.tsx';

/** A new question takes the place of the last, so a click that was meant for that one must not approve it. */
const ARMING_MS = 700;

export const decides = ({ identity, state }: SessionConnection): boolean => mayAnswer(identity.Role, state);

/** Says why a question has gone that nobody answered. Returns the function that unsubscribes. */
export function announceWithdrawal(connection: SessionConnection, say: (text: string) => void): () => void {
  return connection.on('event', (event) => {
    if (event.Type === 'confirmation' && event.Answer?.Outdated && decides(connection))
      say('The request for approval was withdrawn, because the page changed.');
  });
}

/** Wheelhouse read these from the page, so no model has had a say in them. */
function ControlFacts({ control: { Name, Amount, Amounts, Context, Site } }: { control: PageControl }) {
  const facts = Object.entries({ Press: Name, Amount, Amounts: Amounts?.join(' · '), In: Context, Site }).filter(
    ([, value]) => value,
  );
  return (
    <dl class="control" aria-label="What the page says">
      {facts.map(([label, value]) => (
        <div key={label} data-fact={label}>
          <dt>{label}</dt>
          <dd dir="auto">{value}</dd>
        </div>
      ))}
    </dl>
  );
}

function titleOf(connection: SessionConnection, { NeedsAnswer }: Confirmation): string {
  if (decides(connection)) return NeedsAnswer ? 'The agent has a question' : 'Your approval is needed';
  if (NeedsAnswer) return 'Waiting for an answer';
  return mayAnswer('Participant', connection.state) ? 'Waiting for approval' : 'Waiting for the facilitator';
}

function OpenConfirmation({ confirmation, connection, attempt }: SessionProps & { confirmation: Confirmation }) {
  const { ConfirmationID, Reason, Control, NeedsAnswer, ExpiresAt } = confirmation;
  const [isArmed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), ARMING_MS);
    return () => clearTimeout(timer);
  }, []);
  const answer = (said: { Approve: boolean } | { Answer: string }) =>
    attempt(connection.call('answerConfirmation', { ConfirmationID, ...said }));
  const mayDecide = decides(connection);
  return (
    <section class="panel call">
      <h2>
        <Icon name={NeedsAnswer ? 'help' : 'shield'} /> {titleOf(connection, confirmation)}
      </h2>
      {Control && <ControlFacts control={Control} />}
      <p class={Control && 'empty'}>{Reason}</p>
      {mayDecide && NeedsAnswer && <AnswerBox onAnswer={(Answer) => answer({ Answer })} />}
      <div class="buttons">
        <small>
          {NeedsAnswer ? 'Expires' : 'Denied'} in <Countdown connection={connection} until={ExpiresAt} />
        </small>
        {mayDecide && <button onClick={() => answer({ Approve: false })}>{NeedsAnswer ? 'Decline' : 'Deny'}</button>}
        {mayDecide && !NeedsAnswer && (
          <button class="primary" disabled={!isArmed} onClick={() => answer({ Approve: true })}>
            Approve
          </button>
        )}
      </div>
    </section>
  );
}

export function OpenConfirmations(props: SessionProps) {
  return (
    <>
      {props.connection.state.Confirmations.map((confirmation) => (
        <OpenConfirmation key={confirmation.ConfirmationID} confirmation={confirmation} {...props} />
      ))}
    </>
  );
}
