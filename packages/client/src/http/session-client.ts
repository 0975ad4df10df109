import {
  parseLink,
  type OperationOutput,
  type SessionAddress,
  type SessionOperationName,
  type ToolChannel,
} from '@wheelhouse/base';
import { SessionConnection, type ConnectOptions } from '../socket/session-connection.ts';
import { remoteTools } from '../tools/remote-tools.ts';
import { request, type CallArguments } from './request.ts';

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
