import { isGoalOver, type GoalState } from '@wheelhouse/base';
import { useState } from 'preact/hooks';
import { Icon } from '../parts/icon.tsx';
import { isFacilitator, type SessionProps } from '../parts/session.ts';
import { AnswerBox } from './answer-box.tsx';
import { statusOf } from './goal-status.ts';

const RESUMABLE = new Set<GoalState['Status']>(['Cancelled', 'MaxStepsReached', 'TimeBudgetExceeded', 'Error']);

function newsOf(goal: GoalState): string | undefined {
  const { Status, Question, Unchecked, Progress, Answer, Detail } = goal;
  if (isGoalOver(goal)) return Question ? undefined : (Answer ?? Detail);
  if (Status !== 'Paused') return Unchecked ? undefined : Progress;
  return Question ? undefined : 'It goes on when the wheel comes back.';
}

function Finding({ label, text }: { label: string; text: string | undefined }) {
  return text ? (
    <p class="finding">
      <strong>{label}:</strong> {text}
    </p>
  ) : null;
}

function CurrentGoal({ goal, connection, attempt }: SessionProps & { goal: GoalState }) {
  const { GoalID, Goal, Status, StepCount, Unchecked, Unconfirmed, Question, Committed = [], Replay, Stopping } = goal;
  const isOver = isGoalOver(goal);
  const news = newsOf(goal);
  const resume = (Answer?: string) =>
    attempt(connection.call('startGoal', { ResumeGoalID: GoalID, Resume: true, OnTakeover: 'resume', Answer }));
  return (
    <div class="current-goal" data-status={Status}>
      <p class="aim" title={Goal}>
        {Goal}
      </p>
      <div class="news" role="status">
        {news && <p class="empty">{news}</p>}
        <Finding label="Not confirmed" text={Unconfirmed} />
        <Finding label="Not yet checked" text={Unchecked} />
        <Finding label="It asks" text={Question} />
        {Committed.map((step, index) => (
          <Finding key={index} label="Carried out" text={step} />
        ))}
      </div>
      {isFacilitator(connection) && isOver && Question && <AnswerBox key={GoalID} onAnswer={resume} />}
      <div class="buttons">
        <span class="chip">
          {Status === 'Running' && <Icon name="spinner" />}
          {Stopping ? 'Stopping…' : statusOf(goal)}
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
        {isFacilitator(connection) && RESUMABLE.has(Status) && <button onClick={() => resume()}>Resume</button>}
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
