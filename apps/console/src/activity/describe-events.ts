import { outlookSince, type GoalState, type SessionEvent } from '@wheelhouse/base';
import { statusOf } from '../goals/goal-status.ts';
import type { IconName } from '../parts/icon.tsx';

export interface Entry {
  icon: IconName;
  tone: 'agent' | 'person' | 'trouble' | 'plain';
  text: string;
  /** Who did it, where the text does not say. */
  by?: string;
}

type EventOf<Type extends SessionEvent['Type']> = Extract<SessionEvent, { Type: Type }>;

function controlText({ Change, Who, By, Was, Help }: EventOf<'control'>): string {
  const [who, by] = [Who?.Name ?? 'Someone', By?.Name ?? 'The host'];
  const granted = !By ? `${who} got the wheel` : `${by} gave the wheel to ${who}`;
  const texts: Record<typeof Change, string> = {
    requested: `${who} asked for the wheel`,
    withdrawn: `${who} stopped waiting`,
    declined: `${by} declined the request of ${who}`,
    granted: By && By.ParticipantID === Who?.ParticipantID ? `${who} took the wheel` : granted,
    yielded: `${who} handed the wheel back`,
    reclaimed: `${by} returned the wheel to the agent`,
    dropped: `${who} did not reconnect, so the agent has the wheel`,
    idle: `${who} stopped using the wheel, so the agent has it`,
    away: `${who} lost their connection`,
    back: `${who} is connected again`,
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
  // A question and its answer have events of their own.
  const texts: Record<typeof Change, string | undefined> = {
    started: `${Goal.Replay ? 'Replaying a recorded run' : 'New goal'}: ${Goal.Goal}`,
    progress: Unchecked ? `Not yet checked: ${Unchecked}` : Goal.Progress,
    paused: Goal.Question ? undefined : 'The goal is paused while a person drives',
    resumed: before?.Question ? undefined : 'The goal goes on',
    ended: `${statusOf(Goal)}: ${Goal.Question ?? Goal.Answer ?? Goal.Detail ?? Goal.Goal}`,
  };
  const failed = Change === 'ended' && !Goal.Success && Goal.Status !== 'Cancelled';
  const by = Change === 'progress' ? `Step ${Goal.StepCount}` : 'Goal';
  const text = texts[Change];
  const entries: Entry[] = [];
  if (Unconfirmed) entries.push({ icon: 'alert', tone: 'trouble', text: `Not confirmed: ${Unconfirmed}`, by: 'Goal' });
  if (text) entries.push({ icon: 'flag', tone: failed ? 'trouble' : 'agent', text, by });
  return entries;
}

function confirmationEntry({ Confirmation: { Reason, NeedsAnswer }, Answer }: EventOf<'confirmation'>): Entry {
  const [icon, asked, yes, no] = NeedsAnswer
    ? (['help', 'Asked', 'Answered', 'Not answered'] as const)
    : (['shield', 'Asked for approval', 'Approved', 'Not approved'] as const);
  if (!Answer) return { icon, tone: 'agent', text: `${asked}: ${Reason}`, by: 'Agent' };
  if (Answer.Withdrawn)
    return { icon, tone: 'plain', text: `Withdrawn: ${Reason}`, by: Answer.Outdated ? 'The page changed' : 'Agent' };
  const text = `${Answer.Approved ? yes : no}: ${Reason}`;
  return { icon, tone: Answer.Approved ? 'person' : 'trouble', text, by: Answer.Detail.replace(/\.$/, '') };
}

/** The events worth a line, in words, newest first. */
export function describeEvents(events: readonly SessionEvent[]): (Entry & { key: string; At: number })[] {
  const names = new Map<string, string>();
  let url: string | undefined;
  let opened: string | undefined;
  let goal: GoalState | undefined;

  function describe(event: SessionEvent): Entry | Entry[] | undefined {
    switch (event.Type) {
      case 'tool':
      case 'action': {
        const name = event.Type === 'tool' ? event.Name : event.Kind;
        // These have events of their own.
        if (event.Success && /^browser_(RequestHelp|AchieveGoal|StopGoal)$/.test(name)) return undefined;
        const reads = event.Success && /^(browser_)?(Inspect|Screenshot|GetPageText)$/i.test(name);
        const text = reads ? 'Looked at the page' : event.Text || `Used ${name}`;
        return {
          icon: event.Success ? 'agent' : 'alert',
          tone: event.Success ? 'agent' : 'trouble',
          text,
          by: 'Agent',
        };
      }
      case 'speech':
        return {
          icon: 'message',
          tone: event.Speaker ? 'person' : 'agent',
          text: event.Text,
          by: event.Speaker?.Name ?? 'Agent',
        };
      case 'human-step':
        opened = event.Url;
        return { icon: 'pointer', tone: 'person', text: event.Text ?? event.Summary, by: event.Who?.Name };
      case 'control':
        return { icon: event.Change.endsWith('covered') ? 'lock' : 'wheel', tone: 'person', text: controlText(event) };
      case 'goal': {
        const entries = goalEntries(event, goal);
        goal = event.Goal;
        return entries;
      }
      case 'confirmation':
        return confirmationEntry(event);
      case 'refused':
        return {
          icon: 'alert',
          tone: 'trouble',
          text: `Refused: ${event.Reason.replace(/\.$/, '')}`,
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
        const what = /^(facilitator|participant|viewer)$/.test(id)
          ? `reset the ${id} link`
          : `removed ${names.get(id) ?? 'someone'}`;
        return { icon: 'person', tone: 'person', text: `${By?.Name ?? 'The host'} ${what}` };
      }
      case 'relaunch':
        return event.State === 'starting'
          ? { icon: 'alert', tone: 'trouble', text: `${event.Reason} Starting another browser` }
          : { icon: 'check', tone: 'plain', text: 'The browser is back, at its last address' };
      case 'recording':
        return {
          icon: 'record',
          tone: 'person',
          text: `Recording ${event.On ? 'began' : 'ended'}`,
          by: event.By?.Name,
        };
      case 'blocked':
        return { icon: 'lock', tone: 'trouble', text: `Blocked: ${event.Reason}` };
      default:
        return undefined;
    }
  }

  return events
    .flatMap((event) =>
      [describe(event) ?? []]
        .flat()
        .map((entry, index) => ({ ...entry, key: `${event.Sequence} ${index}`, At: event.At })),
    )
    .reverse();
}
