import type { OperationOutput, ServerOperationName } from '@wheelhouse/base';
import { request, type CallArguments } from './request.ts';
import { SessionClient } from './session-client.ts';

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
