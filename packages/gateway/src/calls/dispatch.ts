import { openAsBlob } from 'node:fs';
import {
  WheelhouseError,
  mayAnswer,
  operations,
  parseOperationInput,
  renderReply,
  type Download,
  type GoalState,
  type Identity,
  type OperationInput,
  type OperationOutput,
  type ServerOperationName,
  type SessionOperationName,
  type SessionState,
} from '@wheelhouse/base';
import { audienceOf, partsOf, type RemoteBrowserSessionHandle, type StoredDownload } from '@wheelhouse/server';
import { inviterOf, type Caller } from '../access/tokens.ts';
import type { ServedSession, SessionRegistry } from '../sessions/session-registry.ts';

interface CallContext {
  caller: Caller;
  sessions: SessionRegistry;
  /** Empty for an operation on the server as a whole. */
  sessionID: string;
  /** Aborts when nobody wants the reply any more. */
  signal?: AbortSignal;
}

/** Video signalling belongs to one socket, which answers it itself. */
export type DispatchedName = ServerOperationName | SessionOperationName;

type Handler<Name extends DispatchedName> = (
  input: OperationInput<Name>,
  context: CallContext,
) => OperationOutput<Name> | Promise<OperationOutput<Name>>;

const sessionOf = ({ sessions, sessionID }: CallContext): ServedSession => sessions.get(sessionID);

/** The session's state as the caller may see it. */
const stateFor = ({ caller }: CallContext, handle: RemoteBrowserSessionHandle) =>
  partsOf(handle).session.stateFor(audienceOf(caller.identity));
const goalsFor = (context: CallContext) =>
  partsOf(sessionOf(context).handle).goals.as(audienceOf(context.caller.identity));

/** Runs a step that returns the arbiter's refusal, if any, and replies with the state that it leaves. */
function arbitrated(
  context: CallContext,
  step: (handle: RemoteBrowserSessionHandle, who: Identity) => string | undefined,
): SessionState {
  const { handle } = sessionOf(context);
  refuseWith(step(handle, context.caller.identity));
  return stateFor(context, handle);
}

function refuseWith(refusal: string | undefined, forPeople = refusal): void {
  if (refusal !== undefined) throw new WheelhouseError('refused', refusal, { forPeople });
}

/** What is stored of a session outlives it, but only for the admin: every other token expires with the session. */
function archivedID(context: CallContext): string {
  return context.caller.identity.Role === 'Admin' ? context.sessionID : sessionOf(context).handle.SessionID;
}

function downloadsFor({ caller, sessions, sessionID }: CallContext): StoredDownload[] {
  const { Role, ParticipantID } = caller.identity;
  const all = (Role === 'Admin' && sessions.keptDownloads.of(sessionID)) || sessions.get(sessionID).handle.Downloads;
  return all.filter(
    ({ CausedBy, Private }) => CausedBy?.ParticipantID === ParticipantID || (Role !== 'Participant' && !Private),
  );
}

async function ifOffered(get: () => string | Promise<string>): Promise<string | undefined> {
  try {
    return await get();
  } catch (error) {
    if (error instanceof WheelhouseError) return undefined;
    throw error;
  }
}

function knownGoal(goal: GoalState | undefined): GoalState {
  if (goal) return goal;
  throw new WheelhouseError('not-found', "There is no such goal. The session's state has its latest as Goal.");
}

const handlers: { [Name in DispatchedName]: Handler<Name> } = {
  createSession: (input, { sessions }) => sessions.create(input),
  listSessions: (_input, { sessions }) => sessions.states,
  listProviders: (_input, { sessions }) =>
    sessions.engine.Providers.map(({ Name, Description, Status, SupportedFeaturesObject }) => ({
      Name,
      Description,
      Status,
      Features: SupportedFeaturesObject,
    })),
  listProfiles: (_input, { sessions }) => sessions.engine.ListProfiles(),
  async deleteProfile({ Name }, { sessions }) {
    await sessions.engine.DeleteProfile(Name);
    return { Deleted: true };
  },
  getSession: (_input, context) => stateFor(context, sessionOf(context).handle),

  async endSession(_input, context) {
    const { sessions, caller } = context;
    await sessions.engine.EndSession(
      sessionOf(context).handle.SessionID,
      `It was ended by ${caller.identity.Name}.`,
      caller.identity,
    );
    return { Ended: true };
  },

  addParticipant: (input, context) => sessionOf(context).invite(context.caller, input),
  removeParticipant: ({ ParticipantID }, context) =>
    arbitrated(context, (handle, who) => {
      const removed = sessionOf(context).access.remove(ParticipantID);
      return removed.map((id) => partsOf(handle).session.removePerson(id, who))[0];
    }),
  async revokeLink({ Role }, context) {
    const session = sessionOf(context);
    session.access.revokeLink(Role);
    partsOf(session.handle).session.removePerson(Role.toLowerCase(), context.caller.identity);
    return (await session.invitation(context.caller)).Links;
  },
  getLinks: async (_input, context) => (await sessionOf(context).invitation(context.caller)).Links,
  async getAdminLinks(_input, context) {
    const { handle } = sessionOf(context);
    return {
      CdpEndpoint: await ifOffered(() => handle.Session.GetCdpEndpoint()),
      VendorLiveView: await ifOffered(async () =>
        (await partsOf(handle).session.supervisor.current()).browser.GetLiveViewUrl(),
      ),
    };
  },
  join: ({ Name }, context) => sessionOf(context).join(context.caller, Name),

  listTools: (_input, context) => sessionOf(context).channel.GetServerToolDefinitions(),
  async callTool({ Name, Arguments, WithParts, AsksApproval }, context) {
    const reply = await sessionOf(context).channel.CallTool(Name, Arguments, { Signal: context.signal, AsksApproval });
    const { output: Output, notes = [], endedGoalID: EndedGoalID } = reply;
    const Notes = notes.map(({ topic, text }) => ({ Topic: topic, Text: text }));
    return {
      ...renderReply(reply),
      ...(WithParts && { Parts: { Output, Notes, EndedGoalID } }),
    };
  },

  requestControl: (_input, context) => arbitrated(context, (handle, who) => handle.RequestControl(who)),
  async yieldControl(_input, context) {
    const { handle } = sessionOf(context);
    refuseWith(await handle.HandBack(context.caller.identity.ParticipantID));
    return stateFor(context, handle);
  },
  grantControl: ({ To, ParticipantID }, context) =>
    arbitrated(context, (handle, who) => handle.GrantControl(To, ParticipantID, who)),
  declineControl: ({ ParticipantID }, context) =>
    arbitrated(context, (handle, who) => handle.DeclineControl(ParticipantID, who)),
  takeControl: (_input, context) => arbitrated(context, (handle, who) => handle.TakeControl(who)),
  setPrivate: ({ Private }, context) => arbitrated(context, (handle, who) => handle.SetPrivate(Private, who)),
  sendInput(input, context) {
    refuseWith(
      sessionOf(context).handle.RouteHumanInput(input, context.caller.identity.ParticipantID),
      'That had no effect, because the page is not yours to drive right now.',
    );
    return { Accepted: true };
  },

  startGoal({ Goal, ...settings }, context) {
    const isBound = context.caller.identity.Role === 'Agent' && sessionOf(context).handle.State.Approvals === 'always';
    if (isBound && settings.PreferredStrategy === 'NativeAI') {
      throw new WheelhouseError(
        'forbidden',
        "The provider's own AI cannot ask for approval, and this session's Approvals is always. Only a facilitator may choose it.",
      );
    }
    return goalsFor(context).Start(Goal, settings);
  },
  getGoal: ({ GoalID }, context) => knownGoal(goalsFor(context).Get(GoalID)),
  stopGoal: async ({ GoalID }, context) =>
    knownGoal(await goalsFor(context).Stop(GoalID, `It was stopped by ${context.caller.identity.Name}.`)),
  answerConfirmation({ ConfirmationID, Approve, Answer }, context) {
    const { handle } = sessionOf(context);
    const { identity } = context.caller;
    if (!mayAnswer(identity.Role, handle.State)) {
      const refusal =
        'A participant may answer only where Approvers is participants, and no facilitator is connected. Use a token of the role Facilitator.';
      partsOf(handle).session.recordRefusal('answerConfirmation', refusal, identity);
      throw new WheelhouseError('forbidden', refusal);
    }
    const said = Approve === false ? false : (Answer ?? Approve);
    if (said === undefined) throw new WheelhouseError('bad-input', 'Give Approve, as true or false, or an Answer.');
    handle.AnswerConfirmation(ConfirmationID, said, identity);
    return stateFor(context, handle);
  },
  updateContext: (input, context) => ({ Labels: sessionOf(context).handle.UpdateContext(input) }),
  listEvents: ({ Before }, context) =>
    partsOf(sessionOf(context).handle).session.events.pageFor(audienceOf(context.caller.identity), Before),
  getAudit: (_input, context) => context.sessions.engine.GetAuditLog(archivedID(context)),

  async setRecording({ On }, context) {
    const { handle } = sessionOf(context);
    await context.sessions.recordings.set(handle, On, context.caller.identity);
    return stateFor(context, handle);
  },
  listRecordings: (_input, context) => context.sessions.recordings.list(archivedID(context)),
  getRecording: ({ RecordingID }, context) => context.sessions.recordings.open(archivedID(context), RecordingID),

  listDownloads: (_input, context) =>
    downloadsFor(context).map(
      ({ Path: _path, CausedBy: _person, Private: _private, ...download }): Download => download,
    ),

  async getDownload({ DownloadID }, context) {
    const download = downloadsFor(context).find((stored) => stored.DownloadID === DownloadID);
    if (!download)
      throw new WheelhouseError('not-found', `There is no download "${DownloadID}". List the downloads for their ids.`);
    if (!download.Path)
      throw new WheelhouseError('refused', `That download is ${download.State}. Only a completed one can be fetched.`);
    const content = await openAsBlob(download.Path).catch((cause: unknown) => {
      throw new WheelhouseError('not-found', 'That file has been deleted from the server.', { cause });
    });
    return new File([content], download.FileName);
  },
};

/** Every call comes here once its transport has authorized it: parses the input, answers retries, runs the handler. */
export async function dispatch<Name extends DispatchedName>(
  name: Name,
  given: unknown,
  context: CallContext,
  callID?: string,
): Promise<OperationOutput<Name>> {
  const { caller, sessions, sessionID } = context;
  const input = parseOperationInput(name, given);
  const reads = operations[name].Http?.Method === 'GET';
  const run = async (signal?: AbortSignal) => {
    if (sessionID && !reads) sessions.get(sessionID).access.admitChange(caller, name);
    return handlers[name](input, { ...context, caller: sessions.named(caller), signal });
  };
  // Reads are safe to repeat.
  if (callID === undefined || reads) return run(context.signal);
  const cache = sessionID ? sessions.get(sessionID)[name === 'sendInput' ? 'inputs' : 'calls'] : sessions.calls;
  // A reply may hold tokens that outlive another's link, or that another may not have.
  return cache.once(
    `${caller.identity.ParticipantID} ${inviterOf(caller)} ${callID}`,
    [name, input],
    context.signal,
    run,
  );
}
