import { fieldError, type Finding, isWithinField, type Path } from '../../finding.js';
import type { Manifest } from '../../manifest.js';
import type { SchemaNode } from '../../schema/schema-node.js';
import { schemas } from '../../validators.generated.js';
import { isMapping } from '../../values/mapping.js';
import { ALLOWED_FIELDS, type FieldList } from './allowed-fields.js';
import { findRemedy } from './remedies.js';

/** Refuses each field that does not apply on EKS, also one that `found` shows to have had an invalid value. */
export function* refuseFields(manifest: Manifest, found: Finding[]): Generator<Finding> {
  const errors = found.filter((each) => each.manifest === manifest && each.severity === 'error');
  const { spec = {} } = schemas[manifest.kind].properties ?? {};
  for (const path of listRefusedFields(spec, ALLOWED_FIELDS[manifest.kind])) {
    const refusal = fieldError(manifest, path, `does not apply on EKS: ${findRemedy(path.join('.')) ?? 'remove it'}`);
    if (isWritten(manifest.spec, path) || errors.some((error) => isWithinField(error, refusal))) yield refusal;
  }
}

/** The outermost fields of which nothing is allowed. */
export function listRefusedFields({ properties = {} }: SchemaNode, allowed: FieldList, parent: Path = []): Path[] {
  return Object.entries(properties).flatMap(([name, schema]) => {
    const path = [...parent, name];
    const field = path.join('.');
    if (allowed.has(field)) return [];
    const isPartlyAllowed = [...allowed].some((each) => each.startsWith(`${field}.`));
    return isPartlyAllowed ? listRefusedFields(schema, allowed, path) : [path];
  });
}

function isWritten(value: unknown, [step, ...rest]: Path): boolean {
  return step === undefined ? value !== undefined : isMapping(value) && isWritten(value[step], rest);
}
