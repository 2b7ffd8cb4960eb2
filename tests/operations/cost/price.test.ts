import { expect, test } from 'vitest';
import { multiplyAmount, sumAmounts } from '../../../src/operations/cost/amounts.js';
import { NAT_GATEWAY } from '../../../src/operations/cost/items.js';
import { applyTiers, findPrice } from '../../../src/operations/cost/price.js';
import { product } from '../../lab/front/price-list.js';

const [{ product: wanted }] = NAT_GATEWAY.charges;
const nat = (price, { usagetype = 'NatGateway-Hours', unit = 'Hrs', currency = 'USD' } = {}) =>
  JSON.stringify(product('AmazonEC2', 'NAT Gateway', { usagetype }, unit, price, currency));
const costOfTen = (documents) => applyTiers(findPrice(wanted, documents, 'USD').tiers, 10);

test.each(['', 'EU-', 'APN1-', 'UGW1-'])(
  'the usage type is found behind the prefix "%s", among its lookalikes',
  (prefix) => {
    const others = ['RegionalNatGateway-Hours', 'TS-NatGateway-Hours', 'Outposts-NatGateway-Hours', 'NatGateway-Bytes'];
    const documents = others.map((name) => nat(9, { usagetype: prefix + name }));
    expect(costOfTen([...documents, nat(2, { usagetype: `${prefix}NatGateway-Hours` })])).toBe(20);
  },
);

test('several entries that agree are one price', () => {
  expect(costOfTen([nat(2), nat(2)])).toBe(20);
});

test('each tier prices its own range, in whatever order they come', () => {
  const tiers = [
    [8, 'Inf', 1],
    [0, 1, 0],
    [1, 8, 2],
  ];
  expect(costOfTen([nat(tiers)])).toBe(1 * 0 + 7 * 2 + 2 * 1);
});

test.each([
  ['no entry', [], 'has no price for NAT gateway'],
  ['an entry with no On-Demand term', [JSON.stringify({ ...JSON.parse(nat(1)), terms: {} })], 'has no price'],
  ['entries that differ', [nat(1), nat(2)], 'has 2 entries for NAT gateway, and they differ'],
  ['a price of 0', [nat(0)], 'gives 0 for NAT gateway'],
  ['another currency', [nat(1, { currency: 'CNY' })], 'in USD per Hrs'],
  ['another unit', [nat(1, { unit: 'Minutes' })], 'in USD per Hrs'],
  [
    'a gap between tiers',
    [
      nat([
        [0, 1, 1],
        [2, 'Inf', 1],
      ]),
    ],
    'in USD per Hrs',
  ],
  ['tiers that end', [nat([[0, 100, 1]])], 'in USD per Hrs'],
  ['an empty amount', [nat(1).replace('1.0000000000', '')], 'in USD per Hrs'],
  ['a negative amount', [nat(-1)], 'in USD per Hrs'],
  ['a damaged entry', [nat(1), '{"product":'], 'a damaged entry'],
])('%s is a missing price, with its reason', (_, documents, reason) => {
  expect(findPrice(wanted, documents, 'USD')).toEqual({ missing: expect.stringContaining(reason) });
});

test('half a cent rounds away from zero, so that a removal undoes an addition', () => {
  expect([1, -1].map((count) => multiplyAmount(730 * 0.0225, count))).toEqual([16.43, -16.43]);
});

test('a sum with an unknown part is unknown', () => {
  expect([sumAmounts([0.1, 0.2]), sumAmounts([0.1, null])]).toEqual([0.3, null]);
});
