import type { AutoGrant, Confirmation, Floor } from '../control/floor.ts';
import type { GoalState } from '../goals/goal.ts';
import type { RemoteBrowserControlMode } from '../providers/features.ts';
import type { Attendee, OpenTab, PageDialog, PageEvent, SessionEvent } from './events.ts';
import type { PagePrompt } from './holder.ts';
import type { Viewport } from './options.ts';

/** While the page is private, everyone else keeps this as it was before. */
export interface PageState {
  CurrentUrl: string;
  Title: string;
  Tabs: readonly OpenTab[];
  Dialog: PageDialog | null;
  Prompt: PagePrompt | null;
}

export interface SessionState extends Floor, PageState {
  SessionID: string;
  AgentSessionID?: string;
  ProviderName: string;
  ControlMode: RemoteBrowserControlMode;
  AutoGrant: AutoGrant;
  StartedAt: number;
  /** What this session's browser cannot do or enforce. */
  Limits: readonly string[];
  HumanControlRequested: boolean;
  Viewport: Viewport;
  /** Who is connected. */
  People: readonly Attendee[];
  /** The running goal, or else the last one. */
  Goal: GoalState | null;
  /** Those that await an answer. */
  Confirmations: readonly Confirmation[];
  /** Whether the picture is being recorded. */
  Recording: boolean;
  /** The number of the last event that this state includes. */
  Sequence: number;
}

export const BLANK_PAGE: PageState = { CurrentUrl: 'about:blank', Title: '', Tabs: [], Dialog: null, Prompt: null };

export function applyPageEvent<State extends PageState>(state: State, event: PageEvent | SessionEvent): State {
  switch (event.Type) {
    case 'page':
      return { ...state, CurrentUrl: event.Url, Title: event.Title };
    case 'tabs':
      return { ...state, Tabs: event.Tabs };
    case 'dialog':
      return { ...state, Dialog: event.Dialog };
    case 'prompt':
      return { ...state, Prompt: event.Prompt };
    default:
      return state;
  }
}

/** The state after an event, as the server would report it. */
export function applyEvent(before: SessionState, event: SessionEvent): SessionState {
  const state = { ...before, Sequence: event.Sequence };
  switch (event.Type) {
    case 'control': {
      const { FloorHolder, Holder, Since, Requests, Away, Help, PrivateTo } = event;
      const floor = { FloorHolder, Holder, Since, Requests, Away, Help, PrivateTo };
      return { ...state, ...floor, HumanControlRequested: Requests.length > 0 };
    }
    case 'presence': {
      const others = state.People.filter(({ ParticipantID }) => ParticipantID !== event.Person.ParticipantID);
      return { ...state, People: event.Present ? [...others, event.Person] : others };
    }
    case 'confirmation': {
      const others = state.Confirmations.filter((open) => open.ConfirmationID !== event.Confirmation.ConfirmationID);
      return { ...state, Confirmations: event.Answer ? others : [...others, event.Confirmation] };
    }
    case 'goal':
      return { ...state, Goal: event.Goal };
    case 'recording':
      return { ...state, Recording: event.On };
    case 'viewport':
      return { ...state, Viewport: event.Viewport };
    default:
      return applyPageEvent(state, event);
  }
}
