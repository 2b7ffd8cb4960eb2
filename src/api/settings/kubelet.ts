import type { Cluster, InstanceGroup } from '../manifest.js';
import { parseSeconds } from '../values/duration.js';
import { dropPermanentGates } from './feature-gate-history.js';
import { isControlPlane } from './group.js';

/** kubelet's own. */
export const IMAGE_GC_DEFAULTS = { imageGCHighThresholdPercent: 85, imageGCLowThresholdPercent: 80 };

/** kubelet sets these itself, unless `protectKernelDefaults` makes it demand them. */
export const KUBELET_SYSCTLS: string[] = [
  'kernel.keys.root_maxbytes=25000000',
  'kernel.keys.root_maxkeys=1000000',
  'kernel.panic=10',
  'kernel.panic_on_oops=1',
  'vm.overcommit_memory=1',
  'vm.panic_on_oom=0',
];

type Fields = NonNullable<Cluster['spec']['kubelet']>;
type SignalList = 'evictionHard' | 'evictionMinimumReclaim' | 'evictionSoft' | 'evictionSoftGracePeriod';
type Reshaped =
  | SignalList
  | 'authenticationTokenWebhookCacheTtl'
  | 'clusterDNS'
  | 'eventQPS'
  | 'featureGates'
  | 'logFormat'
  | 'logLevel'
  | 'memorySwapBehavior'
  | 'volumePluginDirectory';
type Fixed = 'anonymousAuth' | 'authenticationTokenWebhook' | 'authorizationMode' | 'cgroupDriver';

/** Fields of a KubeletConfiguration. Most have the same name and shape as in a manifest. */
export interface KubeletSettings extends Omit<Fields, Reshaped | Fixed> {
  imageGCHighThresholdPercent: number;
  imageGCLowThresholdPercent: number;
  /** By signal, such as `{ 'nodefs.available': '10%' }`. */
  evictionHard: Record<string, string>;
  evictionSoft?: Record<string, string>;
  evictionSoftGracePeriod?: Record<string, string>;
  evictionMinimumReclaim?: Record<string, string>;
  featureGates?: Record<string, boolean>;
  logging?: { verbosity?: number; format?: string };
  authentication?: { webhook: { cacheTTL: string } };
  clusterDNS?: string[];
  memorySwap?: { swapBehavior: string };
  volumePluginDir?: string;
}

export interface KubeletLayer {
  manifest: Cluster | InstanceGroup;
  field: 'kubelet' | 'masterKubelet';
}

/** The sections that apply to a group, each winning over those before it. */
export function listKubeletLayers(cluster: Cluster, group: InstanceGroup): (KubeletLayer & { fields: Fields })[] {
  const master = isControlPlane(group) ? cluster.spec.masterKubelet : undefined;
  return [
    { manifest: cluster, field: 'kubelet', fields: cluster.spec.kubelet ?? {} },
    { manifest: cluster, field: 'masterKubelet', fields: master ?? {} },
    { manifest: group, field: 'kubelet', fields: group.spec.kubelet ?? {} },
  ];
}

/** Merges the group's kubelet sections, and adds no default. A field that none of them states is absent. */
export function mergeKubeletSections(cluster: Cluster, group: InstanceGroup): Partial<KubeletSettings> {
  const all = listKubeletLayers(cluster, group)
    .map(({ fields }) => fields)
    .reduce(overlay, {});
  const { anonymousAuth, authenticationTokenWebhook, authorizationMode, cgroupDriver, ...open } =
    dropPermanentGates(all);
  const { authenticationTokenWebhookCacheTtl: cacheTTL, logLevel: verbosity, logFormat: format, ...rest } = open;
  const { eventQPS, memorySwapBehavior: swapBehavior, volumePluginDirectory, featureGates: gates, ...fields } = rest;
  const settings: Partial<KubeletSettings> = {
    ...fields,
    evictionHard: parseSignalList(fields.evictionHard),
    evictionSoft: parseSignalList(fields.evictionSoft),
    evictionSoftGracePeriod: parseSignalList(fields.evictionSoftGracePeriod),
    evictionMinimumReclaim: parseSignalList(fields.evictionMinimumReclaim),
    featureGates: gates && Object.fromEntries(Object.entries(gates).map(([name, on]) => [name, String(on) === 'true'])),
    logging: (verbosity ?? format) === undefined ? undefined : { verbosity, format },
    authentication: cacheTTL ? { webhook: { cacheTTL } } : undefined,
    clusterDNS: fields.clusterDNS?.split(','),
    memorySwap: swapBehavior && { swapBehavior },
    volumePluginDir: volumePluginDirectory,
  };
  return Object.fromEntries(Object.entries<unknown>(settings).filter(([, value]) => value !== undefined));
}

/** Both grace periods, since kubelet refuses a critical one that is longer than the whole. */
export function resolveShutdownPeriods(
  stated: Partial<KubeletSettings>,
  defaultPeriod: string,
): Pick<KubeletSettings, 'shutdownGracePeriod' | 'shutdownGracePeriodCriticalPods'> {
  const {
    shutdownGracePeriod = shutsDownGracefully(stated.featureGates) ? defaultPeriod : '0s',
    shutdownGracePeriodCriticalPods = `${Math.floor(parseSeconds(shutdownGracePeriod) / 3)}s`,
  } = stated;
  return { shutdownGracePeriod, shutdownGracePeriodCriticalPods };
}

/** Whether these gates leave kubelet's graceful shutdown on, without which it refuses a grace period. */
export function shutsDownGracefully(gates: Record<string, boolean> = {}): boolean {
  return gates.GracefulNodeShutdown ?? gates.AllBeta ?? true;
}

/** Maps are joined key by key, and lists of signals signal by signal, where the last of a signal counts. */
function overlay(base: Fields, override: Fields): Fields {
  const joined = (field: SignalList): string => [base[field], override[field]].filter(Boolean).join();
  return {
    ...base,
    ...override,
    eventRecordQPS: override.eventRecordQPS ?? override.eventQPS ?? base.eventRecordQPS,
    evictionHard: joined('evictionHard'),
    evictionSoft: joined('evictionSoft'),
    evictionSoftGracePeriod: joined('evictionSoftGracePeriod'),
    evictionMinimumReclaim: joined('evictionMinimumReclaim'),
    featureGates: mergeMaps(base.featureGates, override.featureGates),
    kubeReserved: mergeMaps(base.kubeReserved, override.kubeReserved),
    systemReserved: mergeMaps(base.systemReserved, override.systemReserved),
  };
}

function mergeMaps<T extends object>(base: T | undefined, override: T | undefined): T | undefined {
  return base && override ? { ...base, ...override } : (override ?? base);
}

function parseSignalList(text?: string): Record<string, string> | undefined {
  if (!text) return undefined;
  const entries = text.split(',').map((pair) => pair.split(/[<=]/));
  return Object.fromEntries(entries.map(([signal = '', value = '']) => [signal, value]));
}
