import { expect, test } from 'vitest';
import { configureKubelet, KUBELET_PATHS } from '../../../../src/nodeup/kubeadm/kubelet/kubelet.js';
import { manifests } from '../../../manifests.js';
import { planManifests } from '../../../model/plans.js';
import { fakeMachine } from '../../prepare/fake-machine.js';

async function configurationFor(spec, files = { '/run/systemd/resolve/resolv.conf': 'nameserver 10.0.0.2' }) {
  const { host } = await fakeMachine();
  for (const [path, text] of Object.entries(files)) await host.write(path, text);
  await configureKubelet(
    planManifests(manifests(spec)).nodeConfig('nodes'),
    { name: 'i-1', address: '10.0.0.1' },
    host,
  );
  return JSON.parse(await host.read(KUBELET_PATHS.config));
}

test('by default pods have 30 s to end at a shutdown, and a worker has no static pods', async () => {
  const configuration = await configurationFor({});
  expect(configuration).toMatchObject({ shutdownGracePeriod: '30s', shutdownGracePeriodCriticalPods: '10s' });
  expect(configuration.resolvConf).toBe('/run/systemd/resolve/resolv.conf');
  expect(configuration).not.toHaveProperty('staticPodPath');
});

test('kubelet may start many pulls at once, unless the manifest says otherwise', async () => {
  expect(await configurationFor({})).toMatchObject({ registryPullQPS: 50, registryBurst: 100 });
  expect(await configurationFor({ kubelet: { registryPullQPS: 0 } })).toMatchObject({ registryPullQPS: 0 });
});

test("a manifest's settings win over the agent's, without loosening authentication", async () => {
  const kubelet = { resolvConf: '', clusterDNS: '10.0.0.9,10.0.0.8', authenticationTokenWebhookCacheTtl: '1m' };
  const fileAssets = [{ path: '/etc/kubernetes/manifests/pod.yaml', content: 'a' }];
  expect(await configurationFor({ kubelet, fileAssets })).toMatchObject({
    resolvConf: '',
    clusterDNS: ['10.0.0.9', '10.0.0.8'],
    authentication: { anonymous: { enabled: false }, webhook: { enabled: true, cacheTTL: '1m' } },
    staticPodPath: '/etc/kubernetes/manifests',
  });
});

test.each([
  ['127.0.0.53', '/run/systemd/resolve/resolv.conf'],
  ['10.0.0.2', undefined],
])('before resolved lists a server, an instance that asks %s gives pods %s', async (server, resolvConf) => {
  const files = { '/etc/resolv.conf': `nameserver ${server}\n`, '/run/systemd/resolve/resolv.conf': '# None\n' };
  expect((await configurationFor({}, files)).resolvConf).toBe(resolvConf);
});
