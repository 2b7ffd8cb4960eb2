import { describe, expect, test } from 'vitest';
import { ADDONS_KEY } from '../src/api/formats/addon-status.js';
import { ETCD_KEYS } from '../src/api/formats/etcd-store.js';
import { HUB_TOKEN_KEY, listingKey, REPORT_FOLDERS, SPARE_REPORT_KEY } from '../src/api/names.js';
import { AUTHORITIES_KEY, DOCKER_SECRET_KEY, DRAIN_KEYS, POOL_FOLDERS, poolKey, reportKey } from '../src/api/names.js';
import { callsFrom } from './instance-calls.js';
import { allows } from './lab/iam/policy.js';
import { cluster, controlPlane, group } from './manifests.js';
import { manyGroups } from './many-groups.js';
import { planManifests } from './model/plans.js';

const NAME = 'test.example.com';
const BASE = `s3://state/${NAME}`;
const USER_ID = 'AROAEXAMPLE:i-0123456789abcdef0';
const ECR = '444455556666.dkr.ecr.eu-west-1.amazonaws.com';
const ARTIFACTS = [
  { source: 's3://models/chat/', path: '/models/chat' },
  { source: 'hf://org/model', path: '/models/hub' },
];
const chart = (name) => ({ name, url: `s3://charts/team/${name}-1.0.0.tgz`, sha256: 'a'.repeat(64) });
const charts = (count) => Array.from({ length: count }, (_, index) => chart(`chart-${index}`));

/** With all that adds to a role's policy. */
function everything(count, { name = NAME, spec = {}, facts = {}, artifacts = ARTIFACTS } = {}) {
  const groups = Object.entries(manyGroups(count, { subnets: ['a'] })).map(([team, own]) =>
    group({ ...own, warmPool: { ...own.warmPool, additionalImages: [`${ECR}/${team}/model:1`], artifacts } }, team),
  );
  const all = {
    networking: { kubenet: {} },
    clusterAutoscaler: { enabled: true },
    iam: { allowContainerRegistry: false },
    helmCharts: charts(1),
    hooks: [{ name: 'tune', execContainer: { image: `${ECR}/tune:1` } }],
    ...spec,
  };
  return planManifests([cluster(all, name), controlPlane(), ...groups], undefined, {
    secretRegistries: ['a.io'],
    hasHubToken: true,
    ...facts,
  });
}

/** What IAM is asked for each call: the ARN's real form, and only keys that AWS documents for that action. */
function listRequiredCalls(plan) {
  const tagged = (service, path, tags) => ({
    resource: `arn:aws:${service}:us-east-1:111122223333:${path}`,
    context: Object.fromEntries(Object.entries(tags).map(([key, value]) => [`aws:ResourceTag/${key}`, value])),
  });
  const getTags = (kind, name) => plan.fields(`${kind}/${name}`).Tags;
  const template = (name) => plan.fields(`LaunchTemplate/${name}.${NAME}`);
  const instance = (name) => tagged('ec2', 'instance/i-1', template(name).InstanceTags);
  const object = (url) => ({ resource: url.replace('s3://', 'arn:aws:s3:::'), context: { 'aws:userid': USER_ID } });
  const own = (...keys) => keys.map((key) => object(`${BASE}/${key}`));
  const findUrls = (value) =>
    JSON.stringify(value).match(/s3:\/\/[\w./+-]+\.(mjs|gz|tgz)|s3:\/\/mirror[\w./+-]+/g) ?? [];
  // Until the first apply, a config's hash is unknown.
  const getConfigKey = (name) => `${plan.fields(`ManagedFile/nodeupconfig-${name}`).Location}/${'0'.repeat(64)}.yaml`;
  const downloads = (name, config) => [
    ...findUrls([template(name).UserData, plan.nodeConfig(config)]).map(object),
    ...own(getConfigKey(config)),
  ];

  const anything = [{ resource: '*', context: {} }];
  const groupName = `team-1.${NAME}`;
  const groupPath = `autoScalingGroup:0f8fad5b-d9cb-469f-a165-70867728950e:autoScalingGroupName/${groupName}`;
  const workers = [tagged('autoscaling', groupPath, getTags('AutoscalingGroup', groupName))];
  const table = [tagged('ec2', 'route-table/rtb-1', getTags('RouteTable', NAME))];
  const encryption = [ETCD_KEYS.encryption, ETCD_KEYS.snapshotKeys('a')];
  const snapshot = ETCD_KEYS.snapshot('2026-01-31T12-00-00Z');
  const records = [ETCD_KEYS.member('control'), ETCD_KEYS.answer('id', 'control')];
  const listing = (...prefixes) =>
    prefixes.map((prefix) => ({ resource: 'arn:aws:s3:::state', context: { 's3:prefix': `${NAME}/${prefix}` } }));
  const pool = (...folders) => own(...folders.map((folder) => poolKey(folder, 'team-1')));

  const agent = {
    'autoscaling:CompleteLifecycleAction': workers,
    'autoscaling:DescribeAutoScalingInstances': anything,
    'autoscaling:DescribeLifecycleHooks': anything,
    'autoscaling:RecordLifecycleActionHeartbeat': workers,
    'ecr:GetAuthorizationToken': anything,
    's3:GetObject in images/registry-logins': own(DOCKER_SECRET_KEY),
    's3:PutObject in lifecycle/report-sender': own(...REPORT_FOLDERS.map((folder) => reportKey(folder, USER_ID))),
  };
  return {
    // Each role's downloads are also those of the bootstrap script.
    nodes: {
      ...agent,
      's3:GetObject in content/optional-object': pool('content', 'workloads'),
      's3:GetObject in fetch/child': [...own(listingKey('0'), HUB_TOKEN_KEY), object('s3://models/chat/a/b')],
      's3:GetObject in transfer/download': downloads('team-1', 'team-1'),
      's3:ListBucket in content/optional-object': listing(poolKey('content', 'a'), poolKey('workloads', 'a')),
    },
    masters: {
      ...agent,
      'autoscaling:DescribeAutoScalingGroups': anything,
      'autoscaling:DescribeScalingActivities': anything,
      'autoscaling:DescribeWarmPool': anything,
      'autoscaling:PutWarmPool': workers,
      'ec2:AttachVolume': [
        instance('control.masters'),
        tagged('ec2', 'volume/vol-1', getTags('EBSVolume', `control.etcd-main.${NAME}`)),
      ],
      'ec2:CreateRoute': table,
      'ec2:DeleteRoute': table,
      'ec2:DescribeInstances': anything,
      'ec2:DescribeLaunchTemplateVersions': anything,
      'ec2:DescribeRouteTables': anything,
      'ec2:DescribeVolumes': anything,
      'ec2:ModifyInstanceAttribute': [instance('control.masters'), instance('team-1')],
      'ec2:ReplaceRoute': table,
      'ec2:TerminateInstances': [instance('team-1')],
      's3:AbortMultipartUpload in control-plane/etcd-store': own(snapshot),
      's3:DeleteObject in content/prune-reports': own(...REPORT_FOLDERS.map((folder) => reportKey(folder, 'AROA:i-1'))),
      's3:DeleteObject in control-plane/etcd-store': own(snapshot),
      's3:DeleteObject in spare-nodes/loop': own(SPARE_REPORT_KEY),
      's3:DeleteObject in workloads/document': pool('workloads'),
      's3:GetObject in addons/published': own(ADDONS_KEY),
      's3:GetObject in content/optional-object': [
        ...own(...encryption),
        ...pool('content', 'workloads', 'refreshes'),
        ...own(SPARE_REPORT_KEY),
      ],
      's3:GetObject in content/reports': own(reportKey('latest', 'AROA:i-1'), reportKey('abandoned', 'AROA:i-1')),
      's3:GetObject in content/scale-outs': own(reportKey('scaleouts', 'AROA:i-1')),
      's3:GetObject in control-plane/bring-up': own(AUTHORITIES_KEY),
      's3:GetObject in control-plane/etcd-store': own(snapshot, ETCD_KEYS.restore),
      's3:GetObject in controller/drain-requests': own(DRAIN_KEYS.request),
      's3:GetObject in controller/published-pools': pool('content'),
      's3:GetObject in join/labels-and-taints': own(getConfigKey('team-1')),
      's3:GetObject in transfer/download': [
        ...downloads('control.masters', 'control'),
        ...findUrls(plan.fields('ClusterFile/addons.yaml').Contents).map(object),
      ],
      's3:ListBucket in content/optional-object': listing(
        poolKey('workloads', 'a'),
        poolKey('refreshes', 'a'),
        ...encryption,
      ),
      's3:ListBucket in content/prune-reports': listing('reports/'),
      's3:ListBucket in content/reports': listing('reports/latest/', 'reports/abandoned/'),
      's3:ListBucket in content/scale-outs': listing('reports/scaleouts/'),
      's3:ListBucket in control-plane/etcd-store': listing(ETCD_KEYS.snapshots, ...records),
      's3:ListBucket in controller/published-pools': listing(`${POOL_FOLDERS.content}/`),
      's3:ListBucket in workloads/document': listing(`${POOL_FOLDERS.workloads}/`),
      's3:PutObject in content/encryption': own(...encryption),
      's3:PutObject in control-plane/etcd-store': own(snapshot, ETCD_KEYS.restore, ...records),
      's3:PutObject in controller/drain-requests': own(DRAIN_KEYS.request, DRAIN_KEYS.answer),
      's3:PutObject in refresh/record': pool('refreshes'),
      's3:PutObject in spare-nodes/loop': own(SPARE_REPORT_KEY),
      's3:PutObject in workloads/document': pool('workloads'),
    },
  };
}

const allowedTo = (plan, role) => (action, need) =>
  allows([{ Version: '2012-10-17', Statement: plan.statements(role) }], { action, ...need });

/** Both agents have the code, but the control plane has no pool. */
const POOLS_ONLY = 's3:GetObject in fetch/child';

/** The controller makes these only under the VPC CNI, whose own tests cover its statements. */
const VPC_CNI_ONLY =
  /^ec2:(DeleteNetworkInterface|DescribeNetworkInterfaces|DetachNetworkInterface|UnassignPrivateIpAddresses)$/;

const PROGRAMS = {
  nodes: ['src/nodeup/kubeadm/worker/main.ts'],
  masters: ['src/nodeup/kubeadm/control-plane/main.ts', 'src/controller/main.ts'],
};

describe.each([
  ['one group', everything(1)],
  ['40 groups and a file mirror', everything(40, { spec: { assets: { fileRepository: 's3://mirror/files' } } })],
])('with %s', (_what, plan) => {
  test.each(['nodes', 'masters'])('the role of the %s allows every call that their programs make', (role) => {
    const needs = listRequiredCalls(plan)[role];
    // A new call needs its resources above, and then its permission in the model.
    const calls = callsFrom(...PROGRAMS[role]).filter(
      (call) => role === 'nodes' || (call !== POOLS_ONLY && !VPC_CNI_ONLY.test(call)),
    );
    expect(Object.keys(needs).sort()).toEqual(calls);
    const isAllowed = allowedTo(plan, role);
    for (const [call, each] of Object.entries(needs)) {
      expect(each, call).not.toEqual([]);
      expect(
        each.filter((need) => !isAllowed(call.split(' ')[0], need)),
        call,
      ).toEqual([]);
    }
  });

  test('the controller may list the pools, and may terminate no control-plane instance', () => {
    const {
      'ec2:AttachVolume': [member],
    } = listRequiredCalls(plan).masters;
    const pools = { resource: 'arn:aws:s3:::state', context: { 's3:prefix': `${NAME}/warmpools/` } };
    const isAllowed = allowedTo(plan, 'masters');
    expect({ list: isAllowed('s3:ListBucket', pools), terminate: isAllowed('ec2:TerminateInstances', member) }).toEqual(
      {
        list: true,
        terminate: false,
      },
    );
  });

  test.each(['nodes', 'masters'])("the role of the %s may read no log, and write no other instance's", (role) => {
    const may = (action, userId) =>
      allowedTo(plan, role)(action, {
        resource: `arn:aws:s3:::state/${NAME}/${reportKey('logs', userId)}`,
        context: { 'aws:userid': USER_ID },
      });
    expect({ read: may('s3:GetObject', USER_ID), write: may('s3:PutObject', `${USER_ID}1`) }).toEqual({
      read: false,
      write: false,
    });
  });

  test("a worker may pull its pool's image from ECR", () => {
    const need = { resource: 'arn:aws:ecr:eu-west-1:444455556666:repository/team-1/model', context: {} };
    for (const action of ['ecr:BatchCheckLayerAvailability', 'ecr:BatchGetImage', 'ecr:GetDownloadUrlForLayer'])
      expect(allowedTo(plan, 'nodes')(action, need), action).toBe(true);
  });
});

// Up to 16, groups are named one by one. Repositories always are.
test.each([16, 65])("with %i groups, ten charts and the longest names, each policy fits IAM's limit", (count) => {
  const name = `${'c'.repeat(60)}.${'d'.repeat(39)}`;
  const facts = { configBase: `s3://${'b'.repeat(63)}/${name}` };
  const sizes = everything(count, { name, spec: { helmCharts: charts(10) }, facts, artifacts: [] })
    .changes.filter(({ kind }) => kind === 'IAMRolePolicy')
    .map(({ fields }) => fields.PolicyDocument.replaceAll(/\s/g, '').length);
  expect(sizes).toHaveLength(2);
  expect(Math.max(...sizes)).toBeLessThanOrEqual(10_240);
});

test('a policy that IAM would refuse is refused in the plan, with a remedy that works', () => {
  const helmCharts = charts(120);
  expect(() => everything(1, { spec: { helmCharts } })).toThrow(/control-plane role would have \d+ .* fileRepository/);
  const mirrored = everything(1, { spec: { helmCharts, assets: { fileRepository: 's3://mirror/files' } } });
  expect(mirrored.titles).toContain(`create IAMRolePolicy/masters.${NAME}`);
});
