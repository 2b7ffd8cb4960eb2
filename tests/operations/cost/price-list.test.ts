import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { awsClients } from '../../../src/clients/aws/clients.js';
import { instanceItem, NAT_GATEWAY, volumeItem } from '../../../src/operations/cost/items.js';
import { getCurrency, priceItem, readPriceList } from '../../../src/operations/cost/price-list.js';
import { findProducts, product } from '../../lab/front/price-list.js';
import { patientClock } from '../../virtual-clock.js';

const TIMEOUT = 5000;
const ON_DEMAND = { isDedicated: false, hasSpot: false };

/** Gives one product a page, after an empty one. */
function answerInPages(request) {
  const index = Number(request.NextToken ?? -1);
  const all = findProducts(request);
  const NextToken = index + 1 < all.length ? String(index + 1) : undefined;
  return [200, JSON.stringify({ PriceList: all[index] ? [all[index]] : [], NextToken })];
}

/** A Pricing endpoint on loopback. Where `answer` gives nothing, the request hangs. */
async function servePrices(answer = answerInPages, { region = 'us-east-1', clock = patientClock(TIMEOUT) } = {}) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const request = await json(incoming);
    requests.push({ ...request, signedFor: incoming.headers.authorization.split('/')[2], socket: incoming.socket });
    const [status, body] = answer(request) ?? [];
    if (status) response.writeHead(status).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  vi.stubEnv('AWS_ENDPOINT_URL', `http://127.0.0.1:${server.address().port}`);
  const cloud = { ...awsClients(region, { clock }), region, clock };
  const price = async (...items) => {
    const prices = await readPriceList(items, cloud, TIMEOUT);
    return items.map((item) => priceItem(item, prices));
  };
  return { requests, price };
}

test.each([
  [{ type: 'gp3', size: 100, iops: 3000, throughput: 125 }, 100 * 0.08],
  [{ type: 'gp3', size: 100, iops: 4000, throughput: 1000 }, 100 * 0.08 + 1000 * 0.005 + 875 * 0.04],
  [{ type: 'gp2', size: 100, iops: 300 }, 100 * 0.1],
  [{ type: 'io1', size: 100, iops: 5000 }, 100 * 0.125 + 5000 * 0.065],
  [{ type: 'io2', size: 100, iops: 32_000 }, 100 * 0.125 + 32_000 * 0.065],
  [{ type: 'io2', size: 100, iops: 70_000 }, 100 * 0.125 + 32_000 * 0.065 + 32_000 * 0.0455 + 6000 * 0.03185],
  [{ type: 'st1', size: 500 }, 500 * 0.045],
  [{ type: 'sc1', size: 500 }, 500 * 0.015],
  [{ type: 'standard', size: 100 }, 100 * 0.05],
])('a volume of %j costs its size, and the speed that is not included', async (volume, monthly) => {
  const { price } = await servePrices();
  expect(await price(volumeItem(volume))).toEqual([{ monthly: expect.closeTo(monthly, 6) }]);
});

test('shared, dedicated and metal instances each get their own price', async () => {
  const { price } = await servePrices();
  const costs = await price(
    instanceItem(['m5.large'], ON_DEMAND, 'lowest'),
    instanceItem(['m5.large'], { ...ON_DEMAND, isDedicated: true }, 'lowest'),
    instanceItem(['m5.metal'], ON_DEMAND, 'lowest'),
  );
  expect(costs).toEqual([0.096, 0.106, 4.608].map((hourly) => ({ monthly: expect.closeTo(730 * hourly, 6) })));
});

test('a choice of types is unknown if any of them has no price', async () => {
  const { price } = await servePrices();
  expect(await price(instanceItem(['m5.large', 'z9.huge'], ON_DEMAND, 'lowest'))).toEqual([
    { monthly: null, missing: "AWS's price list has no price for z9.huge" },
  ]);
});

test('all volumes of one type share one query', async () => {
  const { price, requests } = await servePrices();
  await price(...[100, 200].map((size) => volumeItem({ type: 'gp3', size, iops: 4000, throughput: 1000 })));
  expect(requests.filter(({ NextToken }) => !NextToken)).toHaveLength(1);
});

test.each([
  ['us-west-2', 'us-east-1', 'USD'],
  ['eu-north-1', 'eu-central-1', 'USD'],
  ['ap-northeast-1', 'ap-south-1', 'USD'],
  ['cn-north-1', 'cn-northwest-1', 'CNY'],
  ['eusc-de-east-1', 'eusc-de-east-1', 'EUR'],
])("%s's prices come from %s, in %s", async (region, signedFor, currency) => {
  const entry = product('AmazonEC2', 'NAT Gateway', { usagetype: 'ABC1-NatGateway-Hours' }, 'Hrs', 2, currency);
  const answer = () => [200, JSON.stringify({ PriceList: [JSON.stringify(entry)] })];
  const { price, requests } = await servePrices(answer, { region });
  expect({ costs: await price(NAT_GATEWAY), currency: getCurrency(region) }).toEqual({
    costs: [{ monthly: 1460 }],
    currency,
  });
  const Filters = expect.arrayContaining([{ Type: 'TERM_MATCH', Field: 'regionCode', Value: region }]);
  expect(requests).toMatchObject([{ signedFor, Filters }]);
});

test('in GovCloud nothing is asked, and the error says why', async () => {
  const { price, requests } = await servePrices(answerInPages, { region: 'us-gov-west-1' });
  await expect(price(NAT_GATEWAY)).rejects.toThrow('no endpoint in GovCloud');
  expect(requests).toEqual([]);
});

test.each([
  [[400, '{"__type":"AccessDeniedException","Message":"No."}'], 'Permission for pricing:GetProducts is missing'],
  [[200, '<html>Sign in</html>'], 'with an HTML page'],
  [[200, '{}'], 'with another JSON document'],
])('the reply %j is an error, and not an empty price list', async (reply, message) => {
  const { price } = await servePrices(() => reply);
  await expect(price(NAT_GATEWAY)).rejects.toThrow(message);
});

test('a throttled request is repeated', async () => {
  const replies = [[400, '{"__type":"ThrottlingException"}']];
  const { price } = await servePrices((request) => replies.pop() ?? answerInPages(request));
  expect(await price(NAT_GATEWAY)).toEqual([{ monthly: expect.closeTo(32.85, 6) }]);
});

test('an endpoint that never answers is given up at the time limit, and its connection is closed', async () => {
  let passTime;
  const clock = { ...patientClock(), sleep: () => new Promise((resolve) => (passTime = resolve)) };
  const { price, requests } = await servePrices(() => void passTime(), { clock });
  await expect(price(NAT_GATEWAY)).rejects.toThrow('pricing:GetProducts in us-east-1 gave no answer within 5 s');
  await vi.waitUntil(() => requests[0].socket.destroyed, 20_000);
});
