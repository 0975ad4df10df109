import {
  parseLink,
  type Download,
  type OperationOutput,
  type Recording,
  type ServerOperationName,
  type SessionAddress,
  type SessionOperationName,
  type ToolChannel,
} from '@wheelhouse/base';
import { remoteTools } from '../tools/remote-tools.ts';
import { request, type CallArguments } from '../transport.ts';
import { SessionConnection, type ConnectOptions } from './session-connection.ts';

/** A Wheelhouse server, as its admin sees it. */
export class WheelhouseClient {
  readonly #server: { url: string; token: string };

  constructor(server: { url: string; token: string }) {
    this.#server = server;
  }

  call<Name extends ServerOperationName>(
    name: Name,
    ...[input, options]: CallArguments<Name>
  ): Promise<OperationOutput<Name>> {
    return request(this.#server, name, input, options);
  }

  /** One session, with one of its own tokens or else the admin's. */
  session(sessionID: string, token = this.#server.token): SessionClient {
    return new SessionClient({ url: this.#server.url, sessionID, token });
  }
}

/** One session over HTTP. It holds nothing open; `connect` adds events and video. */
export class SessionClient {
  constructor(readonly address: SessionAddress) {}

  /** Opens a link as a person would, which gives an identity of one's own. */
  static async join(link: string, name?: string): Promise<SessionClient> {
    const address = parseLink(link);
    const { Token } = await request(address, 'join', { Name: name });
    return new SessionClient({ ...address, token: Token });
  }

  call<Name extends SessionOperationName>(
    name: Name,
    ...[input, options]: CallArguments<Name>
  ): Promise<OperationOutput<Name>> {
    return request(this.address, name, input, options);
  }

  tools(): Promise<ToolChannel> {
    return remoteTools(this);
  }

  connect(options?: ConnectOptions): Promise<SessionConnection> {
    return SessionConnection.open(this.address, options);
  }
}

/** Long enough for any browser to have begun writing the file. */
const KEPT_MS = 60_000;

function save(content: Blob, name: string): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}

/** Saves one of the session's completed downloads on this person's own device. */
export async function saveDownload({ address }: SessionConnection, { DownloadID, FileName }: Download): Promise<void> {
  save(await new SessionClient(address).call('getDownload', { DownloadID }), FileName);
}

/** Saves one of the session's finished recordings on this person's own device. */
export async function saveRecording({ address }: SessionConnection, { RecordingID }: Recording): Promise<void> {
  save(await new SessionClient(address).call('getRecording', { RecordingID }), `wheelhouse-${RecordingID}`);
}
