import { NO_EFFECT, OWN_IMAGE, OWN_SERVING_CERTIFICATE, OWN_WIRING } from './advice.js';
import { duration } from './amounts.js';
import {
  decimal,
  removedField,
  flagField,
  resourceFields,
  serverFields,
  switches,
  tlsFields,
} from './component-field.js';
import { choice, flag, ignored, integer, list, matching, optional, section, text } from './field.js';

const LeaderElection = section(
  {
    leaderElect: optional(choice([true]), 'Always on.'),
    leaderElectLeaseDuration: flagField('leader-elect-lease-duration', duration),
    leaderElectRenewDeadlineDuration: flagField('leader-elect-renew-deadline', duration),
    leaderElectRetryPeriod: flagField('leader-elect-retry-period', duration),
    leaderElectResourceLock: optional(choice(['leases']), 'Always `leases`.'),
  },
  {
    lacks: [
      [
        'leaderElectResourceName leaderElectResourceNamespace',
        "without it the Lease has Kubernetes's usual name in kube-system; point whatever watches it there",
      ],
    ],
  },
);

/** The controller manager and the scheduler are both API clients with leader election. */
const clientFields = {
  ...serverFields,
  kubeAPIQPS: flagField('kube-api-qps', decimal),
  kubeAPIBurst: flagField('kube-api-burst', integer(1)),
  authorizationAlwaysAllowPaths: flagField(
    'authorization-always-allow-paths',
    list(matching(/^\/[\w./-]*\*?$/, 'a path, such as /metrics')),
    'The health checks are always among them.',
  ),
  leaderElection: optional(LeaderElection, 'How its replicas elect a leader.'),
};

const workers = (name: string) => flagField(`concurrent-${name}-syncs`, integer(1));
const autoscaling = (name: string) => flagField(`horizontal-pod-autoscaler-${name}`, duration);

const clusterCIDR = optional(text, "Ignored. It must be the pods' range: `podCIDR`, or the VPC's under the VPC CNI.");

export const KubeControllerManager = section(
  {
    ...clientFields,
    ...tlsFields,
    controllers: flagField(
      'controllers',
      list(matching(/^(\*|-?[a-z][a-z-]*)$/, "*, a controller's name, or - and a name")),
    ),
    nodeCIDRMaskSize: flagField(
      'node-cidr-mask-size',
      integer(16, 28),
      "The size of each node's pod range. Default 24. It cannot change.",
    ),
    allocateNodeCIDRs: optional(choice([true]), 'Always on.'),
    useServiceAccountCredentials: optional(choice([true]), 'Always on.'),
    nodeMonitorPeriod: flagField('node-monitor-period', duration),
    nodeMonitorGracePeriod: flagField('node-monitor-grace-period', duration),
    terminatedPodGCThreshold: flagField('terminated-pod-gc-threshold', integer(0)),
    attachDetachReconcileSyncPeriod: flagField('attach-detach-reconcile-sync-period', duration),
    disableAttachDetachReconcileSync: flagField('disable-attach-detach-reconcile-sync', flag),
    horizontalPodAutoscalerSyncPeriod: autoscaling('sync-period'),
    horizontalPodAutoscalerDownscaleStabilization: autoscaling('downscale-stabilization'),
    horizontalPodAutoscalerInitialReadinessDelay: autoscaling('initial-readiness-delay'),
    horizontalPodAutoscalerCpuInitializationPeriod: autoscaling('cpu-initialization-period'),
    horizontalPodAutoscalerTolerance: flagField('horizontal-pod-autoscaler-tolerance', decimal),
    // The capital, and the misspelling below, are kOps's.
    ClusterSigningDuration: flagField('cluster-signing-duration', duration),
    concurrentHorizontalPodAustoscalerSyncs: workers('horizontal-pod-autoscaler'),
    concurrentDeploymentSyncs: workers('deployment'),
    concurrentEndpointSyncs: workers('endpoint'),
    concurrentJobSyncs: workers('job'),
    concurrentNamespaceSyncs: workers('namespace'),
    concurrentRcSyncs: workers('rc'),
    concurrentReplicasetSyncs: workers('replicaset'),
    concurrentResourceQuotaSyncs: workers('resource-quota'),
    concurrentServiceaccountTokenSyncs: workers('serviceaccount-token'),
    concurrentServiceSyncs: ignored(integer(1), 'load balancers are the work of the cloud controller'),
    endpointUpdatesBatchPeriod: flagField('endpoint-updates-batch-period', duration),
    endpointSliceUpdatesBatchPeriod: flagField('endpointslice-updates-batch-period', duration),
    minResyncPeriod: flagField('min-resync-period', duration),
    clusterCIDR,
    horizontalPodAutoscalerDownscaleDelay: removedField(text),
    horizontalPodAutoscalerUpscaleDelay: removedField(text),
    horizontalPodAutoscalerUseRestClients: removedField(flag),
  },
  {
    lacks: [
      ['image', OWN_IMAGE],
      ['tlsCertFile tlsPrivateKeyFile', OWN_SERVING_CERTIFICATE],
      [
        `authenticationKubeconfig authorizationKubeconfig cidrAllocatorType cloudProvider clusterName
         configureCloudRoutes enableLeaderMigration externalCloudVolumePlugin master rootCAFile
         serviceAccountPrivateKeyFile`,
        OWN_WIRING,
      ],
    ],
    instead: {
      experimentalClusterSigningDuration: 'ClusterSigningDuration',
      podEvictionTimeout: 'kubeAPIServer.defaultUnreachableTolerationSeconds',
    },
  },
);

export const KubeScheduler = section(
  {
    qps: flagField('kube-api-qps', decimal, '`kubeAPIQPS` wins over it.'),
    burst: flagField('kube-api-burst', integer(1), '`kubeAPIBurst` wins over it.'),
    ...clientFields,
  },
  {
    lacks: [
      ['image', OWN_IMAGE],
      ['tlsCertFile tlsPrivateKeyFile', OWN_SERVING_CERTIFICATE],
      [
        'maxPersistentVolumes',
        'without it a node takes as many volumes as its type does; set cloudConfig.awsEBSCSIDriver.volumeAttachLimit',
      ],
      ['usePolicyConfigMap', NO_EFFECT],
      ['authenticationKubeconfig authorizationKubeconfig master', OWN_WIRING],
    ],
  },
);

export const KubeProxy = section(
  {
    enabled: optional(flag, 'Default true.'),
    proxyMode: optional(
      choice(
        ['iptables', 'nftables'],
        [
          [
            'ipvs',
            "without it connections are spread at random, and not by IPVS's schedulers; use nftables, which also suits many Services",
          ],
          ['userspace', 'Kubernetes has dropped it; use iptables or nftables'],
        ],
      ),
      'Default `iptables`.',
    ),
    conntrackMaxPerCore: optional(integer(0), "Connections to track for each core. 0 leaves the kernel's limit alone."),
    conntrackMin: optional(integer(0), 'The least number of connections to track.'),
    metricsBindAddress: optional(
      matching(/^\d{1,3}(\.\d{1,3}){3}(:\d{1,5})?$/, 'an IPv4 address with an optional port, such as 0.0.0.0:10249'),
      'Where metrics are served. Default `127.0.0.1:10249`.',
    ),
    clusterCIDR,
    featureGates: optional(switches, "kube-proxy's feature gates."),
    logLevel: optional(integer(0, 10), 'Default 0.'),
    ...resourceFields,
  },
  {
    lacks: [
      ['image', OWN_IMAGE],
      [
        'ipvsExcludeCidrs ipvsMinSyncPeriod ipvsScheduler ipvsSyncPeriod',
        'it tunes IPVS, which kwarm does not use; for many Services, set proxyMode: nftables',
      ],
      ['bindAddress hostnameOverride master', OWN_WIRING],
    ],
  },
);
