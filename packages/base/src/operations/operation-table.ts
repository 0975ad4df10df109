import { z } from 'zod';
import { humanInputSchema } from '../actions/human-input.ts';
import { floorHolderSchema } from '../control/floor.ts';
import { goalSettingsSchema, goalTextSchema, type GoalState } from '../goals/goal.ts';
import { controlModeSchema, type RemoteBrowserFeatures } from '../providers/features.ts';
import type { RemoteBrowserProvider } from '../providers/provider-rows.ts';
import type { AuditLog } from '../session/audit.ts';
import type { Attendee, Download, Recording } from '../session/events.ts';
import { profileNameSchema, sessionOptionsSchema, type StoredProfile } from '../session/options.ts';
import type { SessionState } from '../session/state.ts';
import type { ToolReply } from '../tools/notes.ts';
import type { ServerToolDefinition, ServerToolResult } from '../tools/tool-channel.ts';
import { mediaOperations } from './media-operations.ts';
import { SESSION_PATH as SESSION, anyone, nothing, replies } from './operation.ts';
import { sessionRoleSchema, type SessionRole } from './roles.ts';

export interface SessionInvitation {
  SessionID: string;
  Tokens: Record<SessionRole, string>;
  Links: Record<Exclude<SessionRole, 'Agent'>, string>;
}

/** Without its configuration, which may hold a key. */
export type ProviderSummary = Pick<RemoteBrowserProvider, 'Name' | 'Description' | 'Status'> & {
  Features: RemoteBrowserFeatures;
};

export interface Identity extends Attendee {
  /** The host's own id for this person, if it gave one. */
  ExternalID?: string;
  /** Came by a shared link, and so may choose a name. */
  Guest?: boolean;
}

const id = z.string().trim().min(1).max(200);
const personRole = sessionRoleSchema.exclude(['Agent']);
const personName = z.string().trim().min(1).max(80);

/** Operations on the server as a whole. */
export const serverOperations = {
  createSession: replies<SessionInvitation>()({
    Summary: 'Starts a session, or returns the one that `AgentSessionID` already has.',
    Roles: [],
    Http: { Method: 'POST', Path: '/v1/sessions', Status: 201 },
    Input: sessionOptionsSchema.extend({
      ProviderName: id.optional(),
      ControlModeOverride: controlModeSchema.optional(),
      AgentSessionID: id.optional(),
    }),
  }),
  listSessions: replies<SessionState[]>()({
    Summary: 'Lists the live sessions.',
    Roles: [],
    Http: { Method: 'GET', Path: '/v1/sessions' },
    Input: nothing,
  }),
  listProviders: replies<ProviderSummary[]>()({
    Summary: 'Lists the providers, with what each can do.',
    Roles: [],
    Http: { Method: 'GET', Path: '/v1/providers' },
    Input: nothing,
  }),
  listProfiles: replies<StoredProfile[]>()({
    Summary: "Lists Self-Hosted Chrome's named profiles.",
    Roles: [],
    Http: { Method: 'GET', Path: '/v1/profiles' },
    Input: nothing,
  }),
  deleteProfile: replies<{ Deleted: true }>()({
    Summary: 'Deletes a profile that is not in use, with its cookies and storage.',
    Roles: [],
    Http: { Method: 'DELETE', Path: '/v1/profiles/:Name' },
    Input: z.strictObject({ Name: profileNameSchema }),
  }),
};

/** Operations on one session, over HTTP and over its WebSocket. */
export const sessionOperations = {
  getSession: replies<SessionState>()({
    Summary: 'Says who is driving and where the page is.',
    Roles: anyone,
    Http: { Method: 'GET', Path: SESSION },
    Input: nothing,
  }),
  endSession: replies<{ Ended: true }>()({
    Summary: 'Ends the session and closes its browser.',
    Roles: ['Facilitator'],
    Http: { Method: 'DELETE', Path: SESSION },
    Input: nothing,
  }),
  addParticipant: replies<{ ParticipantID: string; Token: string; Link: string }>()({
    Summary: 'Makes a token and a link for one named person.',
    Roles: ['Facilitator'],
    Http: { Method: 'POST', Path: `${SESSION}/participants`, Status: 201 },
    Input: z.strictObject({
      Name: personName,
      Role: personRole,
      ExternalID: id.optional(),
      ExpiresInSeconds: z.int().min(1).max(604_800).optional(),
    }),
  }),
  removeParticipant: replies<SessionState>()({
    Summary: 'Disconnects a person, takes the wheel from them, and voids their token.',
    Roles: ['Facilitator'],
    Http: { Method: 'DELETE', Path: `${SESSION}/participants/:ParticipantID` },
    Input: z.strictObject({ ParticipantID: id }),
  }),
  revokeLink: replies<SessionInvitation['Links']>()({
    Summary: "Voids a role's link and its token, and gives new links. Those who have joined by it stay.",
    Roles: ['Facilitator'],
    Http: { Method: 'POST', Path: `${SESSION}/links/revoke` },
    Input: z.strictObject({ Role: personRole }),
  }),
  getLinks: replies<SessionInvitation['Links']>()({
    Summary: 'Gives the links that invite people, one for each role.',
    Roles: ['Facilitator'],
    Http: { Method: 'GET', Path: `${SESSION}/links` },
    Input: nothing,
  }),
  getAdminLinks: replies<{ CdpEndpoint?: string; VendorLiveView?: string }>()({
    Summary: "Gives the arbitrated CDP endpoint, and the vendor's own live view, which bypasses the arbiter.",
    Roles: [],
    Http: { Method: 'GET', Path: `${SESSION}/admin-links` },
    Input: nothing,
  }),
  join: replies<Identity & { Token: string }>()({
    Summary: "Trades a shared link's token for an identity of one's own. A guest who calls it again is renamed.",
    Roles: ['Participant', 'Viewer'],
    Http: { Method: 'POST', Path: `${SESSION}/join` },
    Input: z.strictObject({ Name: personName.optional() }),
  }),
  listTools: replies<ServerToolDefinition[]>()({
    Summary: 'Lists the tools, with JSON Schemas.',
    Roles: ['Agent'],
    Http: { Method: 'GET', Path: `${SESSION}/tools` },
    Input: nothing,
  }),
  callTool: replies<
    ServerToolResult & {
      Parts?: { Output: ToolReply['output']; Notes: { Topic: string; Text: string }[]; EndedGoalID?: string };
    }
  >()({
    Summary: 'Runs a tool. A tool that fails, or gets wrong arguments, still replies with 200.',
    Roles: ['Agent'],
    Http: { Method: 'POST', Path: `${SESSION}/tools/:Name`, BodyField: 'Arguments' },
    Input: z.strictObject({ Name: id, Arguments: z.unknown().optional() }),
  }),
  requestControl: replies<SessionState>()({
    Summary: 'Asks for the wheel.',
    Roles: ['Participant'],
    Http: { Method: 'POST', Path: `${SESSION}/control/request` },
    Input: nothing,
  }),
  yieldControl: replies<SessionState>()({
    Summary: 'Hands the wheel back to the agent, or withdraws a request.',
    Roles: ['Participant'],
    Http: { Method: 'POST', Path: `${SESSION}/control/yield` },
    Input: nothing,
  }),
  grantControl: replies<SessionState>()({
    Summary: 'Gives the wheel to a person who asked (default: the longest waiting), or back to the agent.',
    Roles: ['Facilitator'],
    Http: { Method: 'POST', Path: `${SESSION}/control/grant` },
    Input: z.strictObject({ To: floorHolderSchema, ParticipantID: id.optional() }),
  }),
  takeControl: replies<SessionState>()({
    Summary: 'Takes the wheel for oneself, whoever is driving.',
    Roles: ['Facilitator'],
    Http: { Method: 'POST', Path: `${SESSION}/control/take` },
    Input: nothing,
  }),
  declineControl: replies<SessionState>()({
    Summary: 'Turns down a request (default: the longest waiting).',
    Roles: ['Facilitator'],
    Http: { Method: 'POST', Path: `${SESSION}/control/decline` },
    Input: z.strictObject({ ParticipantID: id.optional() }),
  }),
  setPrivate: replies<SessionState>()({
    Summary: 'Hides the page from everyone but the holder, or shows it again.',
    Roles: ['Participant'],
    Http: { Method: 'POST', Path: `${SESSION}/control/private` },
    Input: z.strictObject({ Private: z.boolean() }),
  }),
  sendInput: replies<{ Accepted: true }>()({
    Summary: 'Sends one mouse or keyboard input. Only the holder of the wheel may.',
    Roles: ['Participant'],
    Http: { Method: 'POST', Path: `${SESSION}/input` },
    Input: humanInputSchema,
  }),
  startGoal: replies<GoalState>()({
    Summary: 'Hands over a whole goal, and replies at once. One runs at a time.',
    Roles: ['Agent', 'Facilitator'],
    Http: { Method: 'POST', Path: `${SESSION}/goals`, Status: 202 },
    Input: goalSettingsSchema.extend({ Goal: goalTextSchema.optional() }),
  }),
  getGoal: replies<GoalState>()({
    Summary: "Gives a goal's progress, and its result once it has ended.",
    Roles: ['Agent', 'Facilitator'],
    Http: { Method: 'GET', Path: `${SESSION}/goals/:GoalID` },
    Input: z.strictObject({ GoalID: id }),
  }),
  stopGoal: replies<GoalState>()({
    Summary: 'Stops a goal. The browser stays as it is, and the goal can be resumed.',
    Roles: ['Agent', 'Facilitator'],
    Http: { Method: 'DELETE', Path: `${SESSION}/goals/:GoalID` },
    Input: z.strictObject({ GoalID: id }),
  }),
  answerConfirmation: replies<SessionState>()({
    Summary: "Approves or denies one of the state's `Confirmations`.",
    Roles: ['Facilitator'],
    Http: { Method: 'POST', Path: `${SESSION}/confirmations/:ConfirmationID` },
    Input: z.strictObject({ ConfirmationID: id, Approve: z.boolean() }),
  }),
  updateContext: replies<{ Labels: string[] }>()({
    Summary: 'Adds secret values, or hosts on which they may be typed.',
    Roles: ['Facilitator'],
    Http: { Method: 'PATCH', Path: `${SESSION}/context` },
    Input: sessionOptionsSchema.pick({ Context: true, ContextDomains: true }),
  }),
  getAudit: replies<AuditLog>()({
    Summary: 'Gives the audit log. Once the session has ended, only the admin can.',
    Roles: ['Facilitator'],
    Http: { Method: 'GET', Path: `${SESSION}/audit` },
    Input: nothing,
  }),
  listDownloads: replies<Download[]>()({
    Summary: 'Lists downloads: all for the agent and facilitators, their own for a participant.',
    Roles: ['Agent', 'Participant'],
    Http: { Method: 'GET', Path: `${SESSION}/downloads` },
    Input: nothing,
  }),
  getDownload: replies<Blob>()({
    Summary: "Replies with a completed download's bytes. HTTP only.",
    Roles: ['Agent', 'Participant'],
    Http: { Method: 'GET', Path: `${SESSION}/downloads/:DownloadID` },
    Input: z.strictObject({ DownloadID: id }),
    RepliesWithFile: true,
  }),
  setRecording: replies<SessionState>()({
    Summary: 'Starts or stops recording the picture. Everyone is told.',
    Roles: ['Facilitator'],
    Http: { Method: 'POST', Path: `${SESSION}/recordings` },
    Input: z.strictObject({ On: z.boolean() }),
  }),
  listRecordings: replies<Recording[]>()({
    Summary: 'Lists the finished recordings. Once the session has ended, only the admin can.',
    Roles: ['Facilitator'],
    Http: { Method: 'GET', Path: `${SESSION}/recordings` },
    Input: nothing,
  }),
  getRecording: replies<Blob>()({
    Summary: "Replies with a finished recording's bytes. HTTP only.",
    Roles: ['Facilitator'],
    Http: { Method: 'GET', Path: `${SESSION}/recordings/:RecordingID` },
    Input: z.strictObject({ RecordingID: id }),
    RepliesWithFile: true,
  }),
};

export const operations = { ...serverOperations, ...sessionOperations, ...mediaOperations };
export type OperationName = keyof typeof operations;
export type ServerOperationName = keyof typeof serverOperations;
export type SessionOperationName = keyof typeof sessionOperations;
export type MediaOperationName = keyof typeof mediaOperations;
export type SocketOperationName = {
  [Name in SessionOperationName | MediaOperationName]: OperationOutput<Name> extends Blob ? never : Name;
}[SessionOperationName | MediaOperationName];
export type OperationInput<Name extends OperationName> = z.infer<(typeof operations)[Name]['Input']>;
export type OperationOutput<Name extends OperationName> = NonNullable<(typeof operations)[Name]['Output']>;
