import { LOG_RETENTION_DAYS } from '../../../api/formats/instance-log.js';
import { reportPrefix } from '../../../api/names.js';
import type { EksDescription } from '../../../api/resolved/eks/cluster.js';
import type { Cloud } from '../../../aws/cloud.js';
import type { Plan } from '../../../engine/plan.js';
import type { EksModelContext } from '../../../model/eks/context.js';
import { eksPermissions } from '../../../model/eks/permissions.js';
import { ecrCacheNotices } from '../ecr-caches.js';
import { splitPlanByGroup } from '../impact/group-plan.js';

/** What a new group needs of the cluster, and kwarm cannot give it. */
export function setupNotices(plan: Plan<Cloud>, modelContext: EksModelContext): string[] {
  const { cluster, groups, facts } = modelContext;
  const planned = splitPlanByGroup(plan);
  const created = planned.flatMap(({ name, scaling }) => (scaling.before ? [] : name));
  const withGpus = groups.flatMap(({ name, offersGpus }) => (offersGpus && created.includes(name) ? name : []));
  const notices = ecrCacheNotices(modelContext, 'Node', eksPermissions(modelContext));
  if (groups.length === 0) notices.push(`${cluster.name} has no groups. Add one with \`kwarm create ig\`.`);
  if (withGpus.length > 0) {
    notices.push(
      `Pods get the GPUs of ${withGpus.join(', ')} only if NVIDIA's device plugin runs in ${cluster.eksName}. Neither the image nor kwarm installs it.`,
    );
  }
  const admittedRanges = cluster.described && findAdmittedRanges(cluster.described);
  if (admittedRanges && created.length > 0) {
    notices.push(
      `${cluster.eksName} has only a public endpoint, which admits ${admittedRanges.join(', ')}. Nodes join only if their traffic leaves the VPC from there. Otherwise add the NAT gateways' addresses, or turn on the private endpoint.`,
    );
  }
  if (created.length > 0 && created.length === planned.length) {
    notices.push(
      `On EKS, only \`kwarm update cluster --yes\` deletes the instances' expired logs. Run it regularly, or add a lifecycle rule that expires ${facts.configBase}/${reportPrefix('logs')} after ${LOG_RETENTION_DAYS} days.`,
    );
  }
  return notices;
}

/** The ranges that the API admits, if nodes have only a public endpoint to reach it by, and it is not open to all. */
function findAdmittedRanges({ hasPrivateEndpoint, publicRanges }: EksDescription): string[] | undefined {
  return hasPrivateEndpoint || publicRanges.includes('0.0.0.0/0') ? undefined : publicRanges;
}
