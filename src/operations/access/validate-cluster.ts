import { errorMessage } from '../../api/errors.js';
import type { GroupRole } from '../../api/settings/group.js';
import { isMapping } from '../../api/values/mapping.js';
import { isBeingDeleted, readOwnedGroups } from '../../aws/autoscaling/reads.js';
import { type Cloud, readEach } from '../../aws/cloud.js';
import { systemClock, type WaitContext } from '../../clients/clock.js';
import { poll } from '../../clients/poll.js';
import type { Kube } from '../../kube/client.js';
import type { Pod } from '../../kube/objects.js';
import { indexByInstance } from '../../kube/provider-id.js';
import { whyUnschedulable } from '../../kube/schedulable.js';
import { type NodeView, readNodes, UNSETTLED } from '../../kube/settling.js';
import {
  type ValidationFailure,
  checkGroupSizes,
  type GroupState,
  listServingInstances,
  checkNodesAndPods,
} from '../../kube/validation.js';
import { isInService, parseInstance } from '../../pool/instance.js';
import { findLaunchSuspension } from '../../pool/suspension.js';
import { getTaggedGroupName, getTaggedGroupRole } from '../group-tags.js';
import { checkPools, type PoolCheck, type WarmPoolStatus } from '../pools/status.js';
import { checkWorkloadImages } from '../pools/workloads.js';
import { type AccessOptions, type ApiAccess, findApi } from './api-access.js';
import { createAdminClient } from './kubernetes-api.js';

export interface ValidateOptions extends AccessOptions {
  /** How many milliseconds to keep checking. Default 0: check `count` times at most. */
  wait?: number;
  /** How many checks in a row must find the cluster ready. Default 1. */
  count?: number;
  /** Milliseconds between checks. */
  interval?: number;
  /** Every pool must also be ready, with its workloads' present images. Otherwise an unready one gets a notice. */
  pools?: boolean;
}

export interface Validation {
  cluster: string;
  ready: boolean;
  groups: {
    name: string;
    role: GroupRole;
    desired?: number;
    instances: number;
    ready: number;
    /** Present while the group's launches are suspended: who did it, and the cure. */
    launchesSuspended?: string;
  }[];
  /** Present where the pools were asked for. */
  pools?: WarmPoolStatus[];
  failures: ValidationFailure[];
}

interface ValidationAttempt {
  validation: Validation;
  /** The Nodes that have only just become Ready. */
  unsettled: string[];
}

const SETTLE_POLL_MS = 2000;
const SETTLE_LIMIT_MS = 60_000;

/** Returns the result of the last check. A cluster that is not ready is a result, not an error. */
export async function validateCluster(options: ValidateOptions): Promise<Validation> {
  const { wait = 0, count = 1, interval = 3000, signal = new AbortController().signal, onEvent } = options;
  const clock = systemClock;
  const deadline = clock.now() + wait;
  const api = await findApi(options);
  const kube = createAdminClient(api);
  const reportProgress = (message: string): void => onEvent?.({ type: 'progress', message });
  let lastMessage = '';
  for (let passes = 0; ;) {
    const ofNodes = await waitForSettledNodes(() => validateOnce(api, kube, signal), reportProgress, { clock, signal });
    const validation = options.pools ? await addPoolValidation(ofNodes, api.cloud, kube, signal) : ofNodes;
    passes = validation.ready ? passes + 1 : 0;
    if (passes >= count) {
      for (const { name, launchesSuspended } of validation.groups)
        if (launchesSuspended) onEvent?.({ type: 'notice', message: `${name}: ${launchesSuspended}` });
      if (!options.pools)
        for (const message of await listPoolNotices(api.cloud)) onEvent?.({ type: 'notice', message });
      return validation;
    }
    // A run of passing checks may finish after the deadline.
    if (!validation.ready && clock.now() >= deadline) return validation;
    const message = describeValidationProgress(validation.failures, `${passes} of ${count}`);
    if (message !== lastMessage) reportProgress(message);
    lastMessage = message;
    await clock.sleep(validation.ready ? interval : Math.min(interval, Math.max(deadline - clock.now(), 0)), signal);
  }
}

/** Waits for Nodes that have only just become Ready to settle. Nodes that join later are not waited for. */
export async function waitForSettledNodes(
  validate: () => Promise<ValidationAttempt>,
  reportProgress: (message: string) => void,
  waits: WaitContext,
): Promise<Validation> {
  let { validation, unsettled: awaited } = await validate();
  const describeAwaited = (): ValidationFailure[] =>
    awaited.map((name) => ({ kind: 'Node', name, message: UNSETTLED }));
  for await (const { isFirst } of poll(waits, { timeout: SETTLE_LIMIT_MS, interval: SETTLE_POLL_MS })) {
    if (!isFirst) {
      const next = await validate();
      validation = next.validation;
      awaited = awaited.filter((name) => next.unsettled.includes(name));
    }
    if (!validation.ready || awaited.length === 0) return validation;
    if (isFirst) reportProgress(describeValidationProgress(describeAwaited(), ''));
  }
  return { ...validation, ready: false, failures: describeAwaited() };
}

async function addPoolValidation(
  validation: Validation,
  cloud: Cloud,
  kube: Kube,
  signal: AbortSignal,
): Promise<Validation> {
  const checks = await checkPools(cloud);
  const ofWorkloads = await readEach(checks, async ({ status, content }) => [
    { status, problem: content && (await checkWorkloadImages(kube, content, signal)) },
  ]);
  const failures = [...validation.failures, ...listPoolFailures([...checks, ...ofWorkloads])];
  return { ...validation, ready: failures.length === 0, pools: checks.map(({ status }) => status), failures };
}

/** The pools were not asked for, so not even a failure to read them fails the validation. */
async function listPoolNotices(cloud: Cloud): Promise<string[]> {
  try {
    const unready = listPoolFailures(await checkPools(cloud));
    return unready.map(({ name, message }) => `Warm pools count only with --pools. That of ${name} ${message}`);
  } catch (error) {
    cloud.signal?.throwIfAborted();
    return [`The warm pools could not be checked: ${errorMessage(error)}`];
  }
}

function listPoolFailures(checks: PoolCheck[]): ValidationFailure[] {
  return checks.flatMap(({ status, problem }) =>
    problem ? [{ kind: 'WarmPool', name: status.group, message: problem }] : [],
  );
}

async function validateOnce(api: ApiAccess, kube: Kube, signal: AbortSignal): Promise<ValidationAttempt> {
  const { cloud, controlPlane } = api;
  const groups = await readGroups(api);
  const serving = groups.flatMap(listServingInstances).map(({ id }) => id);
  const objects = await readKubernetesObjects(api, kube, serving, signal).catch(errorMessage);
  signal.throwIfAborted();

  const failures = [...checkGroupSizes(groups)];
  const readyNodes = new Set<string>();
  let unsettled: string[] = [];
  if (typeof objects === 'string') failures.push({ kind: 'API', name: api.name, message: objects });
  else {
    const { nodes, pods } = objects;
    unsettled = serving.filter((id) => objects.unsettled.has(id));
    for (const [id, node] of indexByInstance(nodes)) if (!whyUnschedulable(node)) readyNodes.add(id);
    failures.push(...checkNodesAndPods(groups, nodes, pods));
    failures.push(...(await controlPlane.checkCluster({ cloud, kube, nodes, pods, serving }, signal)));
    signal.throwIfAborted();
  }
  const summaries = groups.map((group): Validation['groups'][number] => ({
    name: group.name,
    role: group.role,
    desired: group.desired,
    instances: listServingInstances(group).length,
    ready: listServingInstances(group).filter((instance) =>
      group.role === 'Bastion' ? isInService(instance) : readyNodes.has(instance.id),
    ).length,
    launchesSuspended: group.suspension?.message,
  }));
  return { validation: { cluster: api.name, ready: failures.length === 0, groups: summaries, failures }, unsettled };
}

async function readKubernetesObjects(
  { cloud, controlPlane }: ApiAccess,
  kube: Kube,
  serving: string[],
  signal: AbortSignal,
): Promise<NodeView & { pods: Pod[] }> {
  const view = await readNodes(kube, signal);
  return { ...view, pods: await controlPlane.getTenancy(cloud).listJudgedPods(kube, view.nodes, serving, signal) };
}

async function readGroups({ cloud, record }: ApiAccess): Promise<GroupState[]> {
  const groups = (await readOwnedGroups(cloud))
    .filter((group) => !isBeingDeleted(group))
    .map((group): GroupState => ({
      name: getTaggedGroupName(group),
      role: getTaggedGroupRole(group),
      desired: group.DesiredCapacity ?? 0,
      instances: (group.Instances ?? []).map(parseInstance),
      suspension: findLaunchSuspension(group),
    }));
  // The manifests are not validated, so that an error in one does not hide the cluster's state.
  for (const { kind, metadata, spec } of record.manifests) {
    const name = kind === 'InstanceGroup' && isMapping(metadata) ? metadata.name : undefined;
    if (typeof name !== 'string' || groups.some((group) => group.name === name)) continue;
    const role = isMapping(spec) ? spec.role : undefined;
    groups.push({ name, role: role === 'Node' || role === 'Bastion' ? role : 'ControlPlane', instances: [] });
  }
  return groups.sort((a, b) => a.name.localeCompare(b.name));
}

function describeValidationProgress([first, ...others]: ValidationFailure[], checks: string): string {
  if (!first) return `Ready at check ${checks}`;
  const more = others.length > 0 ? ` (and ${others.length} more)` : '';
  return `Waiting: ${first.kind} ${first.name}: ${first.message}${more}`;
}
