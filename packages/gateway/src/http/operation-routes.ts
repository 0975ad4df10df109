import { Readable } from 'node:stream';
import type { ReadableStream } from 'node:stream/web';
import { callIDSchema, operations, parseInput, type Operation, type OperationName } from '@wheelhouse/base';
import contentDisposition from 'content-disposition';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { bearerOf, type Caller, type Tokens } from '../access/tokens.ts';
import { dispatch } from '../calls/dispatch.ts';
import type { SessionDirectory } from '../sessions/session-directory.ts';

export type SessionRoute = { Params: Partial<Record<string, string>> };

/** A hook that turns a caller away before any of the body is read. */
export function admitting(name: OperationName, tokens: Tokens, sessions: SessionDirectory) {
  return async (request: FastifyRequest<SessionRoute>): Promise<void> => {
    const caller = await tokens.verify(bearerOf(request.headers.authorization));
    sessions.admit(caller, name, request.params.SessionID);
    request.setDecorator('caller', caller);
  };
}

/** One route for each operation of the table that has an HTTP form. */
export function addOperationRoutes(app: FastifyInstance, tokens: Tokens, sessions: SessionDirectory): void {
  for (const name of Object.keys(operations) as OperationName[]) {
    const { Http }: Operation = operations[name];
    if (!Http) continue;
    app.route<SessionRoute>({
      method: Http.Method,
      url: Http.Path,
      onRequest: admitting(name, tokens, sessions),
      async handler(request, reply) {
        const { SessionID: sessionID = '', ...fromPath } = request.params;
        const body = Http.BodyField ? { [Http.BodyField]: request.body } : request.body;
        const input = Object.keys(fromPath).length > 0 ? Object.assign({}, body, fromPath) : body;
        const key = request.headers['idempotency-key'];
        const callID = key === undefined ? undefined : parseInput(callIDSchema, key, 'Idempotency-Key');
        // A call with an id outlives its connection, so that a retry finds its result.
        const signal = callID === undefined ? abandonment(reply) : undefined;
        const caller = request.getDecorator<Caller>('caller');
        const result = await dispatch(name, input, { caller, sessions, sessionID, signal }, callID);
        return result instanceof File ? sendFile(reply, result) : reply.code(Http.Status ?? 200).send(result);
      },
    });
  }
}

function abandonment({ raw }: FastifyReply): AbortSignal {
  const abandoned = new AbortController();
  raw.once('close', () => raw.writableEnded || abandoned.abort());
  return abandoned.signal;
}

/** A page chose these bytes, so they are never offered as anything that a browser would run. */
function sendFile(reply: FastifyReply, file: File): FastifyReply {
  return reply
    .type('application/octet-stream')
    .headers({ 'content-length': file.size, 'content-disposition': contentDisposition(file.name) })
    .send(Readable.fromWeb(file.stream() as ReadableStream));
}
