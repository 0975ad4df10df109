import { outlookSince, type GoalState, type SessionEvent } from '@wheelhouse/base';
import { endingOf, statusOf } from './goal-status.ts';
import type { IconName } from '../parts/icon.tsx';
import { agentText } from './describe-agent.ts';

interface Entry {
  icon: IconName;
  tone: 'agent' | 'person' | 'trouble' | 'plain';
  text: string;
  /** Who did it, where the text does not say. */
  by?: string;
  technical?: string;
}

export type Line = Entry & Pick<SessionEvent, 'Sequence' | 'At'> & { key: string };

type EventOf<Type extends SessionEvent['Type']> = Extract<SessionEvent, { Type: Type }>;

function controlText({ Change, Who, By, Was, Help }: EventOf<'control'>): string {
  const [who, by] = [Who?.Name ?? 'Someone', By?.Name ?? 'The host'];
  const granted = !By ? `${who} got the wheel` : `${by} gave the wheel to ${who}`;
  const texts: Record<typeof Change, string> = {
    requested: `${who} asked for the wheel`,
    withdrawn: `${who} is no longer waiting`,
    declined: `${by} declined the request of ${who}`,
    granted: By && By.ParticipantID === Who?.ParticipantID ? `${who} took the wheel` : granted,
    yielded: `${who} handed the wheel back`,
    reclaimed: `${by} returned the wheel to the agent`,
    dropped: `${who} did not come back, so the agent has the wheel`,
    idle: `${who} stopped using the wheel, so the agent has it`,
    // A reload, a closed tab and a broken network look the same from here.
    away: `${who} is away`,
    back: `${who} is back`,
    'help-asked': `The agent asked for help: ${Help}`,
    'help-dismissed': `${by} told the agent to carry on`,
    renamed: `${Was?.Name} is now called ${who}`,
    covered: `${who} made the page private`,
    uncovered:
      By?.ParticipantID === Who?.ParticipantID || !By
        ? 'The page is shown to everyone again'
        : `${by} showed everyone the private page of ${who}`,
  };
  return texts[Change];
}

function goalEntries({ Change, Goal }: EventOf<'goal'>, before: GoalState | undefined): Entry[] {
  const { Unchecked, Unconfirmed } = outlookSince(before, Goal);
  const ending = Change === 'ended' ? endingOf(Goal) : undefined;
  // A question and its answer have events of their own.
  const texts: Record<typeof Change, string | undefined> = {
    started: `${Goal.Resumed ? 'Resumed the goal' : Goal.Replay ? 'Replaying a recorded run' : 'New goal'}: ${Goal.Goal}`,
    progress: Unchecked ? `Not yet checked: ${Unchecked}` : Goal.Progress,
    paused: Goal.Question ? undefined : 'The goal is paused while a person drives',
    resumed: before?.Question ? undefined : 'The goal goes on',
    ended: `${statusOf(Goal)}: ${ending?.text ?? Goal.Goal}`,
  };
  const failed = Change === 'ended' && !Goal.Success && Goal.Status !== 'Cancelled';
  const by = Change === 'progress' ? `Step ${Goal.StepCount}` : 'Goal';
  const text = texts[Change];
  const entries: Entry[] = [];
  if (Unconfirmed) entries.push({ icon: 'alert', tone: 'trouble', text: `Not confirmed: ${Unconfirmed}`, by: 'Goal' });
  if (text) entries.push({ icon: 'flag', tone: failed ? 'trouble' : 'agent', text, by, technical: ending?.technical });
  return entries;
}

function confirmationEntry(
  { Confirmation: { Reason, NeedsAnswer }, Answer }: EventOf<'confirmation'>,
  wasAsked: boolean,
): Entry {
  const [icon, asked, yes, no] = NeedsAnswer
    ? (['help', 'Asked', 'Answered', 'Not answered'] as const)
    : (['shield', 'Asked for approval', 'Approved', 'Not approved'] as const);
  if (!Answer) return { icon, tone: 'agent', text: `${asked}: ${Reason}`, by: 'Agent' };
  if (Answer.Withdrawn)
    return { icon, tone: 'plain', text: `Withdrawn: ${Reason}`, by: Answer.Outdated ? 'The page changed' : undefined };
  const text = `${Answer.Approved ? yes : no}: ${Reason}`;
  if (!wasAsked) return { icon, tone: 'trouble', text, by: 'Nobody could be asked', technical: Answer.Detail };
  return { icon, tone: Answer.Approved ? 'person' : 'trouble', text, by: Answer.Detail.replace(/\.$/, '') };
}

function refusalText({ Operation }: EventOf<'refused'>): string {
  if (Operation === 'input') return 'Clicked or typed without the wheel, which had no effect';
  return 'Asked for something that was not possible';
}

/** Someone who is back this soon has only reloaded their page. */
const BLINK_MS = 5000;

/** The events worth a line, in words, newest first. They may begin anywhere in the session. */
export function describeEvents(events: readonly SessionEvent[]): Line[] {
  const lines = new Map<number, Entry[]>();
  const names = new Map<string, string>();
  const away = new Map<string, SessionEvent>();
  const removed = new Set<string>();
  const asked = new Set<string>();
  let url: string | undefined;
  let opened: string | undefined;
  let goal: GoalState | undefined;
  let previous: SessionEvent | undefined;

  /** Takes back the line which said that this person is away, if that was only a moment ago. */
  function forgetAbsence(id: string, now: number): boolean {
    const left = away.get(id);
    away.delete(id);
    return left !== undefined && now - left.At < BLINK_MS && lines.delete(left.Sequence);
  }

  function describeControl(event: EventOf<'control'>): Entry | undefined {
    const { Change, Who, At } = event;
    const id = Who?.ParticipantID ?? '';
    if (Who) names.set(id, Who.Name);
    if (Change === 'away') away.set(id, event);
    if (Change === 'back' && forgetAbsence(id, At)) return undefined;
    // Removing someone takes their connection and their place, which is neither their doing nor a decision of its own.
    if (removed.has(id) && (Change === 'away' || Change === 'declined')) return undefined;
    if (Change === 'requested' || Change === 'granted') removed.delete(id);
    return { icon: Change.endsWith('covered') ? 'lock' : 'wheel', tone: 'person', text: controlText(event) };
  }

  function describe(event: SessionEvent): Entry | Entry[] | undefined {
    switch (event.Type) {
      case 'tool':
      case 'action': {
        const text = agentText(event);
        if (!text) return undefined;
        if (event.Success) return { icon: 'agent', tone: 'agent', text, by: 'Agent' };
        if (previous?.Type === 'confirmation' && previous.Answer?.Approved === false) return undefined;
        return { icon: 'alert', tone: 'trouble', text, by: 'Agent', technical: event.Text };
      }
      case 'speech-cut':
        for (const line of lines.get(event.Line) ?? []) line.by = 'Agent, interrupted before it had said all this';
        return undefined;
      case 'speech':
        return {
          icon: 'message',
          tone: event.Speaker ? 'person' : 'agent',
          text: event.Text,
          by: event.Speaker?.Name ?? 'Agent',
        };
      case 'human-step':
        opened = event.Url;
        if (previous?.Type === 'page' && previous.Url === opened) lines.delete(previous.Sequence);
        return { icon: 'pointer', tone: 'person', text: event.Text ?? event.Summary, by: event.Who?.Name };
      case 'control':
        return describeControl(event);
      case 'goal': {
        const entries = goalEntries(event, goal);
        goal = event.Goal;
        return entries;
      }
      case 'confirmation':
        if (!event.Answer) asked.add(event.Confirmation.ConfirmationID);
        return confirmationEntry(event, asked.has(event.Confirmation.ConfirmationID));
      case 'refused':
        return {
          icon: 'alert',
          tone: 'trouble',
          text: refusalText(event),
          technical: event.Reason,
          by: event.Who?.Name,
        };
      case 'page': {
        const isNews = event.Url !== url && event.Url !== 'about:blank' && event.Url !== opened;
        url = event.Url;
        return isNews && event.By !== 'Agent' ? { icon: 'globe', tone: 'plain', text: `Now at ${url}` } : undefined;
      }
      case 'dialog':
        return event.Dialog?.Message
          ? { icon: 'message', tone: 'plain', text: `The page said: ${event.Dialog.Message}` }
          : undefined;
      case 'download': {
        const { State, FileName } = event.Download;
        const text = `${State === 'failed' ? 'Could not download' : 'Downloaded'} ${FileName}`;
        return State === 'in-progress' ? undefined : { icon: 'download', tone: 'plain', text };
      }
      case 'presence':
        names.set(event.Person.ParticipantID, event.Person.Name);
        return undefined;
      case 'removed': {
        const { ParticipantID: id, By } = event;
        forgetAbsence(id, event.At);
        removed.add(id);
        const what = /^(facilitator|participant|viewer)$/.test(id)
          ? `reset the ${id} link`
          : `removed ${names.get(id) ?? 'someone'}`;
        return { icon: 'person', tone: 'person', text: `${By?.Name ?? 'The host'} ${what}` };
      }
      case 'relaunch':
        return event.State === 'starting'
          ? { icon: 'alert', tone: 'trouble', text: 'The browser stopped. Starting another', technical: event.Reason }
          : { icon: 'check', tone: 'plain', text: 'The browser is back, at its last address' };
      case 'recording':
        return {
          icon: 'record',
          tone: 'person',
          text: `Recording ${event.On ? 'began' : 'ended'}`,
          by: event.By?.Name,
        };
      case 'blocked':
        return { icon: 'lock', tone: 'trouble', text: `Blocked: ${event.Host}`, technical: event.Reason };
      default:
        return undefined;
    }
  }

  for (const event of events) {
    lines.set(event.Sequence, [describe(event) ?? []].flat());
    previous = event;
  }
  return events
    .flatMap(({ Sequence, At }) =>
      (lines.get(Sequence) ?? []).map((entry, index) => ({ ...entry, key: `${Sequence} ${index}`, Sequence, At })),
    )
    .reverse();
}
