import type { KubeadmCluster } from '../api/resolved/kubeadm/cluster.js';
import type { Addon } from './addon.js';
import { autoscaler } from './autoscaler/autoscaler.js';
import { calico } from './calico/calico.js';
import { certManager } from './cert-manager.js';
import { cilium } from './cilium.js';
import { cloudController } from './cloud-controller.js';
import { devicePlugin } from './device-plugin.js';
import { ebsDriver } from './ebs-driver.js';
import { loadBalancerController } from './load-balancer-controller.js';
import { metricsServer } from './metrics-server.js';
import { nodeLocalDns } from './node-local-dns.js';
import { podIdentityWebhook } from './pod-identity-webhook.js';
import { vpcCni } from './vpc-cni/vpc-cni.js';

const ADDONS: ((cluster: KubeadmCluster) => Addon | Addon[] | undefined)[] = [
  cilium,
  calico,
  vpcCni,
  cloudController,
  nodeLocalDns,
  ebsDriver,
  autoscaler,
  devicePlugin,
  certManager,
  metricsServer,
  loadBalancerController,
  podIdentityWebhook,
];

/** The add-ons that are on, the most essential first. */
export function listAddons(cluster: KubeadmCluster): Addon[] {
  return ADDONS.flatMap((describe) => describe(cluster) ?? []);
}
