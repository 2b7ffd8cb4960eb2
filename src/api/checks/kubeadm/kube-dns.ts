import ipaddr from 'ipaddr.js';
import { fieldError, type Finding, fieldNotice, type Path } from '../../finding.js';
import type { Cluster } from '../../manifest.js';
import { PORTS } from '../../names.js';
import { resolveCilium } from '../../settings/addons.js';
import { resolveClusterRanges } from '../../settings/cluster-ranges.js';
import { listVpcRanges } from '../../settings/cluster.js';
import { type KubeDns, normalizeDomain } from '../../settings/kube-dns.js';
import { resolveCoreDnsResources, resolveNodeLocalDns } from '../../settings/kube-dns.js';
import { contains, parseRange } from '../../values/cidr.js';
import { parseQuantity } from '../../values/quantity.js';
import { listAffinityErrors, listAnnotationErrors, listTolerationErrors } from '../placement.js';

type Problem = [Path, string];

/** CoreDNS's `forward` takes no more. */
const MAX_SERVERS = 15;
const DOMAIN = /^(?=.{1,253}$)[a-z\d_-]{1,63}(\.[a-z\d_-]{1,63})*$/;

/** Domains and addresses become words of a Corefile, so nothing else may pass for one. */
export function* checkKubeDns(cluster: Cluster): Generator<Finding> {
  const { kubeDNS: dns } = cluster.spec;
  if (!dns) return;
  const errors = [
    ...listServiceErrors(cluster, dns),
    ...listForwardingErrors(cluster, dns),
    ...listPodErrors(dns),
    ...listNodeLocalErrors(cluster),
  ];
  for (const [path, message] of errors) yield fieldError(cluster, ['kubeDNS', ...path], message);
  for (const [path, message] of listNotices(cluster, dns)) yield fieldNotice(cluster, ['kubeDNS', ...path], message);
}

function* listServiceErrors(cluster: Cluster, { domain, serverIP }: KubeDns): Generator<Problem> {
  const { dnsDomain, serviceCIDR } = resolveClusterRanges(cluster);
  if (domain !== undefined && normalizeDomain(domain) !== dnsDomain)
    yield [['domain'], `pods look for Services under ${dnsDomain}; set clusterDNSDomain to this domain too`];
  const [range, address] = [parseRange(serviceCIDR), parseRange(`${serverIP ?? ''}/32`)];
  if (serverIP !== undefined && range && !(address && address.first > range.first + 1 && address.last < range.last))
    yield [['serverIP'], `must be an address in ${serviceCIDR}, other than its first two and its last`];
}

function* listForwardingErrors(cluster: Cluster, dns: KubeDns): Generator<Problem> {
  const { upstreamNameservers = [], stubDomains = {} } = dns;
  const { dnsDomain, dnsAddress } = resolveClusterRanges(cluster);
  const own = [dnsAddress, resolveNodeLocalDns(cluster)?.localIP];
  yield* listServerErrors(['upstreamNameservers'], upstreamNameservers, own);
  const zones = new Set<string>();
  for (const [domain, servers] of Object.entries(stubDomains)) {
    const [zone, path] = [normalizeDomain(domain), ['stubDomains', domain]];
    if (!DOMAIN.test(zone)) yield [path, 'must be a DNS name, such as corp.example.com'];
    else if (zone === dnsDomain) yield [path, "is the cluster's own domain, which CoreDNS answers for; remove it"];
    else if (zones.has(zone)) yield [path, 'is listed twice; keep one'];
    zones.add(zone);
    yield* listServerErrors(path, servers, own);
  }
}

function* listServerErrors(path: Path, servers: string[], own: (string | undefined)[]): Generator<Problem> {
  if (servers.length > MAX_SERVERS) yield [path, `has more than ${MAX_SERVERS} servers; remove some`];
  for (const [index, server] of servers.entries()) {
    const [, address = '', port = '53'] = /^([\d.]+)(?::([1-9]\d{0,4}))?$/.exec(server) ?? [];
    if (!ipaddr.IPv4.isValidFourPartDecimal(address) || Number(port) > 65_535)
      yield [[...path, index], 'must be an IPv4 address, such as 10.0.0.2 or 10.0.0.2:5353'];
    else if (port === '53' && (own.includes(address) || address.startsWith('127.')))
      yield [[...path, index], "is the cluster's own DNS, which would ask itself for ever; name another server"];
  }
}

function* listPodErrors(dns: KubeDns): Generator<Problem> {
  const { requests, limits } = resolveCoreDnsResources(dns);
  if (parseQuantity(requests.memory) > parseQuantity(limits.memory)) {
    const message = `the request of ${requests.memory} is above the limit of ${limits.memory}; set both to fit`;
    yield [[dns.memoryRequest === undefined ? 'memoryLimit' : 'memoryRequest'], message];
  }
  const missing = ['health', 'ready'].filter((plugin) => lacksPlugin(dns.externalCoreFile, plugin));
  if (missing.length > 0)
    yield [['externalCoreFile'], `CoreDNS's probes would fail; add ${missing.join(' and ')} to a server block`];
  yield* listTolerationErrors(['tolerations'], dns.tolerations);
  yield* listAffinityErrors(['affinity'], dns.affinity);
  yield* listAnnotationErrors(['podAnnotations'], dns.podAnnotations);
}

function* listNodeLocalErrors(cluster: Cluster): Generator<Problem> {
  const cache = resolveNodeLocalDns(cluster);
  if (!cache) return;
  const { localIP, externalCoreFile, podAnnotations } = cache;
  const { podCIDR, serviceCIDR } = resolveClusterRanges(cluster);
  const address = parseRange(`${localIP}/32`);
  // The last has the instance metadata service, and AWS's clock and resolver.
  const reserved = ['0.0.0.0/8', '127.0.0.0/8', '169.254.169.0/24'];
  const clash = [podCIDR, serviceCIDR, ...listVpcRanges(cluster), ...reserved].find((text) => {
    const range = parseRange(text);
    return address && range && contains(range, address);
  });
  if (!address || clash) {
    const problem = clash ? `lies in ${clash}, which is in use` : 'must be an IPv4 address';
    yield [['nodeLocalDNS', 'localIP'], `${problem}; choose one such as 169.254.20.10`];
  }
  if (lacksPlugin(externalCoreFile, `health[ \\t]+\\S*:${PORTS.dnsCacheHealth}`)) {
    const message = `its probe would fail; add "health ${localIP}:${PORTS.dnsCacheHealth}" to a server block`;
    yield [['nodeLocalDNS', 'externalCoreFile'], message];
  }
  yield* listAnnotationErrors(['nodeLocalDNS', 'podAnnotations'], podAnnotations);
}

function* listNotices(cluster: Cluster, dns: KubeDns): Generator<Problem> {
  const cache = resolveNodeLocalDns(cluster);
  const unused = 'is ignored beside externalCoreFile';
  for (const field of ['upstreamNameservers', 'stubDomains'] as const)
    if (dns.externalCoreFile && dns[field]) yield [[field], unused];
  for (const field of ['forwardToKubeDNS', 'additionalConfig'] as const)
    if (cache?.externalCoreFile && cache[field]) yield [['nodeLocalDNS', field], unused];
  if (dns.nodeLocalDNS && dns.nodeLocalDNS.enabled === undefined)
    yield [['nodeLocalDNS'], 'is ignored without enabled: true'];
  if (cache && dns.externalCoreFile && !cache.externalCoreFile && !cache.forwardToKubeDNS)
    yield [['nodeLocalDNS'], "answers for names outside the cluster without CoreDNS's Corefile; set forwardToKubeDNS"];
  if (cache && resolveCilium(cluster)?.enableBPFMasquerade)
    yield [['nodeLocalDNS'], "pods may not reach it while Cilium's enableBPFMasquerade routes past the host"];
}

/** Only where that is certain: an imported file may have the plugin. */
function lacksPlugin(corefile: string | undefined, plugin: string): boolean {
  const text = corefile?.replaceAll(/#.*/g, '');
  return Boolean(corefile) && !new RegExp(`(^|[\\s{])(import|${plugin})(?![\\w.-])`).test(text ?? '');
}
