import { messageOf, parseInput, parseJson } from '@wheelhouse/base';
import { jsonrepair } from 'jsonrepair';
import type { z } from 'zod';
import { Fault } from '../faults.ts';

/** The last JSON object in a reply that fits, also when it is fenced, embedded in prose or loosely written. */
export function readJsonReply<Schema extends z.ZodType>(schema: Schema, reply: unknown): z.output<Schema> {
  const text = typeof reply === 'string' ? reply : (JSON.stringify(reply) ?? '');
  let complaint: string | undefined;
  for (const candidate of [...objectsIn(text)].toReversed()) {
    try {
      return parseInput(schema, parseJson(jsonrepair(candidate)), 'reply');
    } catch (error) {
      complaint ??= messageOf(error);
    }
  }
  throw new Fault(
    'LLMParseError',
    `${complaint ?? 'The reply held no whole JSON object.'} Reply with one JSON object, in the form given.`,
  );
}

/** Only balanced ones: repairing a reply that was cut off would act on half of it. */
function* objectsIn(text: string): Generator<string> {
  const token = /"(?:[^"\\]|\\.)*"|[{}]/gs;
  const opening = /\{(?=\s*(?:["'/}]|\w+\s*:))/g;
  for (let start; (start = opening.exec(text)); opening.lastIndex = token.lastIndex) {
    token.lastIndex = start.index;
    let depth = 0;
    do {
      const [mark] = token.exec(text) ?? [];
      if (mark === undefined) return;
      depth += mark === '{' ? 1 : mark === '}' ? -1 : 0;
    } while (depth > 0);
    yield text.slice(start.index, token.lastIndex);
  }
}
