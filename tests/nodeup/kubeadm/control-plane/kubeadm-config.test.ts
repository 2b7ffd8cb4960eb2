import { expect, test } from 'vitest';
import { parse, parseAllDocuments, stringify } from 'yaml';
import { writeAuthentication } from '../../../../src/nodeup/kubeadm/control-plane/authentication.js';
import { buildKubeadmConfig, buildPodPatches } from '../../../../src/nodeup/kubeadm/control-plane/kubeadm-config.js';
import { fakeControlPlaneNode } from './fake-control-plane-node.js';

test("kubeadm's configuration and patches are as in the golden files", async () => {
  const member = await fakeControlPlaneNode();
  await expect(buildKubeadmConfig(member, { patched: true, etcdStart: 'new' })).toMatchFileSnapshot(
    'golden/kubeadm.txt',
  );
  await expect(stringify(buildPodPatches(member, 'abc'))).toMatchFileSnapshot('golden/patches.txt');
});

test("only kube-proxy is sent through the load balancer, and only where it's on", async () => {
  const member = await fakeControlPlaneNode();
  expect(buildKubeadmConfig(member)).not.toContain('controlPlaneEndpoint');
  expect(buildKubeadmConfig(member, { throughBalancer: true })).toContain('Endpoint: internal.elb.example.com:443');
  expect(buildKubeadmConfig({ ...member, settings: { ...member.settings, kubeProxy: undefined } })).not.toContain(
    'Proxy',
  );
});

test('under the VPC CNI, Kubernetes is told of no range for pods', async () => {
  const member = await fakeControlPlaneNode();
  const config = { ...member.config, network: { ...member.config.network, plugin: 'amazonvpc' } };
  expect(buildKubeadmConfig(member)).toContain('podSubnet');
  expect(buildKubeadmConfig({ ...member, config })).not.toContain('podSubnet');
});

async function memberWith(settings) {
  const member = await fakeControlPlaneNode();
  return { ...member, settings: { ...member.settings, ...settings } };
}

test('the first of a repeated flag goes through kubeadm, the rest follow it, and text stays text', async () => {
  const flags = {
    'service-account-issuer': ['https://z', 'https://a'],
    'oidc-client-id': 'on',
    'oidc-groups-prefix': '$(A)$$',
  };
  const member = await memberWith({ components: { 'kube-apiserver': { flags } } });
  const [, configuration] = parseAllDocuments(buildKubeadmConfig(member), { version: '1.1' });
  expect(configuration.toJS().apiServer.extraArgs.slice(-3)).toEqual([
    { name: 'service-account-issuer', value: 'https://z' },
    { name: 'oidc-client-id', value: 'on' },
    { name: 'oidc-groups-prefix', value: '$$(A)$$$$' },
  ]);
  expect(buildPodPatches(member, '')['kube-apiserver'].spec.containers[0].args).toEqual([
    '--service-account-issuer=https://a',
  ]);
});

test("the authentication file holds the provider's authority, and says so if that is missing", async () => {
  const oidc = { issuer: 'https://i', clientId: 'k', caFile: '/srv/ca.pem', username: {}, requiredClaims: {} };
  const member = await memberWith({ authentication: { oidc } });
  await expect(writeAuthentication(member)).rejects.toThrow('/srv/ca.pem, which is the oidcCAFile, is missing');
  await member.host.write('/srv/ca.pem', 'PEM');
  await writeAuthentication(member);
  const [{ mountPath }] = buildPodPatches(member, '')['kube-apiserver'].spec.containers[0].volumeMounts;
  expect(buildKubeadmConfig(member)).toContain(`value: ${mountPath}`);
  expect(parse(await member.host.read(mountPath))).toMatchObject({
    apiVersion: 'apiserver.config.k8s.io/v1',
    anonymous: { conditions: [{ path: '/healthz' }, { path: '/livez' }, { path: '/readyz' }] },
    jwt: [{ issuer: { url: 'https://i', audiences: ['k'], certificateAuthority: 'PEM' } }],
  });
});
