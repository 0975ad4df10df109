import { operations, parseInput, type Operation, type OperationInput, type OperationName } from '@wheelhouse/base';
import type { CallContext } from './call-context.ts';
import { handlers } from './handlers.ts';

/** The one path of every call, once its transport has had it admitted: parsing, retries, then the handler. */
export async function dispatch<Name extends OperationName>(
  name: Name,
  given: unknown,
  context: CallContext,
  callID?: string,
): Promise<unknown> {
  const { caller, sessions, sessionID } = context;
  const operation: Operation = operations[name];
  const input = parseInput(operation.Input, given ?? {}, `input for ${name}`) as OperationInput<Name>;
  const run = async (signal?: AbortSignal) => handlers[name](input, { ...context, signal });
  // Reads need no memory, and signalling belongs to one socket.
  if (callID === undefined || !operation.Http || operation.Http.Method === 'GET') return run(context.signal);
  const memory = sessionID ? sessions.get(sessionID)[name === 'sendInput' ? 'inputs' : 'calls'] : sessions.calls;
  return memory.once(`${caller.identity.ParticipantID} ${callID}`, [name, input], context.signal, run);
}
