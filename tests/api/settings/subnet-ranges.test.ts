import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assignSubnetRanges } from '../../../src/api/settings/subnet-ranges.js';
import { contains, overlap, parseAwsRange } from '../../../src/api/values/cidr.js';

/** A letter is a zone's subnet, and in upper case its utility subnet. */
const subnetsIn = (letters) =>
  [...letters].map((name) => ({ name, zone: name.toLowerCase(), type: /[A-Z]/.test(name) ? 'Utility' : 'Private' }));

function assign(subnets, { ranges = ['10.0.0.0/16'], own = {}, others = {} } = {}) {
  const space = { ranges, own: new Map(Object.entries(own)), others: new Map(Object.entries(others)) };
  return Object.fromEntries(assignSubnetRanges(subnets, space));
}

test.each([
  ['a', { a: '10.0.0.0/16' }],
  ['ba', { a: '10.0.0.0/17', b: '10.0.128.0/17' }],
  ['abc', { a: '10.0.0.0/18', b: '10.0.64.0/18', c: '10.0.128.0/18' }],
  ['aA', { A: '10.0.0.0/20', a: '10.0.128.0/17' }],
  ['abAB', { A: '10.0.0.0/21', B: '10.0.8.0/21', a: '10.0.64.0/18', b: '10.0.128.0/18' }],
  ['abcdA', { A: '10.0.0.0/22', a: '10.0.32.0/19', b: '10.0.64.0/19', c: '10.0.96.0/19', d: '10.0.128.0/19' }],
])("the subnets %s get kOps's ranges", (letters, expected) => {
  expect(assign(subnetsIn(letters))).toEqual(expected);
});

test('a stated range takes its block out, and one in an additional range is not counted', () => {
  const [a, b, c] = subnetsIn('abc');
  const subnets = [{ ...a, cidr: '10.0.1.0/24' }, b, { ...c, cidr: '10.1.0.0/24' }];
  expect(assign(subnets, { ranges: ['10.0.0.0/16', '10.1.0.0/16'] })).toEqual({ b: '10.0.128.0/17' });
});

test('a zone that sorts first moves no other, and its utility subnet joins the others', () => {
  const own = assign(subnetsIn('bcBC'));
  expect(assign(subnetsIn('abcABC'), { own })).toEqual({ ...own, a: '10.0.192.0/18', A: '10.0.16.0/21' });
});

test('in a full VPC a new subnet gets nothing, until there is an additional range', () => {
  const own = assign(subnetsIn('ab'));
  expect(assign(subnetsIn('abc'), { own })).toEqual(own);
  expect(assign(subnetsIn('abc'), { own, ranges: ['10.0.0.0/16', '10.1.0.0/16'] }).c).toBe('10.1.0.0/18');
});

test("subnets shrink to fit around an existing VPC's own", () => {
  const others = { 'subnet-1': '10.0.0.0/24', 'subnet-2': '10.0.200.0/24' };
  expect(assign(subnetsIn('ab'), { others })).toEqual({ a: '10.0.64.0/18', b: '10.0.128.0/18' });
});

test('through any edits, ranges stay where they are, inside the VPC, and apart', () => {
  const edits = fc.array(fc.shuffledSubarray([...'abcdefghijABCDEFGHIJ']), { minLength: 2, maxLength: 4 });
  const property = fc.property(edits, fc.integer({ min: 16, max: 26 }), (lists, bits) => {
    const network = `10.0.0.0/${bits}`;
    let own = {};
    for (const letters of lists) {
      const assigned = assign(subnetsIn(letters), { own, ranges: [network] });
      const all = { ...assigned, ...own };
      expect(all).toMatchObject(assigned);
      const ranges = Object.values(all).map((text) => parseAwsRange(text));
      expect(ranges.every((range) => contains(parseAwsRange(network), range))).toBe(true);
      expect(ranges.filter((range, index) => ranges.slice(index + 1).some((other) => overlap(range, other)))).toEqual(
        [],
      );
      own = assigned;
    }
  });
  fc.assert(property, { seed: 19, numRuns: 100 });
});
