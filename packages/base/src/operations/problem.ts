import { WheelhouseError, type ErrorCode } from '../errors.ts';

/** An RFC 9457 problem document. */
export interface Problem {
  type: 'about:blank';
  title: string;
  status: number;
  /** Names the cause and the remedy. */
  detail: string;
  code: ErrorCode;
}

const statuses: Record<ErrorCode, [status: number, title: string]> = {
  'bad-input': [400, 'Bad Request'],
  unauthenticated: [401, 'Unauthorized'],
  forbidden: [403, 'Forbidden'],
  'not-found': [404, 'Not Found'],
  refused: [409, 'Conflict'],
  'too-large': [413, 'Content Too Large'],
  'too-many': [429, 'Too Many Requests'],
  unsupported: [501, 'Not Implemented'],
  unavailable: [503, 'Service Unavailable'],
};

export function problemFor({ Code, message }: WheelhouseError): Problem {
  const [status, title] = statuses[Code];
  return { type: 'about:blank', title, status, detail: message, code: Code };
}

export function errorFrom({ code, detail }: Problem): WheelhouseError {
  return new WheelhouseError(code, detail);
}
