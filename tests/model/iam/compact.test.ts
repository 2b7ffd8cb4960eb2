import { expect, test } from 'vitest';
import { permit } from '../../../src/api/statements.js';
import { compactStatements } from '../../../src/model/iam/compact.js';

test('statements that differ only in their actions, or only in their resources, become one without repeats', () => {
  const statements = [permit(['a', 'b'], '*'), permit(['c'], 'x'), permit(['b', 'd'], '*'), permit(['c'], ['x', 'y'])];
  expect(compactStatements(statements)).toEqual([permit(['a', 'b', 'd'], '*'), permit(['c'], ['x', 'y'])]);
});

test('a wildcard stands for the resources that it is merged with', () => {
  expect(compactStatements([permit(['a'], 'x'), permit(['a'], '*')])).toEqual([permit(['a'], '*')]);
});

test('statements that differ in both, in a condition or in their effect stay apart', () => {
  const statements = [
    permit(['a'], 'x'),
    permit(['b'], 'y'),
    permit(['c'], 'x', { StringEquals: { key: 'value' } }),
    { ...permit(['d'], 'x'), Effect: 'Deny' },
  ];
  expect(compactStatements(statements)).toEqual(statements);
});
