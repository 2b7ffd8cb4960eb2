import type { SchemaNode } from '../schema/schema-node.js';
import { withoutCredentials } from '../sensitive.js';
import { formatSuggestion, suggest } from './suggest.js';

const TYPE_NAMES: Record<string, string> = {
  string: 'a string',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a mapping',
};

/** Where a rule of the schema is broken. */
export interface SchemaViolation {
  /** JSON Schema's name for the rule. */
  keyword: string;
  schema: SchemaNode;
  value: unknown;
  /** The key that is missing or extra, if any. */
  field?: string;
  /** The spelling of an unquoted number or boolean. */
  written?: string;
  /** The value may be a secret, so only its type is shown. */
  isSensitive?: boolean;
}

/** What is wrong, and what to do. */
export function explainViolation(violation: SchemaViolation): string {
  const { keyword, schema, field = '' } = violation;
  switch (keyword) {
    case 'additionalProperties':
      return explainExtra(field, schema);
    case 'required':
      return `is missing; add it as ${describeExpected(schema.properties?.[field] ?? {})}`;
    case 'minItems':
      return 'is empty; add at least one entry';
    case 'maxItems':
      return `has more than ${schema.maxItems ?? 0} entries; remove some`;
    case 'enum':
      return explainChoice(violation);
    default:
      return explainValue(violation);
  }
}

/** Undefined unless kOps has this field or value, and kwarm lacks it. */
export function findAdvice({ lacks = {} }: SchemaNode, name: string): string | undefined {
  return Object.hasOwn(lacks, name) ? lacks[name] : undefined;
}

function explainExtra(field: string, schema: SchemaNode): string {
  const { properties = {}, instead = {} } = schema;
  const advice = findAdvice(schema, field);
  if (Object.hasOwn(instead, field)) return `there is no such field; use ${instead[field] ?? ''}`;
  if (advice) return `kOps has this field, but kwarm does not support it; ${advice}`;
  const likely = suggest(field, Object.keys(properties));
  return `unknown field; ${likely ? `did you mean "${likely}"?` : 'remove it, or check its indentation'}`;
}

function explainChoice(violation: SchemaViolation): string {
  const { value, schema, isSensitive } = violation;
  const choices = (schema.enum ?? []).map(String);
  const name = typeof value === 'string' || typeof value === 'boolean' ? String(value) : '';
  const advice = findAdvice(schema, name);
  if (advice) return `kwarm does not support ${name}; ${advice}`;
  if (typeof value !== 'string' || isSensitive) return explainValue(violation);
  return `${describeValue(value)} is not allowed; ${formatSuggestion(value, choices)}`;
}

function explainValue({ value, schema, written, isSensitive }: SchemaViolation): string {
  if (value === null && schema.switchedOnWhenEmpty) return 'has no value; write {} to turn it on, or remove it';
  const problem = `must be ${describeExpected(schema)}, not ${describeValue(value, isSensitive)}`;
  const scalar = typeof value === 'number' || typeof value === 'boolean';
  const wantsText = schema.type === 'string' || schema.enum?.every((choice) => typeof choice === 'string');
  if (wantsText && scalar)
    return `${problem}; YAML reads ${isSensitive ? 'it' : (written ?? 'it')} so unless it is in quotes`;
  const quoted = typeof value === 'string' && /^(\d+|true|false)$/.test(value);
  return quoted && (schema.type === 'integer' || schema.type === 'boolean') ? `${problem}; remove the quotes` : problem;
}

function describeExpected({ expected, type, minimum, maximum, enum: choices }: SchemaNode): string {
  if (expected) return expected;
  if (choices) return choices.map(String).join(' or ');
  const name = TYPE_NAMES[String(type)] ?? 'a value';
  if (minimum === undefined) return name;
  return maximum === undefined || maximum === 2 ** 31 - 1
    ? `${name} from ${minimum} up`
    : `${name} from ${minimum} to ${maximum}`;
}

function describeValue(value: unknown, isSensitive = false): string {
  if (value === null) return 'empty';
  if (Array.isArray(value)) return 'a list';
  if (typeof value === 'object') return 'a mapping';
  if (isSensitive) return `a ${typeof value}`;
  if (typeof value === 'number') return `the number ${value}`;
  const text = JSON.stringify(typeof value === 'string' ? withoutCredentials(value) : value);
  return text.length > 80 ? `${text.slice(0, 76)}..."` : text;
}
