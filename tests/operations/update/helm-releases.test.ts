import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DescribeVolumesCommand } from '@aws-sdk/client-ec2';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { formatDocuments } from '../../../src/api/reading/document.js';
import { rejectAddonRemovals } from '../../../src/operations/update/helm-releases.js';
import { preview } from '../../../src/operations/update/preview.js';
import { listInputs, mockCloud } from '../../aws/mock-cloud.js';
import { manifests } from '../../manifests.js';
import { planManifests } from '../../model/plans.js';
import { scratch } from '../../scratch.js';

const url = 'https://example.com/shop.tgz';
const chart = (name, values = { password: 'hunter2' }) => ({ name, url, sha256: 'a'.repeat(64), values });
const charts = (...helmCharts) => ({ helmCharts });
const NO_DRIVER = { cloudConfig: { awsEBSCSIDriver: { enabled: false } } };

function runPreview(from, to) {
  const [before, after] = [from, to].map((spec, index) => {
    const file = join(scratch(), String(index));
    writeFileSync(file, formatDocuments(manifests(spec)));
    return file;
  });
  return preview({ files: [after], from: [before] });
}

test.each([
  ['a removed chart', charts(chart('shop')), {}, ['default/shop']],
  ['a renamed chart', charts(chart('shop')), charts(chart('store')), ['default/shop']],
  ['a moved chart', charts(chart('shop')), charts({ ...chart('shop'), namespace: 'web' }), ['default/shop']],
  ['an add-on that is turned off', { clusterAutoscaler: { enabled: true } }, {}, ['kube-system/cluster-autoscaler']],
  ['a chart with other values', charts(chart('shop')), charts(chart('shop', {})), []],
])('the plan for %s deletes these releases, and gives no values', async (_what, from, to, names) => {
  const releases = (await runPreview(from, to)).changes.filter(({ kind }) => kind === 'HelmRelease');
  expect(releases).toEqual(
    names.map((name) => ({
      action: 'delete',
      kind: 'HelmRelease',
      name,
      fields: {},
      before: { Chart: expect.stringMatching(/\.tgz$/) },
    })),
  );
});

test.each([NO_DRIVER, { cloudConfig: { awsEBSCSIDriver: { managed: false } } }])(
  '%j is refused while the cluster has a volume',
  async (spec) => {
    const { changes } = await runPreview({}, spec);
    const { cloud, ec2 } = mockCloud();
    await rejectAddonRemovals(changes, cloud);
    const Tags = Object.entries({ namespace: 'web', name: 'data' }).map(([part, Value]) => ({
      Key: `kubernetes.io/created-for/pvc/${part}`,
      Value,
    }));
    ec2.on(DescribeVolumesCommand).resolves({ Volumes: [{ VolumeId: 'vol-1', State: 'available', Tags }] });
    await expect(rejectAddonRemovals(changes, cloud)).rejects.toThrow('need it: vol-1 (claim web/data)');
    expect(listInputs(ec2, DescribeVolumesCommand)[0].Filters).toEqual([
      { Name: 'tag:kwarm/workload-of', Values: ['id'] },
    ]);
  },
);

test.each([
  ['no change', charts(chart('shop')), 1],
  ['a new chart', charts(chart('shop'), chart('other')), 1],
  ['a new add-on', { ...charts(chart('shop')), clusterAutoscaler: { enabled: true } }, 1],
  ['a removed chart', {}, 2],
  ['other values', charts(chart('shop', { persistence: false })), 2],
  ['another version of the chart', charts({ ...chart('shop'), sha256: 'b'.repeat(64) }), 2],
  ['a removed driver', { ...charts(chart('shop')), ...NO_DRIVER }, 2],
])(
  '%s is published in a format that the controller of 0.1.0 reads only if it can lose no data',
  (_what, spec, format) => {
    const buildDocument = (each, publishedAddons = undefined) =>
      parse(planManifests(manifests(each), undefined, { publishedAddons }).fields('ClusterFile/addons.yaml').Contents);
    const published = buildDocument(spec, { ...buildDocument(charts(chart('shop'))), formatVersion: 1 });
    expect(published.formatVersion).toBe(format);
    expect(buildDocument(spec, published)).toEqual(published);
  },
);

test('the load balancer controller cannot be turned off while it has a load balancer', async () => {
  const on = { enabled: true };
  const { changes } = await runPreview({ certManager: on, awsLoadBalancerController: on }, {});
  const reject = (Value) => {
    const elb = {
      paginateDescribeLoadBalancers: () => [
        { LoadBalancers: [{ LoadBalancerArn: 'arn', LoadBalancerName: 'k8s-web' }] },
      ],
      describeTags: async () => ({
        TagDescriptions: [{ ResourceArn: 'arn', Tags: [{ Key: 'elbv2.k8s.aws/cluster', Value }] }],
      }),
    };
    return rejectAddonRemovals(changes, { ...mockCloud().cloud, elb });
  };
  await expect(reject('id')).rejects.toThrow('these load balancers need it: k8s-web.');
  await expect(reject('c.io')).resolves.toBeUndefined();
});
