import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { until } from '../lab/until.js';

export const kubectlFor =
  (KUBECONFIG) =>
  (...args) =>
    execa('kubectl', args, { env: { KUBECONFIG } });

/**
 * Times one scale-out as an autoscaler causes it: a pod is waiting for a node, and the desired capacity goes up.
 * Gives the moments of the request, of the pod's scheduling and of its readiness, in milliseconds since 1970.
 */
export async function timeScaleOut(lab, { kubectl, group, image, nodeSelector }) {
  const overrides = JSON.stringify({ spec: { nodeSelector, terminationGracePeriodSeconds: 0 } });
  await kubectl('run', 'timed', '--image', image, '--overrides', overrides);
  const format = 'jsonpath=node={.spec.nodeName} ready={.status.conditions[?(@.type=="Ready")].status}{"\\n"}';
  const watch = kubectl('get', 'pod', 'timed', '--watch', '-o', format);
  const moments = {};
  createInterface({ input: watch.stdout }).on('line', (line) => {
    moments.watching = true;
    moments.node ??= /node=(\S+)/.exec(line)?.[1];
    if (moments.node) moments.scheduled ??= Date.now();
    if (line.endsWith('ready=True')) moments.ready ??= Date.now();
  });
  await until('the watch to begin', () => moments.watching);
  await execa('sync');

  moments.requested = Date.now();
  await lab.aws.autoScaling.setDesiredCapacity({ AutoScalingGroupName: group, DesiredCapacity: 1 });
  await until(`a pod on ${group}`, () => moments.ready, { seconds: 600 });
  watch.kill();
  await watch.catch(() => undefined);
  return { ...moments, seconds: (moments.ready - moments.requested) / 1000 };
}

/** Takes the pod, the instance and its Node away again. */
export async function scaleIn(lab, { kubectl, group }, instance, node) {
  await kubectl('delete', 'pod', 'timed');
  await lab.aws.autoScaling.setDesiredCapacity({ AutoScalingGroupName: group, DesiredCapacity: 0 });
  await until(`${instance.id} to go`, () => instance.state === 'terminated');
  await kubectl('delete', 'node', node, '--ignore-not-found');
}

/** When each line of the current boot's journal was written. */
export async function timedJournal(instance, filter = '') {
  const text = await instance.run(`journalctl --boot --quiet --output short-unix ${filter}`);
  return text.split('\n').map((line) => ({ time: Number(line.split(' ')[0]) * 1000, line }));
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The median of what `pick` gives for each item, to two decimals. */
export function mid(items, pick) {
  return Number(median(items.map(pick)).toFixed(2));
}
