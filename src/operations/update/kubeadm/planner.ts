import { KwarmError } from '../../../api/errors.js';
import type { KubeadmFields } from '../../../api/formats/cluster-record.js';
import { AUTHORITIES_KEY } from '../../../api/names.js';
import { throwOnErrors } from '../../../api/reading/document.js';
import type { KubeadmCluster } from '../../../api/resolved/kubeadm/cluster.js';
import { sourceManifests } from '../../../api/resolved/resolve.js';
import { resolveIssuer } from '../../../api/settings/issuer.js';
import { autoscalingGroup } from '../../../aws/autoscaling/group.js';
import { keyset } from '../../../aws/s3/keyset.js';
import type { Inventory } from '../../../engine/resource.js';
import { UNKNOWN } from '../../../engine/values.js';
import type { KubeadmModelContext, KubeadmFacts } from '../../../model/kubeadm/context.js';
import { modelKubeadmCluster } from '../../../model/kubeadm/cluster.js';
import { listAddonPolicies } from '../../../model/kubeadm/iam/addon-permissions.js';
import { rolePermissions } from '../../../model/kubeadm/iam/roles.js';
import { readAuthorities } from '../../../state/authorities.js';
import type { ClusterState } from '../../../state/cluster-state.js';
import { findPublishedAddons } from '../helm-releases.js';
import type { Planner } from '../planner.js';
import { oldControllerNotices } from './controller-version.js';
import { observeEncryption, previewEncryption } from './encryption.js';
import { findLingeringCache } from './node-local-dns.js';
import { previewSubnetRanges } from './subnet-ranges.js';
import { holdForControlPlane } from './version-hold.js';
import { checkImmutableFields, recallNodeMask } from './immutable-fields.js';
import { previewIssuers, observeIssuers } from './issuer.js';
import { findStillInUse } from './still-in-use.js';
import { rejectNetworkChange, rejectNetworkChangeOffline } from './network-change.js';
import { noticesAfter, setupNotices } from './setup-notices.js';
import { lookUpNetwork } from './shared-network.js';

/** For a control plane that kwarm runs itself. */
export const kubeadmPlanner: Planner<KubeadmCluster, KubeadmModelContext, KubeadmFields> = {
  commitments: ({ region, etcd, ranges, nodeMaskSize, kubeDns, kubernetesVersion }, configBase) => ({
    region,
    configBase,
    members: etcd.members.map(({ group }) => group),
    podCIDR: ranges.podCIDR,
    nodeCIDRMaskSize: nodeMaskSize,
    serviceCIDR: ranges.serviceCIDR,
    dnsDomain: ranges.dnsDomain,
    dnsAddress: kubeDns.serverIP,
    kubernetesVersion,
  }),

  recallCommitments: recallNodeMask,
  checkCommitments: checkImmutableFields,
  describe: (manifests) => Promise.resolve(manifests),
  lookUpNetwork: ({ manifest }, cloud) => lookUpNetwork(manifest, cloud),

  async observe(observed, { state, cloud }, record) {
    const { modelContext, inventory } = observed;
    const { cluster } = modelContext;
    const [authorities, lingering] = await Promise.all([
      readAuthorities(state),
      findStillInUse(modelContext, inventory, cloud),
    ]);
    const issuers = await observeIssuers(sourceManifests(modelContext), inventory, cloud, authorities);
    const encryption = await observeEncryption(cluster, inventory, { state, cloud });
    const publishedAddons = findPublishedAddons(inventory);
    const cache = await findLingeringCache(cluster, publishedAddons?.releases ?? [], cloud);
    const facts: KubeadmFacts = {
      ...modelContext.facts,
      ...lingering,
      caCertificate: authorities?.kubernetes.certificate ?? UNKNOWN,
      issuer: resolveIssuer(cluster.manifest, issuers.facts),
      encryptionKeys: encryption.keyNames,
      publishedAddons,
      lingeringReleases: cache.releases,
    };
    const notices = [
      ...observed.notices,
      ...issuers.notices,
      ...encryption.notices,
      ...cache.notices,
      ...(await oldControllerNotices(modelContext, cloud)),
    ];
    const held = await holdForControlPlane(
      { ...observed, modelContext: { ...modelContext, facts }, notices },
      cloud,
      record.checksums,
    );
    if (!authorities) rejectNewAuthorities(facts.configBase, inventory, state);
    rejectNetworkChange(cluster, inventory);
    return held;
  },

  preview(wanted, applied) {
    if (applied) rejectNetworkChangeOffline(applied.cluster, wanted.cluster);
    const issuers = previewIssuers(applied?.cluster.manifest, sourceManifests(wanted));
    const assigned = previewSubnetRanges(wanted.cluster.manifest, applied?.cluster.manifest);
    const encryption = previewEncryption(wanted.cluster, applied?.cluster);
    const facts: KubeadmFacts = {
      ...wanted.facts,
      subnetRanges: assigned.ranges,
      lingeringReleases: [],
      lingeringRoles: [],
      lingeringOverrides: [],
      caCertificate: UNKNOWN,
      issuer: resolveIssuer(wanted.cluster.manifest, issuers.facts),
      encryptionKeys: encryption.keyNames,
      publishedAddons: undefined,
    };
    return {
      modelContext: { ...wanted, facts },
      notices: [...throwOnErrors(assigned.findings), ...issuers.notices, ...encryption.notices],
    };
  },

  model: modelKubeadmCluster,
  permissions: rolePermissions,
  addonPolicies: listAddonPolicies,
  notices: setupNotices,
  noticesAfter,
};

function rejectNewAuthorities(configBase: string, inventory: Inventory, state: ClusterState): void {
  if (![keyset, autoscalingGroup].some(({ kind }) => inventory.get(kind)?.length)) return;
  throw new KwarmError(
    `${state.store.location}/${state.key(AUTHORITIES_KEY)} is missing, and new authorities would lock every node out. ` +
      `Run \`kwarm restore state --from ${configBase}\`, or copy it from ${configBase}/${AUTHORITIES_KEY}.`,
  );
}
