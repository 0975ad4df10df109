import { isGoalOver, type GoalState } from '@wheelhouse/base';
import { useState } from 'preact/hooks';
import { Icon } from '../parts/icon.tsx';
import { isFacilitator, type SessionProps } from '../parts/session.ts';
import { Countdown } from '../parts/widgets.tsx';
import { GOAL_STATUSES } from './goal-status.ts';

const RESUMABLE = new Set<GoalState['Status']>(['Cancelled', 'MaxStepsReached', 'TimeBudgetExceeded']);

function CurrentGoal({ goal, connection, attempt }: SessionProps & { goal: GoalState }) {
  const { GoalID, Goal, Status, StepCount, Progress, Answer, Detail, Replay, Stopping } = goal;
  const isOver = isGoalOver(goal);
  const resume = () =>
    attempt(connection.call('startGoal', { ResumeGoalID: GoalID, Resume: true, OnTakeover: 'resume' }));
  return (
    <div class="current-goal" data-status={Status}>
      <p class="aim" title={Goal}>
        {Goal}
      </p>
      <p class="empty" role="status">
        {isOver ? (Answer ?? Detail) : Status === 'Paused' ? 'It goes on when the wheel comes back.' : Progress}
      </p>
      <div class="buttons">
        <span class="chip">
          {Status === 'Running' && <Icon name="spinner" />}
          {Stopping ? 'Stopping…' : GOAL_STATUSES[Status]}
        </span>
        {Replay && (
          <span class="chip plain" title="It repeats the steps of a recorded run.">
            Replay
          </span>
        )}
        <small>{StepCount > 0 && `${StepCount} ${StepCount === 1 ? 'step' : 'steps'}`}</small>
        {isFacilitator(connection) && !isOver && (
          <button onClick={() => attempt(connection.call('stopGoal', { GoalID }))}>Stop</button>
        )}
        {isFacilitator(connection) && RESUMABLE.has(Status) && <button onClick={resume}>Resume</button>}
      </div>
    </div>
  );
}

function GoalBox({ connection, attempt }: SessionProps) {
  const [text, setText] = useState('');
  function start(event: Event): void {
    event.preventDefault();
    if (text.trim())
      attempt(connection.call('startGoal', { Goal: text, OnTakeover: 'resume' }).then(() => setText('')));
  }
  return (
    <form class="goal-box" onSubmit={start}>
      <textarea
        aria-label="A goal for the agent"
        placeholder="Give the agent a goal…"
        rows={1}
        maxLength={20_000}
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
        onKeyDown={(event) => event.key === 'Enter' && !event.shiftKey && !event.isComposing && start(event)}
      />
      <button class="primary" disabled={!text.trim() || connection.status !== 'open'}>
        Start
      </button>
    </form>
  );
}

export function GoalPanel(props: SessionProps) {
  const { Goal } = props.connection.state;
  const mayStart = isFacilitator(props.connection) && (!Goal || isGoalOver(Goal));
  if (!Goal && !mayStart) return null;
  return (
    <section class="panel goal">
      <h2>Goal</h2>
      {Goal && <CurrentGoal goal={Goal} {...props} />}
      {mayStart && <GoalBox {...props} />}
    </section>
  );
}

export function Approvals({ connection, attempt }: SessionProps) {
  const decides = isFacilitator(connection);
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
