import {
  VERSION,
  attendeeSchema,
  auditLogSchema,
  callIDSchema,
  confirmationAnswerSchema,
  confirmationSchema,
  downloadSchema,
  goalStateSchema,
  listOptionSchema,
  openTabSchema,
  operations,
  pageDialogSchema,
  personSchema,
  problemSchema,
  recordingSchema,
  rectangleSchema,
  sessionInvitationSchema,
  sessionStateSchema,
  storedProfileSchema,
  tokenUsageSchema,
  toolDefinitionSchema,
  toolResultSchema,
  type Operation,
} from '@wheelhouse/base';
import { z } from 'zod';
/** The replies' parts that have a name in the document. Generated clients call their types by these. */
const NAMED = {
  SessionInvitation: sessionInvitationSchema,
  SessionState: sessionStateSchema,
  Person: personSchema,
  Attendee: attendeeSchema,
  GoalState: goalStateSchema,
  TokenUsage: tokenUsageSchema,
  Confirmation: confirmationSchema,
  ConfirmationAnswer: confirmationAnswerSchema,
  OpenTab: openTabSchema,
  PageDialog: pageDialogSchema,
  Rectangle: rectangleSchema,
  ListOption: listOptionSchema,
  StoredProfile: storedProfileSchema,
  ServerToolDefinition: toolDefinitionSchema,
  ServerToolResult: toolResultSchema,
  Download: downloadSchema,
  Recording: recordingSchema,
  AuditLog: auditLogSchema,
};

type Http = NonNullable<Operation['Http']>;

type JsonSchema = z.core.JSONSchema.BaseSchema;

function jsonSchemaOf(schema: z.ZodType): JsonSchema {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  return rest;
}

const refTo = (name: string) => `#/components/schemas/${name}`;

/**
 * The JSON Schemas of the named parts, and of each operation's reply, which refer to them. They are read as `input`,
 * which leaves objects open to the fields that a later release adds.
 */
function replySchemas(): { named: Record<string, unknown>; replies: Record<string, unknown> } {
  const registry = z.registry<{ id: string }>();
  const replies = z.object(Object.fromEntries(Object.entries(operations).map(([name, { Output }]) => [name, Output])));
  for (const [id, schema] of Object.entries({ ...NAMED, replies })) registry.add(schema, { id });
  const { schemas } = z.toJSONSchema(registry, {
    io: 'input',
    unrepresentable: 'any',
    uri: refTo,
    // `readonly` is for TypeScript. To OpenAPI it would mean something else.
    override: ({ jsonSchema }) => delete jsonSchema.readOnly,
  });
  const named = Object.keys(NAMED).map((id) => [id, { ...schemas[id], $schema: undefined, $id: undefined }] as const);
  return { named: Object.fromEntries(named), replies: schemas.replies?.properties ?? {} };
}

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
  return { required: required.length > 0, schema: { ...schema, properties, required } };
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
  const { named: schemas, replies } = replySchemas();
  for (const [name, operation] of Object.entries<Operation>(operations)) {
    const { Http } = operation;
    if (!Http) continue;
    const methods = (paths[Http.Path.replace(/:(\w+)/g, '{$1}')] ??= {});
    methods[Http.Method.toLowerCase()] = describe(name, operation, Http, replies[name], schemas);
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
