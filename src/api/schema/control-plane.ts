import { apiNameFields } from './api-names.js';
import { KubeApiServer } from './api-server.js';
import { KubeControllerManager, KubeProxy, KubeScheduler } from './components.js';
import { EtcdCluster } from './etcd.js';
import { flag, list, optional, section } from './field.js';

// With `alwaysAllow` every pod's token would be an administrator's, and a worker could read every Secret.
const Authorization = section(
  { rbac: optional(section({}), 'Always on.') },
  {
    lacks: [
      ['alwaysAllow', 'without it callers may do only what RBAC grants; write rbac: {}, and give each workload a role'],
    ],
  },
);

export const controlPlaneFields = {
  ...apiNameFields,
  authorization: optional(Authorization, 'The API authorises with the Node and RBAC authorisers.'),
  kubeAPIServer: optional(KubeApiServer, 'The API server.'),
  kubeControllerManager: optional(KubeControllerManager, 'The controller manager.'),
  kubeScheduler: optional(KubeScheduler, 'The scheduler.'),
  kubeProxy: optional(KubeProxy, "kube-proxy. Without it, Cilium or Calico's eBPF data plane serves Services."),
  encryptionConfig: optional(
    flag,
    'Encrypt Secrets in etcd, with the keys from `kwarm create secret encryptionconfig`. Default false.',
  ),
  etcdClusters: optional(list(EtcdCluster), "etcd's volumes, resources and snapshots."),
};
