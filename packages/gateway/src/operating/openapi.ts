import {
  VERSION,
  callIDSchema,
  namedObject,
  operations,
  problemSchema,
  schemaNames,
  type Operation,
} from '@wheelhouse/base';
import { z } from 'zod';

type Http = NonNullable<Operation['Http']>;

type JsonSchema = z.core.JSONSchema.BaseSchema;

function jsonSchemaOf(schema: z.ZodType): JsonSchema {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  return rest;
}

const refTo = (name: string) => `#/components/schemas/${name}`;

/** Read as `input`, which leaves a reply's objects open to the fields that a later release adds. */
const REPLY_OPTIONS = {
  io: 'input',
  unrepresentable: 'any',
  uri: refTo,
  // `readonly` is for TypeScript. To OpenAPI it would mean something else.
  override: ({ jsonSchema }: { jsonSchema: JsonSchema }) => delete jsonSchema.readOnly,
} as const;

// zod refers to named schemas only from another in their registry, so all replies go in as one more.
namedObject('replies', Object.fromEntries(Object.entries(operations).map(([name, { Output }]) => [name, Output])));

/** A recursive schema refers to its own root, which is no longer the document's. */
function movedTo(place: string, schema: JsonSchema): JsonSchema {
  return JSON.parse(JSON.stringify(schema).replaceAll('"$ref":"#', `"$ref":"${place}`)) as JsonSchema;
}

/** A path parameter other than `SessionID` is an input field, and so is left out of the body. */
function bodyOf(schema: JsonSchema, { BodyField }: Http, inPath: string[]) {
  if (BodyField) return { required: false, schema: schema.properties?.[BodyField] ?? {} };
  if (!schema.properties) return { required: true, schema };
  const properties = Object.fromEntries(Object.entries(schema.properties).filter(([name]) => !inPath.includes(name)));
  const required = (schema.required ?? []).filter((name) => !inPath.includes(name));
  return { required: required.length > 0 || 'anyOf' in schema, schema: { ...schema, properties, required } };
}

/** Adds the schema of the operation's body, if it has one, to `schemas`. */
function describe(name: string, operation: Operation, http: Http, reply: unknown, schemas: Record<string, unknown>) {
  const { Summary, Roles, Input, RepliesWithFile } = operation;
  const inPath = http.Path.match(/(?<=:)\w+/g) ?? [];
  const $ref = refTo(name);
  const hasBody = http.Method === 'POST' || http.Method === 'PATCH';
  const { required, schema } = bodyOf(movedTo($ref, jsonSchemaOf(Input)), http, inPath);
  if (hasBody) schemas[name] = schema;
  const retry = { name: 'Idempotency-Key', in: 'header', schema: jsonSchemaOf(callIDSchema) };
  const content = RepliesWithFile ? { 'application/octet-stream': {} } : { 'application/json': { schema: reply } };
  return {
    operationId: name,
    summary: Summary,
    description: `Roles: ${[...Roles, 'Admin'].join(', ')}.`,
    parameters: [
      ...inPath.map((field) => ({ name: field, in: 'path', required: true, schema: { type: 'string' } })),
      ...(http.Query ?? []).map((field) => ({
        name: field,
        in: 'query',
        schema: jsonSchemaOf(Input).properties?.[field],
      })),
      ...(http.Method === 'GET' ? [] : [{ ...retry, description: 'Makes a retry harmless.' }]),
    ],
    ...(hasBody && {
      requestBody: { required, content: { 'application/json': { schema: { $ref } } } },
    }),
    responses: {
      [http.Status ?? 200]: { description: 'Done.', content },
      default: { $ref: '#/components/responses/Problem' },
    },
  };
}

/** The table's HTTP operations, as OpenAPI 3.1. */
export function openApiDocument(url: string): object {
  const paths: Record<string, Record<string, object>> = {};
  const { replies, ...schemas } = z.toJSONSchema(schemaNames, REPLY_OPTIONS).schemas;
  for (const schema of Object.values(schemas)) schema.$schema = schema.$id = undefined;
  for (const [name, operation] of Object.entries<Operation>(operations)) {
    const { Http } = operation;
    if (!Http) continue;
    const methods = (paths[Http.Path.replace(/:(\w+)/g, '{$1}')] ??= {});
    methods[Http.Method.toLowerCase()] = describe(name, operation, Http, replies?.properties?.[name], schemas);
  }
  const problem = { 'application/problem+json': { schema: jsonSchemaOf(problemSchema) } };
  return {
    openapi: '3.1.0',
    info: { title: 'Wheelhouse', version: VERSION },
    servers: [{ url }],
    security: [{ token: [] }],
    paths,
    components: {
      schemas,
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      responses: { Problem: { description: 'An RFC 9457 problem document.', content: problem } },
    },
  };
}
