import { expect, test } from 'vitest';
import { workloadImage } from '../../content/images.js';
import { labForSuite } from '../../suite.js';
import { until } from '../../until.js';
import { RunningCluster } from '../cluster/running-cluster.js';
import { Pods } from './pods.js';

const APP = 'example.com/app:1';
const KEY = 'sha256sum /var/lib/kubelet/pki/key.pem';

const lab = await labForSuite();
const cluster = new RunningCluster(lab, 'parked.lab.test');
const pods = new Pods(cluster, `${lab.registry.host}/mirror/example.com-app:1`);
const findNode = async ({ id }) => (await cluster.get('nodes')).items.find(({ metadata }) => metadata.name === id);
const controller = (verb) => cluster.controlPlane().run(`systemctl ${verb} kwarm-controller.service`);

test('an instance that was parked undrained, for want of a controller, loses its Node and later joins clean', async () => {
  cluster.content.images[APP] = await workloadImage({ seed: APP });
  cluster.groups.nodes.warmPool = { reuseOnScaleIn: true, additionalImages: [APP], enableLifecycleHook: true };
  await cluster.up();
  const instance = await lab.launched(cluster.groupName());
  await instance.reaches('Warmed:Stopped');
  await cluster.scale(1);
  await instance.reaches('InService');
  await cluster.kubectl('wait', `node/${instance.id}`, '--for=condition=Ready');
  const pod = await pods.deployment('app', instance);
  const before = [await instance.run(KEY), (await findNode(instance)).metadata.uid];

  await lab.aws.autoScaling.putLifecycleHook({
    AutoScalingGroupName: cluster.groupName(),
    LifecycleHookName: 'kwarm-drain',
    LifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING',
    DefaultResult: 'CONTINUE',
    HeartbeatTimeout: 30,
  });
  await controller('stop');
  await cluster.scale(0);
  await instance.reaches('Warmed:Stopped');
  expect((await findNode(instance)).spec.unschedulable).toBeUndefined();
  await controller('start');
  await until('the Node to go', async () => !(await findNode(instance)), { every: 1000, seconds: 150 });
  const { items } = await cluster.get(
    'events',
    `--field-selector=involvedObject.name=${instance.id},reason=OutOfService`,
  );
  expect(items.map(({ message }) => message)).toEqual(['EC2 reports the instance stopped']);
  await pods.running('app', cluster.controlPlane());

  await cluster.scale(1);
  await instance.reaches('InService');
  await cluster.kubectl('wait', `node/${instance.id}`, '--for=condition=Ready');
  expect(before).not.toContain(await instance.run(KEY));
  expect(before).not.toContain((await findNode(instance)).metadata.uid);
  expect(await instance.run('ls /var/lib/kubelet/pods /var/log/pods')).not.toContain(pod.metadata.uid);
  await pods.deployment('next', instance);
}, 500_000);
