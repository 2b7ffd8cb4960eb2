import { useOwnPlugin } from './advice.js';
import { quantity } from './amounts.js';
import { choice, flag, ignored, integer, list, matching, optional, required, section, text } from './field.js';

const EtcdMember = section({
  instanceGroup: required(text, 'The control-plane group whose instance runs this member.'),
  name: optional(text, "Tagged on the volume as `kwarm/etcd-member-name`. Members go by their groups' names."),
  volumeSize: optional(integer(1, 16_384), 'In GiB. It can grow, but not shrink. Default 20.'),
  volumeType: optional(choice(['gp3', 'gp2', 'io1', 'io2']), 'Default `gp3`.'),
  volumeIops: optional(integer(100, 256_000), 'Default 3000 for `gp3`, and 100 for `io1` and `io2`.'),
  volumeThroughput: optional(integer(125, 2000), 'In MiB/s, for `gp3`. Default 125.'),
  encryptedVolume: optional(
    flag,
    'Default true. An account that encrypts by default overrides false. A volume cannot be encrypted later.',
  ),
  kmsKeyId: optional(text, "The key for a new volume. Default: the account's key for EBS."),
});

const NO_MANAGER = 'kwarm runs etcd without etcd-manager';

const Variable = section({ name: required(text, 'The variable.'), value: required(text, 'Its value.') });

const Manager = section(
  {
    backupInterval: optional(
      matching(/^(?=\d)(\d+h)?(\d+m)?(\d+s)?$/, 'a duration, such as 15m or 1h30m'),
      'The time between snapshots. Default `15m`.',
    ),
    backupRetentionDays: optional(integer(1), 'For how long a daily snapshot is kept. Default 90.'),
    discoveryPollInterval: ignored(text, NO_MANAGER),
    logLevel: ignored(integer(0), NO_MANAGER),
    image: ignored(text, NO_MANAGER),
    listenMetricsURLs: optional(list(text), 'Where etcd serves /metrics, such as `http://0.0.0.0:8081`.'),
    env: optional(list(Variable), 'Tuning for etcd, such as `ETCD_QUOTA_BACKEND_BYTES`.'),
  },
  {
    lacks: [
      ['listenClientHTTPURLs', 'without it etcd serves HTTP and gRPC on one port; for metrics, use listenMetricsURLs'],
    ],
  },
);

const Backups = section({
  backupStore: optional(text, "It must be in `configBase`'s bucket."),
  image: optional(text, `Ignored: ${NO_MANAGER}.`),
});

export const EtcdCluster = section(
  {
    name: required(
      choice(
        ['main', 'events', 'leases'],
        [['cilium', useOwnPlugin('without it Cilium keeps its state in the Kubernetes API')]],
      ),
      'Only `main` is made; it holds everything.',
    ),
    etcdMembers: optional(list(EtcdMember), "The members' volumes. A group that is left out gets the defaults."),
    manager: optional(Manager, 'Snapshots, metrics and tuning.'),
    backups: optional(Backups, 'Ignored: snapshots go under `configBase`.'),
    cpuRequest: optional(quantity, "etcd's CPU request. Default `100m`."),
    memoryRequest: optional(quantity, "etcd's memory request. Default `100Mi`."),
    version: ignored(text, 'etcd has the version that goes with the Kubernetes release'),
    image: ignored(text, 'etcd has the image that goes with the Kubernetes release, from the mirror if there is one'),
    provider: ignored(text, NO_MANAGER),
    enableEtcdTLS: ignored(flag, 'etcd always uses TLS'),
    enableTLSAuth: ignored(flag, 'etcd always asks for a client certificate'),
  },
  {
    lacks: [
      [
        'heartbeatInterval leaderElectionTimeout',
        'without it etcd keeps its own timing; set ETCD_HEARTBEAT_INTERVAL and ETCD_ELECTION_TIMEOUT in manager.env',
      ],
    ],
  },
);
