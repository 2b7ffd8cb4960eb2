/** What is timed from a pod's creation, with an autoscaler at work. Moments are milliseconds since 1970. */
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { readKubeconfigAccess } from '../../src/kube/local-access.js';
import { CALLER } from '../lab/autoscaler/autoscaler.js';
import { kubeApi } from '../lab/autoscaler/kube-api.js';
import { until } from '../lab/until.js';

const PODS = '/api/v1/namespaces/default/pods';
const HALF_A_SCAN = 5000;
/** What the autoscaler needs to find the groups, to log, and to start without waiting for its predecessor's lease. */
const BARE_FLAG = /^--(cloud-provider|namespace|node-group-auto-discovery|logtostderr|stderrthreshold|v|leader-elect)=/;

export const withOwnDefaults = (flags) => flags.filter((flag) => BARE_FLAG.test(flag));

/** From creating a pod until it is Ready, with the moment of the autoscaler's call if it made one. */
export async function timePod(lab, cluster, { group, image }) {
  const api = await connect(cluster);
  await execa('sync');
  const moments = {};
  const stopNoting = noteRequest(lab, cluster.groupName(group), moments);
  await createPod(api, moments, { name: 'timed', group, image });
  for await (const { spec, status } of api.watch(`${PODS}?fieldSelector=metadata.name%3Dtimed`)) {
    moments.node ??= spec.nodeName;
    if (moments.node) moments.scheduled ??= Date.now();
    if (!status.conditions?.some((each) => each.type === 'Ready' && each.status === 'True')) continue;
    stopNoting();
    const ready = Date.now();
    return { ...moments, ready, seconds: (ready - moments.created) / 1000 };
  }
  throw new Error(`The pod for ${group} never became Ready`);
}

/** The seconds from creating a pod that asks for a GPU until a newly started autoscaler calls AWS. */
export async function timeDecision(lab, cluster, autoscaler, { group, image }, editFlags = undefined) {
  const AutoScalingGroupName = cluster.groupName(group);
  const api = await connect(cluster);
  await autoscaler.start(editFlags);
  // On average, a pod comes midway between two scans.
  await sleep(HALF_A_SCAN);
  const moments = {};
  const stopNoting = noteRequest(lab, AutoScalingGroupName, moments);
  await createPod(api, moments, { name: 'gpu', group, image, limits: { 'nvidia.com/gpu': 1 } });
  await until('the call for the GPU pod', () => lab.cloud.groups.get(AutoScalingGroupName).config.DesiredCapacity);
  stopNoting();

  await autoscaler.stop();
  await api.send('DELETE', `${PODS}/gpu`);
  await lab.aws.autoScaling.setDesiredCapacity({ AutoScalingGroupName, DesiredCapacity: 0 });
  return (moments.requested - moments.created) / 1000;
}

/** Waits until the group's spare node is held again. */
export async function waitForSpare(cluster, group) {
  const placeholders = ['pods', '--namespace=kube-system', `--selector=kwarm/spare-of=${group}`];
  // Once the pod that kept a placeholder out is gone, the scheduler may take five minutes to try that one again.
  await cluster.kubectl('delete', ...placeholders, '--field-selector=spec.nodeName=', '--ignore-not-found');
  const isHeld = async () => {
    const { items } = await cluster.get(...placeholders);
    return items.some(({ status }) => status.containerStatuses?.[0].ready);
  };
  return until(`a spare node in ${group}`, isHeld, { seconds: 300, every: 500 });
}

async function connect({ kubeconfig }) {
  const api = kubeApi(await readKubeconfigAccess(kubeconfig), AbortSignal.timeout(600_000));
  // So that no handshake is timed.
  await api.list(PODS);
  return api;
}

async function createPod(api, moments, { name, group, image, limits }) {
  const spec = {
    nodeSelector: { 'kops.k8s.io/instancegroup': group },
    tolerations: [{ key: 'dedicated', operator: 'Exists' }],
    terminationGracePeriodSeconds: 0,
    containers: [{ name, image, resources: { limits } }],
  };
  moments.created = Date.now();
  await api.send('POST', PODS, { metadata: { name }, spec });
}

function noteRequest(lab, groupName, moments) {
  return lab.intercept(({ caller, action, params }, proceed) => {
    const isRequest = caller.name === CALLER && action === 'SetDesiredCapacity';
    if (isRequest && params.AutoScalingGroupName === groupName) moments.requested ??= Date.now();
    return proceed();
  });
}
