import { DescribeLaunchTemplateVersionsCommand } from '@aws-sdk/client-ec2';
import { expect, test } from 'vitest';
import { toRequest } from '../../src/aws/compute/launch-template-data.js';
import { describeVersionDifference } from '../../src/aws/compute/template-versions.js';
import { formatBundleKey } from '../../src/aws/s3/bundle.js';
import { createReader } from '../../src/engine/task.js';
import { oldControllerNotices } from '../../src/operations/update/kubeadm/controller-version.js';
import { manifests } from '../manifests.js';
import { buildModelContext, buildTasks } from '../model/plans.js';
import { mockCloud, OWNED } from './mock-cloud.js';

/** The template's fields as an apply would write them, with every output known. */
function launchWith(spec, facts = {}) {
  const read = createReader((task, name) => task.resource.predict?.(task.fields(read))[name] ?? `known-${name}`);
  const group = buildTasks(manifests({}, spec), { caCertificate: 'known', ...facts }).find(
    ({ resource, name }) => resource.kind === 'AutoscalingGroup' && name.startsWith('nodes.'),
  );
  let template;
  group.fields(createReader((task, name) => (name === 'version' && (template = task), name)));
  return template.fields(read);
}

function withVersions(...versions) {
  const mocks = mockCloud();
  mocks.ec2.on(DescribeLaunchTemplateVersionsCommand).resolves({
    LaunchTemplateVersions: versions.map((data, index) => ({
      VersionNumber: index + 1,
      LaunchTemplateData: toRequest(data),
    })),
  });
  return mocks;
}

const compare = (old, wanted) => describeVersionDifference(withVersions(old, wanted).cloud, 'lt-1', ['1', '2']);
const pooled = (tag, pool = {}) => ({ warmPool: { additionalImages: [`app:${tag}`], ...pool } });
const OWN_PARTS = {
  compressUserData: true,
  additionalUserData: [{ name: 'a.sh', type: 'text/x-shellscript', content: '#!/bin/sh\n' }],
};

test.each([
  ['a new tag', [pooled(1)], [pooled(2)]],
  [
    "a new tag beside compressed user data of the user's",
    [{ ...pooled(1), ...OWN_PARTS }],
    [{ ...pooled(2), ...OWN_PARTS }],
  ],
  [
    "a new tag beside user data of the user's, under a configBase that is not ASCII",
    [{ ...pooled(1), ...OWN_PARTS }, { configBase: 's3://state/été' }],
    [{ ...pooled(2), ...OWN_PARTS }, { configBase: 's3://state/été' }],
  ],
  ['turning pinDigests on', [pooled(1)], [pooled(1, { pinDigests: true })]],
  [
    'a moved digest',
    [pooled(1, { pinDigests: true })],
    [pooled(1, { pinDigests: true }), { digest: () => `sha256:${'e'.repeat(64)}` }],
  ],
])('%s makes a new version, and no instance stale', async (_, before, after) => {
  const [old, wanted] = [launchWith(...before), launchWith(...after)];
  expect(wanted.UserData).not.toBe(old.UserData);
  expect(await compare(old, wanted)).toBeUndefined();
});

test.each([
  ['a label beside a new tag', pooled(1), { ...pooled(2), nodeLabels: { a: 'b' } }, 'node config'],
  ['a disk beside a new tag', pooled(1), { ...pooled(2), rootVolumeSize: 200 }, 'RootVolumeSize'],
  ['a first pool, even without a hook', {}, { warmPool: { enableLifecycleHook: false } }, 'node config'],
  ['the removal of such a pool', { warmPool: { enableLifecycleHook: false } }, {}, 'node config'],
])('%s makes instances stale', async (_, before, after, cause) => {
  expect(await compare(launchWith(before), launchWith(after))).toBe(
    `launched from template version 1, not 2 (${cause})`,
  );
});

test('a version without the identity tag, as 0.1.0 wrote them, is stale', async () => {
  const old = launchWith(pooled(1));
  delete old.InstanceTags['kwarm/node-identity'];
  expect(await compare(old, launchWith(pooled(1)))).toContain('(node config)');
});

test.each([
  ['an earlier controller under imagesFrom', '0', { imagesFrom: [{ namespace: 'a' }] }, 1],
  ['an earlier controller under refresh: Automatic', '0', { refresh: 'Automatic' }, 1],
  ['an earlier controller under spareNodes', '0', { spareNodes: 1 }, 1],
  ['an earlier controller that no pool needs', '0', {}, 0],
  ["this kwarm's controller", 'c', { imagesFrom: [{ namespace: 'a' }] }, 0],
])('with %s, a plan asks for a roll only where one is needed', async (_, letter, warmPool, count) => {
  const InstanceTags = { 'kwarm/controller': formatBundleKey('controller', letter.repeat(64)) };
  const { cloud, autoScaling } = withVersions({ ...launchWith({}), InstanceTags });
  const Instances = [{ LaunchTemplate: { LaunchTemplateId: 'lt-1', Version: '1' } }];
  const Tags = [...OWNED, { Key: 'kwarm/role', Value: 'control-plane' }];
  autoScaling.resolves({ AutoScalingGroups: [{ AutoScalingGroupName: 'control', Tags, Instances }] });
  const notices = await oldControllerNotices(
    buildModelContext(manifests({ clusterAutoscaler: { enabled: true } }, { warmPool })),
    cloud,
  );
  expect(notices).toEqual(Array(count).fill(expect.stringMatching(/\(nodes\).*rolling-update cluster/)));
});
