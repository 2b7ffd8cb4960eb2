import { expect, test } from 'vitest';
import { POOL_FOLDERS, poolKey, reportKey } from '../../../src/api/names.js';
import { allows } from '../../lab/iam/policy.js';
import { manifests } from '../../manifests.js';
import { planManifests } from '../plans.js';

const ECR = '444455556666.dkr.ecr.eu-west-1.amazonaws.com';
const pooled = (clusterSpec, warmPool) => planManifests(manifests(clusterSpec, { warmPool }));
const listResources = (plan, action) =>
  plan
    .statements('nodes')
    .filter(({ Action }) => Action.includes(action))
    .flatMap(({ Resource }) => Resource);

test('a worker may write only the reports that bear its own id', () => {
  expect(listResources(planManifests(manifests()), 's3:PutObject')).toEqual(
    Array(4).fill(expect.stringMatching(/\/reports\/\w+\/\$\{aws:userid\}\.(json|log)$/)),
  );
});

test('without allowContainerRegistry, a worker may pull only the ECR repositories that the manifests name', () => {
  const iam = { allowContainerRegistry: false };
  const arn = 'arn:aws:ecr:eu-west-1:444455556666:repository/team/app';
  expect(
    listResources(pooled({ iam }, { additionalImages: [`${ECR}/team/app:1`, 'nginx'] }), 'ecr:BatchGetImage'),
  ).toEqual([arn]);
  expect(listResources(pooled({ iam }, {}), 'ecr:GetAuthorizationToken')).toEqual([]);
});

test("without allowContainerRegistry, a worker may pull the add-ons' and the charts' images from ECR", () => {
  const chart = { name: 'app', url: 'https://example.com/app-1.0.0.tgz', images: [`${ECR}/shop:1`] };
  const spec = {
    iam: { allowContainerRegistry: false },
    networking: { cilium: { registry: ECR } },
    helmCharts: [chart],
  };
  expect(
    listResources(planManifests(manifests(spec)), 'ecr:BatchGetImage').map((arn) => arn.split(':repository/')[1]),
  ).toEqual(['cilium/cilium', 'cilium/operator-generic', 'shop']);
});

test('a pull-through cache may be filled only under its prefix', () => {
  const plan = pooled({ assets: { containerProxy: `${ECR}/cache/` } }, {});
  expect(listResources(plan, 'ecr:BatchImportUpstreamImage')).toEqual([
    'arn:aws:ecr:eu-west-1:444455556666:repository/cache/*',
  ]);
});

test.each([
  ['nodes', { read: ['content', 'workloads'], write: [] }],
  ['masters', { read: ['content', 'workloads', 'refreshes', 'reports'], write: ['workloads', 'refreshes'] }],
])('the role of the %s reads, lists and writes only its share of the pools: %j', (role, { read, write }) => {
  const policies = [{ Statement: planManifests(manifests()).statements(role) }];
  const listAllowed = (action) =>
    ['content', 'workloads', 'refreshes', 'reports', 'pki'].filter((folder) => {
      const key = `test.example.com/${folder in POOL_FOLDERS ? poolKey(folder, 'a') : `${folder}/a.json`}`;
      const resource = action === 's3:ListBucket' ? 'arn:aws:s3:::state' : `arn:aws:s3:::state/${key}`;
      return allows(policies, { action, resource, context: { 's3:prefix': key } });
    });
  expect({
    get: listAllowed('s3:GetObject'),
    list: listAllowed('s3:ListBucket'),
    put: listAllowed('s3:PutObject'),
    remove: listAllowed('s3:DeleteObject'),
  }).toEqual({ get: read, list: read, put: write, remove: role === 'masters' ? [...write, 'reports'] : write });
});

test('a broad policy lets no worker read a log, even where its own policy is too full to name each report', () => {
  const planWith = (count) => {
    const additionalImages = Array.from({ length: count }, (_, index) => `${ECR}/team/app-${index}:1`);
    return pooled({ iam: { allowContainerRegistry: false } }, { additionalImages });
  };
  const isShortForm = (plan) => listResources(plan, 's3:PutObject').length === 1;
  let [count, plan] = [60, planWith(60)];
  const roomy = plan;
  while (!isShortForm(plan)) plan = planWith((count += 2));
  const broad = { Effect: 'Allow', Action: 's3:*', Resource: '*' };
  const listAllowed = (each) =>
    ['s3:GetObject', 's3:GetObjectVersion', 's3:PutObject'].filter((action) =>
      allows([{ Statement: [...each.statements('nodes'), broad] }], {
        action,
        resource: `arn:aws:s3:::state/test.example.com/${reportKey('logs', 'ROLE:i-1')}`,
        context: { 'aws:userid': 'ROLE:i-1' },
      }),
    );
  expect([roomy, plan].map(listAllowed)).toEqual([['s3:PutObject'], ['s3:PutObject']]);
});
