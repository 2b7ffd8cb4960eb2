import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { parseQuantity } from '../../../../src/api/values/quantity.js';
import { workloadImage } from '../../content/images.js';
import { labForSuite } from '../../suite.js';
import { until } from '../../until.js';
import { RunningCluster } from '../cluster/running-cluster.js';
import { Pods } from './pods.js';

const FLAGS = ['--yes', '--force', '--instance-group=nodes', '--post-drain-delay=0', '--validate-count=1'];

const lab = await labForSuite();
const cluster = new RunningCluster(lab, 'full.lab.test');
const image = `${lab.registry.host}/mirror/app:1`;
const pods = new Pods(cluster, image);
const roll = (...flags) => cluster.kwarm(['rolling-update', 'cluster', ...FLAGS, ...flags], { reject: false });

async function deploy(name, cpu) {
  const containers = [{ name, image, resources: { requests: { cpu } } }];
  const template = { metadata: { labels: { name } }, spec: { terminationGracePeriodSeconds: 1, containers } };
  const spec = { selector: { matchLabels: { name } }, template };
  const input = JSON.stringify({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name }, spec });
  await execa('kubectl', ['--kubeconfig', cluster.kubeconfig, 'apply', '-f', '-'], { input });
  await until(`the pod of ${name}`, async () => (await pods.of(name)).length > 0, { every: 500 });
}

/** A validation timeout that is long enough for a launch would make the test wait it out. */
async function killOnceItSays(running, text) {
  onTestFinished(() => void running.kill());
  const hasSaid = new Promise((resolve) => {
    createInterface({ input: running.stderr }).on('line', (line) => line.includes(text) && resolve());
  });
  await Promise.race([hasSaid, running]);
  running.kill('SIGKILL');
  expect((await running).stderr).toContain(text);
}

test('a roll of a group at its maximum evicts nothing while another pod has the new node, and finishes after it', async () => {
  Object.assign(cluster.groups.nodes, { minSize: 1, maxSize: 1 });
  await lab.push(image, await workloadImage({ seed: image }));
  await cluster.up();
  const [old] = lab.instances(cluster.groupName());
  const { allocatable } = (await cluster.get('node', old.id)).status;
  const mostOfNode = `${Math.round(parseQuantity(allocatable.cpu) * 600)}m`;
  await deploy('app', mostOfNode);
  await cluster.kubectl('rollout', 'status', 'deployment/app', '--timeout=120s');
  const { name } = (await pods.running('app', old)).metadata;
  await deploy('rival', mostOfNode);

  const lack = `no node has room for pod default/${name}, and nodes is at its maximum size. Raise maxSize`;
  await killOnceItSays(roll(), lack);
  const [, fresh] = lab.instances(cluster.groupName());
  await pods.running('rival', fresh);

  const refused = await roll('--validation-timeout=6s');
  expect(refused.stderr).toContain(`Gave up waiting for the instances of nodes: ${lack}`);
  expect(refused.exitCode).toBe(1);
  expect((await pods.running('app', old)).metadata.name).toBe(name);
  expect((await cluster.get('node', old.id)).spec.unschedulable).toBeUndefined();

  await cluster.kubectl('delete', 'deployment', 'rival');
  const finished = await roll();
  expect(finished.exitCode, finished.stderr).toBe(0);
  await pods.running('app', fresh);
  expect(lab.instances(cluster.groupName()).map(({ state }) => state)).toEqual(['terminated', 'running']);
  expect(await cluster.plan()).toEqual([]);
}, 600_000);
