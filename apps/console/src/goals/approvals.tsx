import { Countdown } from '../parts/countdown.tsx';
import { Icon } from '../parts/icon.tsx';
import { facilitates, type SessionProps } from '../session/session-props.ts';

export function Approvals({ connection, attempt }: SessionProps) {
  const decides = facilitates(connection);
  return (
    <>
      {connection.state.Confirmations.map(({ ConfirmationID, Reason, ExpiresAt }) => {
        const answer = (Approve: boolean) => () =>
          attempt(connection.call('answerConfirmation', { ConfirmationID, Approve }));
        return (
          <section class="panel call" key={ConfirmationID}>
            <h2>
              <Icon name="shield" /> {decides ? 'Your approval is needed' : 'Waiting for the facilitator'}
            </h2>
            <p>{Reason}</p>
            <div class="buttons">
              <small>
                Denied in <Countdown connection={connection} until={ExpiresAt} />
              </small>
              {decides && <button onClick={answer(false)}>Deny</button>}
              {decides && (
                <button class="primary" onClick={answer(true)}>
                  Approve
                </button>
              )}
            </div>
          </section>
        );
      })}
    </>
  );
}
