import { STS } from '@aws-sdk/client-sts';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { schemas } from '../../../../src/api/validators.generated.js';
import { awsCliImage } from '../../content/aws-cli.js';
import { installed } from '../../content/programs.js';
import { inventory } from '../../inventory.js';
import { labForSuite } from '../../suite.js';
import { ControlPlane } from '../cluster/control-plane.js';
import { identifyBearer, callApi, parseClaims, example, identityProvider } from './component-parts.js';

const lab = await labForSuite();
const plane = new ControlPlane(lab, 'components.lab.test', ['control-plane']);
const { cluster } = plane;
const people = await identityProvider(lab, 'https://login.lab.test');

const ISSUER = 'https://example-discovery.s3.us-east-1.amazonaws.com/demo';
const READER = 'system:serviceaccount:default:model-reader';
const AUDIT_POLICY = `apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{ level: Metadata, resources: [{ resources: [secrets] }] }]`;
let before, roleArn;

const createToken = (account, ...flags) => plane.kubectl('create', 'token', account, ...flags);
const assume = (WebIdentityToken) =>
  new STS({}).assumeRoleWithWebIdentity({ RoleArn: roleArn, RoleSessionName: 'test', WebIdentityToken }).then(
    ({ SubjectFromWebIdentityToken }) => SubjectFromWebIdentityToken,
    ({ message }) => message,
  );

test.each([
  ['kubeAPIServer', 'kube-apiserver'],
  ['kubeControllerManager', 'kube-controller-manager'],
  ['kubeScheduler', 'kube-scheduler'],
])('every flag of %s is one that %s has', async (field, program) => {
  const flagsIn = ({ flag, properties = {} }) => (flag ? [flag] : Object.values(properties).flatMap(flagsIn));
  const wanted = flagsIn(schemas.Cluster.properties.spec.properties[field]);
  expect(wanted).toContain('feature-gates');
  for (const release of ['kubernetes', 'kubernetes_previous']) {
    const { stdout } = await execa(installed(release, 'bin', program), ['--help']);
    expect(wanted.filter((flag) => !new RegExp(`^ +(-\\w, )?--${flag} `, 'm').test(stdout))).toEqual([]);
  }
});

test('a control plane comes up with its options, and the plan is then empty', async () => {
  for (const Bucket of ['example-discovery', 'example-models', 'kwarm-state'])
    await lab.aws.s3.createBucket({ Bucket });
  await lab.aws.s3.putObject({ Bucket: 'example-models', Key: 'model.safetensors', Body: 'weights' });
  before = await inventory(lab);
  const [{ spec }] = await example('cluster');
  Object.assign(cluster.spec, {
    iam: spec.iam,
    serviceAccountIssuerDiscovery: spec.serviceAccountIssuerDiscovery,
    additionalPolicies: { node: '[{"Effect": "Allow", "Action": "sqs:SendMessage", "Resource": "*"}]' },
    masterPublicName: 'api.components.lab.test',
    fileAssets: [
      { path: '/srv/kubernetes/kube-apiserver/audit.yaml', roles: ['ControlPlane'], content: AUDIT_POLICY },
      { path: '/etc/login-ca.pem', roles: ['ControlPlane'], content: people.authority },
    ],
    kubeAPIServer: {
      auditPolicyFile: '/srv/kubernetes/kube-apiserver/audit.yaml',
      auditLogPath: '/var/log/audit-$(x)/api.log',
      oidcIssuerURL: people.issuer,
      oidcClientID: 'kubectl',
      oidcCAFile: '/etc/login-ca.pem',
      oidcGroupsClaim: 'teams',
      oidcGroupsPrefix: 'login:',
      oidcRequiredClaim: ['verified=yes'],
      featureGates: { APIResponseCompression: 'false' },
      appendAdmissionPlugins: ['AlwaysPullImages'],
      defaultNotReadyTolerationSeconds: 77,
      memoryRequest: '300Mi',
    },
    kubeControllerManager: { nodeCIDRMaskSize: 25, kubeAPIQPS: '30500m' },
    kubeScheduler: { logFormat: 'json' },
    kubeProxy: { ...cluster.spec.kubeProxy, memoryLimit: '300Mi', logLevel: 2 },
    etcdClusters: [
      {
        name: 'main',
        manager: {
          listenMetricsURLs: ['http://0.0.0.0:8081'],
          env: [{ name: 'ETCD_QUOTA_BACKEND_BYTES', value: '4000000000' }],
        },
      },
    ],
  });
  await cluster.store();
  const { stdout, stderr } = await cluster.kwarm(['update', 'cluster', '--yes']);
  const [{ DNSName }] = (await lab.aws.elb.describeLoadBalancers({})).LoadBalancers.filter(
    ({ Scheme }) => Scheme !== 'internal',
  );
  expect.soft(stderr).toContain(`create a CNAME from api.components.lab.test to ${DNSName}`);
  [, roleArn] = /AWS_ROLE_ARN=(\S+)/.exec(stderr + stdout);
  expect.soft(await cluster.plan()).toEqual([]);
  await cluster.exportKubeconfig();
  await lab.launched(cluster.groupName('control-plane.masters'));
  await plane.serves();
});

test('the options are in effect', async () => {
  const instance = plane.instance();
  await plane.kubectl('create', 'secret', 'generic', 'audited');
  await expect
    .poll(() => instance.run("cat '/var/log/audit-$(x)/api.log'"))
    .toMatch(/"verb":"create".*"name":"audited"/);
  const metrics = await plane.kubectl('get', '--raw', '/metrics');
  expect(/^kubernetes_feature_enabled\{name="APIResponseCompression".* (\d)$/m.exec(metrics)[1]).toBe('0');
  await expect.poll(async () => (await cluster.get('node', instance.id)).spec.podCIDR).toMatch(/\/25$/);

  const { spec } = JSON.parse(await plane.kubectl('run', 'x', '--image=x:1', '--dry-run=server', '-o', 'json'));
  expect(spec.containers[0].imagePullPolicy).toBe('Always');
  expect(spec.tolerations).toContainEqual(expect.objectContaining({ tolerationSeconds: 77 }));

  const inSystem = (...args) => plane.kubectl('--namespace=kube-system', ...args);
  const readResources = async (pod) =>
    JSON.parse(await inSystem('get', pod, '-o', 'jsonpath={..containers[0].resources}'));
  expect(await readResources(`pod/kube-apiserver-${instance.id}`)).toEqual({
    requests: { cpu: '250m', memory: '300Mi' },
  });
  expect(await readResources('daemonset/kube-proxy')).toEqual({ limits: { memory: '300Mi' } });
  // It has only just started, and lists its flags from level 1.
  await expect.poll(() => inSystem('logs', 'daemonset/kube-proxy'), { interval: 1000 }).toContain('FLAG: --config=');
  expect(await inSystem('logs', `kube-scheduler-${instance.id}`)).toMatch(/^\{"ts":/m);
  expect(await instance.run('curl -sf http://127.0.0.1:8081/metrics')).toContain('quota_backend_bytes 4e+09');
});

test('people log in through OIDC, and strangers get only the health checks', async () => {
  const claims = { aud: 'kubectl', sub: 'u1', teams: ['ml'] };
  await expect
    .poll(() => identifyBearer(cluster.kubeconfig, people.tokenFor({ ...claims, verified: 'yes' })), { interval: 1000 })
    .toMatchObject({ username: `${people.issuer}#u1`, groups: ['login:ml', 'system:authenticated'] });
  expect(await identifyBearer(cluster.kubeconfig, people.tokenFor(claims))).toBe(401);
  const anonymously = (path) => callApi(cluster.kubeconfig, path, { servername: 'api.components.lab.test' });
  expect((await anonymously('/readyz')).status).toBe(200);
  expect((await anonymously('/version')).status).toBe(401);
});

test('the documented Pod reads from S3 with its own role, which no other account gets', async () => {
  const [account, pod] = await example('pod');
  const [container] = pod.spec.containers;
  await lab.push(container.image, await awsCliImage());
  container.env.find(({ value }) => value === 'ROLE_ARN').value = roleArn;
  container.env.push({ name: 'AWS_ENDPOINT_URL', value: process.env.AWS_ENDPOINT_URL });
  pod.spec.tolerations = [{ key: 'node-role.kubernetes.io/control-plane', operator: 'Exists' }];
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [account, pod] });
  await execa('kubectl', ['--kubeconfig', cluster.kubeconfig, 'apply', '-f', '-'], { input });
  const status = async () => JSON.stringify((await cluster.get('pod', pod.metadata.name)).status);
  await expect.poll(status, { timeout: 90_000, interval: 1000 }).toMatch(/"phase":"(Succeeded|Failed)"/);
  expect(await plane.kubectl('logs', pod.metadata.name)).toContain('download: s3://example-models/model.safetensors');
  const reads = lab.calls.filter(({ action, params }) => action === 'GetObject' && params.Bucket === 'example-models');
  expect(reads).toMatchObject([{ caller: expect.stringMatching(/^aws-sdk-js-session/), error: undefined }]);

  expect(await assume(await createToken('default', '--audience=amazonaws.com'))).toMatch(/^Not authorized/);
  expect(await assume(await createToken('model-reader'))).toBe('Incorrect token audience');
});

test("a change of issuer is refused until it keeps the old one's tokens good", async () => {
  const [forApi, forAws] = [
    await createToken('model-reader'),
    await createToken('model-reader', '--audience=amazonaws.com'),
  ];
  expect(parseClaims(forAws).iss).toBe(ISSUER);
  cluster.spec.serviceAccountIssuerDiscovery.discoveryStore = 's3://example-discovery/another';
  await cluster.store();
  await expect(cluster.plan()).rejects.toThrow(`the tokens in use are from ${ISSUER}`);

  cluster.spec.kubeAPIServer.additionalServiceAccountIssuers = [ISSUER];
  await cluster.apply();
  await plane.replace('control-plane');
  await plane.serves();
  const fresh = await createToken('model-reader', '--audience=amazonaws.com');
  expect(parseClaims(fresh).iss).toBe(ISSUER.replace('demo', 'another'));
  expect({ oldToken: await assume(forAws), newToken: await assume(fresh) }).toEqual({
    oldToken: READER,
    newToken: READER,
  });
  await expect
    .poll(() => identifyBearer(cluster.kubeconfig, forApi), { interval: 1000 })
    .toMatchObject({ username: READER });
});

test('deletion leaves no document, provider or role', async () => {
  await cluster.delete();
  expect(await inventory(lab)).toEqual(before);
});
