import { fieldError, type Finding, fieldNotice, type Path } from '../../finding.js';
import type { Cluster } from '../../manifest.js';
import { type Cilium, resolveCilium, ciliumReplacesKubeProxy, isFeatureEnabled } from '../../settings/addons.js';
import { usesKubeProxy } from '../../settings/cluster.js';

const ciliumPath = (field: keyof Cilium): Path => ['networking', 'cilium', field];

/** Settings that the chart would not render, or that an agent would not start with. */
export function* checkCilium(cluster: Cluster): Generator<Finding> {
  const cilium = resolveCilium(cluster);
  if (!cilium) return;
  const servesServices = ciliumReplacesKubeProxy(cluster);
  for (const [field, message] of [...unsupportedSettingErrors(cilium), ...conflictErrors(cilium, servesServices)]) {
    yield fieldError(cluster, ciliumPath(field), message);
  }
  if (!usesKubeProxy(cluster) && !servesServices) {
    const message = 'with kube-proxy off too, nothing would serve Services; turn one of them on';
    yield fieldError(cluster, ciliumPath('enableNodePort'), message);
  } else if (usesKubeProxy(cluster) && servesServices) {
    const message = 'Cilium serves Services, so kube-proxy is not needed; set kubeProxy.enabled to false';
    yield fieldNotice(cluster, ciliumPath('enableNodePort'), message);
  }
  for (const field of ['encryptionType', 'nodeEncryption'] as const) {
    if (cilium[field] && !cilium.enableEncryption) {
      yield fieldNotice(cluster, ciliumPath(field), 'is ignored: nothing is encrypted unless enableEncryption is true');
    }
  }
}

function* unsupportedSettingErrors(cilium: Cilium): Generator<[keyof Cilium, string]> {
  if (cilium.disableMasquerade) {
    yield [
      'disableMasquerade',
      "kwarm does not support this, as pods could reach nothing outside the overlay; without it their traffic leaves with the node's address. To keep their own, use networking.amazonvpc",
    ];
  }
  if (cilium.enableRemoteNodeIdentity === false) {
    yield [
      'enableRemoteNodeIdentity',
      'kwarm does not support false, which Cilium has dropped; without it, policies that admit host must admit remote-node too, for other nodes',
    ];
  }
  if (cilium.enableEncryption && !cilium.encryptionType) {
    yield ['enableEncryption', "kwarm does not support IPsec, which is kOps's default; set encryptionType: wireguard"];
  }
}

function* conflictErrors(cilium: Cilium, servesServices: boolean): Generator<[keyof Cilium, string]> {
  const needsServices = 'needs Cilium to serve Services; set kubeProxy.enabled to false';
  if (cilium.enableBPFMasquerade && !servesServices) yield ['enableBPFMasquerade', needsServices];
  for (const field of ['ingress', 'gatewayAPI'] as const) {
    if (!isFeatureEnabled(cilium[field])) continue;
    if (!servesServices) yield [field, needsServices];
    if (cilium.enableL7Proxy === false) yield [field, 'needs the L7 proxy; remove enableL7Proxy'];
  }
  if (cilium.clusterID && (cilium.clusterName ?? 'default') === 'default') {
    yield ['clusterID', 'needs a cluster name other than "default"; set clusterName'];
  }
}
