import { randomUUID } from 'node:crypto';
import {
  WheelhouseError,
  linkFor,
  type Identity,
  type OperationOutput,
  type SessionInvitation,
  type SessionRole,
} from '@wheelhouse/base';
import type { ScreenSource } from '@wheelhouse/media';
import { RemoteBrowserChannel, type RemoteBrowserEngine, type RemoteBrowserSessionHandle } from '@wheelhouse/server';
import { GuestList } from '../access/guest-list.ts';
import type { Caller, Tokens } from '../access/tokens.ts';
import { CallMemory } from '../calls/call-memory.ts';

/** What the gateway adds to one of the engine's sessions: its tools, its tokens and its remembered calls. */
export class ServedSession {
  readonly channel: RemoteBrowserChannel;
  readonly calls = new CallMemory();
  /** Apart from `calls`, which a moving mouse would otherwise crowd out. */
  readonly inputs = new CallMemory();
  readonly guests = new GuestList();
  #unnamed = 0;

  constructor(
    readonly handle: RemoteBrowserSessionHandle,
    private readonly engine: RemoteBrowserEngine,
    private readonly tokens: Tokens,
    private readonly url: string,
  ) {
    this.channel = new RemoteBrowserChannel({ Session: handle.Session, Features: handle.Features });
  }

  /** The screen that everyone shares, or one of their own for the person to whom the page is private. */
  screenFor({ ParticipantID }: Identity): ScreenSource {
    const { engine, handle } = this;
    const isOwn = handle.State.PrivateTo?.ParticipantID === ParticipantID;
    return {
      id: isOwn ? `${handle.SessionID} ${ParticipantID}` : handle.SessionID,
      start: (sink, options) =>
        engine.PipeScreencastToTrack(handle.SessionID, sink, {
          ...options,
          ParticipantID: isOwn ? ParticipantID : undefined,
        }),
      stop: (sink) => engine.StopScreencast(handle.SessionID, sink),
    };
  }

  async invitation(): Promise<SessionInvitation> {
    const forRole = (Role: SessionRole) =>
      this.admit({
        identity: { ParticipantID: Role.toLowerCase(), Name: Role, Role },
        edition: this.guests.editionOf(Role),
      });
    const [agent, facilitator, participant, viewer] = await Promise.all([
      forRole('Agent'),
      forRole('Facilitator'),
      forRole('Participant'),
      forRole('Viewer'),
    ]);
    return {
      SessionID: this.handle.SessionID,
      Tokens: {
        Agent: agent.Token,
        Facilitator: facilitator.Token,
        Participant: participant.Token,
        Viewer: viewer.Token,
      },
      Links: { Facilitator: facilitator.Link, Participant: participant.Link, Viewer: viewer.Link },
    };
  }

  async admit(caller: Caller): Promise<{ Token: string; Link: string }> {
    const sessionID = this.handle.SessionID;
    const token = await this.tokens.sign({ ...caller, sessionID });
    return { Token: token, Link: linkFor({ url: this.url, sessionID, token }) };
  }

  async join(caller: Caller, name: string | undefined): Promise<OperationOutput<'join'>> {
    const identity = this.#identityFor(caller, name);
    return { ...identity, Token: (await this.admit({ identity, expiresAt: caller.expiresAt })).Token };
  }

  #identityFor({ identity, edition }: Caller, name: string | undefined): Identity {
    const Role = identity.Role === 'Admin' ? 'Facilitator' : identity.Role;
    if (edition !== undefined || identity.Role === 'Admin') {
      this.guests.countNewIdentity();
      const Name = name ?? `${Role === 'Facilitator' ? Role : 'Guest'} ${++this.#unnamed}`;
      return { ParticipantID: randomUUID(), Name, Role, Guest: true };
    }
    if (name === undefined || name === identity.Name) return identity;
    if (identity.Guest) return { ...identity, Name: name };
    throw new WheelhouseError(
      'forbidden',
      `This token was made for ${identity.Name}. Ask the facilitator for one in another name.`,
    );
  }
}
