import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { DeleteWarmPoolCommand, DescribeAutoScalingGroupsCommand } from '@aws-sdk/client-auto-scaling';
import { DeleteVolumeCommand, DescribeVolumesCommand } from '@aws-sdk/client-ec2';
import { DescribeRepositoriesCommand } from '@aws-sdk/client-ecr';
import { DeleteAccessEntryCommand, DescribeClusterCommand, ListAccessEntriesCommand } from '@aws-sdk/client-eks';
import { DescribeLoadBalancersCommand } from '@aws-sdk/client-elastic-load-balancing';
import { DescribeTargetGroupsCommand } from '@aws-sdk/client-elastic-load-balancing-v2';
import { ListRolesCommand } from '@aws-sdk/client-iam';
import * as S3 from '@aws-sdk/client-s3';
import { GetParameterCommand } from '@aws-sdk/client-ssm';
import { GetCallerIdentityCommand } from '@aws-sdk/client-sts';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { awsClients } from '../../../src/clients/aws/clients.js';
import { ecrClient } from '../../../src/clients/aws/ecr.js';
import { isNotFound } from '../../../src/clients/aws/error.js';
import { virtualClock } from '../../virtual-clock.js';

const object = { Bucket: 'bucket', Key: 'key' };
const fromS3 = { 'x-amz-request-id': '1' };
const tagged = { ...fromS3, etag: '"1"' };

const xml = (root, content = '') => [200, `<?xml version="1.0"?>\n<${root} xmlns="http://a/b/">${content}</${root}>\n`];
const query = (action) => xml(`${action}Response`, `<${action}Result/>`);

/** A client, a call, and the least that AWS answers to it. */
const CALLS = [
  ['ec2', new DescribeVolumesCommand({}), xml('DescribeVolumesResponse', '<volumeSet/>')],
  ['ec2', new DeleteVolumeCommand({}), xml('DeleteVolumeResponse', '<return>true</return>')],
  ['autoScaling', new DescribeAutoScalingGroupsCommand({}), query('DescribeAutoScalingGroups')],
  ['autoScaling', new DeleteWarmPoolCommand({}), xml('DeleteWarmPoolResponse', '<ResponseMetadata/>')],
  ['classicElb', new DescribeLoadBalancersCommand({}), query('DescribeLoadBalancers')],
  ['elb', new DescribeTargetGroupsCommand({}), query('DescribeTargetGroups')],
  ['iam', new ListRolesCommand({}), query('ListRoles')],
  ['sts', new GetCallerIdentityCommand({}), query('GetCallerIdentity')],
  ['ssm', new GetParameterCommand({}), [200, '{"Parameter":{}}']],
  ['ecr', new DescribeRepositoriesCommand({}), [200, '{"repositories":[]}']],
  ['eks', new DescribeClusterCommand({ name: 'a' }), [200, '{"cluster":{}}']],
  ['eks', new ListAccessEntriesCommand({ clusterName: 'a' }), [200, '{"accessEntries":[]}']],
  [
    'eks',
    new DeleteAccessEntryCommand({ clusterName: 'a', principalArn: 'b' }),
    [200, '', { 'x-amzn-requestid': '1' }],
  ],
  ['s3', new S3.ListObjectsV2Command(object), xml('ListBucketResult')],
  ['s3', new S3.GetObjectCommand(object), [200, '', tagged]],
  ['s3', new S3.HeadObjectCommand(object), [200, '', tagged]],
  ['s3', new S3.HeadBucketCommand(object), [200, '', fromS3]],
  ['s3', new S3.PutObjectCommand({ ...object, Body: 'text' }), [200, '', tagged]],
  ['s3', new S3.DeleteObjectCommand(object), [204, '', fromS3]],
  ['s3', new S3.DeleteObjectsCommand({ ...object, Delete: {} }), [200, '<DeleteResult xmlns="http://a/b/"/>']],
  [
    's3',
    new S3.CopyObjectCommand({ ...object, CopySource: 'a/b' }),
    [200, '  \n<CopyObjectResult></CopyObjectResult>'],
  ],
].map(([client, command, own]) => ({ name: command.constructor.name, client, command, own }));

const FOREIGN = [
  [200, '<!DOCTYPE html><html><body>Sign in</body></html>', { etag: '"5f3-264"' }],
  [200, ''],
  [200, '{}'],
  xml('DescribeVpcsResponse', '<vpcSet/>'),
  [404, '<html><body>not found</body></html>'],
  [404, ''],
];

/** Sends calls to a server that gives these replies in turn, and then the last one for good. */
async function answering() {
  let replies = [];
  const server = createServer((request, response) => {
    const [status, body, headers] = replies.length > 1 ? replies.shift() : replies[0];
    request.resume().on('end', () => response.writeHead(status, headers).end(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  vi.stubEnv('AWS_ENDPOINT_URL', `http://127.0.0.1:${server.address().port}`);
  onTestFinished(() => void (vi.unstubAllEnvs(), server.close().closeAllConnections()));
  const clients = { ...awsClients('us-east-1', { clock: virtualClock() }), ecr: ecrClient({ region: 'us-east-1' }) };
  clients.ecr.config.retryStrategy = clients.ec2.config.retryStrategy;
  return (client, command, ...next) => ((replies = next), clients[client].send(command));
}

describe.each(CALLS)('$name', ({ client, command, own }) => {
  test("takes AWS's answer, also after a foreign reply", async () => {
    const send = await answering();
    expect((await send(client, command, own)).$metadata.attempts).toBe(1);
    expect((await send(client, command, FOREIGN[0], own)).$metadata.attempts).toBe(2);
  });

  test('takes nothing else for a result, or for "not found"', async () => {
    const send = await answering();
    const cutShort = own[1] ? [[200, own[1].trim().slice(0, -2)]] : [];
    for (const reply of [...FOREIGN, ...cutShort]) {
      const error = await send(client, command, reply).catch((each) => each);
      expect(error.message, JSON.stringify(reply)).toMatch(/^\w+:\w+ failed: UnexpectedReply: .* Check any proxy/);
      expect({ isNotFound: isNotFound(error), attempts: error.$metadata.attempts }).toEqual({
        isNotFound: false,
        attempts: 4,
      });
    }
  });
});

test('a list without its result, and a list in place of an object, are refused', async () => {
  const send = await answering();
  await expect(send('iam', new ListRolesCommand({}), xml('ListRolesResponse'))).rejects.toThrow('with no result');
  const list = [...xml('ListBucketResult'), fromS3];
  await expect(send('s3', new S3.GetObjectCommand(object), list)).rejects.toThrow('with no ETag');
});

test.each([
  ['NotFound', 's3', new S3.HeadObjectCommand(object), [404, '', fromS3]],
  ['NoSuchKey', 's3', new S3.GetObjectCommand(object), [404, '<Error><Code>NoSuchKey</Code></Error>']],
  ['ParameterNotFound', 'ssm', new GetParameterCommand({}), [400, '{"__type":"ParameterNotFound"}']],
  [
    'SlowDown',
    's3',
    new S3.CopyObjectCommand({ ...object, CopySource: 'a/b' }),
    [200, '<Error><Code>SlowDown</Code></Error>'],
  ],
])("AWS's own %s stays what it is", async (name, client, command, reply) => {
  await expect((await answering())(client, command, reply)).rejects.toMatchObject({ name });
});

test('a failed copy that the SDK would take for a success is refused', async () => {
  const copy = new S3.CopyObjectCommand({ ...object, CopySource: 'a/b' });
  await expect((await answering())('s3', copy, [200, '<Error><Code>InternalError</Code></Error>\n'])).rejects.toThrow(
    'UnexpectedReply',
  );
});

test('every AWS client of the CLI, the agent and the controller is checked', () => {
  const made = readdirSync('src', { recursive: true })
    .filter((path) => path.endsWith('.ts'))
    .map((path) => ({ path, text: readFileSync(`src/${path}`, 'utf8') }))
    .filter(({ text }) => text.includes('@aws-sdk/client-'))
    .flatMap(({ path, text }) =>
      [...text.matchAll(/(checkedClient\(\s*'\w+',\s*)?new \w+Client\(/g)].map(([, check]) => ({ path, check })),
    );
  expect(made.length).toBeGreaterThan(10);
  expect(made.filter(({ check }) => !check)).toEqual([]);
});
