import type { EksCluster } from '../../../api/resolved/eks/cluster.js';
import { type Cloud, required } from '../../../aws/cloud.js';
import { warmPoolWorkloads } from '../../../aws/s3/pool-content.js';
import { formatWorkloadContent } from '../../../content/published.js';
import type { Facts, ModelContext } from '../../../model/context.js';
import { buildNodeTemplate, buildWorkloadFacts } from '../../../model/eks/workloads.js';
import { buildEksApi } from '../../access/eks/api.js';
import { createAdminClient } from '../../access/kubernetes-api.js';
import { findWorkloadChanges, type WorkloadSettings } from '../../pools/workload-documents.js';
import type { Observed } from '../observed.js';

/** Reads the workloads of each pool from the cluster. Where that fails, the pool's document stays as it is. */
export async function observeWorkloads(
  { modelContext, inventory }: Observed<ModelContext<EksCluster>>,
  cloud: Cloud,
): Promise<{ workloads: Facts['workloads']; notices: string[] }> {
  const settings = new Map<string, WorkloadSettings>();
  for (const group of modelContext.groups) {
    if (group.warmPool)
      settings.set(group.name, { ...group.warmPool, daemonSetsFor: buildNodeTemplate(modelContext, group) });
  }
  if (settings.size === 0) return { workloads: new Map(), notices: [] };

  const { eksName, described } = modelContext.cluster;
  const api = buildEksApi(cloud, eksName, required(described, 'the EKS cluster'));
  const stored = inventory.get(warmPoolWorkloads.kind) ?? [];
  const access = { cloud, kube: createAdminClient(api), hint: api.hint };
  const { changes, notices } = await findWorkloadChanges(settings, stored, access);
  const documents = new Map([
    ...stored.map(({ name, fields }) => [name, String(fields.Contents)] as const),
    ...[...changes].map(([group, content]) => [group, formatWorkloadContent(content)] as const),
  ]);
  return { workloads: buildWorkloadFacts(modelContext, (group) => documents.get(group)), notices };
}
