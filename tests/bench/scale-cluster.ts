import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { parse } from 'yaml';
import { AUTHORITIES_KEY, poolKey, reportKey, TAGS } from '../../src/api/names.js';
import { Cluster } from '../lab/cluster.js';
import { BUCKET } from '../lab/suites/faults/account.js';
import { until } from '../lab/until.js';
import { startApi } from './scale-api.js';
import { buildControlPlanePods, buildLease, buildNode, buildWorkerPods, NAMESPACES } from './scale-objects.js';

const PHASES = { InService: 'in-service', 'Warmed:Stopped': 'warm' };

/**
 * A cluster with one group of workers, none of which boots. This stands in for their agents and kubelets: it gives each
 * instance a report, and each that serves a Node and pods.
 */
export async function startLargeCluster(lab) {
  const cluster = new Cluster(lab, 'scale.lab.test');
  cluster.groups.nodes.warmPool = { minSize: 1, maxSize: 1, enableLifecycleHook: false };
  await cluster.store();
  await cluster.kwarm(['update', 'cluster', '--yes', '--skip-checks']);
  const { s3 } = lab.cloud.moto;
  const locate = (key) => ({ Bucket: BUCKET, Key: `${cluster.name}/${key}` });
  const read = async (key) => (await s3.getObject(locate(key))).Body.transformToString();
  const AutoScalingGroupName = cluster.groupName();
  const group = lab.cloud.groups.get(AutoScalingGroupName);
  const member = await until('the control plane', () =>
    [...lab.cloud.instances.values()].find(({ groupName }) => groupName !== AutoScalingGroupName),
  );

  const api = await startApi(lab, member, JSON.parse(await read(AUTHORITIES_KEY)));
  for (const name of NAMESPACES) await api.client.send('POST', '/api/v1/namespaces', { metadata: { name } });
  for (const object of [buildNode(member), buildLease(member), ...buildControlPlanePods(member)]) await api.put(object);
  const images = parse(await read(poolKey('content', 'nodes'))).images.map((name) => ({ name, pulledAt: Date.now() }));
  const report = { formatVersion: 1, group: 'nodes', images, imagesPulled: images.length, imagesWanted: images.length };
  const phases = new Map();
  const daemons = [];

  async function arrive({ id, state }) {
    const [instance, phase] = [lab.cloud.instances.get(id), PHASES[state]];
    // The lab looks through all volumes for each instance twenty times a second.
    lab.cloud.volumes.delete(instance.rootVolume.VolumeId);
    const Body = JSON.stringify({ ...report, phase, bootedAt: instance.launchTime });
    await s3.putObject({ ...locate(reportKey('latest', `AROANODES:${id}`)), Body });
    if (phase === 'in-service') {
      // Nine Nodes have 100 pods.
      const pods = buildWorkerPods(instance, daemons.length % 9 === 0 ? 12 : 11);
      daemons.push(pods[0]);
      for (const object of [buildLease(instance), ...pods.toReversed(), buildNode(instance)]) await api.put(object);
    }
    phases.set(id, phase);
  }

  const isNoted = ({ id, state }) => state in PHASES && phases.get(id) === PHASES[state];
  let isRunning = true;
  const following = (async () => {
    for (let round = 0; isRunning; round++, await sleep(200)) {
      const arrived = group.members.filter((each) => each.state in PHASES && !isNoted(each));
      await pLimit(8).map(arrived, arrive);
      // One pod in a thousand changes each second.
      for (let left = round % 5 === 0 ? Math.round(daemons.length / 90) : 0; left > 0; left--)
        await api.put(daemons[(round + left) % daemons.length]);
    }
  })();

  return {
    cluster,
    api,
    member,
    nodeConfig: await read(member.Tags.find(({ Key }) => Key === TAGS.nodeConfig).Value),
    findServing: () => group.members.find(({ state }) => state === 'InService').id,
    /** To so many workers, a tenth of them parked. */
    async grow(instances) {
      const parked = instances / 10;
      const { autoScaling } = lab.aws;
      await autoScaling.putWarmPool({ AutoScalingGroupName, MinSize: parked, MaxGroupPreparedCapacity: parked });
      const sizes = { MaxSize: instances, DesiredCapacity: instances - parked };
      await autoScaling.updateAutoScalingGroup({ AutoScalingGroupName, ...sizes });
      const isFull = () => group.members.length === instances && group.members.every(isNoted);
      await Promise.race([until(`${instances} instances`, isFull, { every: 200 }), following]);
      await api.waitForCache(daemons.at(-1));
    },
    async stop() {
      isRunning = false;
      await following;
      await api.stop();
    },
  };
}
