import { z } from 'zod';
import { humanInputSchema } from '../actions/human-input.ts';
import { controlModeSchema, featuresSchema } from '../browser/features.ts';
import { downloadSchema } from '../browser/shapes.ts';
import { answerTextSchema } from '../control/approvals.ts';
import { floorHolderSchema, sessionRoleSchema, type Role } from '../control/floor.ts';
import { goalSettingsSchema, goalStateSchema, goalTextSchema } from '../goals/goal.ts';
import { namedObject, parseInput } from '../schemas.ts';
import { attendeeSchema, auditLogSchema, eventPageSchema, recordingSchema } from '../session/events.ts';
import { profileNameSchema, sessionOptionsSchema, storedProfileSchema } from '../session/options.ts';
import { sessionStateSchema } from '../session/state.ts';
import type { ServerToolDefinition } from '../tools/tool-table.ts';

export interface Operation<Input extends z.ZodType = z.ZodType, Output = unknown> {
  Summary: string;
  /** Who may call it, besides the admin. */
  Roles: readonly Role[];
  /** Absent for an operation that belongs to one WebSocket. A path parameter other than `SessionID` is an input field. */
  Http?: {
    Method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
    Path: string;
    Status?: number;
    /** The one input field that is the whole body. */
    BodyField?: string;
    /** The input fields that go in the query. Any other parameter is refused. */
    Query?: string[];
  };
  Input: Input;
  /** Gives the reply its type and its OpenAPI schema. Replies are not parsed with it. */
  Output: z.ZodType<Output>;
  /** Its reply is a file's bytes, which do not travel over the WebSocket. */
  RepliesWithFile?: true;
}

const SESSION = '/v1/sessions/:SessionID';
const anyone = sessionRoleSchema.options;
const nothing = z.strictObject({});
const yes = z.literal(true);
const file = { Output: z.custom<Blob>(), RepliesWithFile: true } as const;

/** Without an `Input`, the operation takes none. */
const operation = <Output, Input extends z.ZodType = typeof nothing>(
  declared: Omit<Operation<Input, Output>, 'Input'> & { Input?: Input },
) => ({ Input: nothing, ...declared }) as Operation<Input, Output>;

/** mediasoup's own structures, which mediasoup checks and Wheelhouse only carries. */
const mediasoupData = z.record(z.string(), z.unknown());
export type MediasoupData = z.infer<typeof mediasoupData>;

/** Signalling for one WebSocket's view of the screen, in the order of use: over WebRTC, then over the socket itself. */
export const mediaOperations = {
  openMedia: operation({
    Summary: "Makes this socket's WebRTC transport, replacing an earlier one.",
    Roles: anyone,
    Output: z.object({ RouterRtpCapabilities: mediasoupData, Transport: mediasoupData }),
  }),
  consumeMedia: operation({
    Summary: 'Makes the consumer of the screen track.',
    Roles: anyone,
    Input: z.strictObject({ RtpCapabilities: mediasoupData }),
    Output: z.object({ Consumer: mediasoupData }),
  }),
  connectMedia: operation({
    Summary: 'Completes DTLS.',
    Roles: anyone,
    Input: z.strictObject({ DtlsParameters: mediasoupData }),
    Output: z.object({ Connected: yes }),
  }),
  closeMedia: operation({
    Summary: 'Closes the WebRTC transport.',
    Roles: anyone,
    Output: z.object({ Closed: yes }),
  }),
  openFrames: operation({
    Summary: 'Starts sending the screen over this socket, as one JPEG in each binary message.',
    Roles: anyone,
    Output: z.object({ Opened: yes }),
  }),
  acknowledgeFrame: operation({
    Summary: 'Says that one JPEG was shown. At most two are sent ahead.',
    Roles: anyone,
    Output: z.object({ Acknowledged: yes }),
  }),
  closeFrames: operation({
    Summary: 'Stops the JPEGs.',
    Roles: anyone,
    Output: z.object({ Closed: yes }),
  }),
};

const id = z.string().trim().min(1).max(200);
const personRole = sessionRoleSchema.exclude(['Agent']);
const personName = z.string().trim().min(1).max(80);
const linksSchema = z.object({ Facilitator: z.string(), Participant: z.string(), Viewer: z.string() });

const sessionInvitationSchema = namedObject('SessionInvitation', {
  SessionID: z.string(),
  Tokens: linksSchema.extend({ Agent: z.string() }),
  Links: linksSchema,
});
export type SessionInvitation = z.infer<typeof sessionInvitationSchema>;

/** Without its configuration, which may hold a key. */
const providerSummarySchema = z.object({
  Name: z.string(),
  Description: z.string(),
  Status: z.enum(['Active', 'Disabled']),
  Features: z.object(featuresSchema.shape),
});
export type ProviderSummary = z.infer<typeof providerSummarySchema>;

const identitySchema = attendeeSchema.extend({
  Guest: z.boolean().optional().describe('Came by a shared link, and so may choose a name.'),
});
export type Identity = z.infer<typeof identitySchema>;

const toolDefinitionSchema: z.ZodType<ServerToolDefinition> = namedObject('ServerToolDefinition', {
  Name: z.string(),
  Description: z.string(),
  ParametersSchema: z.looseObject({ type: z.literal('object') }).describe('JSON Schema.'),
});

const toolResultSchema = namedObject('ServerToolResult', {
  Success: z.boolean(),
  Output: z.string().describe('Text for a model. A failure names its cause and the next step.'),
  Parts: z
    .object({
      Output: z.union([z.string(), z.record(z.string(), z.unknown())]),
      Notes: z.array(z.object({ Topic: z.string(), Text: z.string() })),
      EndedGoalID: z.string().optional(),
    })
    .optional()
    .describe("With `WithParts`: the tool's own output, apart from the context notes that `Output` puts before it."),
});

/** Operations on the server as a whole. */
export const serverOperations = {
  createSession: operation({
    Summary: 'Starts a session, or returns the one that `AgentSessionID` already has.',
    Roles: [],
    Http: { Method: 'POST', Path: '/v1/sessions', Status: 201 },
    Input: sessionOptionsSchema.extend({
      ProviderName: id.optional(),
      ControlModeOverride: controlModeSchema.optional(),
      AgentSessionID: id.optional(),
    }),
    Output: sessionInvitationSchema,
  }),
  listSessions: operation({
    Summary: 'Lists the live sessions.',
    Roles: [],
    Http: { Method: 'GET', Path: '/v1/sessions' },
    Output: z.array(sessionStateSchema),
  }),
  listProviders: operation({
    Summary: 'Lists the providers, with what each can do.',
    Roles: [],
    Http: { Method: 'GET', Path: '/v1/providers' },
    Output: z.array(providerSummarySchema),
  }),
  listProfiles: operation({
    Summary: "Lists Self-Hosted Chrome's named profiles.",
    Roles: [],
    Http: { Method: 'GET', Path: '/v1/profiles' },
    Output: z.array(storedProfileSchema),
  }),
  deleteProfile: operation({
    Summary: 'Deletes a profile that is not in use, with its cookies and storage.',
    Roles: [],
    Http: { Method: 'DELETE', Path: '/v1/profiles/:Name' },
    Input: z.strictObject({ Name: profileNameSchema }),
    Output: z.object({ Deleted: yes }),
  }),
};

/** Operations on one session, over HTTP and over its WebSocket. */
export const sessionOperations = {
  getSession: operation({
    Summary: 'Says who is driving and where the page is.',
    Roles: anyone,
    Http: { Method: 'GET', Path: SESSION },
    Output: sessionStateSchema,
  }),
  endSession: operation({
    Summary: 'Ends the session and closes its browser.',
    Roles: ['Facilitator'],
    Http: { Method: 'DELETE', Path: SESSION },
    Output: z.object({ Ended: yes }),
  }),
  addParticipant: operation({
    Summary: 'Makes a token and a link for one named person. The same `ExternalID` gives the same person.',
    Roles: ['Facilitator'],
    Http: { Method: 'POST', Path: `${SESSION}/participants`, Status: 201 },
    Input: z.strictObject({
      Name: personName,
      Role: personRole,
      ExternalID: id.optional(),
      ExpiresInSeconds: z.int().min(1).max(604_800).optional(),
    }),
    Output: z.object({ ParticipantID: z.string(), Token: z.string(), Link: z.string() }),
  }),
  removeParticipant: operation({
    Summary: 'Disconnects a person, takes the wheel from them, and voids their token and all that they handed out.',
    Roles: ['Facilitator'],
    Http: { Method: 'DELETE', Path: `${SESSION}/participants/:ParticipantID` },
    Input: z.strictObject({ ParticipantID: id }),
    Output: sessionStateSchema,
  }),
  revokeLink: operation({
    Summary: "Voids a role's link and its token, and gives new links. Those who have joined by it stay.",
    Roles: ['Facilitator'],
    Http: { Method: 'POST', Path: `${SESSION}/links/revoke` },
    Input: z.strictObject({ Role: personRole }),
    Output: linksSchema,
  }),
  getLinks: operation({
    Summary: "Gives the links that invite people, one for each role. They end with the caller's own token.",
    Roles: ['Facilitator'],
    Http: { Method: 'GET', Path: `${SESSION}/links` },
    Output: linksSchema,
  }),
  getAdminLinks: operation({
    Summary: "Gives the arbitrated CDP endpoint, and the vendor's own live view, which bypasses the arbiter.",
    Roles: [],
    Http: { Method: 'GET', Path: `${SESSION}/admin-links` },
    Output: z.object({ CdpEndpoint: z.string().optional(), VendorLiveView: z.string().optional() }),
  }),
  join: operation({
    Summary: "Trades a shared link's token for an identity of one's own. A guest who calls it again is renamed.",
    Roles: ['Participant', 'Viewer'],
    Http: { Method: 'POST', Path: `${SESSION}/join` },
    Input: z.strictObject({ Name: personName.optional() }),
    Output: identitySchema.extend({ Token: z.string() }),
  }),
  listTools: operation({
    Summary: 'Lists the tools, with JSON Schemas.',
    Roles: ['Agent'],
    Http: { Method: 'GET', Path: `${SESSION}/tools` },
    Output: z.array(toolDefinitionSchema),
  }),
  callTool: operation({
    Summary: 'Runs a tool. A tool that fails, or gets wrong arguments, still replies with 200.',
    Roles: ['Agent'],
    Http: {
      Method: 'POST',
      Path: `${SESSION}/tools/:Name`,
      BodyField: 'Arguments',
      Query: ['WithParts', 'AsksApproval'],
    },
    Input: z.strictObject({
      Name: id,
      Arguments: z.unknown().optional(),
      WithParts: z.boolean().optional(),
      AsksApproval: z.boolean().optional().describe("Holds the call to the session's approvals, as a goal is."),
    }),
    Output: toolResultSchema,
  }),
  requestControl: operation({
    Summary: 'Asks for the wheel.',
    Roles: ['Participant'],
    Http: { Method: 'POST', Path: `${SESSION}/control/request` },
    Output: sessionStateSchema,
  }),
  yieldControl: operation({
    Summary: 'Hands the wheel back to the agent, or withdraws a request.',
    Roles: ['Participant'],
    Http: { Method: 'POST', Path: `${SESSION}/control/yield` },
    Output: sessionStateSchema,
  }),
  grantControl: operation({
    Summary: 'Gives the wheel to a person who asked (default: the longest waiting), or back to the agent.',
    Roles: ['Facilitator'],
    Http: { Method: 'POST', Path: `${SESSION}/control/grant` },
    Input: z.strictObject({ To: floorHolderSchema, ParticipantID: id.optional() }),
    Output: sessionStateSchema,
  }),
  takeControl: operation({
    Summary: 'Takes the wheel for oneself, whoever is driving.',
    Roles: ['Facilitator'],
    Http: { Method: 'POST', Path: `${SESSION}/control/take` },
    Output: sessionStateSchema,
  }),
  declineControl: operation({
    Summary: 'Turns down a request (default: the longest waiting).',
    Roles: ['Facilitator'],
    Http: { Method: 'POST', Path: `${SESSION}/control/decline` },
    Input: z.strictObject({ ParticipantID: id.optional() }),
    Output: sessionStateSchema,
  }),
  setPrivate: operation({
    Summary: 'Hides the page from everyone but the holder, or shows it again.',
    Roles: ['Participant'],
    Http: { Method: 'POST', Path: `${SESSION}/control/private` },
    Input: z.strictObject({ Private: z.boolean() }),
    Output: sessionStateSchema,
  }),
  sendInput: operation({
    Summary: 'Sends one mouse or keyboard input. Only the holder of the wheel may.',
    Roles: ['Participant'],
    Http: { Method: 'POST', Path: `${SESSION}/input` },
    Input: humanInputSchema,
    Output: z.object({ Accepted: yes }),
  }),
  startGoal: operation({
    Summary: 'Hands over a whole goal, and replies at once. One runs at a time.',
    Roles: ['Agent', 'Facilitator'],
    Http: { Method: 'POST', Path: `${SESSION}/goals`, Status: 202 },
    Input: goalSettingsSchema.extend({ Goal: goalTextSchema.optional() }),
    Output: goalStateSchema,
  }),
  getGoal: operation({
    Summary: "Gives a goal's progress, and its result once it has ended.",
    Roles: ['Agent', 'Facilitator'],
    Http: { Method: 'GET', Path: `${SESSION}/goals/:GoalID` },
    Input: z.strictObject({ GoalID: id }),
    Output: goalStateSchema,
  }),
  stopGoal: operation({
    Summary: 'Stops a goal. The browser stays as it is, and the goal can be resumed.',
    Roles: ['Agent', 'Facilitator'],
    Http: { Method: 'DELETE', Path: `${SESSION}/goals/:GoalID` },
    Input: z.strictObject({ GoalID: id }),
    Output: goalStateSchema,
  }),
  answerConfirmation: operation({
    Summary: "Answers one of the state's `Confirmations`. A participant may only where `Approvers` allows it.",
    Roles: ['Facilitator', 'Participant'],
    Http: { Method: 'POST', Path: `${SESSION}/confirmations/:ConfirmationID` },
    Input: z
      .strictObject({
        ConfirmationID: id,
        Approve: z.boolean().optional(),
        Answer: answerTextSchema.optional().describe('In place of `Approve`, for one that has `NeedsAnswer`.'),
      })
      .meta({ anyOf: [{ required: ['Approve'] }, { required: ['Answer'] }] }),
    Output: sessionStateSchema,
  }),
  updateContext: operation({
    Summary: 'Adds secret values, or hosts on which they may be typed.',
    Roles: ['Facilitator'],
    Http: { Method: 'PATCH', Path: `${SESSION}/context` },
    Input: sessionOptionsSchema.pick({ Context: true, ContextDomains: true }),
    Output: z.object({ Labels: z.array(z.string()) }),
  }),
  listEvents: operation({
    Summary: 'Gives a page of what has happened: the latest events, or those before the number `Before`.',
    Roles: anyone,
    Http: { Method: 'GET', Path: `${SESSION}/events`, Query: ['Before'] },
    Input: z.strictObject({ Before: z.int().min(1).optional() }),
    Output: eventPageSchema,
  }),
  getAudit: operation({
    Summary: 'Gives the audit log. Once the session has ended, only the admin can.',
    Roles: ['Facilitator'],
    Http: { Method: 'GET', Path: `${SESSION}/audit` },
    Output: auditLogSchema,
  }),
  listDownloads: operation({
    Summary: 'Lists downloads: all for the agent and facilitators, their own for a participant.',
    Roles: ['Agent', 'Participant'],
    Http: { Method: 'GET', Path: `${SESSION}/downloads` },
    Output: z.array(downloadSchema),
  }),
  getDownload: operation({
    Summary: "Replies with a completed download's bytes. HTTP only.",
    Roles: ['Agent', 'Participant'],
    Http: { Method: 'GET', Path: `${SESSION}/downloads/:DownloadID` },
    Input: z.strictObject({ DownloadID: id }),
    ...file,
  }),
  setRecording: operation({
    Summary: 'Starts or stops recording the picture. Everyone is told.',
    Roles: ['Facilitator'],
    Http: { Method: 'POST', Path: `${SESSION}/recordings` },
    Input: z.strictObject({ On: z.boolean() }),
    Output: sessionStateSchema,
  }),
  listRecordings: operation({
    Summary: 'Lists the finished recordings. Once the session has ended, only the admin can.',
    Roles: ['Facilitator'],
    Http: { Method: 'GET', Path: `${SESSION}/recordings` },
    Output: z.array(recordingSchema),
  }),
  getRecording: operation({
    Summary: "Replies with a finished recording's bytes. HTTP only.",
    Roles: ['Facilitator'],
    Http: { Method: 'GET', Path: `${SESSION}/recordings/:RecordingID` },
    Input: z.strictObject({ RecordingID: id }),
    ...file,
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
export type OperationOutput<Name extends OperationName> = z.infer<(typeof operations)[Name]['Output']>;

export function parseOperationInput<Name extends OperationName>(name: Name, given: unknown): OperationInput<Name> {
  return parseInput(operations[name].Input, given ?? {}, `input for ${name}`) as OperationInput<Name>;
}
