const ANNOTATIONS = { 'example.com/note': '{{ fail "a template" }}: text' };
const ID = '00000000-0000-4000-8000-000000000000';

/** Each of Cilium's fields, a value other than its default, and the key and text that its ConfigMap must then hold. */
const CILIUM = [
  ['tunnel', 'geneve', 'tunnel-protocol'],
  ['cniExclusive', false, 'cni-exclusive'],
  ['clusterName', 'north', 'cluster-name'],
  ['clusterID', 7, 'cluster-id'],
  ['enableNodePort', true, 'kube-proxy-replacement'],
  ['enableBPFMasquerade', true, 'enable-bpf-masquerade'],
  ['enableServiceTopology', true, 'enable-service-topology'],
  ['enableLocalRedirectPolicy', true, 'enable-local-redirect-policy'],
  ['enableUnreachableRoutes', true, 'enable-unreachable-routes'],
  ['bpfLBAlgorithm', 'maglev', 'bpf-lb-algorithm'],
  ['bpfLBMaglevTableSize', '65521', 'bpf-lb-maglev-table-size'],
  ['bpfLBSock', true, 'bpf-lb-sock'],
  ['bpfLBSockHostNSOnly', true, 'bpf-lb-sock-hostns-only'],
  ['enablePolicy', 'always', 'enable-policy'],
  ['enableHostFirewall', true, 'enable-host-firewall'],
  ['toFqdnsDnsRejectResponseCode', 'nameError', 'tofqdns-dns-reject-response-code'],
  ['identityChangeGracePeriod', '9s', 'identity-change-grace-period'],
  ['disableEndpointCRD', true, 'disable-endpoint-crd'],
  ['enableEncryption', true, 'enable-wireguard'],
  ['encryptionType', 'wireguard', 'enable-wireguard', 'true'],
  ['nodeEncryption', true, 'encrypt-node'],
  // Go writes a million and more with an exponent, unless the chart takes care.
  ['bpfCTGlobalTCPMax', 2_000_001, 'bpf-ct-global-tcp-max'],
  ['bpfCTGlobalAnyMax', 2_000_002, 'bpf-ct-global-any-max'],
  ['bpfNATGlobalMax', 2_000_003, 'bpf-nat-global-max'],
  ['bpfNeighGlobalMax', 2_000_004, 'bpf-neigh-global-max'],
  ['bpfLBMapMax', 2_000_005, 'bpf-lb-map-max'],
  ['bpfPolicyMapMax', 32_768, 'bpf-policy-map-max'],
  ['preallocateBPFMaps', true, 'preallocate-bpf-maps'],
  ['monitorAggregation', 'low', 'monitor-aggregation'],
  ['enableEndpointHealthChecking', false, 'enable-endpoint-health-checking'],
  ['enablePrometheusMetrics', true, 'prometheus-serve-addr', ':9099'],
  ['agentPrometheusPort', 9099, 'prometheus-serve-addr', ':9099'],
  ['metrics', ['+cilium_bpf_map_pressure', '-cilium_a'], 'metrics', '+cilium_bpf_map_pressure -cilium_a'],
  ['debug', true, 'debug'],
  ['hubble', { metrics: ['drop', 'dns:query;ignoreAAAA'] }, 'hubble-metrics', 'drop dns:query;ignoreAAAA'],
  ['gatewayAPI', { enableSecretsSync: false }, 'enable-gateway-api-secrets-sync', 'false'],
  ['extraConfig', { 'bpf-events-trace-enabled': 'false' }, 'bpf-events-trace-enabled', 'false'],
  [
    'ingress',
    {
      enforceHttps: false,
      enableSecretsSync: false,
      defaultLoadBalancerMode: 'shared',
      sharedLoadBalancerServiceName: 'front',
      loadBalancerAnnotationPrefixes: 'a.example.com b.example.com',
    },
    'ingress-lb-annotation-prefixes',
    'a.example.com b.example.com',
  ],
];

const OPTIONS = {
  clusterDNSDomain: 'north.local',
  cloudLabels: { team: 'a: b=c' },
  kubeProxy: { enabled: false },
  containerd: { nvidiaGPU: { enabled: true } },
  networking: {
    cilium: { ...Object.fromEntries(CILIUM), version: 'v1.18.3', agentPodAnnotations: ANNOTATIONS },
  },
  cloudControllerManager: {
    logLevel: 4,
    cpuRequest: 1,
    controllers: ['*', '-route'],
    concurrentNodeSyncs: 5,
    image: 'example.com/cloud:1',
  },
  cloudConfig: {
    manageStorageClasses: false,
    disableSecurityGroupIngress: true,
    awsEBSCSIDriver: { version: 'v1.47.1', volumeAttachLimit: 9, kubeAPIQPS: 33, podAnnotations: ANNOTATIONS },
  },
  clusterAutoscaler: {
    enabled: true,
    skipNodesWithSystemPods: false,
    scaleDownUtilizationThreshold: '0.7',
    extraArgs: { 'max-nodes-total': 2_000_000, 'user-agent': 'a: b #c', profiling: null },
  },
};

const pod = (spec, annotations) => ({
  spec: { template: { ...(annotations && { metadata: { annotations } }), spec } },
});
const container = (name, ...args) => ({ name, args });
const proxied = (name) =>
  pod({
    containers: [
      { name, env: [{ name: 'HTTPS_PROXY', value: 'http://proxy.example.com:3128' }, { name: 'NO_PROXY' }] },
    ],
  });

const ON = { enabled: true };
const ROLES = `arn:aws:iam::111122223333:role/kwarm/${ID}`;

/** Leaves out what other cases cover, so that a case is quick. */
export const BARE = {
  networking: { kubenet: {} },
  cloudControllerManager: { enabled: false },
  cloudConfig: { awsEBSCSIDriver: { enabled: false } },
  clusterAutoscaler: { enabled: false },
};

const withRole = (name) =>
  pod({
    serviceAccountName: name,
    hostNetwork: undefined,
    containers: [
      {
        env: [
          { name: 'AWS_ROLE_ARN', value: `${ROLES}/${name}.kube-system.sa.test.example.com` },
          { name: 'NO_PROXY' },
        ],
        volumeMounts: [{ name: 'aws-iam-token' }],
      },
    ],
    volumes: [{ name: 'aws-iam-token' }],
  });

const OPTIONAL_ADDONS = {
  ...BARE,
  certManager: ON,
  metricsServer: ON,
  awsLoadBalancerController: ON,
  podIdentityWebhook: ON,
};

const OPTIONAL_ADDONS_WITH_OPTIONS = {
  ...BARE,
  kubernetesVersion: '1.32.3',
  assets: { containerRegistry: 'registry.example.com:5000/mirror' },
  egressProxy: { httpProxy: { host: 'proxy.example.com', port: 3128 } },
  cloudLabels: { team: 'a: b=c', 'elbv2.k8s.aws/cluster': 'other' },
  serviceAccountIssuerDiscovery: { discoveryStore: 's3://keys/a', enableAWSOIDCProvider: true },
  iam: { useServiceAccountExternalPermissions: true },
  certManager: {
    ...ON,
    defaultIssuer: 'acme',
    nameservers: ['192.0.2.53'],
    hostedZoneIDs: ['Z1'],
    featureGates: { OtherNames: true, ServerSideApply: true },
  },
  metricsServer: { ...ON, insecure: false, image: `example.com/metrics@sha256:${'1'.repeat(64)}` },
  awsLoadBalancerController: { ...ON, version: 'v3.4.3', enableWAFv2: true, cpuLimit: 1 },
  podIdentityWebhook: { ...ON, replicas: 3 },
  rendered: {
    'Deployment/cert-manager': [
      withRole('cert-manager'),
      pod({
        dnsPolicy: 'None',
        dnsConfig: { nameservers: ['192.0.2.53'] },
        containers: [
          container(
            'cert-manager-controller',
            '--default-issuer-name=acme',
            '--default-issuer-kind=ClusterIssuer',
            '--feature-gates=OtherNames=true,ServerSideApply=true',
          ),
        ],
      }),
    ],
    'Deployment/cert-manager-webhook': pod({ containers: [{ args: ['--feature-gates=OtherNames=true'] }] }),
    'APIService/v1beta1.metrics.k8s.io': {
      metadata: { annotations: { 'cert-manager.io/inject-ca-from': 'kube-system/metrics-server' } },
      spec: { insecureSkipTLSVerify: undefined },
    },
    'Deployment/aws-load-balancer-controller': [
      withRole('aws-load-balancer-controller'),
      pod({
        containers: [
          {
            args: [
              `--cluster-name=${ID}`,
              '--aws-region=us-east-1',
              '--enable-waf=false',
              '--enable-wafv2=true',
              '--enable-shield=false',
              `--default-tags=kwarm/workload-of=${ID},team=a: b=c`,
            ],
            resources: { limits: { cpu: '1', memory: '500Mi' } },
          },
        ],
      }),
    ],
    'Deployment/pod-identity-webhook': { spec: { replicas: 3 } },
  },
};

/** `rendered` gives parts that objects must have, one or several, by kind and name. Each item of a list must be in the object's. */
export const SETTINGS = {
  'optional add-ons': OPTIONAL_ADDONS,
  'optional add-ons with options': OPTIONAL_ADDONS_WITH_OPTIONS,
  // An upgrade from the case before.
  'metrics server, insecure again': { ...BARE, metricsServer: ON },
  'node-local DNS': {
    ...BARE,
    assets: { containerRegistry: 'registry.example.com/mirror' },
    kubeDNS: { nodeLocalDNS: { ...ON, localIP: '169.254.25.10', cpuRequest: '50m', podAnnotations: ANNOTATIONS } },
    rendered: {
      'DaemonSet/node-local-dns': pod(
        { containers: [{ args: ['-localip=169.254.25.10'], resources: { requests: { cpu: '50m' } } }] },
        ANNOTATIONS,
      ),
    },
  },
  // The cases with Cilium stay together: no controller here would finish deleting its namespace.
  plain: {},
  containerRegistry: {
    assets: { containerRegistry: 'registry.example.com:5000/mirror' },
    containerd: { nvidiaGPU: { enabled: true } },
  },
  containerProxy: { assets: { containerProxy: 'proxy.example.com' } },
  egressProxy: {
    egressProxy: { httpProxy: { host: 'proxy.example.com', port: 3128 } },
    rendered: {
      'DaemonSet/aws-cloud-controller-manager': proxied('aws-cloud-controller-manager'),
      'Deployment/ebs-csi-controller': proxied('ebs-plugin'),
      'Deployment/cluster-autoscaler': proxied('aws-cluster-autoscaler'),
    },
  },
  'no kube-proxy': { kubeProxy: { enabled: false } },
  'many options': {
    ...OPTIONS,
    rendered: {
      'ConfigMap/cilium-config': {
        data: {
          ...Object.fromEntries(CILIUM.map(([, value, key, text = String(value)]) => [key, text])),
          'enforce-ingress-https': 'false',
          'enable-ingress-secrets-sync': 'false',
          'ingress-default-lb-mode': 'shared',
        },
      },
      'Service/front': { spec: { type: 'LoadBalancer' } },
      'DaemonSet/cilium': pod({}, ANNOTATIONS),
      'DaemonSet/aws-cloud-controller-manager': pod(
        {
          containers: [
            {
              args: [
                '--v=4',
                '--controllers=*,-route',
                '--concurrent-node-syncs=5',
                '--cloud-config=/etc/cloud/config',
              ],
              volumeMounts: [{ name: 'config', mountPath: '/etc/cloud' }],
              resources: { requests: { cpu: '1' } },
            },
          ],
          volumes: [{ name: 'config', downwardAPI: { items: [{ path: 'config' }] } }],
        },
        { 'kwarm/cloud-config': `[Global]\nKubernetesClusterID=${ID}\nDisableSecurityGroupIngress=true\n` },
      ),
      'Deployment/ebs-csi-controller': pod(
        {
          containers: [
            container('ebs-plugin', `--extra-tags=kwarm/workload-of=${ID},team=a: b=c`),
            container('csi-attacher', '--kube-api-qps=33', '--kube-api-burst=100', '--worker-threads=100'),
            container('csi-resizer', '--kube-api-qps=33', '--workers=100'),
          ],
        },
        ANNOTATIONS,
      ),
      'DaemonSet/ebs-csi-node': pod({ containers: [container('ebs-plugin', '--volume-attach-limit=9')] }, ANNOTATIONS),
      'StorageClass/gp3': undefined,
      'Deployment/cluster-autoscaler': {
        spec: {
          template: {
            spec: {
              containers: [
                {
                  command: [
                    '--skip-nodes-with-system-pods=false',
                    '--scale-down-utilization-threshold=0.7',
                    '--expander=priority,least-waste',
                    '--frequent-loops-enabled=true',
                    '--bypassed-scheduler-names=default-scheduler',
                    '--node-info-cache-expire-time=0s',
                    '--max-nodes-total=2000000',
                    '--user-agent=a: b #c',
                    '--profiling',
                    '--startup-taint=node.cilium.io/agent-not-ready',
                    '--startup-taint=ebs.csi.aws.com/agent-not-ready',
                  ],
                },
              ],
            },
          },
        },
      },
      'ConfigMap/cluster-autoscaler-priority-expander': {
        metadata: {
          annotations: { 'kwarm/group-priorities': '{"gpu.test.example.com":0,"nodes.test.example.com":0}' },
        },
      },
      'DaemonSet/nvidia-device-plugin': pod({ runtimeClassName: 'nvidia', affinity: undefined }),
      'RuntimeClass/nvidia': { handler: 'nvidia' },
    },
  },
  'three members, priorities, a digest': {
    members: ['a', 'b', 'c'],
    assets: { containerRegistry: 'registry.example.com/mirror' },
    certManager: ON,
    awsLoadBalancerController: ON,
    clusterAutoscaler: { enabled: true, expander: 'priority', image: `example.com/scaler@sha256:${'1'.repeat(64)}` },
  },
  Calico: {
    ...BARE,
    networking: { calico: {} },
    rendered: {
      'Deployment/tigera-operator': pod({ hostNetwork: true, dnsPolicy: 'Default' }),
      'ConfigMap/kubernetes-services-endpoint': {
        data: { KUBERNETES_SERVICE_HOST: 'api.example.com', KUBERNETES_SERVICE_PORT: '443' },
      },
      'Installation/default': {
        spec: { calicoNetwork: { bgp: 'Enabled', ipPools: [{ encapsulation: 'IPIPCrossSubnet' }] } },
      },
    },
  },
  'Calico, every option, a registry without a path': {
    ...BARE,
    assets: { containerRegistry: 'registry.example.com' },
    networking: {
      calico: {
        encapsulationMode: 'vxlan',
        vxlanMode: 'Always',
        mtu: 8941,
        wireguardEnabled: true,
        ipv4AutoDetectionMethod: 'cidr=10.0.0.0/16',
        allowIPForwarding: true,
        iptablesBackend: 'NFT',
        chainInsertMode: 'append',
        bpfEnabled: true,
        bpfExternalServiceMode: 'DSR',
        bpfKubeProxyIptablesCleanupEnabled: true,
        bpfLogLevel: 'Info',
        logSeverityScreen: 'warning',
        cpuRequest: '100m',
        prometheusMetricsEnabled: true,
        prometheusGoMetricsEnabled: true,
        prometheusProcessMetricsEnabled: true,
        typhaPrometheusMetricsEnabled: true,
      },
    },
    rendered: {
      'Installation/default': { spec: { nodeMetricsPort: 9091, calicoNetwork: { mtu: 8941, linuxDataplane: 'BPF' } } },
      'FelixConfiguration/default': { spec: { wireguardEnabled: true, bpfExternalServiceMode: 'DSR' } },
    },
  },
  'Calico, containerProxy': {
    ...BARE,
    assets: { containerProxy: 'proxy.example.com/quay' },
    networking: { calico: { nftablesMode: 'Auto', ipv4AutoDetectionMethod: 'kubernetes-internal-ip' } },
  },
  'VPC CNI': { ...BARE, networking: { amazonvpc: {} } },
  'VPC CNI, variables, a mirror and a proxy': {
    ...BARE,
    assets: { containerRegistry: 'registry.example.com/mirror' },
    egressProxy: { httpProxy: { host: 'proxy.example.com', port: 3128 } },
    networking: {
      amazonvpc: {
        imageName: 'example.com/cni:1',
        env: [{ name: 'ENABLE_PREFIX_DELEGATION', value: 'true' }],
        initEnv: [{ name: 'DISABLE_TCP_EARLY_DEMUX', value: 'true' }],
      },
    },
    rendered: {
      'DaemonSet/aws-node': pod({
        initContainers: [{ env: [{ name: 'DISABLE_TCP_EARLY_DEMUX', value: 'true' }] }],
        containers: [
          {
            env: [
              { name: 'ENABLE_PREFIX_DELEGATION', value: 'true' },
              { name: 'HTTPS_PROXY', value: 'http://proxy.example.com:3128' },
              { name: 'CLUSTER_ENDPOINT', value: 'https://api.example.com:443' },
            ],
            livenessProbe: { initialDelaySeconds: 60, exec: { command: ['-addr=127.0.0.1:50051'] } },
          },
        ],
      }),
    },
  },
};

/** Where `actual` lacks a part of `wanted`. */
export function differences(actual, wanted, path) {
  if (typeof wanted !== 'object' || typeof actual !== 'object' || actual === null) {
    return actual === wanted ? [] : [`${path} is ${JSON.stringify(actual)}, not ${JSON.stringify(wanted)}`];
  }
  if (!Array.isArray(wanted)) {
    return Object.entries(wanted).flatMap(([key, value]) => differences(actual[key], value, `${path}.${key}`));
  }
  if (!Array.isArray(actual)) return wanted.flatMap((part) => differences(actual, part, path));
  const missing = wanted.filter((item) => actual.every((other) => differences(other, item, path).length > 0));
  return missing.map((item) => `${path} lacks ${JSON.stringify(item)}`);
}
