import { join } from 'node:path';
import ts from 'typescript';
import { expect, it } from 'vitest';

const TABLE = join(import.meta.dirname, '../../base/src/operations/operation-table.ts');

/** JSON Schemas of the HTTP replies, read off the types that the table of operations gives them. */
function replySchemas() {
  const options = { strict: true, module: ts.ModuleKind.NodeNext, allowImportingTsExtensions: true, types: [] };
  const program = ts.createProgram([TABLE], options);
  const checker = program.getTypeChecker();
  const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(TABLE)));
  const named = {};

  function objectOf(type) {
    const fields = type.getProperties();
    const describe = (field) => {
      const description = ts.displayPartsToString(field.getDocumentationComment(checker));
      return [field.name, { ...schemaOf(checker.getTypeOfSymbol(field)), ...(description && { description }) }];
    };
    if (fields.length === 0) return { type: 'object' };
    const required = fields.filter(({ flags }) => !(flags & ts.SymbolFlags.Optional)).map(({ name }) => name);
    return { type: 'object', properties: Object.fromEntries(fields.map(describe)), required };
  }

  function unionOf(members) {
    if (members.length === 1) return members[0];
    if (!members.every((member) => 'const' in member)) return { anyOf: members };
    const [{ type }] = members;
    return type === 'boolean' ? { type } : { type, enum: members.map((member) => member.const).sort() };
  }

  function schemaOf(type) {
    if (type.isUnion())
      return unionOf(type.types.filter(({ flags }) => !(flags & ts.TypeFlags.Undefined)).map(schemaOf));
    if (type.flags & ts.TypeFlags.Literal) {
      const value = JSON.parse(checker.typeToString(type));
      return { type: typeof value, const: value };
    }
    if (type.flags & (ts.TypeFlags.String | ts.TypeFlags.Number | ts.TypeFlags.Null))
      return { type: checker.typeToString(type) };
    if (type.flags & ts.TypeFlags.Unknown) return {};
    if (checker.isArrayType(type)) return { type: 'array', items: schemaOf(checker.getTypeArguments(type)[0]) };
    if (!type.isClassOrInterface()) return objectOf(type);
    named[type.symbol.name] ??= objectOf(type);
    return { $ref: `#/components/schemas/${type.symbol.name}` };
  }

  const replies = ['serverOperations', 'sessionOperations']
    .flatMap((group) => checker.getTypeOfSymbol(exported.find(({ name }) => name === group)).getProperties())
    .map((operation) => [
      operation.name,
      checker.getTypeOfSymbol(checker.getTypeOfSymbol(operation).getProperty('Output')),
    ])
    .filter(([, type]) => type.getNonNullableType().symbol?.name !== 'Blob')
    .map(([name, type]) => [name, schemaOf(type)]);
  return { replies: Object.fromEntries(replies), named };
}

it("keeps OpenAPI's reply schemas in step with the table's types", async () => {
  // One schema a line, so that a change shows in a diff and the file stays short.
  const groups = Object.entries(replySchemas()).map(([group, schemas]) => {
    const lines = Object.entries(schemas).map(([name, schema]) => `    "${name}": ${JSON.stringify(schema)}`);
    return `  "${group}": {\n${lines.join(',\n')}\n  }`;
  });
  await expect(`{\n${groups.join(',\n')}\n}\n`).toMatchFileSnapshot('../src/operating/reply-schemas.json');
});
