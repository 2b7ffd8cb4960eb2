import { readdirSync, readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { editorSchema } from '../../../src/api/schema/editor-schema.js';

// Strict about keywords, so this throws for any of kwarm's own.
const validate = new Ajv({ strictTypes: false, code: { optimize: false } }).compile(editorSchema());
const readDocuments = (path) => parseAllDocuments(readFileSync(path, 'utf8')).map((each) => each.toJS());
const schemaErrors = (document) => (validate(document) ? [] : validate.errors.map(({ instancePath }) => instancePath));

test.each(readdirSync('examples/warm-pool'))('the example %s is valid', (name) => {
  expect(readDocuments(`examples/warm-pool/${name}`).flatMap(schemaErrors)).toEqual([]);
});

test('a Cluster needs its version and subnets, unless EKS runs it', () => {
  const [cluster, group] = readDocuments('examples/eks.yaml');
  expect([cluster, group].flatMap(schemaErrors)).toEqual([]);
  expect(schemaErrors({ ...cluster, spec: {} })).toContain('/spec');
});

test('a key without a value is allowed where kwarm allows it, and a typo is not', () => {
  const group = readDocuments('examples/warm-pool/after.yaml').find(({ spec }) => spec.warmPool);
  const having = (spec) => ({ ...group, spec: { ...group.spec, ...spec } });
  expect(schemaErrors({ ...having({ taints: null }), metadata: { name: 'a', creationTimestamp: null } })).toEqual([]);
  expect(schemaErrors(having({ warmPool: null }))).toContain('/spec/warmPool');
  expect(schemaErrors(having({ warmPool: { minsize: 1 } }))).toContain('/spec/warmPool');
});
