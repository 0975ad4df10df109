import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { pipeline, type Duplex } from 'node:stream';
import { MAX_MESSAGE_BYTES } from '@wheelhouse/base';
import { errorCodes, type FastifyReply, type FastifyRequest } from 'fastify';
import { NodeUnreachable, type Peer } from './peer.ts';

/** Marks a forwarded call, which is never forwarded again. It grants nothing: the owner checks every token. */
export const FORWARDED = 'wheelhouse-forwarded';

/** Without those that concern only one connection. */
function endToEnd({
  connection: _connection,
  'keep-alive': _keepAlive,
  expect: _expect,
  ...headers
}: IncomingHttpHeaders): IncomingHttpHeaders {
  return headers;
}

/** Passes a call or a WebSocket to its owner as it is, and streams the answer back. Resolves once that has begun. */
export function forward(request: FastifyRequest, reply: FastifyReply, owner: Peer): Promise<void> {
  const { raw } = request;
  // The owner would hang up mid-body, and its refusal could be lost.
  if (Number(raw.headers['content-length']) > MAX_MESSAGE_BYTES) throw new errorCodes.FST_ERR_CTP_BODY_TOO_LARGE();
  const headers = { ...endToEnd(raw.headers), [FORWARDED]: '1', ...(request.ws && { connection: 'upgrade' }) };
  const sent = owner.request({ method: raw.method, path: raw.url, headers });
  return new Promise((resolve, reject) => {
    sent.on('error', (error) => reject(new NodeUnreachable(error)));
    sent.once('response', (response) => {
      reply.hijack();
      const { 'transfer-encoding': _framing, ...kept } = endToEnd(response.headers);
      reply.raw.writeHead(response.statusCode ?? 502, kept);
      // A stream may be silent for long.
      if (kept['content-length'] === undefined) reply.raw.flushHeaders();
      response.on('error', () => reply.raw.destroy()).pipe(reply.raw);
      resolve();
    });
    sent.once('upgrade', (response, socket, head) => {
      reply.hijack();
      tunnel(raw.socket, socket, response, head);
      resolve();
    });
    // A caller who hangs up cancels the call, as on the owner itself.
    reply.raw.once('close', () => reply.raw.writableEnded || sent.destroy());
    if (raw.socket.destroyed) sent.destroy();
    else if (request.ws) sent.end();
    else raw.pipe(sent);
  });
}

function tunnel(caller: Duplex, owner: Duplex, { headers }: IncomingMessage, head: Buffer): void {
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${String(value)}\r\n`);
  caller.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join('')}\r\n`);
  caller.write(head);
  pipeline(owner, caller, () => caller.destroy());
  pipeline(caller, owner, () => owner.destroy());
}
