import { NO_EFFECT, useOwnPlugin } from './advice.js';
import { duration, quantity } from './amounts.js';
import { choice, flag, integer, list, stringMap, matching, optional, section, text, version } from './field.js';

const MAGLEV_SIZES = ['251', '509', '1021', '2039', '4093', '8191', '16381', '32749', '65521', '131071'];

const feature = <S extends object>(schema: S): S => Object.assign(schema, { switchedOnWhenEmpty: true });
const enabled = optional(flag, 'Default true, once this section is there.');
const enableSecretsSync = optional(flag, 'Copy TLS Secrets to the namespace `cilium-secrets`. Default true.');
const off = (what: string) => optional(flag, `${what} Default false.`);
const entries = (what: string) =>
  optional(integer(1024, 2 ** 24), `Entries for ${what}. Default: by the node's memory.`);

// The chart writes these into YAML without quotes.
const metric = matching(/^[+-]?\w[\w:;,=|./*-]*\w$/, "a metric's name, with its options and no spaces");

const Hubble = section({
  enabled,
  metrics: optional(list(metric), 'Metrics to serve on port 9965, such as `drop`. Default: none.'),
});

const Ingress = section({
  enabled,
  enforceHttps: optional(flag, 'Redirect HTTP where a host has TLS. Default true.'),
  enableSecretsSync,
  defaultLoadBalancerMode: optional(choice(['dedicated', 'shared']), 'Default `dedicated`: one for each Ingress.'),
  sharedLoadBalancerServiceName: optional(
    matching(/^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$/, "a Service's name"),
    'Default `cilium-ingress`.',
  ),
  loadBalancerAnnotationPrefixes: optional(
    matching(/^[\w./-]+( +[\w./-]+)*$/, 'prefixes with spaces between them'),
    "Which of an Ingress's annotations go to its Service.",
  ),
});

export const Cilium = section(
  {
    version: optional(version, "The tag of its images: a release of 1.18. The chart stays the catalog's."),
    registry: optional(text, 'Where its images come from. Default `quay.io`.'),
    ipam: optional(
      choice(
        ['kubernetes'],
        [
          [
            'eni',
            'with kubernetes, pods get addresses in an overlay, and not in the VPC; for those use networking.amazonvpc, or networking.cni and install Cilium through helmCharts',
          ],
          ['crd hostscope', useOwnPlugin("with kubernetes, each node's pods get addresses from its share of podCIDR")],
        ],
      ),
      "Only each Node's share of `podCIDR`.",
    ),
    tunnel: optional(
      choice(
        ['vxlan', 'geneve'],
        [['disabled', useOwnPlugin("with vxlan or geneve, pods' traffic between nodes is encapsulated")]],
      ),
      'Default `vxlan`.',
    ),
    disableMasquerade: optional(flag, 'Only false.'),
    enableRemoteNodeIdentity: optional(flag, 'Only true.'),
    cniExclusive: optional(flag, "Move other plugins' configuration aside. Default true."),
    clusterName: optional(
      matching(/^([a-z0-9][a-z0-9-]{0,30})?[a-z0-9]$/, 'up to 32 lower-case letters, digits and "-"'),
      'Its name in a mesh of clusters. Default `default`.',
    ),
    clusterID: optional(integer(0, 255), 'Its number in a mesh of clusters. Default 0.'),

    enableNodePort: optional(flag, 'Whether Cilium serves Services. Default: true where kube-proxy is off.'),
    enableBPFMasquerade: off('Masquerade without iptables.'),
    enableServiceTopology: off("Follow Services' topology hints."),
    enableLocalRedirectPolicy: off('Honour CiliumLocalRedirectPolicy.'),
    enableUnreachableRoutes: off("Answer for a deleted pod's address that it is unreachable."),
    bpfLBAlgorithm: optional(choice(['random', 'maglev']), 'Default `random`.'),
    bpfLBMaglevTableSize: optional(choice(MAGLEV_SIZES), 'Default "16381".'),
    bpfLBSock: off('Balance at the socket.'),
    bpfLBSockHostNSOnly: off("Do so only in the host's namespace, as service meshes need."),
    ingress: optional(feature(Ingress), "Cilium's Ingress controller."),
    gatewayAPI: optional(
      feature(section({ enabled, enableSecretsSync })),
      "Cilium's Gateway API controller. You install the API's definitions.",
    ),

    enablePolicy: optional(choice(['default', 'always', 'never']), 'When policies are enforced. Default `default`.'),
    enableL7Proxy: optional(flag, 'Whether policies may look into HTTP and DNS. Default true.'),
    enableHostFirewall: off('Apply policies to nodes too.'),
    toFqdnsDnsRejectResponseCode: optional(choice(['refused', 'nameError']), 'Default `refused`.'),
    identityAllocationMode: optional(
      choice(['crd'], [['kvstore', useOwnPlugin('with crd, identities are kept in the Kubernetes API')]]),
      'Only `crd`.',
    ),
    identityChangeGracePeriod: optional(duration, 'Default 5s.'),
    disableEndpointCRD: off('Keep no CiliumEndpoint objects.'),
    enableEncryption: off('Encrypt traffic between pods.'),
    encryptionType: optional(
      choice(['wireguard'], [['ipsec', useOwnPlugin('wireguard encrypts the same traffic, with keys of its own')]]),
      'Only `wireguard`, which must be given.',
    ),
    nodeEncryption: off('Encrypt traffic between nodes too.'),

    bpfCTGlobalTCPMax: entries('TCP connections'),
    bpfCTGlobalAnyMax: entries('other connections'),
    bpfNATGlobalMax: entries('NAT'),
    bpfNeighGlobalMax: entries('neighbours'),
    bpfPolicyMapMax: optional(integer(256, 65_536), "Entries for each pod's policy. Default 16384."),
    bpfLBMapMax: optional(integer(1), 'Entries for Services and their backends. Default 65536.'),
    preallocateBPFMaps: off('Trade memory for latency.'),

    hubble: optional(feature(Hubble), 'Hubble in the agents, and its relay.'),
    monitorAggregation: optional(choice(['low', 'medium', 'maximum']), 'Default `medium`.'),
    enableEndpointHealthChecking: optional(flag, 'Default true.'),
    enablePrometheusMetrics: off("Serve the agent's metrics."),
    agentPrometheusPort: optional(integer(1, 65_535), 'Default 9090.'),
    metrics: optional(list(metric), 'Metrics to add (`+name`) or leave out (`-name`).'),
    debug: optional(flag, 'Default false.'),

    cpuRequest: optional(quantity, "The agent's and the operator's. Default 25m."),
    memoryRequest: optional(quantity, "The agent's and the operator's. Default 128Mi."),
    agentPodAnnotations: optional(stringMap(text), "Annotations for the agent's pods."),
    operatorPodAnnotations: optional(stringMap(text), "Annotations for the operator's pods."),
    extraConfig: optional(stringMap(text), 'Keys for the ConfigMap `cilium-config`, which win over all others.'),
  },
  {
    lacks: [
      [
        'autoDirectNodeRoutes chainingMode IPTablesRulesNoinstall',
        useOwnPlugin('without it Cilium runs alone, with an overlay and its own packet rules'),
      ],
      [
        'enableHostReachableServices',
        "without it kube-proxy serves the host's calls to Services; for Cilium to do so, set kubeProxy.enabled to false",
      ],
      [
        'etcdManaged',
        useOwnPlugin(
          'without it Cilium keeps its state in the Kubernetes API, which is more load in a very large cluster',
        ),
      ],
      [
        `accessLog agentLabels allowLocalhost autoIpv6NodeRoutes bpfRoot cniBinPath containerRuntime
         containerRuntimeEndpoint containerRuntimeLabels debugVerbose device disableCNPStatusUpdates
         disableConntrack disableIpv4 disableK8sServices enableTracing enableipv4 enableipv6 envoyLog
         ipv4ClusterCidrMaskSize ipv4Node ipv4Range ipv4ServiceRange ipv6ClusterAllocCidr ipv6Node ipv6Range
         ipv6ServiceRange k8sApiServer k8sKubeconfigPath keepBpfTemplates keepConfig labelPrefixFile labels lb
         libDir logDriver logOpt logstash logstashAgent logstashProbeTimer nat46Range nodeInitBootstrapFile pprof
         prefilterDevice prometheusServeAddr reconfigureKubelet removeCbrBridge restartPods restore
         sidecarIstioProxyImage singleClusterRoute socketPath stateDir toFqdnsEnablePoller tracePayloadlen`,
        NO_EFFECT,
      ],
    ],
  },
);
