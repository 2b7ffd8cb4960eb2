import { fieldError } from '../../../api/finding.js';
import type { AddonDocument } from '../../../api/formats/addon-document.js';
import { throwOnErrors } from '../../../api/reading/document.js';
import { describePodNetwork, type KubeadmCluster } from '../../../api/resolved/kubeadm/cluster.js';
import { autoscalingGroup } from '../../../aws/autoscaling/group.js';
import type { Inventory } from '../../../engine/resource.js';
import { findPublishedAddons } from '../helm-releases.js';

const WAY_OVER =
  'put that back, or create a new cluster beside it, with another name and configBase, and move the workloads there';

/** Add-ons change at once and nodes only as they are replaced, so pods would lose their network in between. */
export function rejectNetworkChange(cluster: KubeadmCluster, inventory: Inventory): void {
  if (!inventory.get(autoscalingGroup.kind)?.length) return;
  const live = findPublishedAddons(inventory)?.network;
  if (live) validateNetworkChange(live, cluster);
}

/** The same refusal between two sets of manifests. */
export function rejectNetworkChangeOffline(applied: KubeadmCluster, cluster: KubeadmCluster): void {
  validateNetworkChange(describePodNetwork(applied), cluster);
}

function validateNetworkChange(live: AddonDocument['network'], cluster: KubeadmCluster): void {
  const wanted = describePodNetwork(cluster);
  const refuse = (field: string, message: string) => throwOnErrors([fieldError(cluster.manifest, field, message)]);
  if (live.plugin !== wanted.plugin)
    refuse('networking', `the cluster runs on ${live.plugin}, and its pods would not survive a change; ${WAY_OVER}`);
  if (live.encapsulation !== wanted.encapsulation) {
    const message = `the cluster was made with the encapsulation ${live.encapsulation ?? ''}, which Calico's operator cannot change to ${wanted.encapsulation ?? ''}`;
    refuse('networking.calico', `${message}; ${WAY_OVER}`);
  }
  if (live.plugin === 'calico' && live.servesServices !== wanted.servesServices) {
    const message = `the cluster was made with this ${live.servesServices ? 'on' : 'off'}, and Services would fail while Calico and kube-proxy changed places`;
    refuse('networking.calico.bpfEnabled', `${message}; ${WAY_OVER}`);
  }
  if (live.servesServices && !wanted.servesServices) {
    const message =
      "Cilium serves this cluster's Services, which would stop before kube-proxy took over; set this to true";
    refuse('networking.cilium.enableNodePort', message);
  }
}
