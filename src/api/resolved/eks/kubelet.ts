import {
  IMAGE_GC_DEFAULTS,
  type KubeletSettings,
  resolveShutdownPeriods,
  shutsDownGracefully,
} from '../../settings/kubelet.js';
import type { ResolvedGroup } from '../group.js';

type Group = Pick<ResolvedGroup, 'statedKubelet' | 'hibernates'>;

/** Those of nodeadm's defaults that kwarm's checks and estimates read. */
const NODEADM = {
  evictionHard: { 'memory.available': '100Mi', 'nodefs.available': '10%', 'nodefs.inodesFree': '5%' },
  kubeReserved: { 'ephemeral-storage': '1Gi' },
  protectKernelDefaults: true,
};

/** nodeadm's, from Kubernetes 1.34. */
const SHUTDOWN_PERIOD = '150s';

/** A pull over kubelet's limits is not queued: it fails and backs off, as when a new node starts all its pods at once. */
const PULL_LIMITS = { registryPullQPS: 50, registryBurst: 100 };

/** What kwarm gives nodeadm as `kubelet.config`. kubelet lays it over nodeadm's own file, and merges maps by key. */
export function resolveKubeletOverrides({ statedKubelet: stated, hibernates }: Group): Partial<KubeletSettings> {
  const period = stated.shutdownGracePeriod ?? stated.shutdownGracePeriodCriticalPods;
  const keepsPeriods = period === undefined && shutsDownGracefully(stated.featureGates);
  return {
    ...PULL_LIMITS,
    // Hibernation needs swap.
    ...(hibernates && { failSwapOn: false }),
    ...stated,
    // One of nodeadm's periods may not fit beside a stated one.
    ...(!keepsPeriods && resolveShutdownPeriods(stated, SHUTDOWN_PERIOD)),
  };
}

/** What kubelet then runs with, bar what depends on the machine or the release. */
export function withNodeadmDefaults(group: Group): KubeletSettings {
  const overrides = resolveKubeletOverrides(group);
  return {
    ...IMAGE_GC_DEFAULTS,
    ...NODEADM,
    ...overrides,
    evictionHard: { ...NODEADM.evictionHard, ...overrides.evictionHard },
    kubeReserved: { ...NODEADM.kubeReserved, ...overrides.kubeReserved },
  };
}
