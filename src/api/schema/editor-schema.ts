import { schemas } from '../validators.generated.js';
import { OWN_KEYWORDS, type SchemaNode } from './schema-node.js';

type JsonSchema = Record<string, unknown>;

/** One standard JSON Schema for a manifest of any kind. It leaves out the rules that span fields. */
export function editorSchema(): JsonSchema {
  const kinds = Object.entries(schemas);
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'kwarm manifest',
    type: 'object',
    required: ['kind'],
    properties: { kind: { enum: kinds.map(([kind]) => kind) } },
    // Not oneOf, for which an editor would report the errors of every kind.
    allOf: kinds.map(([kind, schema]) => ({
      if: { required: ['kind'], properties: { kind: { const: kind } } },
      then: toStandardSchema(schema),
    })),
  };
}

function toStandardSchema(node: SchemaNode): JsonSchema {
  const keywords = Object.entries(node).filter(([keyword]) => !OWN_KEYWORDS.includes(keyword));
  const { properties, items, additionalProperties, required = [] } = node;
  const fields = Object.entries(properties ?? {}).map(([name, field]): [string, JsonSchema] => {
    const mayBeBlank = !required.includes(name) && !field.switchedOnWhenEmpty;
    return [name, mayBeBlank ? toNullableSchema(field) : toStandardSchema(field)];
  });
  return {
    ...Object.fromEntries(keywords),
    ...(properties && { properties: Object.fromEntries(fields) }),
    ...(items && { items: toStandardSchema(items) }),
    ...(additionalProperties && { additionalProperties: toStandardSchema(additionalProperties) }),
  };
}

/** kwarm drops a key that has no value, such as the `creationTimestamp: null` that kOps writes. */
function toNullableSchema(field: SchemaNode): JsonSchema {
  return {
    ...toStandardSchema(field),
    ...(field.type && { type: [...new Set([field.type, 'null'].flat())] }),
    ...(field.enum && { enum: [...field.enum, null] }),
  };
}
