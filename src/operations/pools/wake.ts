import { errorMessage, rethrowIfFatal } from '../../api/errors.js';
import { fieldError, fieldNotice } from '../../api/finding.js';
import type { ResolvedManifests } from '../../api/resolved/resolve.js';
import { describeGroups } from '../../aws/autoscaling/reads.js';
import { findOfferings } from '../../aws/compute/machine-type.js';
import type { AwsClients } from '../../clients/aws/clients.js';
import type { WaitContext } from '../../clients/clock.js';
import { findLaunchSuspension } from '../../pool/suspension.js';
import { checkCapacity, type CapacityCheck } from '../capacity/check.js';
import { checkZones } from '../capacity/zones.js';
import type { Machines } from '../update/lookups/machines.js';
import { limitCheckTime } from '../update/preflight/check.js';

/** Whether the pools could fill and start now: an update's checks of capacity, as if every pool were new. */
export async function checkWakes(
  manifests: ResolvedManifests,
  machines: Machines,
  clients: AwsClients & WaitContext,
): Promise<CapacityCheck> {
  try {
    return await checkPooledGroups(manifests, machines, clients);
  } catch (error) {
    rethrowIfFatal(clients, error);
    const message = `whether the pools could start was not checked: ${errorMessage(error)}`;
    return { findings: [fieldNotice(manifests.cluster.manifest, [], message)], wakes: new Map() };
  }
}

async function checkPooledGroups(
  manifests: ResolvedManifests,
  machines: Machines,
  clients: AwsClients & WaitContext,
): Promise<CapacityCheck> {
  const { cluster, groups } = manifests;
  const pooled = groups.filter(({ warmPool }) => warmPool);
  const [onAws, offerings] = await Promise.all([
    describeGroups(
      clients,
      groups.map(({ autoScalingGroup }) => autoScalingGroup),
    ),
    findOfferings([...new Set(pooled.flatMap(({ machineTypes }) => machineTypes))], clients),
  ]);
  const findOnAws = (name: string) => onAws.find(({ AutoScalingGroupName }) => AutoScalingGroupName === name);
  const concerns = new Map(
    pooled.map(({ name, autoScalingGroup }) => {
      const hasLargerPool = !findOnAws(autoScalingGroup)?.WarmPoolSize;
      return [name, { hasNewPurchase: true, hasHigherMinimum: true, hasLargerPool }];
    }),
  );
  const { findings, wakes } = await checkCapacity(
    { manifests, machines, onAws, concerns },
    { ...clients, region: cluster.region, signal: limitCheckTime(clients.signal) },
  );
  for (const group of pooled) {
    findings.push(...checkZones(group, offerings));
    const suspension = findLaunchSuspension(findOnAws(group.autoScalingGroup) ?? {});
    if (!suspension) continue;
    findings.push(fieldError(group.manifest, 'suspendProcesses', suspension.message));
    wakes.delete(group.name);
  }
  return { findings, wakes };
}
