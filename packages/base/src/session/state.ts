import { z } from 'zod';
import { controlModeSchema } from '../browser/features.ts';
import { openTabSchema, pageDialogSchema, pagePromptSchema } from '../browser/shapes.ts';
import { approvalsSchema, approversSchema, confirmationSchema } from '../control/approvals.ts';
import { autoGrantSchema, floorSchema, roleMay, type Role } from '../control/floor.ts';
import { goalStateSchema } from '../goals/goal.ts';
import { namedObject } from '../schemas.ts';
import { attendeeSchema, sizeSchema, type PageEvent, type SessionEvent } from './events.ts';

/** While the page is private, everyone else keeps this as it was before. */
const pageStateSchema = z.object({
  CurrentUrl: z.string(),
  Title: z.string(),
  Tabs: z.array(openTabSchema).readonly(),
  Dialog: pageDialogSchema.nullable(),
  Prompt: pagePromptSchema.nullable(),
});
export type PageState = z.infer<typeof pageStateSchema>;

export const sessionStateSchema = namedObject('SessionState', {
  SessionID: z.string(),
  AgentSessionID: z.string().optional(),
  ProviderName: z.string(),
  ControlMode: controlModeSchema,
  AutoGrant: autoGrantSchema,
  Approvals: approvalsSchema,
  Approvers: approversSchema,
  StartedAt: z.number(),
  Limits: z.array(z.string()).readonly().describe("What this session's browser cannot do or enforce."),
  HumanControlRequested: z.boolean(),
  Viewport: sizeSchema,
  People: z.array(attendeeSchema).readonly().describe('Who is connected.'),
  Goal: goalStateSchema.nullable().describe('The running goal, or else the last one.'),
  Confirmations: z.array(confirmationSchema).readonly().describe('Those that await an answer.'),
  Recording: z.boolean().describe('Whether the picture is being recorded.'),
  Sequence: z.number().describe('The number of the last event that this state includes.'),
  ...floorSchema.shape,
  ...pageStateSchema.shape,
});
export type SessionState = z.infer<typeof sessionStateSchema>;

/** Whether someone of this role may answer the session's confirmations now. */
export function mayAnswer(role: Role, { Approvers, People }: Pick<SessionState, 'Approvers' | 'People'>): boolean {
  const facilitates = (other: Role) => roleMay(other, ['Facilitator']);
  const standsIn = Approvers === 'participants' && !People.some(({ Role }) => facilitates(Role));
  return facilitates(role) || (standsIn && role === 'Participant');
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
    case 'redacted':
      return { ...state, Goal: event.Goal, Help: event.Help, Confirmations: event.Confirmations };
    case 'recording':
      return { ...state, Recording: event.On };
    case 'viewport':
      return { ...state, Viewport: event.Viewport };
    default:
      return applyPageEvent(state, event);
  }
}
