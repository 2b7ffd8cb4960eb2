import { chooseOption } from './expanders.js';
import { getAge } from './nodes.js';
import { belongsToNode, fits, GPU, place, sumRequests } from './scheduling.js';
import { copyNode } from './templates.js';

const [HOLD, GPU_HOLD] = [2000, 30_000];

export function isUnschedulable({ spec, status }) {
  return !spec.nodeName && findScheduled(status)?.reason === 'Unschedulable';
}

/** Puts the pending pods on the `nodes` that they fit, and gives those that are left and old enough. */
export function listPodsToHelp(pods, nodes, flags) {
  const isUnprocessed = ({ spec, status }) =>
    !spec.nodeName && !findScheduled(status) && flags['bypassed-scheduler-names'].includes(spec.schedulerName);
  const pending = pods.filter((pod) => (isUnschedulable(pod) || isUnprocessed(pod)) && !belongsToNode(pod));
  for (const pod of pending) {
    // It is about to preempt others there.
    nodes.find(({ metadata }) => metadata.name && metadata.name === pod.status.nominatedNodeName)?.pods.push(pod);
  }
  return pending
    .filter(({ status }) => !status.nominatedNodeName)
    .sort((a, b) => b.spec.priority - a.spec.priority)
    .filter((pod) => !place(pod, nodes))
    .filter((pod) => getAge(pod) > flags['new-pod-scale-up-delay']);
}

/** It waits for more pods to come, unless any scheduler is bypassed. */
export function isHeld(pods, flags) {
  if (flags['bypassed-scheduler-names'].length > 0) return false;
  const areAllYounger = (some, age) => some.length > 0 && some.every((pod) => getAge(pod) < age);
  const withGpus = pods.filter((pod) => sumRequests([pod], GPU) > 0);
  return areAllYounger(pods, HOLD) || areAllYounger(withGpus, GPU_HOLD);
}

/** The one group to grow in this loop and by how many, if any can take a pod. `templates` maps groups to theirs. */
export function planScaleUp(pods, templates, expanders, priorities) {
  const options = [...templates]
    .map(([group, template]) => ({ group, template, ...pack(pods, template, group.MaxSize - group.DesiredCapacity) }))
    .filter(({ count }) => count > 0);
  return options.length > 0 ? chooseOption(options, expanders, priorities) : undefined;
}

function pack(pods, template, room) {
  const nodes = [];
  const packed = pods
    .filter((pod) => fits(pod, template))
    .sort((a, b) => sumRequests([b], 'cpu') - sumRequests([a], 'cpu'))
    .filter((pod) => {
      if (nodes.length < room && !nodes.some((node) => fits(pod, node))) nodes.push(copyNode(template));
      return place(pod, nodes);
    });
  return { count: nodes.length, pods: packed };
}

function findScheduled({ conditions }) {
  return conditions?.find(({ type }) => type === 'PodScheduled');
}
