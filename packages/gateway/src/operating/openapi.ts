import { VERSION, callIDSchema, operations, type Operation } from '@wheelhouse/base';
import { z } from 'zod';
// A test writes this file from the table's reply types, which do not exist at run time.
import replySchemas from './reply-schemas.json' with { type: 'json' };

const replies: Partial<Record<string, object>> = replySchemas.replies;

type Http = NonNullable<Operation['Http']>;

const problemSchema = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  detail: z.string().describe('Names the cause and the remedy.'),
  code: z.string(),
});

type JsonSchema = z.core.JSONSchema.BaseSchema;

function jsonSchemaOf(schema: z.ZodType): JsonSchema {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  return rest;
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

function describe(
  name: string,
  { Summary, Roles, Input, RepliesWithFile }: Operation,
  http: Http,
  schemas: Record<string, unknown>,
) {
  const inPath = http.Path.match(/(?<=:)\w+/g) ?? [];
  const $ref = `#/components/schemas/${name}`;
  const hasBody = http.Method === 'POST' || http.Method === 'PATCH';
  const { required, schema } = bodyOf(movedTo($ref, jsonSchemaOf(Input)), http, inPath);
  if (hasBody) schemas[name] = schema;
  const retry = { name: 'Idempotency-Key', in: 'header', schema: jsonSchemaOf(callIDSchema) };
  const content = RepliesWithFile
    ? { 'application/octet-stream': {} }
    : { 'application/json': { schema: replies[name] } };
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
  const schemas: Record<string, unknown> = { ...replySchemas.named };
  for (const [name, operation] of Object.entries<Operation>(operations)) {
    const { Http } = operation;
    if (!Http) continue;
    (paths[Http.Path.replace(/:(\w+)/g, '{$1}')] ??= {})[Http.Method.toLowerCase()] = describe(
      name,
      operation,
      Http,
      schemas,
    );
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
