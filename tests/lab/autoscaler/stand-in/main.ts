/** The loop of cluster-autoscaler 1.30 on AWS, in small. Change it only to follow that source, never to suit kwarm. */
import { setTimeout as sleep } from 'node:timers/promises';
import { kubeApi } from '../kube-api.js';
import { parseFlags } from './flags.js';
import { Groups } from './groups.js';
import { getReadiness, hasTaint, setTaint, TO_BE_DELETED } from './nodes.js';
import { ScaleDown } from './scale-down.js';
import { isHeld, isUnschedulable, listPodsToHelp, planScaleUp } from './scale-up.js';
import { copyNode, Templates } from './templates.js';

const LIVE_PODS = '/api/v1/pods?fieldSelector=status.phase!%3DSucceeded,status.phase!%3DFailed';
const PRIORITIES = 'configmaps?fieldSelector=metadata.name%3Dcluster-autoscaler-priority-expander';

/** Runs until the signal. */
export async function runStandIn({ args, access, aws, log: write }, signal) {
  const log = (line) => write(`${new Date().toISOString().slice(11, 23)} ${line}`);
  const flags = parseFlags(args);
  const kube = kubeApi(access, signal);
  const groups = new Groups(aws, flags['node-group-auto-discovery']);
  const context = { flags, kube, groups, log, signal };
  const state = { templates: new Templates(flags), scaleDown: new ScaleDown(context), scaledUpAt: -Infinity };
  await groups.refresh();
  await removeLeftoverTaints(context);

  const isFrequent = flags['frequent-loops-enabled'];
  let alarm = new AbortController();
  if (isFrequent) void watchUnschedulable(context, () => alarm.abort());
  for (let wasProductive = false; ;) {
    const waking = { signal: AbortSignal.any([signal, alarm.signal]) };
    if (!(isFrequent && wasProductive)) await sleep(flags['scan-interval'], undefined, waking).catch(() => undefined);
    signal.throwIfAborted();
    alarm = new AbortController();
    log('Starting main loop');
    wasProductive = await runOnce(context, state).catch((error) => log(`The loop failed: ${error.stack}`));
  }
}

/** Gives whether it has scaled. */
async function runOnce(context, state) {
  const { flags, groups, log } = context;
  const { nodes, pods, daemonSets, budgets, priorities } = await readCluster(context);
  const templates = new Map(groups.all.map((group) => [group, state.templates.choose(group, nodes, daemonSets)]));
  const upcoming = groups.all.flatMap((group) => {
    const arrived = nodes.filter((node) => node.group === group && ['ready', 'unready'].includes(node.readiness));
    return Array.from({ length: group.DesiredCapacity - arrived.length }, () => copyNode(templates.get(group)));
  });
  const started = nodes.filter(({ group, readiness }) => !group || readiness !== 'starting');

  const toHelp = listPodsToHelp(pods, [...started, ...upcoming], flags);
  const isWaiting = isHeld(toHelp, flags);
  const growable = [...templates].filter(([group]) => groups.canGrow(group));
  const option = !isWaiting && planScaleUp(toHelp, growable, flags.expander, priorities);
  if (option) {
    const { group, count } = option;
    log(`Growing ${group.name} from ${group.DesiredCapacity} by ${count}`);
    await groups.resize(group, group.DesiredCapacity + count);
    state.scaledUpAt = Date.now();
    return true;
  }
  const isCoolingDown = isWaiting || Date.now() < state.scaledUpAt + flags['scale-down-delay-after-add'];
  return state.scaleDown.run(started, budgets, { isCoolingDown });
}

/** Each node comes with its `group`, `readiness` and `pods`. Expendable pods are left out. */
async function readCluster({ flags, kube, groups }) {
  await groups.refresh();
  const [listed, allPods, daemonSets, budgets, [configMap]] = await Promise.all([
    kube.list('/api/v1/nodes'),
    kube.list(LIVE_PODS),
    kube.list('/apis/apps/v1/daemonsets'),
    kube.list('/apis/policy/v1/poddisruptionbudgets'),
    kube.list(`/api/v1/namespaces/${flags.namespace}/${PRIORITIES}`),
  ]);
  const pods = allPods.filter(({ spec }) => spec.priority >= flags['expendable-pods-priority-cutoff']);
  const nodes = listed.map((node) => ({
    ...node,
    group: groups.findForNode(node),
    readiness: getReadiness(node, flags),
    pods: pods.filter(({ spec }) => spec.nodeName === node.metadata.name),
  }));
  return { nodes, pods, daemonSets, budgets, priorities: configMap?.data?.priorities };
}

async function removeLeftoverTaints({ flags, kube, groups }) {
  for (const node of await kube.list('/api/v1/nodes')) {
    if (!groups.findForNode(node) || !hasTaint(node, TO_BE_DELETED)) continue;
    await setTaint(kube, node, TO_BE_DELETED, { cordons: flags['cordon-node-before-terminating'] });
  }
}

async function watchUnschedulable({ kube, log, signal }, onPod) {
  while (!signal.aborted) {
    try {
      for await (const pod of kube.watch(`${LIVE_PODS},spec.nodeName%3D`)) if (isUnschedulable(pod)) onPod();
    } catch (error) {
      log(`The watch failed: ${error.message}`);
      await sleep(1000);
    }
  }
}
