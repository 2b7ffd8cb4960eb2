import { once } from 'node:events';
import { connect } from 'node:tls';
import { expect, test } from 'vitest';
import { labForSuite } from '../../suite.js';
import { until } from '../../until.js';
import { expectOnlyListedDownloads } from './downloads.js';
import { RunningCluster } from './running-cluster.js';

// A second cluster, unlike the first where it can be: behind containerProxy, with no hook and no network plugin.
const lab = await labForSuite();
const proxy = await lab.registryAt('images.lab.test');
const cluster = new RunningCluster(lab, 'proxy.lab.test');
let worker;

test("with `networking: cni` nodes join, and are Ready once they have the user's network", async () => {
  cluster.spec.assets = { containerProxy: proxy.host, fileRepository: lab.mirror.url };
  cluster.spec.networking = { cni: {} };
  cluster.groups.nodes.minSize = 1;
  await cluster.apply();
  await cluster.exportKubeconfig();
  worker = await lab.launched(cluster.groupName());
  await expect
    .poll(async () => (await cluster.kwarm(['validate', 'cluster'], { reject: false })).stdout, {
      timeout: 240_000,
      interval: 5000,
    })
    .toMatch(new RegExp(`${worker.id} +is not Ready: .*cni plugin not initialized`));

  for (const instance of [cluster.controlPlane(), worker]) {
    const readPodRange = async () => (await cluster.get('node', instance.id)).spec.podCIDR;
    const subnet = await until(`${instance.id} to get a pod range`, readPodRange, { every: 500 });
    const plugins = [{ type: 'bridge', isDefaultGateway: true, ipMasq: true, ipam: { type: 'host-local', subnet } }];
    const input = JSON.stringify({ cniVersion: '1.0.0', name: 'own', plugins });
    await instance.run('cat >/etc/cni/net.d/own.conflist', { input });
  }
  expect((await cluster.validate()).ready).toBe(true);
}, 400_000);

test('under containerProxy every download is in `get assets`', () => {
  expectOnlyListedDownloads(lab, proxy, cluster, [cluster.controlPlane(), worker]);
  expect(lab.registry.requests.filter(({ client }) => client === worker.address)).toEqual([]);
});

test('a Ready node renews its certificates, and kubelet serves the new one', async () => {
  const ca = await worker.run('cat /etc/kubernetes/pki/ca.crt');
  async function servedSerial() {
    const socket = connect({ host: worker.address, port: 10_250, ca });
    await once(socket, 'secureConnect');
    const { serialNumber } = socket.getPeerCertificate();
    socket.destroy();
    return serialNumber;
  }
  const serial = await servedSerial();

  // Without its certificate, the agent asks as it would half a year from now.
  await worker.run('rm /var/lib/kubelet/pki/client.pem; systemctl restart kwarm-agent.service');
  await expect.poll(servedSerial, { timeout: 90_000, interval: 500 }).not.toBe(serial);
  await expect
    .poll(() => cluster.controlPlane().journal('kwarm-controller.service'))
    .toContain(`new certificates to ${worker.id}`);
});
