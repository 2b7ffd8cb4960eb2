import { workloadImage } from '../lab/content/images.js';
import { DAEMON_IMAGES, EKS_REGISTRY } from '../lab/eks/add-ons.js';
import { createNodeGroup } from '../lab/eks/node-group.js';
import { ECR_LOGIN } from '../lab/front/ecr-actions.js';
import { startLab } from '../lab/lab.js';
import { EksCluster } from '../lab/suites/eks/eks-cluster.js';
import { until } from '../lab/until.js';
import { kubectlFor, mid, scaleIn, timedJournal, timeScaleOut } from './span.js';

const FLOOR = 'floor';

/** Keeps the floor from joining on its first boot alone. A Node that had joined before would not wait for aws-node. */
const FIRST_BOOT = `mkdir /run/systemd/system/kubelet.service.d
printf '[Unit]\\nConditionPathExists=/never\\n' >/run/systemd/system/kubelet.service.d/never.conf
systemctl daemon-reload`;

/** Times scale-outs from a Stopped pool on EKS, kwarm's and the floor's in pairs, in a lab of its own. */
export async function measureEks(rounds) {
  const lab = await startLab({ name: 'scale-out-eks' });
  const cluster = new EksCluster(lab, await lab.startEks('bench'));
  const image = `${lab.registry.host}/big:1`;
  cluster.content.images[image] = await workloadImage({ seed: 'big', megabytes: 2e9 / 2 ** 20 / 8, layers: 2 });
  cluster.groups.nodes.warmPool = { enableLifecycleHook: true, additionalImages: [image] };
  // With no other node, it would start beside each timed pod.
  await cluster.kubectl('scale', 'deployment/coredns', '--namespace=kube-system', '--replicas=0');
  await cluster.apply();
  await createNodeGroup(lab, cluster.eks, FLOOR, {
    flags: [`--node-labels=kwarm/instance-group=${FLOOR}`],
    script: FIRST_BOOT,
  });
  const kubectl = kubectlFor(cluster.kubeconfig);
  const target = (group, label) => ({ kubectl, image, group, nodeSelector: { 'kwarm/instance-group': label } });
  const targets = { warm: target(cluster.groupName(), 'nodes'), floor: target(FLOOR, FLOOR) };

  const pairs = [];
  for (let round = 0; round < rounds; round++) {
    for (const { group } of Object.values(targets)) await lab.aws.autoScaling.resumeProcesses(launching(group));
    const [warm, floor] = await Promise.all([cluster.parked(), parkFloor(lab, round, image)]);
    const turns = Object.entries({ warm, floor });
    const pair = {};
    for (const [kind, instance] of round % 2 ? turns.toReversed() : turns) {
      pair[kind] = await timeWake(lab, cluster, targets[kind], instance);
      console.error(`EKS round ${round + 1}: ${kind}`, JSON.stringify(pair[kind]));
    }
    pairs.push(pair);
  }
  await lab.stop();
  return {
    eksWarmOverFloor: mid(pairs, ({ warm, floor }) => warm.seconds / floor.seconds),
    eksWarmRegistryRequests: Math.max(...pairs.map(({ warm }) => warm.registryRequests)),
    seconds: { eksWarm: mid(pairs, ({ warm }) => warm.seconds), eksFloor: mid(pairs, ({ floor }) => floor.seconds) },
  };
}

/** The floor: plain user data, the same images pulled by hand, and a pool with no hook. */
async function parkFloor(lab, round, image) {
  const letStop = lab.hold(FLOOR, 'Warmed:Pending');
  await lab.aws.autoScaling.putWarmPool({ AutoScalingGroupName: FLOOR });
  const instance = await lab.launched(FLOOR, round);
  const hasContainerd = () =>
    instance.state === 'running' && instance.run('systemctl is-active containerd').catch(() => false);
  await until(`containerd on ${instance.id}`, hasContainerd, { every: 500 });
  for (const name of [...Object.values(DAEMON_IMAGES), image]) {
    const login = name.startsWith(EKS_REGISTRY) ? `--user=${ECR_LOGIN.username}:${ECR_LOGIN.password}` : '';
    await instance.run(`ctr -n k8s.io images pull --local ${login} ${name} >/dev/null`, { timeout: 600_000 });
  }
  await instance.run('sync');
  letStop();
  await instance.reaches('Warmed:Stopped');
  return instance;
}

/** Leaves the group and its pool empty, so that nothing else runs during the next measurement. */
async function timeWake(lab, cluster, target, instance) {
  const countRequests = async () =>
    (await cluster.registryRequests(instance, [lab.registry.host, EKS_REGISTRY])).length;
  const before = await countRequests();
  const { requested, scheduled, seconds, node } = await timeScaleOut(lab, target);
  const registryRequests = (await countRequests()) - before;
  const { time: started } = (await timedJournal(instance)).find(({ line }) => line.includes('Started kubelet'));
  await lab.aws.autoScaling.suspendProcesses(launching(target.group));
  await scaleIn(lab, target, instance, node);
  const since = (time) => Math.round(time - requested) / 1000;
  return { kubeletStarted: since(started), podScheduled: since(scheduled), seconds, registryRequests };
}

function launching(AutoScalingGroupName) {
  return { AutoScalingGroupName, ScalingProcesses: ['Launch'] };
}
