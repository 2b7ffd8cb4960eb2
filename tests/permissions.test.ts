import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { getIamPath } from '../src/aws/iam/iam-resource.js';
import { getRequiredPermission } from '../src/clients/aws/failure-text.js';
import { getOwnBucketName } from '../src/operations/config-base.js';
import { allows } from './lab/iam/policy.js';

const ID = '0f8fad5b-d9cb-469f-a165-70867728950e';
const documented = [...readFileSync('docs/permissions.md', 'utf8').matchAll(/```json\n(.*?)```/gs)].map(([, text]) =>
  JSON.parse(text),
);
const [forKubeadm, forEks, optional] = documented;

/** The code that a cluster of each kind never runs. Any other file counts, so that a new call cannot be overlooked. */
const UNUSED = {
  kubeadm: /\/eks\//,
  eks: /\/kubeadm\/|^aws\/(balancing|leftovers|network)\/|ebs-volume|volume-key|oidc-provider|managed-policy|^operations\/etcd\//,
};

/** What AWS checks on the way, though the CLI makes no call of that name through a client. */
const IMPLIED = [
  ...['ec2:RunInstances', 'iam:CreateServiceLinkedRole', 'iam:PassRole'],
  's3:PutObjectAcl',
  ...['BatchCheckLayerAvailability', 'BatchGetImage', 'GetDownloadUrlForLayer'].map((name) => `ecr:${name}`),
  ...['InitiateLayerUpload', 'UploadLayerPart', 'CompleteLayerUpload', 'PutImage'].map((name) => `ecr:${name}`),
];

/** The services of the clients in `AwsClients` that have a method for each call. */
const SERVICES = {
  autoScaling: 'autoscaling',
  classicElb: 'elasticloadbalancing',
  ec2: 'ec2',
  eks: 'eks',
  elb: 'elasticloadbalancing',
  iam: 'iam',
  s3: 's3',
  ssm: 'ssm',
};

/** The permission for each command and paginator that the CLI's folders import, or call as a client's method. */
function calledPermissions(unused) {
  const source = readdirSync('src', { recursive: true })
    .filter((path) => path.endsWith('.ts') && !/^(nodeup|controller)/.test(path) && !unused.test(path))
    .map((path) => readFileSync(join('src', path), 'utf8'))
    .join('\n');
  const calls = [...source.matchAll(/import \{([^}]*)\} from '@aws-sdk\/client-([\w-]+)'/g)].flatMap(
    ([, names, client]) =>
      names.split(',').flatMap((name) => {
        const [, command, paged] = /^(?:(\w+)Command|paginate(\w+))\b/.exec(name.trim()) ?? [];
        return (command ?? paged) ? `${client.replace(/-v2$|-/g, '')}:${command ?? paged}` : [];
      }),
  );
  const method = new RegExp(`\\b(${Object.keys(SERVICES).join('|')})\\s*\\.(?:paginate)?(?!send\\b)(\\w+)\\(`, 'g');
  for (const [, client, name] of source.matchAll(method))
    calls.push(`${SERVICES[client]}:${name.replace(/^./, (first) => first.toUpperCase())}`);
  // Anyone may ask who they are.
  return [...new Set(calls.map(getRequiredPermission))].filter((action) => action !== 'sts:GetCallerIdentity').sort();
}

function getResourceArn(action) {
  const iam = 'arn:aws:iam::111122223333';
  const path = getIamPath({ owner: { value: ID } });
  const examples = [
    [/^ssm:/, 'arn:aws:ssm:us-east-1::parameter/aws/service/canonical/ubuntu'],
    [/^eks:(DescribeCluster|List|Create)/, 'arn:aws:eks:us-east-1:111122223333:cluster/EKS_CLUSTER'],
    [/^eks:/, `arn:aws:eks:us-east-1:111122223333:access-entry/EKS_CLUSTER/role/111122223333/nodes/${ID}`],
    [/^iam:[A-Z][a-z]+Policy(Versions?)?$/, `${iam}:policy${path}addon`],
    [/^iam:(Get|List)/, '*'],
    [/^iam:.*OpenID/, `${iam}:oidc-provider/DISCOVERY_BUCKET.s3.us-east-1.amazonaws.com`],
    [/^iam:.*InstanceProfile$/, `${iam}:instance-profile${path}nodes`],
    [/^iam:CreateServiceLinkedRole/, `${iam}:role/aws-service-role/autoscaling.amazonaws.com/Role`],
    [/^iam:/, `${iam}:role${path}nodes`],
    [/^s3:.*Acl/, 'arn:aws:s3:::DISCOVERY_BUCKET/openid/v1/jwks'],
    [/^s3:.*(Object|Upload)/, `arn:aws:s3:::${getOwnBucketName(ID)}/c.io/object`],
    [/^s3:/, `arn:aws:s3:::${getOwnBucketName(ID)}`],
  ];
  return examples.find(([pattern]) => pattern.test(action))?.[1] ?? '*';
}

const KINDS = [
  {
    kind: 'kubeadm',
    policy: forKubeadm,
    needed: [...calledPermissions(UNUSED.kubeadm), ...IMPLIED, 'ec2:GetSecurityGroupsForVpc'],
    examples: ['ec2:CreateVpc', 'elasticloadbalancing:DescribeTags', 's3:ListBucket'],
  },
  {
    kind: 'eks',
    policy: forEks,
    needed: [...calledPermissions(UNUSED.eks), ...IMPLIED],
    examples: ['eks:CreateAccessEntry', 'eks:ListAccessEntries', 'autoscaling:PutWarmPool'],
  },
];

test.for(KINDS)(
  "the operator's policies for $kind allow every call that the CLI makes",
  ({ policy, needed, examples }) => {
    const policies = [policy, optional];
    expect(needed).toEqual(expect.arrayContaining(examples));
    expect(
      needed.filter((action) => !allows(policies, { action, resource: getResourceArn(action), context: {} })),
    ).toEqual([]);
  },
);

const RENAMED_ACTIONS = { 's3api:PutBucketLifecycleConfiguration': 's3:PutLifecycleConfiguration' };

/** What the `aws` commands in the docs' code ask for, each with the role that it names, if any. */
function documentedCalls() {
  const pages = ['README.md', 'CHANGELOG.md', ...readdirSync('docs').map((name) => `docs/${name}`)];
  const text = pages.map((page) => readFileSync(page, 'utf8').replaceAll('\\\n', '')).join('\n');
  return (
    [...text.matchAll(/(?:^ *|[`(]|\| )aws ([a-z0-9]+) ([a-z][a-z-]*)([^\n`]*)/gm)]
      // These need no permission.
      .filter(
        ([, service, command]) =>
          !['configure', 'sso'].includes(service) && !['get-caller-identity', 'get-token'].includes(command),
      )
      .map(([, service, command, flags]) => {
        const call = `${service}:${command.replace(/(?:^|-)(.)/g, (_, letter) => letter.toUpperCase())}`;
        return { action: RENAMED_ACTIONS[call] ?? call, role: /--role-name (\S+)/.exec(flags)?.[1] };
      })
  );
}

test("they allow the docs' `aws` commands, or the page says what else to allow", () => {
  const alsoAllow = readFileSync('docs/permissions.md', 'utf8').split('| Also allow |')[1];
  const calls = documentedCalls();
  expect(calls.map(({ action }) => action.split(':')[0])).toEqual(expect.arrayContaining(['autoscaling', 'iam']));
  const denied = calls.filter(({ action, role }) => {
    const resource = role ? `arn:aws:iam::111122223333:role/${role}` : getResourceArn(action);
    return !allows(documented, { action, resource, context: {} }) && !alsoAllow.includes(`\`${action}\``);
  });
  expect(denied).toEqual([]);
});

test.for([...KINDS, { ...KINDS[0], kind: 'optional features', policy: optional }])(
  'the one for $kind names no action that it does not need, and fits the limit of a managed policy',
  ({ policy, needed }) => {
    const named = policy.Statement.flatMap(({ Action }) => Action);
    expect(named.filter((action) => !action.endsWith(':Describe*') && !needed.includes(action))).toEqual([]);
    expect(JSON.stringify(policy).length).toBeLessThanOrEqual(6144);
  },
);

test("they reach no role but kwarm's, and no other bucket or EKS cluster", () => {
  const isAllowed = (action, resource) => allows(documented, { action, resource, context: {} });
  expect(isAllowed('iam:PassRole', 'arn:aws:iam::111122223333:role/admin')).toBe(false);
  expect(isAllowed('eks:CreateAccessEntry', 'arn:aws:eks:us-east-1:111122223333:cluster/other')).toBe(false);
  expect(isAllowed('s3:GetObject', 'arn:aws:s3:::kwarm-other/object')).toBe(false);
  expect(isAllowed('s3:GetObject', 'arn:aws:s3:::STATE_BUCKET/c.io/kwarm.json')).toBe(true);
});
