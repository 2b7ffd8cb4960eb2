import { DescribeInstancesCommand, GetConsoleOutputCommand } from '@aws-sdk/client-ec2';
import { GetObjectCommand, ListObjectsV2Command } from '@aws-sdk/client-s3';
import { describe, expect, test } from 'vitest';
import { DAY, systemClock } from '../../../src/clients/clock.js';
import { readInstanceLog } from '../../../src/operations/logs/read.js';
import { explainTimeouts } from '../../../src/operations/logs/timeouts.js';
import { awsError, mockCloud, OWNED } from '../../aws/mock-cloud.js';

const HOST = 'ip-10-0-0-1.ec2.internal';
const OWN = { InstanceId: 'i-1', PrivateDnsName: HOST, Tags: OWNED };
const LOG = 'logs/ROLE:i-1.log';
const BOOT = '\x1b[32mOK\x1b[0m password=abc\r\nlogin: kwarm: The agent did not start: no route\r\nPower down\r\n';

const report = (more) => ({
  'latest/ROLE:i-1.json': {
    text: JSON.stringify({
      formatVersion: 1,
      group: 'gpu',
      phase: 'warm',
      imagesPulled: 0,
      imagesWanted: 0,
      bootedAt: Date.now(),
      images: [],
      ...more,
    }),
  },
});

test.for(['i-1', 'node/i-1', HOST, 'i-1.ec2.internal'])(
  '%s gives the newest copy of that instance, and its time',
  async (name) => {
    const objects = {
      'logs/OLD:i-1.log': { text: 'older', age: DAY },
      [LOG]: { text: 'a\nb\n', age: 1000 },
      'logs/ROLE:i-11.log': { text: 'another instance' },
      'logs/ROLE:i-2.x/ROLE:i-1.log': { text: 'forged' },
    };
    const log = await readInstanceLog(createCloud({ objects, instances: [OWN] }), name, 'upload');
    expect(log).toEqual({
      instance: 'i-1',
      source: 'upload',
      copiedAt: expect.stringMatching(/Z$/),
      lines: ['a', 'b'],
    });
  },
);

test.for([
  ['an unknown id', {}, /no instance i-1, and no log of one/],
  ["another cluster's instance", { instances: [{ ...OWN, Tags: [{ ...OWNED[0], Value: 'x' }] }] }, /another cluster/],
  ['an instance that kwarm did not launch', { instances: [{ ...OWN, Tags: [] }] }, /not one of the cluster's/],
  ['a bastion', { instances: [{ ...OWN, Tags: [...OWNED, { Key: 'kwarm/role', Value: 'bastion' }] }] }, /no agent/],
  ['the agent of 0.1.0', { objects: report({ images: undefined }) }, /agent of kwarm 0\.1\.0/],
  ['an old log', { objects: { [LOG]: { text: 'a', age: 8 * DAY } } }, /has expired.*7 days/],
  ['a log that was pruned', { instances: [OWN], objects: report({ bootedAt: 0 }) }, /has expired/],
  ['a huge log', { objects: { [LOG]: { text: 'a'.repeat(200_000) } } }, /agent did not write it/],
  ['an instance that has said nothing', { instances: [OWN] }, /uploaded no log.*S3 and STS/],
])('%s is an error that says so', async ([, account, message]) => {
  await expect(readInstanceLog(createCloud(account), 'i-1', 'upload')).rejects.toThrow(message);
});

test.for(['ip-10-0-0-2.ec2.internal', '*', ''])('the name %j is of no Node', async (name) => {
  await expect(readInstanceLog(createCloud({ instances: [OWN] }), name, 'upload')).rejects.toThrow(
    'no instance or Node',
  );
});

test.for([
  ["kwarm's lines", 'upload', BOOT, ['The agent did not start: no route']],
  ['its end, where kwarm wrote none', 'upload', 'Kernel panic\r\n', ['Kernel panic']],
  [
    'all of it on request',
    'console',
    BOOT,
    ['OK password=(sensitive)', expect.stringContaining('no route'), 'Power down'],
  ],
])('without a log, the console gives %s', async ([, source, console, lines]) => {
  const log = await readInstanceLog(createCloud({ instances: [OWN], console }), 'i-1', source);
  expect(log).toMatchObject({ source: 'console', lines });
});

describe('a launch whose hook timed out', () => {
  const TIMEOUT = "Instance failed to complete user's Lifecycle Action: Heartbeat Timeout";

  test.for([
    ['its last report', { objects: report({ reason: 'no mirror' }), console: BOOT }, TIMEOUT, 'no mirror'],
    ['its console, if it reported nothing', { console: BOOT }, TIMEOUT, 'The agent did not start: no route'],
    ['nothing, if the console may not be read', { console: awsError('UnauthorizedOperation') }, TIMEOUT, undefined],
    ['nothing, if it failed in another way', { console: BOOT }, 'No capacity', undefined],
  ])('is explained by %s', async ([, account, reason, explanation]) => {
    const group = { AutoScalingGroupName: 'gpu.c.io', Tags: [{ Key: 'kops.k8s.io/instancegroup', Value: 'gpu' }] };
    const reports = new Map();
    await explainTimeouts(createCloud(account), [{ group, failures: [{ instanceId: 'i-1', reason }] }], reports);
    expect(reports.get('i-1')).toEqual(explanation && { group: 'gpu', phase: 'abandoned', reason: explanation });
  });
});

/** Its instances are not on Nitro, and so have no latest console output. */
function createCloud({ objects = {}, instances = [], console = '' }) {
  const { cloud, ec2, s3 } = mockCloud();
  const stored = Object.entries(objects).map(([key, { text, age = 0 }]) => ({
    Key: `c.io/reports/${key}`,
    Size: text.length,
    LastModified: new Date(Date.now() - age),
    text,
  }));
  s3.on(ListObjectsV2Command).callsFake(({ Prefix }) => ({
    Contents: stored.filter(({ Key }) => Key.startsWith(Prefix)),
  }));
  s3.on(GetObjectCommand).callsFake(({ Key }) => ({
    Body: { transformToString: async () => stored.find((each) => each.Key === Key).text },
  }));
  ec2.on(DescribeInstancesCommand).callsFake(({ Filters }) => {
    const [wanted] = Filters.at(-1).Values;
    const found = instances.filter(({ InstanceId, PrivateDnsName }) =>
      [InstanceId, PrivateDnsName, '*'].includes(wanted),
    );
    return { Reservations: found.map((each) => ({ Instances: [each] })) };
  });
  ec2.on(GetConsoleOutputCommand).callsFake(({ Latest }) => {
    if (Latest) throw awsError('UnsupportedOperation');
    if (console instanceof Error) throw console;
    return { Output: btoa(console) };
  });
  return { ...cloud, clock: systemClock };
}
