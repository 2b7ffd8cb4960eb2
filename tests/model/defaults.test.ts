import { describe, expect, test } from 'vitest';
import { formatDocuments } from '../../src/api/reading/document.js';
import { allows } from '../lab/iam/policy.js';
import { listManifestErrors, load, manifests } from '../manifests.js';
import { planManifests } from './plans.js';

describe('kubernetesApiAccess', () => {
  const listed = formatDocuments(manifests());
  const ingress = (documents) =>
    planManifests(documents)
      .changes.filter(({ kind, fields }) => kind === 'SecurityGroupRule' && !fields.Egress)
      .flatMap(({ fields }) => fields.CIDR ?? []);

  test.each([
    ['absent', manifests({ kubernetesApiAccess: undefined })],
    ['empty', manifests({ kubernetesApiAccess: [] })],
    ['with its last entry commented out', listed.replace('- 203.0.113.0/24', '# - 203.0.113.0/24')],
    [
      'absent, on an internal API',
      manifests({ kubernetesApiAccess: undefined, api: { loadBalancer: { type: 'Internal' } } }),
    ],
  ])('%s admits no address, and a notice gives the line to add', (_what, documents) => {
    expect(ingress(documents)).toEqual([]);
    expect(load(documents).notices).toEqual([expect.stringContaining('add `kubernetesApiAccess: [')]);
  });

  test('the instances still reach the API', () => {
    const rules = planManifests(manifests({ kubernetesApiAccess: undefined })).changes.filter(
      ({ fields }) => fields.SecurityGroup?.name === 'api-internal-elb.test.example.com' && fields.FromPort === 443,
    );
    expect(rules.map(({ fields }) => fields.SourceGroup.name)).toEqual([
      'masters.test.example.com',
      'nodes.test.example.com',
    ]);
  });

  test("there is no notice where a security group of the user's admits people", () => {
    const api = { loadBalancer: { additionalSecurityGroups: ['sg-1'] } };
    expect(load(manifests({ kubernetesApiAccess: undefined, api })).notices).toEqual([]);
  });
});

describe('ECR', () => {
  const ECR = '444455556666.dkr.ecr.eu-west-1.amazonaws.com';
  const pulling = (count, spec = {}) => {
    const additionalImages = Array.from({ length: count }, (_, index) => `${ECR}/team/app-${index}:1`);
    return planManifests(manifests(spec, { warmPool: { additionalImages } }));
  };
  const actionsOn = (plan, name) =>
    ['BatchGetImage', 'CreateRepository'].filter((action) =>
      allows([{ Statement: plan.statements('nodes') }], {
        action: `ecr:${action}`,
        resource: `arn:aws:ecr:eu-west-1:444455556666:repository/${name}`,
        context: {},
      }),
    );

  test.each([1, 17, 90])('a worker gets the %i repositories that are named, and no other', (count) => {
    const plan = pulling(count);
    expect(actionsOn(plan, `team/app-${count - 1}`)).toEqual(['BatchGetImage', 'CreateRepository']);
    expect(actionsOn(plan, 'team/other')).toEqual([]);
  });

  test('a list that IAM would not take is refused, with a remedy that works and creates nothing', () => {
    expect(() => pulling(200)).toThrow(/node role would have \d+ .* iam.allowContainerRegistry: true/);
    expect(actionsOn(pulling(200, { iam: { allowContainerRegistry: true } }), 'team/other')).toEqual(['BatchGetImage']);
  });

  test('under a mirror a worker reads its path, and creates only what kwarm pulls through it', () => {
    const plan = pulling(0, { assets: { containerProxy: `${ECR}/cache` } });
    expect(actionsOn(plan, 'cache/pause')).toEqual(['BatchGetImage', 'CreateRepository']);
    expect(actionsOn(plan, 'cache/other')).toEqual(['BatchGetImage']);
    expect(actionsOn(plan, 'other')).toEqual([]);
  });

  test('a mirror that is a whole registry does not open that registry', () => {
    const plan = pulling(0, { assets: { containerRegistry: ECR } });
    expect(actionsOn(plan, 'pause')).toEqual(['BatchGetImage']);
    expect(actionsOn(plan, 'other')).toEqual([]);
  });
});

describe('anonymousAuth', () => {
  const getAuthentication = (kubeAPIServer) =>
    planManifests(manifests({ kubeAPIServer })).nodeConfig('control').controlPlane.authentication;

  test('is off unless it is asked for, or an authentication file decides', () => {
    expect(getAuthentication(undefined)).toEqual({});
    expect(getAuthentication({ anonymousAuth: true })).toBeUndefined();
    expect(getAuthentication({ authenticationConfigFile: '/etc/ssl/authentication.yaml' })).toBeUndefined();
  });

  test.each([
    ['1.33.4', { AllBeta: 'false' }, 2],
    ['1.33.4', { AnonymousAuthConfigurableEndpoints: 'false' }, 1],
    ['1.34.1', { AllBeta: 'false' }, 0],
  ])('on %s the gates %j give %i errors', (kubernetesVersion, featureGates, count) => {
    expect(listManifestErrors(manifests({ kubernetesVersion, kubeAPIServer: { featureGates } }))).toHaveLength(count);
    expect(
      listManifestErrors(manifests({ kubernetesVersion, kubeAPIServer: { featureGates, anonymousAuth: true } })),
    ).toEqual([]);
  });
});

describe('a warm pool', () => {
  test('has its launch hook, which the workers may answer before it exists', () => {
    const plan = planManifests(manifests({}, { warmPool: {} }));
    expect(plan.listAncestors('AutoscalingLifecycleHook/kops-warmpool-nodes')).toContain(
      'IAMRolePolicy/nodes.test.example.com',
    );
    expect(plan.statements('nodes').flatMap(({ Action }) => Action)).toContain('autoscaling:CompleteLifecycleAction');
  });

  test('with no maxSize is refused beyond 10 instances more than its minSize', () => {
    const errors = (maxSize, warmPool) => listManifestErrors(manifests({}, { minSize: 2, maxSize, warmPool }));
    expect(errors(100, { minSize: 2 })).toEqual([expect.stringMatching(/could hold 98 warm .* add `maxSize: 2`/)]);
    expect(errors(15, { minSize: 2 })).toHaveLength(1);
    expect(errors(14, { minSize: 2 })).toEqual([]);
    expect(errors(100, { maxSize: 100 })).toEqual([]);
    expect(listManifestErrors(manifests({ warmPool: {} }, { maxSize: 100 }))).toHaveLength(1);
  });
});
