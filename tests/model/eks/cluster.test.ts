import { expect, test } from 'vitest';
import { allows } from '../../lab/iam/policy.js';
import { FACTS } from '../plans.js';
import { eksManifests, planEks } from './plans.js';

const NAME = 'nodes.test.example.com';
const OWN_PROFILE = { iam: { profile: 'arn:aws:iam::111122223333:instance-profile/own' } };
const POOL = { warmPool: { minSize: 1, maxSize: 1 } };

const listKinds = ({ changes }) => [...new Set(changes.map(({ kind }) => kind))];
const isAllowed = (plan, action, resource, context = {}) =>
  allows([{ Statement: plan.statements('nodes') }], { action, resource, context });

test('a group launches only once its role has an access entry and its policy', () => {
  expect(planEks(eksManifests({}, POOL)).listAncestors(`AutoscalingGroup/${NAME}`)).toEqual(
    expect.arrayContaining([`EKSAccessEntry/${NAME}`, `IAMRolePolicy/${NAME}`]),
  );
});

test("instances have one cluster tag, with EKS's name", () => {
  const { InstanceTags } = planEks(eksManifests()).fields(`LaunchTemplate/${NAME}`);
  expect(Object.entries(InstanceTags).filter(([key]) => /^kubernetes(\.io\/)?cluster/i.test(key))).toEqual([
    ['KubernetesCluster', 'prod'],
    ['kubernetes.io/cluster/prod', 'owned'],
  ]);
});

test('an autoscaler finds a group, unless the group opts out', () => {
  const findTag = (spec) =>
    planEks(eksManifests({}, spec)).fields(`AutoscalingGroup/${NAME}`).Tags['k8s.io/cluster-autoscaler/prod'];
  expect({ byDefault: findTag({}), optedOut: findTag({ autoscale: false }) }).toEqual({ byDefault: 'owned' });
});

test("securityGroupOverride takes the place of the cluster's security group", () => {
  const plan = planEks(eksManifests({}, { securityGroupOverride: 'sg-0aaaaaaaaaaaaaaaa' }));
  expect(plan.fields(`LaunchTemplate/${NAME}`).SecurityGroups.map(({ id }) => id)).toEqual(['sg-0aaaaaaaaaaaaaaaa']);
});

test("a node without a pool may complete the hooks of its own cluster's groups, and of no other's", () => {
  const plan = planEks(eksManifests());
  const mayComplete = (id) =>
    isAllowed(plan, 'autoscaling:CompleteLifecycleAction', `arn:aws:autoscaling:::autoScalingGroupName/${NAME}`, {
      'aws:ResourceTag/kwarm/cluster-id': id,
      'aws:ResourceTag/kwarm/role': 'node',
    });
  expect({ own: mayComplete(FACTS.clusterId), other: mayComplete('other') }).toEqual({ own: true, other: false });
});

test("a role that may not read every repository still pulls EKS's add-ons", () => {
  const plan = planEks(eksManifests({ iam: { allowContainerRegistry: false } }));
  const mayPull = (name) =>
    isAllowed(plan, 'ecr:BatchGetImage', `arn:aws:ecr:us-east-1:602401143452:repository/${name}`);
  expect(['amazon-k8s-cni-init', 'eks/kube-proxy', 'payments'].filter(mayPull)).toEqual([
    'amazon-k8s-cni-init',
    'eks/kube-proxy',
  ]);
  expect(plan.fields(`IAMRole/${NAME}`).ExternalPolicies.join()).not.toContain('ContainerRegistry');
});

test('a managed policy that the manifest names too is attached once', () => {
  const policy = 'arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy';
  const { ExternalPolicies } = planEks(eksManifests({ externalPolicies: { node: [policy] } })).fields(
    `IAMRole/${NAME}`,
  );
  expect(ExternalPolicies.filter((arn) => arn === policy)).toHaveLength(1);
});

test("a profile whose role has someone else's entry needs nothing of IAM or EKS", () => {
  const kinds = listKinds(planEks(eksManifests({}, OWN_PROFILE), { entryRoles: [] }));
  expect(kinds.filter((kind) => /^(IAM|EKS)/.test(kind))).toEqual([]);
});

test("kwarm's role and its entry stay while instances have them", () => {
  expect(planEks(eksManifests({}, OWN_PROFILE), { isRoleInUse: true }).titles).toEqual(
    expect.arrayContaining(['IAMInstanceProfile', 'IAMRolePolicy', 'EKSAccessEntry'].map((k) => `create ${k}/${NAME}`)),
  );
});
