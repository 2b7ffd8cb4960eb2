import { fieldError, type Finding, fieldNotice } from '../../finding.js';
import type { Cluster } from '../../manifest.js';
import { suggest } from '../../reading/suggest.js';
import { getKubernetesVersion, parseMinorVersion } from '../../settings/cluster.js';
import { ADMISSION_LISTS } from '../../settings/components.js';

/** The admission plugins of Kubernetes 1.32. */
const PLUGINS = `AlwaysAdmit AlwaysDeny AlwaysPullImages CertificateApproval CertificateSigning
  CertificateSubjectRestriction ClusterTrustBundleAttest DefaultIngressClass DefaultStorageClass
  DefaultTolerationSeconds DenyServiceExternalIPs EventRateLimit ExtendedResourceToleration ImagePolicyWebhook
  LimitPodHardAntiAffinityTopology LimitRanger MutatingAdmissionPolicy MutatingAdmissionWebhook NamespaceAutoProvision
  NamespaceExists NamespaceLifecycle NodeRestriction OwnerReferencesPermissionEnforcement PersistentVolumeClaimResize
  PodNodeSelector PodSecurity PodTolerationRestriction Priority ResourceQuota RuntimeClass ServiceAccount
  StorageObjectInUseProtection TaintNodesByCondition ValidatingAdmissionPolicy ValidatingAdmissionWebhook`.split(/\s+/);

const REMOVED = [
  'DenyEscalatingExec',
  'Initializers',
  'PersistentVolumeLabel',
  'PodPreset',
  'PodSecurityPolicy',
  'SecurityContextDeny',
];
const REQUIRED_PLUGINS = ['NodeRestriction', 'ServiceAccount'];
const NEED_CONFIG_FILE = ['EventRateLimit', 'ImagePolicyWebhook'];
const LAST_FULLY_KNOWN = 34;

/** The API server does not start with a plugin that it does not know, not even to disable it. */
export function* checkAdmission(cluster: Cluster): Generator<Finding> {
  const { kubeAPIServer: settings = {} } = cluster.spec;
  const minor = parseMinorVersion(getKubernetesVersion(cluster));
  const known = minor >= 33 ? [...PLUGINS, 'PodTopologyLabels'] : PLUGINS;
  const enabled = ADMISSION_LISTS.flatMap((field) => settings[field] ?? []);
  for (const field of [...ADMISSION_LISTS, 'disableAdmissionPlugins'] as const) {
    for (const [index, name] of (settings[field] ?? []).entries()) {
      const path = ['kubeAPIServer', field, index];
      if (REMOVED.includes(name)) {
        yield fieldError(
          cluster,
          path,
          `Kubernetes no longer has ${name}, and what it did is lost; remove it, and for rules on pods use Pod Security Admission`,
        );
      } else if (!known.includes(name)) {
        const likely = suggest(name, known);
        const remedy = likely ? `did you mean "${likely}"?` : 'check its name';
        yield minor <= LAST_FULLY_KNOWN
          ? fieldError(cluster, path, `Kubernetes 1.${minor} has no plugin ${name}; ${remedy}`)
          : fieldNotice(
              cluster,
              path,
              `kwarm does not know ${name}, and an API server that does not will not start; ${remedy}`,
            );
      } else if (field !== 'disableAdmissionPlugins') {
        if (NEED_CONFIG_FILE.includes(name) && !settings.admissionControlConfigFile)
          yield fieldError(cluster, path, `${name} needs an admissionControlConfigFile`);
      } else if (REQUIRED_PLUGINS.includes(name)) {
        yield fieldError(cluster, path, `kwarm relies on ${name}; remove it from this list`);
      } else if (enabled.includes(name)) yield fieldError(cluster, path, `${name} is enabled too; remove one`);
    }
  }
}
