import { quantity } from './amounts.js';
import { choice, flag, ignored, integer, list, optional, section, stringMap, text } from './field.js';
import { Affinity, Toleration } from './placement.js';

const NO_DNSMASQ = 'it is for kube-dns, and kwarm runs CoreDNS';

const NodeLocalDns = section({
  enabled: optional(flag, 'Default false.'),
  localIP: optional(text, 'The address that it has on every node. Default 169.254.20.10.'),
  forwardToKubeDNS: optional(flag, "Ask CoreDNS for every name, and not only for the cluster's. Default false."),
  additionalConfig: optional(text, 'More server blocks for its Corefile.'),
  externalCoreFile: optional(text, "A whole Corefile, in place of kwarm's."),
  image: optional(text, 'Default `registry.k8s.io/dns/k8s-dns-node-cache:1.26.0`.'),
  cpuRequest: optional(quantity, 'Default 25m.'),
  memoryRequest: optional(quantity, 'Default 5Mi.'),
  podAnnotations: optional(stringMap(text), 'Annotations for its pods.'),
});

export const KubeDns = section({
  provider: optional(
    choice(
      ['CoreDNS'],
      [['KubeDNS', 'use CoreDNS, which answers the same names, and takes stubDomains and upstreamNameservers too']],
    ),
    'Only `CoreDNS`.',
  ),
  upstreamNameservers: optional(
    list(text),
    "Who is asked for names outside the cluster. Default: the node's resolver.",
  ),
  stubDomains: optional(stringMap(list(text, 1)), 'Domain to the addresses of the servers that are asked for it.'),
  externalCoreFile: optional(text, 'A whole Corefile, in place of those two.'),
  coreDNSImage: optional(text, "Default: the catalog's for the Kubernetes release."),
  replicas: optional(integer(0), 'Default 2, or what the Deployment has been scaled to.'),
  cpuRequest: optional(quantity, 'Default 100m.'),
  memoryRequest: optional(quantity, 'Default 70Mi.'),
  memoryLimit: optional(quantity, 'Default 170Mi.'),
  tolerations: optional(list(Toleration), "Besides those for the control plane's taints."),
  affinity: optional(Affinity, 'As in a Pod. Default: replicas prefer not to share a node.'),
  podAnnotations: optional(stringMap(text), "Annotations for CoreDNS's pods."),
  domain: optional(text, 'The same as `clusterDNSDomain`.'),
  serverIP: optional(
    text,
    "The address of its Service, which cannot change. Default: the tenth of the Services' range.",
  ),
  nodeLocalDNS: optional(NodeLocalDns, 'A cache on every node, which pods ask in place of CoreDNS.'),
  image: ignored(text, `${NO_DNSMASQ}, whose image is coreDNSImage`),
  cacheMaxSize: ignored(integer(0), NO_DNSMASQ),
  cacheMaxConcurrent: ignored(integer(0), NO_DNSMASQ),
  cpaImage: ignored(text, 'kwarm does not scale CoreDNS with the cluster; set replicas'),
});
