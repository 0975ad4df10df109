import { z } from 'zod';
import { WheelhouseError } from './errors.ts';

/**
 * Parses outside data as people and models really write it: names and choices in another letter case, numbers and
 * booleans in quotes, `null` for an unused field, one item for a list. Anything else is refused by name.
 */
export function parseInput<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  subject: string,
): z.output<Schema> {
  const parsed = schema.safeParse(coerce(schema, input), { error: explain });
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues
    .slice(0, 5)
    .map(({ path, message }) => (path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message));
  throw new WheelhouseError('bad-input', `Invalid ${subject}. ${faults.join('; ')}.`);
}

/** The form in which two spellings of one name are equal: `delta_y`, `DeltaY` and `deltaY`. */
export function looseName(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, '');
}

/** Far fewer than a double's 15, so that a longer decimal seldom rounds to one that passes. */
const MAX_DECIMAL_DIGITS = 12;

/** It leaves the number out, since that may be a secret. */
export const LOST_DIGITS = 'an unquoted number of this length may have lost digits. Put it in quotes';

/** False for a number that would not come out as it was written: `6200123456780004123` is held as `…4000`. */
export function keepsDigits(value: unknown): boolean {
  if (typeof value !== 'number' || Number.isSafeInteger(value)) return true;
  const [, digits] = /^-?(\d+\.\d+)$/.exec(String(value)) ?? [];
  return digits !== undefined && digits.replace(/^[0.]+|\./g, '').length <= MAX_DECIMAL_DIGITS;
}

/** `JSON.parse`, but a long number whose digits that would change is read as if it were in quotes. */
export function parseJson(text: string): unknown {
  const value: unknown = JSON.parse(text);
  let inString = false;
  const quoted = text.replace(/\\.|"|(?<![\w.+-])-?\d[\d.]{15}[\d.]*(?![\w.])/g, (token) => {
    if (token === '"') inString = !inString;
    return inString || token === '"' || String(Number(token)) === token ? token : `"${token}"`;
  });
  return quoted === text ? value : JSON.parse(quoted);
}

/** What the text holds, or the fallback if it is not JSON. */
export function jsonOr(fallback: unknown, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return fallback;
  }
}

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_type' && issue.input === undefined) return `missing (expected ${issue.expected})`;
  if (issue.code === 'invalid_type' && issue.expected === 'string' && !keepsDigits(issue.input)) return LOST_DIGITS;
  if (issue.code === 'invalid_type' && typeof issue.input === 'string') {
    // Quoted numbers and booleans are accepted, so the message must not blame the quotes.
    if (issue.expected === 'number') return 'expected a number, in digits and without a unit';
    if (issue.expected === 'boolean') return 'expected true or false';
  }
  if (issue.code !== 'unrecognized_keys' || !(issue.inst instanceof z.ZodObject)) return undefined;
  const unknown = issue.keys.slice(0, 5).map((key) => JSON.stringify(key.slice(0, 60)));
  return `unknown field ${unknown.join(', ')} (known: ${Object.keys(issue.inst.shape).join(', ') || 'none'})`;
}

function coerce(schema: z.core.$ZodType, value: unknown): unknown {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) {
    return value === null || value === undefined ? undefined : coerce(schema.unwrap(), value);
  }
  if (schema instanceof z.ZodObject) return isRecord(value) ? coerceObject(schema, value) : value;
  if (schema instanceof z.ZodDiscriminatedUnion) return coerceVariant(schema, value);
  if (schema instanceof z.ZodUnion && isRecord(value)) {
    const [only, another] = schema.options.filter((option) => !(option instanceof z.ZodString));
    return only && !another ? coerce(only, value) : value;
  }
  if (schema instanceof z.ZodArray && value !== undefined) {
    return (Array.isArray(value) ? (value as unknown[]) : [value]).map((item) => coerce(schema.element, item));
  }
  if (schema instanceof z.ZodString && (typeof value === 'number' || typeof value === 'boolean'))
    return keepsDigits(value) ? String(value) : value;
  if (typeof value !== 'string') return value;
  if (schema instanceof z.ZodNumber && /^\s*-?\d+(\.\d+)?\s*$/.test(value)) return Number(value);
  if (schema instanceof z.ZodBoolean && /^(true|false)$/i.test(value)) return value.toLowerCase() === 'true';
  if (schema instanceof z.ZodEnum) return spelledAs(value, schema.options);
  if (schema instanceof z.ZodLiteral) return spelledAs(value, [...schema.values]);
  return value;
}

function coerceObject(schema: z.ZodObject<z.ZodRawShape>, given: Record<string, unknown>): Record<string, unknown> {
  const names = Object.keys(schema.shape);
  const fields = new Map<string, unknown>();
  for (const [written, value] of Object.entries(given)) {
    const known = spelledAs(written, names);
    // A second spelling of one field is ambiguous, so it stays as written and is refused.
    const name = known !== written && (Object.hasOwn(given, known) || fields.has(known)) ? written : known;
    const field = names.includes(name) ? schema.shape[name] : undefined;
    const coerced = field ? coerce(field, value) : value;
    if (coerced !== undefined) fields.set(name, coerced);
  }
  return Object.fromEntries(fields);
}

function coerceVariant(schema: z.ZodDiscriminatedUnion, value: unknown): unknown {
  const tag = schema.def.discriminator;
  for (const option of schema.options) {
    const coerced = coerce(option, value);
    const tagSchema = (option as z.ZodObject<z.ZodRawShape>).shape[tag];
    if (tagSchema && isRecord(coerced) && z.safeParse(tagSchema, coerced[tag]).success) return coerced;
  }
  return value;
}

function spelledAs(written: string, known: readonly unknown[]): string {
  if (known.includes(written)) return written;
  const loose = looseName(written);
  return known.find((name): name is string => typeof name === 'string' && looseName(name) === loose) ?? written;
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The schemas that have a name in OpenAPI. zod's global registry would be shared with the host's own names. */
export const schemaNames = z.registry<{ id: string }>();

/** An object in replies. Generated clients call its type by this name. */
export function namedObject<Shape extends z.ZodRawShape>(id: string, shape: Shape): z.ZodObject<Shape> {
  const schema = z.object(shape);
  schemaNames.add(schema, { id });
  return schema;
}
