import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { readEncryptionConfig } from '../../../src/api/reading/encryption-config.js';
import { encryptionFile, secretFor } from '../../encryption-keys.js';

const SECRET = secretFor('one');
const GOOD = stringify(encryptionFile({ secrets: 'one identity' }));
const read = (text) => readEncryptionConfig({ name: 'keys.yaml', text });
const withTable = (table) => stringify(encryptionFile(table));

test("the older kind of kOps's manual, and a key in a block, read as the same file", () => {
  const older = GOOD.replace('apiserver.config.k8s.io/v1', 'v1').replace('EncryptionConfiguration', 'EncryptionConfig');
  expect(read(older.replace(SECRET, `|\n${' '.repeat(16)}${SECRET}`))).toEqual(read(GOOD));
});

test('wildcards may follow what they cover', () => {
  expect(read(withTable({ events: 'identity', '*.': 'one', '*.apps': 'two', '*.*': 'one' })).resources).toHaveLength(4);
});

test.each([
  ['keys.yaml:2:1: kind: must be EncryptionConfiguration', GOOD.replace('EncryptionConfiguration', 'Secret')],
  ['must hold one EncryptionConfiguration', `${GOOD}---\n${GOOD}`],
  ['is not a valid YAML mapping', `${GOOD}\n"${SECRET}`],
  ['is not a valid YAML mapping', SECRET],
  ['resources: must be a list', withTable({})],
  ['keys[0].secret: must be 16 or 24 or 32 bytes', GOOD.replace(SECRET, SECRET.slice(0, 40))],
  ['keys[0].secret: must be 16 or 24 or 32 bytes', GOOD.replace(SECRET, SECRET.slice(0, -1))],
  ['keys[0].secret: must be 32 bytes', GOOD.replace('aescbc', 'secretbox').replace(SECRET, SECRET.slice(0, 32))],
  ['keys[0]: has an unknown field', GOOD.replace(`secret: ${SECRET}`, `${SECRET}: secret`)],
  ['keys[0].name: must be text', GOOD.replace('name: one', 'name: 1')],
  ['does not support kms', GOOD.replace('aescbc', 'kms')],
  ['must have exactly one of', GOOD.replace('identity: {}', 'identity:')],
  ['two keys of one name', withTable({ secrets: 'one=new one' })],
  ['must be a resource in lower case', withTable({ Secrets: 'one' })],
  ['must be a resource in lower case', withTable({ '*': 'one' })],
  ['is covered by an earlier wildcard', withTable({ '*.': 'one', secrets: 'two' })],
  ['cannot be encrypted', withTable({ serviceipallocations: 'one' })],
])('"%s" is said without quoting the key', (message, text) => {
  expect(() => read(text)).toThrow(message);
  expect(() => read(text)).not.toThrow(SECRET.slice(0, 8));
});
