import { NODE_LOCAL_DNS, NODE_LOCAL_DNS_LABEL, PORTS } from '../api/names.js';
import type { KubeadmCluster } from '../api/resolved/kubeadm/cluster.js';
import { SYSTEM_NAMESPACE } from '../api/settings/addons.js';
import { listStubDomains, type NodeLocalDns, resolveAmount } from '../api/settings/kube-dns.js';
import { sortedByKey } from '../api/values/sorted.js';
import { type Addon, namedBy } from './addon.js';

const IMAGE = 'registry.k8s.io/dns/k8s-dns-node-cache:1.26.0';
const METRICS_PORT = 9253;

/**
 * Upstream has no chart. Pods ask the cache's own address, and it asks CoreDNS's Service like any client, so it needs
 * no packet rules, and works the same whoever serves Services.
 */
export function nodeLocalDns(cluster: KubeadmCluster): Addon | undefined {
  const { nodeLocalDns: cache } = cluster;
  if (!cache) return undefined;
  const image = cache.image ?? IMAGE;
  const metadata = { name: NODE_LOCAL_DNS, namespace: SYSTEM_NAMESPACE, labels: { 'k8s-app': NODE_LOCAL_DNS } };
  return {
    name: NODE_LOCAL_DNS,
    images: [{ name: image, runsOn: 'everyNode', ...namedBy(['kubeDNS', 'nodeLocalDNS', 'image'], cache.image) }],
    configure: (context) => ({
      values: {},
      objects: [
        { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { Corefile: buildCorefile(cluster, cache) } },
        {
          apiVersion: 'apps/v1',
          kind: 'DaemonSet',
          metadata,
          spec: {
            selector: { matchLabels: metadata.labels },
            updateStrategy: { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: '10%' } },
            template: buildPod(cache, context.image(image), metadata.labels),
          },
        },
      ],
    }),
  };
}

function buildCorefile({ ranges, kubeDns }: KubeadmCluster, cache: NodeLocalDns): string {
  if (cache.externalCoreFile) return cache.externalCoreFile;
  const block = (zones: string[], ...lines: string[]): string => {
    const all = ['errors', `bind ${cache.localIP}`, ...lines, 'loop', 'reload', `prometheus :${METRICS_PORT}`];
    return `${zones.map((zone) => `${zone}:53`).join(' ')} {\n${all.map((line) => `    ${line}\n`).join('')}}\n`;
  };
  // TCP, since a lost UDP packet costs the pod a timeout.
  const toCoreDns = [`forward . ${ranges.dnsAddress} {`, '    force_tcp', '}'];
  const { upstreamNameservers = [], ...rest } = kubeDns.externalCoreFile ? {} : kubeDns;
  const known = new Set(['in-addr.arpa', 'ip6.arpa', ...listStubDomains(rest).map(([zone]) => zone)]);
  const outside = cache.forwardToKubeDNS
    ? [block(['.'], 'cache 30', ...toCoreDns)]
    : [
        block([...known], 'cache 30', ...toCoreDns),
        block(['.'], 'cache 30', `forward . ${upstreamNameservers.join(' ') || '/etc/resolv.conf'}`),
      ];
  const health = `health ${cache.localIP}:${PORTS.dnsCacheHealth}`;
  // A Service that has just been made must not stay unknown for long.
  const own = block([ranges.dnsDomain], 'cache 30 {', '    denial 9984 5', '}', ...toCoreDns, health);
  return [own, ...outside, cache.additionalConfig ?? ''].join('');
}

function buildPod(cache: NodeLocalDns, image: string, labels: object): object {
  const { localIP, cpuRequest, memoryRequest, podAnnotations } = cache;
  const scraping = { 'prometheus.io/scrape': 'true', 'prometheus.io/port': String(METRICS_PORT) };
  const httpGet = { host: localIP, port: PORTS.dnsCacheHealth, path: '/health' };
  const container = {
    name: 'node-cache',
    image,
    // It writes that file from Corefile.base, again whenever the ConfigMap changes.
    args: [`-localip=${localIP}`, '-conf=/etc/Corefile', '-setupiptables=false'],
    resources: { requests: { cpu: resolveAmount(cpuRequest, '25m'), memory: resolveAmount(memoryRequest, '5Mi') } },
    securityContext: { capabilities: { add: ['NET_ADMIN'] } },
    ports: [{ name: 'metrics', containerPort: METRICS_PORT }],
    readinessProbe: { httpGet, periodSeconds: 2 },
    livenessProbe: { httpGet, initialDelaySeconds: 60, timeoutSeconds: 5 },
    volumeMounts: [{ name: 'config', mountPath: '/etc/coredns' }],
  };
  const items = [{ key: 'Corefile', path: 'Corefile.base' }];
  return {
    metadata: { labels, annotations: sortedByKey({ ...scraping, ...podAnnotations }) },
    spec: {
      priorityClassName: 'system-node-critical',
      hostNetwork: true,
      dnsPolicy: 'Default',
      automountServiceAccountToken: false,
      nodeSelector: { [NODE_LOCAL_DNS_LABEL]: localIP },
      tolerations: [{ operator: 'Exists' }],
      containers: [container],
      volumes: [{ name: 'config', configMap: { name: NODE_LOCAL_DNS, items } }],
    },
  };
}
