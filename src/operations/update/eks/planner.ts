import { checkKubeletGates } from '../../../api/checks/feature-gates.js';
import { checkTemplateZones } from '../../../api/checks/node-template.js';
import { fieldError } from '../../../api/finding.js';
import type { EksFields } from '../../../api/formats/cluster-record.js';
import { throwOnErrors } from '../../../api/reading/document.js';
import type { EksCluster } from '../../../api/resolved/eks/cluster.js';
import { sourceManifests } from '../../../api/resolved/resolve.js';
import { UNKNOWN } from '../../../engine/values.js';
import { modelEksCluster } from '../../../model/eks/cluster.js';
import type { EksFacts, EksModelContext } from '../../../model/eks/context.js';
import { listManagedPolicies, nodePermissions } from '../../../model/eks/permissions.js';
import { buildWorkloadFacts } from '../../../model/eks/workloads.js';
import type { Planner } from '../planner.js';
import { lookUpAccess, previewAccess } from './access.js';
import { checkImageVersions, checkSecurityGroupTags } from './checks.js';
import { controlPlaneNotices, listControlPlaneChanges } from './control-plane-changes.js';
import { describeManifests } from './describe.js';
import { setupNotices } from './setup-notices.js';

/** For groups that join a cluster that EKS runs. */
export const eksPlanner: Planner<EksCluster, EksModelContext, EksFields> = {
  commitments: ({ region, eksName }, configBase) => ({ kind: 'eks', region, configBase, eksName }),

  *checkCommitments(cluster, applied, wanted) {
    for (const [field, key] of [
      ['eks.name', 'eksName'],
      ['eks.region', 'region'],
    ] as const) {
      if (applied[key] === wanted[key]) continue;
      const message = `the groups have joined ${applied.eksName} in ${applied.region}, and cannot move; put ${applied[key]} back, and write a Cluster of another name for the other EKS cluster`;
      yield fieldError(cluster, field, message);
    }
  },

  describe: describeManifests,

  // The network is the EKS cluster's, and `describe` has checked the groups' part of it.
  lookUpNetwork: () =>
    Promise.resolve({
      facts: { subnetRanges: new Map(), vpcRanges: [], internetGateway: UNKNOWN, addresses: new Map() },
      findings: [],
    }),

  async observe(observed, { cloud }) {
    const { modelContext, inventory, machines } = observed;
    const [access, tagFindings, { workloads, notices: unread }] = await Promise.all([
      lookUpAccess(modelContext, inventory, cloud),
      checkSecurityGroupTags(modelContext, cloud),
      // A preview loads this planner, and must not load the SDK that signs the token.
      import('./workloads.js').then(({ observeWorkloads }) => observeWorkloads(observed, cloud)),
    ]);
    const notices = throwOnErrors([
      ...access.findings,
      ...tagFindings,
      ...checkImageVersions(modelContext, machines),
      ...modelContext.groups.flatMap((group) => [...checkTemplateZones(group)]),
      ...checkKubeletGates(modelContext.cluster.kubernetesVersion, sourceManifests(modelContext)),
    ]);
    const facts: EksFacts = { ...modelContext.facts, ...access.facts, workloads };
    return {
      ...observed,
      modelContext: { ...modelContext, facts },
      notices: [...observed.notices, ...notices, ...unread],
    };
  },

  preview: (wanted) => ({
    modelContext: {
      ...wanted,
      facts: { ...wanted.facts, ...previewAccess(wanted), workloads: buildWorkloadFacts(wanted, () => UNKNOWN) },
    },
    notices: [],
  }),

  model: modelEksCluster,
  permissions: nodePermissions,
  managedPolicies: listManagedPolicies,
  explain: listControlPlaneChanges,
  notices: (plan, modelContext) => [...controlPlaneNotices(plan, modelContext), ...setupNotices(plan, modelContext)],
  noticesAfter: () => [],
};
