import { createHash, createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { createEksToken } from '../../../src/clients/aws/eks-token.js';

const credentials = async () => ({ accessKeyId: 'AKID', secretAccessKey: 'secret', sessionToken: 'a+b/c=' });

async function createUrl(region) {
  const [, encoded] = /^k8s-aws-v1\.([\w-]+)$/.exec(await createEksToken({ region, eksName: 'prod', credentials }));
  return new URL(Buffer.from(encoded, 'base64url').toString());
}

test("a token is a presigned call with only the parameters that EKS accepts, and its signature covers the cluster's name", async () => {
  const { search, searchParams, host } = await createUrl('us-east-1');
  const { 'X-Amz-Date': date, 'X-Amz-Signature': signature, ...others } = Object.fromEntries(searchParams);
  const scope = [date.slice(0, 8), 'us-east-1', 'sts', 'aws4_request'];
  expect(others).toEqual({
    Action: 'GetCallerIdentity',
    Version: '2011-06-15',
    'X-Amz-Algorithm': 'AWS4-HMAC-SHA256',
    'X-Amz-Credential': `AKID/${scope.join('/')}`,
    'X-Amz-Expires': '60',
    'X-Amz-Security-Token': 'a+b/c=',
    'X-Amz-SignedHeaders': 'host;x-k8s-aws-id',
  });

  const sha256 = (text) => createHash('sha256').update(text).digest('hex');
  const query = search
    .slice(1)
    .split('&')
    .filter((pair) => !pair.includes('Signature'))
    .sort()
    .join('&');
  const request = ['GET', '/', query, `host:${host}\nx-k8s-aws-id:prod\n`, 'host;x-k8s-aws-id', sha256('')];
  const signed = ['AWS4-HMAC-SHA256', date, scope.join('/'), sha256(request.join('\n'))].join('\n');
  const expected = [...scope, signed].reduce(
    (key, text) => createHmac('sha256', key).update(text).digest(),
    'AWS4secret',
  );
  expect(signature).toBe(expected.toString('hex'));
});

test.each([
  ['eu-west-1', 'https://sts.eu-west-1.amazonaws.com'],
  ['cn-north-1', 'https://sts.cn-north-1.amazonaws.com.cn'],
])('in %s it names the public STS, whatever endpoint is configured', async (region, origin) => {
  expect((await createUrl(region)).origin).toBe(origin);
});
