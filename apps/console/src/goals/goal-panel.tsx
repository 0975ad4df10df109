import { isGoalOver, type GoalState, type SessionEvent } from '@wheelhouse/base';
import type { SessionConnection } from '@wheelhouse/client';
import { useEffect, useReducer, useState } from 'preact/hooks';
import { useHistory } from '../activity/history.ts';
import { LongText } from '../activity/long-text.tsx';
import { Icon } from '../parts/icon.tsx';
import { isFacilitator, type SessionProps } from '../parts/session.ts';
import { Technical } from '../parts/technical.tsx';
import { AnswerBox } from './answer-box.tsx';
import { endingOf, statusOf } from '../activity/goal-status.ts';

const RESUMABLE = new Set<GoalState['Status']>(['Cancelled', 'MaxStepsReached', 'TimeBudgetExceeded', 'Error']);

function newsOf(goal: GoalState): string | undefined {
  const { Status, Question, Unchecked, Progress } = goal;
  if (isGoalOver(goal)) return Question ? undefined : endingOf(goal).text;
  if (Status !== 'Paused') return Unchecked ? undefined : Progress;
  return Question ? undefined : 'It goes on when the wheel comes back.';
}

const SLOW_AFTER_MS = 10_000;
const SIGNS_OF_LIFE = new Set<SessionEvent['Type']>(['goal', 'action', 'confirmation']);

/** What holds up a goal that is running, if anything does. */
function useHoldUp(connection: SessionConnection, { Status }: GoalState): { status: string; news: string } | undefined {
  const { events } = useHistory(connection);
  const [, tick] = useReducer((count: number, _tick: void) => count + 1, 0);
  useEffect(() => {
    const timer = Status === 'Running' ? setInterval(tick, 1000) : undefined;
    return () => clearInterval(timer);
  }, [Status]);
  if (Status !== 'Running' || connection.status !== 'open') return undefined;
  if (connection.state.Confirmations.some(({ GoalID }) => GoalID))
    return { status: 'Waiting for approval', news: 'It goes on once a person has decided.' };
  const last = events.findLast(({ Type }) => SIGNS_OF_LIFE.has(Type)) ?? events[0];
  return last && connection.serverTime - last.At > SLOW_AFTER_MS
    ? { status: 'No answer yet', news: 'The AI model or the page is taking a long time to answer.' }
    : undefined;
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
  const holdUp = useHoldUp(connection, goal);
  const news = holdUp?.news ?? newsOf(goal);
  const resume = (Answer?: string) =>
    attempt(connection.call('startGoal', { ResumeGoalID: GoalID, Resume: true, OnTakeover: 'resume', Answer }));
  return (
    <div class="current-goal" data-status={holdUp ? 'Paused' : Status}>
      <LongText key={GoalID} text={Goal} />
      <div class="news" role="status">
        {news && <LongText class="empty" text={news} />}
        {isOver && isFacilitator(connection) && <Technical text={endingOf(goal).technical} />}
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
          {Status === 'Running' && !holdUp && <Icon name="spinner" />}
          {Stopping ? 'Stopping…' : (holdUp?.status ?? statusOf(goal))}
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
