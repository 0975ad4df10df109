import { z } from 'zod';

/** The schemas that have a name in OpenAPI. zod's global registry would be shared with the host's own names. */
export const schemaNames = z.registry<{ id: string }>();

/** An object in replies. Generated clients call its type by this name. */
export function namedObject<Shape extends z.ZodRawShape>(id: string, shape: Shape): z.ZodObject<Shape> {
  const schema = z.object(shape);
  schemaNames.add(schema, { id });
  return schema;
}
