import { DescribeAutoScalingGroupsCommand } from '@aws-sdk/client-auto-scaling';
import { expect, test } from 'vitest';
import { autoscalingGroup } from '../../src/aws/autoscaling/group.js';
import { fromResponse, toRequest } from '../../src/aws/compute/launch-template-data.js';
import { listResources } from '../../src/aws/resources.js';
import { mockCloud, OWNED } from './mock-cloud.js';

test('a field is left uncompared only where another one stands for it', () => {
  const uncompared = [...new Set([...listResources('kubeadm'), ...listResources('eks')])].flatMap(
    ({ kind, writeOnly = [] }) => writeOnly.map((field) => `${kind}.${field}`),
  );
  expect(uncompared.sort()).toEqual([
    // The name is the hash of the contents, which say where they come from.
    'ArtifactListing.Contents',
    'ArtifactListing.Source',
    // Each hook is a resource too.
    'AutoscalingGroup.LifecycleHooks',
    // The name holds the hash.
    'Bundle.Version',
    'SSHKey.PublicKey',
    // `UpToDate` compares the whole text.
    'Secret.Registries',
    // It follows from the sizes.
    'WarmPool.WarmInstances',
  ]);
});

test.each([
  ['MetadataDisabled', (data) => (data.MetadataOptions.HttpEndpoint = 'disabled')],
  ['InstanceMetadataTags', (data) => (data.MetadataOptions.InstanceMetadataTags = 'enabled')],
  ['InterfaceKept', (data) => (data.NetworkInterfaces[0].DeleteOnTermination = false)],
])("a template's fixed setting that someone has changed shows as %s", (name, change) => {
  const data = toRequest({ SecurityGroups: [], InstanceTags: {}, VolumeTags: {}, UserData: '' });
  expect(fromResponse(data).OtherSettings).toEqual([]);
  change(data);
  expect(fromResponse(data).OtherSettings).toEqual([name]);
});

test("a group's tag that no longer reaches its instances differs from the wanted one", async () => {
  const { cloud, autoScaling } = mockCloud();
  const Tags = [...OWNED, { Key: 'team', Value: 'ml', PropagateAtLaunch: false }];
  autoScaling
    .on(DescribeAutoScalingGroupsCommand)
    .resolves({ AutoScalingGroups: [{ AutoScalingGroupName: 'a', Tags }] });
  expect((await autoscalingGroup.list(cloud))[0].fields.Tags.team).toBe('ml (not propagated)');
});
