import { quantity } from './amounts.js';
import { choice, flag, ignored, integer, matching, optional, section, text } from './field.js';

const off = (what: string) => optional(flag, `${what} Default false.`);
const port = (usual: number) => optional(integer(1, 65_535), `Default ${usual}.`);
const scope = (what: string) =>
  optional(choice(['CrossSubnet', 'Always', 'Never']), `When ${what} is used. Default \`CrossSubnet\`.`);

const severity = matching(
  /^([Tt]race|[Dd]ebug|[Ii]nfo|[Ww]arning|[Ee]rror|[Ff]atal|TRACE|DEBUG|INFO|WARNING|ERROR|FATAL)$/,
  'trace, debug, info, warning, error or fatal',
);
const detection = matching(
  /^(first-found|kubernetes-internal-ip|(can-reach|interface|skip-interface|cidr)=\S.*)$/,
  'first-found, kubernetes-internal-ip, or can-reach=, interface=, skip-interface= or cidr= with a value',
);

export const Calico = section({
  version: optional(text, "Only the release that kwarm's operator runs."),
  majorVersion: ignored(text, 'kOps no longer reads it either'),
  registry: optional(text, "Where the `calico/` images come from. Default `quay.io`. The operator's stays there."),

  encapsulationMode: optional(
    choice(['ipip', 'vxlan', 'none']),
    'Default `ipip`. `none` is refused, as for IPv6 only.',
  ),
  ipipMode: scope('IP-in-IP'),
  vxlanMode: scope('VXLAN'),
  crossSubnet: ignored(flag, 'as in kOps, ipipMode or vxlanMode decides, and the default is CrossSubnet'),
  awsSrcDstCheck: optional(
    choice(['Disable', 'Enable', 'DoNothing']),
    "What the controller does with each instance's source/destination check. Default `Disable`.",
  ),
  mtu: optional(integer(0, 9001), "The pods' MTU. Default: the node's, less what the encapsulation takes."),
  wireguardEnabled: off('Encrypt traffic between pods on different nodes.'),
  ipv4AutoDetectionMethod: optional(detection, 'How a node finds its address. Default `first-found`.'),
  ipv6AutoDetectionMethod: ignored(text, 'the cluster has no IPv6'),
  allowIPForwarding: off('Let pods forward packets.'),

  iptablesBackend: optional(choice(['Auto', 'Legacy', 'NFT']), 'Default `Auto`.'),
  nftablesMode: optional(
    choice(['Disabled', 'Enabled', 'Auto']),
    'Unless `Disabled`, Calico uses nftables where kube-proxy does, which is also the default.',
  ),
  chainInsertMode: optional(choice(['insert', 'append']), "Where its rules go in iptables's chains. Default `insert`."),
  bpfEnabled: off("Use the eBPF data plane, which serves Services in kube-proxy's place."),
  bpfExternalServiceMode: optional(choice(['Tunnel', 'DSR']), 'Default `Tunnel`.'),
  bpfKubeProxyIptablesCleanupEnabled: off("Remove kube-proxy's rules."),
  bpfLogLevel: optional(choice(['Off', 'Info', 'Debug']), 'Default `Off`.'),

  logSeverityScreen: optional(severity, "Felix's log level. Default `info`."),
  cpuRequest: optional(quantity, "calico-node's. Default 250m."),
  prometheusMetricsEnabled: off("Serve Felix's metrics."),
  prometheusMetricsPort: port(9091),
  prometheusGoMetricsEnabled: off("Add the Go runtime's metrics."),
  prometheusProcessMetricsEnabled: off("Add the process's metrics."),
  typhaPrometheusMetricsEnabled: off("Serve Typha's metrics."),
  typhaPrometheusMetricsPort: port(9093),
  typhaReplicas: ignored(integer(0), "Calico's operator always runs Typha, and scales it with the number of nodes"),
});
