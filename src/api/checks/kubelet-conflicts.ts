import { fieldError, type Finding, fieldNotice } from '../finding.js';
import type { Cluster } from '../manifest.js';
import type { ResolvedGroup } from '../resolved/group.js';
import { KUBELET_SYSCTLS, shutsDownGracefully } from '../settings/kubelet.js';
import { parseSysctls } from '../settings/machine.js';
import { parseSeconds } from '../values/duration.js';
import { findKubeletSetting, kubeletError } from './kubelet-findings.js';

// Kubernetes's defaults.
const NODE_MONITOR_GRACE_PERIOD = '50s';
const LEASE_SECONDS = 40;
const STATUS_REPORT_FREQUENCY = '5m';

/** kubelet's settings against its feature gates, the controller manager's settings and the kernel's. */
export function* checkKubeletConflicts(cluster: Cluster, group: ResolvedGroup): Generator<Finding> {
  const { featureGates, shutdownGracePeriod = '' } = group.kubelet;
  if (!shutsDownGracefully(featureGates) && parseSeconds(shutdownGracePeriod) > 0) {
    const message = 'kubelet does not start with shutdownGracePeriod while GracefulNodeShutdown is off; remove one';
    yield kubeletError(cluster, group.manifest, ['shutdownGracePeriod', 'featureGates.GracefulNodeShutdown'], message);
  }
  yield* checkHeartbeat(cluster, group);
  yield* checkSysctls(cluster, group);
}

/** A Node's heartbeats are its lease renewals, every quarter of the lease duration, and its status reports. */
function* checkHeartbeat(cluster: Cluster, { manifest: group, kubelet }: ResolvedGroup): Generator<Finding> {
  const {
    nodeLeaseDurationSeconds: lease = LEASE_SECONDS,
    nodeStatusUpdateFrequency: report = STATUS_REPORT_FREQUENCY,
  } = kubelet;
  const written = cluster.spec.kubeControllerManager?.nodeMonitorGracePeriod;
  const grace = written ?? NODE_MONITOR_GRACE_PERIOD;
  const interval = Math.min(lease / 4, parseSeconds(report) || Infinity);
  if (parseSeconds(grace) > interval) return;
  const message = `kubelet reports every ${interval}s, and a Node that is silent for ${grace} turns NotReady; raise nodeMonitorGracePeriod, or lower nodeLeaseDurationSeconds`;
  const { manifest, path } = findKubeletSetting(cluster, group, ['nodeLeaseDurationSeconds']) ?? {
    manifest: cluster,
    path: 'kubeControllerManager.nodeMonitorGracePeriod',
  };
  yield fieldError(manifest, path, message);
}

function* checkSysctls(cluster: Cluster, { manifest: group, kubelet }: ResolvedGroup): Generator<Finding> {
  const written = [cluster, group].flatMap((manifest) =>
    (manifest.spec.sysctlParameters ?? []).map((text, index) => ({ manifest, index, ...parseSysctls([text])[0] })),
  );
  for (const { name, value } of parseSysctls(KUBELET_SYSCTLS)) {
    const last = written.findLast((each) => each.name === name);
    if (!last || Number(last.value) === Number(value)) continue;
    const path = ['sysctlParameters', last.index];
    yield kubelet.protectKernelDefaults
      ? fieldError(
          last.manifest,
          path,
          `with protectKernelDefaults, kubelet starts only if ${name} is ${value}; remove it`,
        )
      : fieldNotice(last.manifest, path, `has no lasting effect: kubelet sets ${name} to ${value} when it starts`);
  }
}
