import { z } from 'zod';
import { actions, type ActionKind } from '../actions/actions.ts';
import {
  downloadSchema,
  openTabSchema,
  pageDialogSchema,
  pagePromptSchema,
  rectangleSchema,
  type Download,
  type HolderMessage,
  type Viewport,
} from '../browser/shapes.ts';
import { confirmationAnswerSchema, confirmationSchema } from '../control/approvals.ts';
import {
  controlChangeSchema,
  floorHolderSchema,
  floorSchema,
  personSchema,
  roleSchema,
  type Turn,
} from '../control/floor.ts';
import { goalStateSchema } from '../goals/goal.ts';
import type { Message } from '../results/message.ts';
import { namedObject } from '../schemas.ts';

const text = z.string();

/** A finished video of the session. Its id is also its file name. */
export const recordingSchema = namedObject('Recording', {
  RecordingID: text,
  StartedAt: z.number(),
  Bytes: z.number(),
});
export type Recording = z.infer<typeof recordingSchema>;

export const attendeeSchema = namedObject('Attendee', {
  ...personSchema.shape,
  Role: roleSchema,
  ExternalID: text.optional().describe("The host's own id for this person. Only they and facilitators are shown it."),
});
export type Attendee = z.infer<typeof attendeeSchema>;

/** A viewport as it is reported, without the limits on one that is asked for. */
export const sizeSchema = rectangleSchema.pick({ Width: true, Height: true });

const event = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ Type: z.literal(type), ...shape });

/** What gives the page away, and so goes only to one person while the page is private to them. */
const pageEventSchema = z.discriminatedUnion('Type', [
  event('page', { Url: text, Title: text, By: z.enum([...floorHolderSchema.options, 'Page']) }),
  event('tabs', { Tabs: z.array(openTabSchema) }),
  event('dialog', { Dialog: pageDialogSchema.nullable() }),
  event('prompt', { Prompt: pagePromptSchema.nullable() }),
  event('blocked', { Host: text, Reason: text }),
  event('download', { Download: downloadSchema }),
  /** Where the agent is about to act, in viewport pixels. */
  event('aim', { X: z.number(), Y: z.number(), Box: rectangleSchema.optional(), Label: text }),
  /** One thing that the holder did, such as `Clicked button "Sign in"`. It never holds a sensitive field's value. */
  event('human-step', { Summary: text, Text: text.optional(), Url: text.optional(), Who: personSchema.optional() }),
]);
export type PageEvent = z.infer<typeof pageEventSchema>;

/** What a driver reports about its browser. */
export type DriverEvent =
  | Exclude<PageEvent, { Type: 'page' | 'download' | 'human-step' }>
  /** `Turn` is the one in which it was made. Default: the current one. */
  | { Type: 'human-step'; Summary: Message; Url?: string; Turn?: Turn }
  | { Type: 'page'; Url: string; Title: string }
  /** `Path` is where the completed file is on the server. It never enters the event stream. */
  | { Type: 'download'; Download: Download; Path?: string; PrivateTo?: string }
  | { Type: 'viewport'; Viewport: Viewport }
  | { Type: 'holder'; Message: HolderMessage }
  /** `Carryover` is for the driver that replaces this one. Only it can read that. */
  | { Type: 'lost'; Reason: string; Carryover?: unknown };

const person = personSchema.optional();
/** A `Summary` is worded for a model, and `Text` is the same for a person. Neither holds what was typed. */
const outcome = { Success: z.boolean(), Summary: text, Text: text.optional() };

const plainEventSchema = z.discriminatedUnion('Type', [
  ...pageEventSchema.options,
  event('viewport', { Viewport: sizeSchema }),
  /** `Who` is the person concerned, and `By` whoever decided for them. `Note` is for an agent that can act again. */
  event('control', {
    Change: controlChangeSchema,
    Who: person,
    By: person,
    Note: text.optional(),
    Turns: z.number().optional().describe("Of how many people's turns the `Note` says what was done."),
    Was: person.describe('Who they were until they were renamed.'),
    ...floorSchema.shape,
  }),
  event('presence', { Person: attendeeSchema, Present: z.boolean() }),
  /** `By` was given a token for a person with an `ExternalID`. */
  event('invited', { Person: attendeeSchema, By: personSchema }),
  event('tool', { Name: text, ...outcome, DurationMs: z.number() }),
  /** An action of a goal or of the host. That of a tool is told as a `tool` event. */
  event('action', { Kind: z.enum(Object.keys(actions) as ActionKind[]), ...outcome }),
  event('goal', { Change: z.enum(['started', 'progress', 'paused', 'resumed', 'ended']), Goal: goalStateSchema }),
  /** Without an `Answer`, it has just been asked. */
  event('confirmation', { Confirmation: confirmationSchema, Answer: confirmationAnswerSchema.optional() }),
  /** The labels that the agent may now type. */
  event('context', { Labels: z.array(text) }),
  /** A line of the conversation with a voice agent. `Speaker` is null for the agent. */
  event('speech', { Speaker: personSchema.nullable(), Text: text }),
  /** The agent was interrupted before it had spoken all of the `speech` event with this number. */
  event('speech-cut', { Line: z.number() }),
  event('refused', { Operation: text, Reason: text, Who: person }),
  /** A person's token, or a role's link, was voided. A link's id is its role in lower case. */
  event('removed', { ParticipantID: text, By: person }),
  /** The browser was lost. Another is being started at its last address, with its cookies, and then has been. */
  event('relaunch', { State: z.enum(['starting', 'ready']), Reason: text }),
  /** Without `By`, it ended by itself, such as at its size limit. */
  event('recording', { On: z.boolean(), By: person }),
  event('ended', { Reason: text, By: person }),
]);

const stampSchema = z.object({ Sequence: z.number(), At: z.number() });

const eventBodySchema = z.discriminatedUnion('Type', [
  ...plainEventSchema.options,
  /** A secret has become known that earlier events held. `Events` replace those of the same `Sequence`, and the rest the state's. */
  event('redacted', {
    Events: z.array(plainEventSchema.and(stampSchema)),
    Goal: goalStateSchema.nullable(),
    Help: text.nullable(),
    Confirmations: z.array(confirmationSchema).readonly(),
  }),
]);
export type SessionEventBody = z.infer<typeof eventBodySchema>;

/** Numbered from 1, without gaps, so that a client can resume after the last one it saw. */
export const sessionEventSchema = eventBodySchema.and(stampSchema);
export type SessionEvent = z.infer<typeof sessionEventSchema>;
export type SessionEventListener = (event: SessionEvent) => void;

/** These only keep a picture of the session up to date. */
const PASSING = new Set<SessionEvent['Type']>(['aim', 'tabs', 'prompt', 'viewport', 'redacted']);

export const isHistory = ({ Type }: Pick<SessionEvent, 'Type'>): boolean => !PASSING.has(Type);

export const eventPageSchema = namedObject('EventPage', {
  Events: z.array(sessionEventSchema).describe('Oldest first.'),
  Earlier: z.enum(['more', 'none', 'dropped']).describe('`dropped`: there were more, which are no longer kept.'),
});
export type EventPage = z.infer<typeof eventPageSchema>;

/** For one person alone, outside the numbered stream. */
export type PersonalMessage = { Type: 'holder'; Message: HolderMessage } | { Type: 'private-event'; Event: PageEvent };

export const AUDIT_VERSION = 1;

/** On disk it is JSON Lines: the header, then one entry a line. */
export const auditLogSchema = namedObject('AuditLog', {
  Format: z.literal('wheelhouse-audit'),
  Version: z.literal(AUDIT_VERSION),
  SessionID: z.string(),
  AgentSessionID: z.string().optional(),
  ProviderName: z.string(),
  ControlMode: z.string(),
  StartedAt: z.number(),
  Entries: z.array(sessionEventSchema),
});
export type AuditLog = z.infer<typeof auditLogSchema>;
export type AuditHeader = Omit<AuditLog, 'Entries'>;
