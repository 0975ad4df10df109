import { WheelhouseError, type ErrorCode } from './errors.ts';

const BY_CODE: Record<ErrorCode, string> = {
  'bad-input': 'That could not be used. Check what you entered.',
  unauthenticated: 'This link does not work. Check that you have all of it, or ask for a new one.',
  forbidden: 'You are not allowed to do that in this session.',
  'not-found': 'That is no longer there.',
  refused: 'That cannot be done right now.',
  'too-large': 'That is too large. Try something smaller.',
  'too-many': 'A limit has been reached. Try again later.',
  unsupported: 'This server is not set up for that.',
  unavailable: 'That did not work. Try again in a moment.',
};

/** An error as a person is told it. Its message is for a program's author, so it is never the fallback. */
export function plainWordsOf(error: unknown): string {
  return error instanceof WheelhouseError ? (error.ForPeople ?? BY_CODE[error.Code]) : BY_CODE.unavailable;
}
