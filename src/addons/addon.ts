import type { AddonRelease } from '../api/formats/addon-document.js';
import type { EgressProxyConfig } from '../api/formats/egress-proxy-config.js';
import type { NodePods } from '../api/formats/spare-nodes.js';
import type { Finding, Path } from '../api/finding.js';
import type { KubeadmCluster } from '../api/resolved/kubeadm/cluster.js';
import type { ResolvedManifests } from '../api/resolved/resolve.js';
import type { Role } from '../api/settings/group.js';
import type { PolicyScope, Statement } from '../api/statements.js';
import type { Chart } from './charts.js';

/**
 * All that kwarm knows of one add-on in one cluster. Its file exports a function from the cluster to this, or to
 * undefined where it is off, and `list.ts` names that function. It also runs on manifests that fail their checks.
 */
export interface Addon {
  /** Of its Helm release. */
  name: string;
  /** Created if it is missing. Default `kube-system`. */
  namespace?: string;
  /** Absent where upstream has none. The release is then made of its `objects` alone. */
  chart?: Chart;
  /** Every image that it runs, also those that an operator starts. */
  images: AddonImage[];
  /** The add-ons that must be serving before this one is installed, by name. One that is off is passed over. */
  needs?: string[];
  /** The IP protocols, besides TCP, UDP and ICMP, that it sends between nodes, by number. */
  protocols?: number[];
  /** Its pods, besides DaemonSets', that may run on a spare node without taking it. */
  guests?: NodePods[];
  configure(context: ReleaseContext): ReleaseSettings;
  /** What it may do in AWS, by the role whose credentials it uses: its instance's, or its ServiceAccount's. */
  permissions?(context: AddonContext): Partial<Record<Role | 'ServiceAccount', Statement[]>>;
  /** The name of a ServiceAccount in its namespace that gets a role of its own. */
  serviceAccount?: string;
  /** Its permissions are in the role's inline policy, which is nearly full. Otherwise they get a managed policy. */
  hasInlinePolicy?: boolean;
  /** The rules that its schema cannot express. */
  check?(manifests: ResolvedManifests<KubeadmCluster>): Iterable<Finding>;
}

export interface AddonImage {
  /** Canonical. */
  name: string;
  /** Where a DaemonSet runs it, and pools therefore pull it while they warm. */
  runsOn?: 'everyNode' | 'gpuNodes';
  /** The Cluster's field that decides the name, if it is set. */
  field?: Path;
}

export interface AddonContext extends ResolvedManifests<KubeadmCluster> {
  facts: PolicyScope['facts'];
}

/** Before the first apply, its addresses and ids read `(known after apply)`. */
export interface ReleaseContext extends AddonContext {
  /** An image's download name. */
  image: (canonical: string) => string;
  /** The API's address, for what must start before Services work. */
  api: { host: string; port: string };
  readVpcId: () => string;
  /** The ARN of the role that kwarm makes for a ServiceAccount. */
  getRoleArn: (account: { name: string; namespace: string }) => string;
  proxy: EgressProxyConfig | undefined;
}

export type ReleaseSettings = Omit<AddonRelease, 'name' | 'namespace' | 'builtIn' | 'chart' | 'needs'>;

/** `field` is kept only where the manifest has given it a `value`. */
export function namedBy(field: Path, value: string | undefined): Pick<AddonImage, 'field'> {
  return value === undefined ? {} : { field };
}

/** The entry for the cluster's minor release of Kubernetes, or else for the nearest one before it, or else the first. */
export function pickByMinor<T>({ kubernetesVersion }: KubeadmCluster, entries: Record<`1.${number}`, T>): T {
  const minor = (version: string): number => Number(version.split('.')[1]);
  return Object.entries(entries).reduce((picked, next) =>
    minor(next[0]) <= minor(kubernetesVersion) ? next : picked,
  )[1];
}
