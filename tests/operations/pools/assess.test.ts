import { expect, test } from 'vitest';
import { locateFinding } from '../../../src/api/reading/document.js';
import { assessPool } from '../../../src/operations/pools/assess.js';
import { loadResolved, manifests } from '../../manifests.js';

const SMALL = { ebsBaseline: 84, ebsMaximum: 417, network: 298 };
const LARGE = { ebsBaseline: 1907, ebsMaximum: 1907, network: 4768 };

/** For so many gigabytes of weights, on an instance with these limits, or where EC2 was not asked. */
function assess(gigabytes, bandwidth = undefined, spec = {}) {
  const artifact = { source: 's3://models/chat/', path: '/models/chat' };
  const { groups } = loadResolved(
    manifests({}, { rootVolumeSize: 2000, ...spec, warmPool: { artifacts: [artifact] } }),
  );
  const group = groups.find(({ warmPool }) => warmPool);
  const machines = bandwidth && { types: new Map([[group.machineType, { bandwidth }]]) };
  const subject = { group, pool: group.warmPool, architecture: 'amd64', machines };
  const { report, findings } = assessPool(subject, [], [{ ...artifact, bytes: gigabytes * 1e9 }]);
  const problems = findings.map(locateFinding).map(({ path, message }) => `${path}: ${message}`);
  return { ...report, problems };
}

test('a default volume reads 15 GB in two minutes, and the advice names a throughput and quotes no price', () => {
  expect(assess(15)).toMatchObject({
    warming: { estimatedSeconds: 115 },
    firstRead: {
      subject: 'artifacts',
      estimatedSeconds: 115,
      throughputMiBPerSecond: 125,
      streamingSeconds: undefined,
    },
    problems: [
      expect.stringMatching(/^spec.rootVolumeThroughput: .* for 20 s, set this to 750, which AWS charges for [^$]*$/),
    ],
  });
});

test("the advice stops at the instance's limit, and says that streaming would beat the disk", () => {
  expect(assess(15, SMALL).problems).toEqual([
    expect.stringMatching(/set this to 417, which AWS charges .* from S3 would beat this disk, at about 49 s$/),
  ]);
});

test('throughput beyond the free IOPS is advised with the IOPS that it needs', () => {
  expect(assess(15, LARGE).problems).toEqual([
    expect.stringMatching(/set this to 1907 and 7628 IOPS, which AWS charges /),
  ]);
});

test('a volume that outruns the instance is held to it, and the instance type is named', () => {
  expect(assess(40, SMALL, { rootVolumeThroughput: 750 })).toMatchObject({
    firstRead: { estimatedSeconds: 92, throughputMiBPerSecond: 417 },
    problems: [
      expect.stringMatching(/^spec.machineType: .*allows 417 MiB\/s to EBS, so only another type would help$/),
    ],
  });
});

test('after half an hour, the instance falls to its baseline', () => {
  const mebibytes = 125 * 1800 + 84 * 100;
  expect(assess((mebibytes * 2 ** 20) / 1e9, SMALL).warming.estimatedSeconds).toBe(1900);
});

test('artifacts on a volume of their own are judged by that volume', () => {
  const volumes = [{ device: '/dev/xvdd', size: 10, type: 'gp2' }];
  const volumeMounts = [{ device: '/dev/xvdd', filesystem: 'ext4', path: '/models' }];
  expect(assess(15, undefined, { volumes, volumeMounts }).problems).toEqual([
    expect.stringMatching(/^spec.volumes\[0\].size: the artifacts need/),
    expect.stringMatching(/^spec.volumes\[0\].type: .*use gp3 with a throughput of 750/),
  ]);
});

test('weights that are read within a minute get no warning', () => {
  expect(assess(5, SMALL).problems).toEqual([]);
});
