import { fieldError, type Finding, fieldNotice } from '../finding.js';
import type { InstanceGroup } from '../manifest.js';
import { isControlPlane, isWorker, resolveGroupSize } from '../settings/group.js';
import { resolveMaxLifetime } from '../settings/purchasing.js';

const DAY_SECONDS = 86_400;
// Attachments are recorded in one tag, which has room for this many besides kwarm's own.
const MAX_EXTERNAL_BALANCERS = 20;

/** The settings of the Auto Scaling group itself. */
export function* checkScaling(group: InstanceGroup, region: string): Generator<Finding> {
  yield* checkSize(group);
  yield* checkLifetime(group);
  yield* checkProcesses(group);
  yield* checkBalancers(group, region);
}

function* checkSize(group: InstanceGroup): Generator<Finding> {
  const { min, max } = resolveGroupSize(group);
  if (min > max) {
    yield fieldError(group, 'minSize', `${min} is above maxSize (${max}); lower it, or raise maxSize`);
  } else if (isControlPlane(group) && (min !== 1 || max !== 1)) {
    const message =
      'must be 1: a control-plane group is one etcd member, which always runs; add groups for more members';
    yield fieldError(group, max === 1 || group.spec.maxSize === undefined ? 'minSize' : 'maxSize', message);
  }
}

function* checkLifetime(group: InstanceGroup): Generator<Finding> {
  const seconds = resolveMaxLifetime(group);
  if (seconds === undefined) return;
  if (seconds < DAY_SECONDS || seconds > 365 * DAY_SECONDS) {
    yield fieldError(group, 'maxInstanceLifetime', 'AWS takes 24h to 8760h, or "0" for no limit');
  } else if (isControlPlane(group)) {
    yield fieldNotice(
      group,
      'maxInstanceLifetime',
      'AWS will replace this member even if the other etcd members are unhealthy',
    );
  } else if (group.spec.instanceProtection) {
    yield fieldNotice(group, 'maxInstanceLifetime', 'AWS does not replace an instance that instanceProtection covers');
  }
}

function* checkProcesses(group: InstanceGroup): Generator<Finding> {
  for (const [index, name] of (group.spec.suspendProcesses ?? []).entries()) {
    const path = ['suspendProcesses', index];
    if (name === 'AddToLoadBalancer' && !isWorker(group)) {
      yield fieldError(
        group,
        path,
        'would keep new instances out of the load balancer that they are reached by; remove it',
      );
    } else if (name === 'AZRebalance' && group.spec.zoneRebalance) {
      yield fieldError(group, path, 'contradicts zoneRebalance: true; remove one');
    } else if (name === 'Launch' || name === 'Terminate') {
      yield fieldNotice(group, path, `while ${name} is suspended, the group can neither scale freely nor be rolled`);
    }
  }
}

function* checkBalancers(group: InstanceGroup, region: string): Generator<Finding> {
  const entries = group.spec.externalLoadBalancers ?? [];
  for (const [index, { loadBalancerName, targetGroupArn }] of entries.entries()) {
    const path = ['externalLoadBalancers', index];
    if (!loadBalancerName && !targetGroupArn) yield fieldError(group, path, 'needs loadBalancerName or targetGroupArn');
    if (targetGroupArn && targetGroupArn.split(':')[3] !== region) {
      yield fieldError(group, [...path, 'targetGroupArn'], `must be in the cluster's region, ${region}`);
    }
  }
  if (entries.flatMap((entry) => Object.keys(entry)).length > MAX_EXTERNAL_BALANCERS) {
    yield fieldError(group, 'externalLoadBalancers', `kwarm attaches up to ${MAX_EXTERNAL_BALANCERS}; remove some`);
  }
}
