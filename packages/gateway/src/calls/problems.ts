import { MAX_MESSAGE_BYTES, WheelhouseError, problemFor, type Problem } from '@wheelhouse/base';
import type { FastifyBaseLogger } from 'fastify';

/** Expected failures speak for themselves. Anything else may hold internals, so it goes only to the log. */
export function toProblem(error: unknown, log: FastifyBaseLogger): Problem {
  if (error instanceof WheelhouseError) return problemFor(error);
  if (error instanceof Error && 'statusCode' in error) {
    if (error.statusCode === 413) {
      const message = `The body is larger than ${MAX_MESSAGE_BYTES / 1024 ** 2} MiB. Send less at a time.`;
      return problemFor(new WheelhouseError('too-large', message));
    }
    if (Number(error.statusCode) < 500) return problemFor(new WheelhouseError('bad-input', error.message));
  }
  log.error({ err: error }, 'A call failed unexpectedly.');
  const failure = new WheelhouseError(
    'unavailable',
    "The server failed to carry out this call. The server's log has the cause.",
  );
  return { ...problemFor(failure), status: 500, title: 'Internal Server Error' };
}
