import { DURATION } from '../values/duration.js';
import { NO_EFFECT, OWN_SERVING_CERTIFICATE, OWN_WIRING } from './advice.js';
import { duration } from './amounts.js';
import { switches } from './component-field.js';
import { choice, flag, integer, list, matching, optional, section, text } from './field.js';
import { absolutePath } from './machine.js';

const IPV4_LIST = /^(?:(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(?:\.(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)){3}(?:,(?!$)|$))+$/;
const SIGNAL = '((memory|pid)\\.available|(nodefs|imagefs|containerfs)\\.(available|inodesFree))';
const QUANTITY = '\\d+(\\.\\d+)?(m|k|[MGTPE]|[KMGTPE]i)?';

const commaSeparated = (item: string) => new RegExp(`^${item}(,${item})*$`);
const quantity = matching(new RegExp(`^${QUANTITY}$`), 'a quantity in quotes, such as "100m" or "1Gi"');
const thresholds = matching(
  commaSeparated(`${SIGNAL}<(\\d+(\\.\\d+)?%|${QUANTITY})`),
  'thresholds such as memory.available<100Mi,nodefs.available<10%',
);
const reserved = section({
  cpu: optional(quantity, 'Processor time.'),
  memory: optional(quantity, 'Memory.'),
  'ephemeral-storage': optional(quantity, "Room on kubelet's volume."),
  pid: optional(quantity, 'Process ids.'),
});

const NEEDS_TOKEN = "without it, whatever calls kubelet's API needs a token and a role for nodes/metrics or the like";

export const Kubelet = section(
  {
    anonymousAuth: optional(choice([false], [['true', NEEDS_TOKEN]]), 'Always off.'),
    authenticationTokenWebhook: optional(choice([true]), 'Always on.'),
    authorizationMode: optional(choice(['Webhook'], [['AlwaysAllow', NEEDS_TOKEN]]), 'Always `Webhook`.'),
    cgroupDriver: optional(
      choice(['systemd'], [['cgroupfs', "use systemd, which changes only the names of pods' cgroups"]]),
      'Always `systemd`.',
    ),
    readOnlyPort: optional(integer(0, 65_535), 'A port that needs no authentication. Default 0, which is none.'),
    maxPods: optional(integer(1), 'Default 110, or fewer where the node has fewer addresses for pods.'),
    podPidsLimit: optional(integer(-1), 'The most processes in a pod. Default: no limit.'),
    kubeReserved: optional(reserved, 'Kept for kubelet and containerd. Default: 80m, and 256 MiB plus 2% of memory.'),
    systemReserved: optional(reserved, 'Kept for the operating system. Default: none.'),
    evictionHard: optional(
      thresholds,
      'When pods are evicted at once. Signals that it leaves out keep their defaults; `<0%` turns one off.',
    ),
    evictionSoft: optional(thresholds, 'When pods are evicted after a grace period.'),
    evictionSoftGracePeriod: optional(
      matching(commaSeparated(`${SIGNAL}=${DURATION}`), 'periods such as memory.available=30s'),
      'One for each threshold in `evictionSoft`.',
    ),
    evictionMaxPodGracePeriod: optional(integer(0), 'Seconds that a softly evicted pod has to end.'),
    imageGCHighThresholdPercent: optional(integer(0, 100), 'Disk use at which unused images go. Default 85.'),
    imageGCLowThresholdPercent: optional(integer(0, 100), 'Disk use at which that stops. Default 80.'),
    imageMinimumGCAge: optional(duration, 'How long an unused image is spared. Default 2m.'),
    imageMaximumGCAge: optional(duration, 'How long an unused image may stay. Default: no limit.'),
    serializeImagePulls: optional(flag, 'Whether to pull one image at a time. Default false.'),
    maxParallelImagePulls: optional(integer(1), 'Default: no limit.'),
    registryPullQPS: optional(integer(0), 'Pulls a second. Default 50.'),
    registryBurst: optional(integer(0), 'Pulls in a burst. Default 100.'),
    containerLogMaxSize: optional(quantity, "The size at which a container's log is rotated. Default 10Mi."),
    containerLogMaxFiles: optional(integer(2), 'Default 5.'),
    cpuCFSQuota: optional(flag, 'Whether CPU limits are enforced. Default true.'),
    cpuManagerPolicy: optional(choice(['none', 'static']), 'Default `none`.'),
    topologyManagerPolicy: optional(
      choice(['none', 'best-effort', 'restricted', 'single-numa-node']),
      'Default `none`.',
    ),
    shutdownGracePeriod: optional(duration, 'How long a shutdown waits for pods. Default 30s; 0s is off.'),
    shutdownGracePeriodCriticalPods: optional(
      duration,
      'The part of that which is for critical pods. Default: a third.',
    ),
    runtimeRequestTimeout: optional(duration, 'Default 2m.'),
    allowedUnsafeSysctls: optional(list(text), 'Unsafe sysctls that pods may set.'),
    seccompDefault: optional(flag, 'Whether pods get the `RuntimeDefault` seccomp profile. Default false.'),
    failSwapOn: optional(flag, 'Whether kubelet refuses to run with swap. Default false: hibernation needs swap.'),
    tlsCipherSuites: optional(list(text), "For kubelet's server."),
    tlsMinVersion: optional(choice(['VersionTLS12', 'VersionTLS13']), "For kubelet's server."),
    featureGates: optional(switches, "kubelet's feature gates."),
    logLevel: optional(integer(0, 10), 'Default 0.'),
    logFormat: optional(choice(['text', 'json']), 'Default `text`.'),
    authenticationTokenWebhookCacheTtl: optional(duration, "How long a token's review is kept. Default 2m."),
    clusterDNS: optional(
      matching(IPV4_LIST, 'IPv4 addresses, with commas'),
      "Pods' resolvers. Default: node-local DNS if it is on, else CoreDNS.",
    ),
    resolvConf: optional(matching(/^(\/.+)?$/, 'an absolute path, or ""'), "The basis of pods' resolv.conf."),
    enableDebuggingHandlers: optional(flag, 'Whether logs, exec and port-forward work. Default true.'),
    eventQPS: optional(integer(0), 'Events a second. Default 50; 0 is no limit.'),
    eventRecordQPS: optional(integer(0), 'The same as `eventQPS`, over which it wins.'),
    eventBurst: optional(integer(0), 'Events in a burst. Default 100.'),
    kubeAPIQPS: optional(integer(0), 'Requests a second to the API. Default 50.'),
    evictionMinimumReclaim: optional(
      matching(commaSeparated(`${SIGNAL}=(\\d+(\\.\\d+)?%|${QUANTITY})`), 'amounts such as nodefs.available=1Gi'),
      'How far past a threshold an eviction goes.',
    ),
    evictionPressureTransitionPeriod: optional(duration, 'How long pressure is reported after it ends. Default 5m.'),
    hairpinMode: optional(choice(['promiscuous-bridge', 'hairpin-veth', 'none']), 'Default `promiscuous-bridge`.'),
    kernelMemcgNotification: optional(flag, 'Whether the kernel reports memory thresholds. Default false.'),
    memorySwapBehavior: optional(choice(['NoSwap', 'LimitedSwap']), 'Whether pods may swap. Default `NoSwap`.'),
    nodeLeaseDurationSeconds: optional(integer(1), 'Default 40.'),
    nodeStatusUpdateFrequency: optional(duration, 'Default 10s.'),
    protectKernelDefaults: optional(flag, 'Keeps kubelet from setting sysctls; the agent sets those that it expects.'),
    streamingConnectionIdleTimeout: optional(duration, 'Default 4h.'),
    volumePluginDirectory: optional(absolutePath, 'Where FlexVolume drivers are.'),
    volumeStatsAggPeriod: optional(duration, "How often volumes' use is measured. Default 1m."),
  },
  {
    lacks: [
      [
        `cgroupRoot enforceNodeAllocatable experimentalAllocatableIgnoreEviction kubeReservedCgroup kubeletCgroups
         runtimeCgroups systemCgroups systemReservedCgroup`,
        "without it reservations limit only the pods, in kubelet's usual cgroups; size them with kubeReserved and systemReserved",
      ],
      ['clusterDomain', 'without it pods search cluster.local; set spec.clusterDNSDomain'],
      [
        'cpuCFSQuotaPeriod crashLoopBackOffMaxContainerRestartPeriod housekeepingInterval',
        'without it kubelet keeps its own timing, which kwarm has no field for; remove it if that will do',
      ],
      ['experimentalAllowedUnsafeSysctls', 'without it pods may not set those; use allowedUnsafeSysctls'],
      ['hostnameOverride', "without it Nodes are named by their instances' ids; select them by label"],
      ['nodeLabels taints', "without it Nodes lack them; move it to each InstanceGroup's spec"],
      ['podInfraContainerImage', "without it pods get upstream's pause image; use containerd.sandboxImage"],
      ['podManifestPath', 'without it static pods come from /etc/kubernetes/manifests; put them there with fileAssets'],
      ['rootDir', "without it kubelet's data is in /var/lib/kubelet; mount a volume there with volumeMounts"],
      ['tlsCertFile tlsPrivateKeyFile', OWN_SERVING_CERTIFICATE],
      [
        `bootstrapKubeconfig clientCaFile cloudProvider kubeconfigPath podCIDR registerNode registerSchedulable
         rotateCertificates`,
        OWN_WIRING,
      ],
      [
        `allowPrivileged apiServers babysitDaemons configureCbr0 dockerDisableSharedPID
         enableCadvisorJsonEndpoints enableCustomMetrics imagePullProgressDeadline networkPluginMTU
         networkPluginName nonMasqueradeCIDR nvidiaGPUs reconcileCIDR requireKubeconfig seccompProfileRoot`,
        NO_EFFECT,
      ],
    ],
  },
);
