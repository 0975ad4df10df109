import { WheelhouseError, messageOf } from '@wheelhouse/base';

const MAX_NESTING = 32;

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Reads a body or a message. An empty one is undefined. */
export function readJson(bytes: Uint8Array): unknown {
  let value: unknown;
  try {
    const text = utf8.decode(bytes);
    value = text.trim() === '' ? undefined : JSON.parse(text);
  } catch (error) {
    throw new WheelhouseError('bad-input', `Send one JSON object, in UTF-8. ${messageOf(error)}`);
  }
  if (nestsDeeperThan(MAX_NESTING, value)) {
    throw new WheelhouseError('bad-input', `The JSON is nested more than ${MAX_NESTING} deep. Send a flatter one.`);
  }
  return value;
}

function nestsDeeperThan(depth: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth === 0 || Object.values(value).some((item) => nestsDeeperThan(depth - 1, item));
}
