import { stringify } from 'yaml';
import type { Component, Flags } from '../../../api/formats/control-plane-config.js';
import { PORTS } from '../../../api/names.js';
import { resolveContainerdPaths } from '../../containerd/config.js';
import type { EtcdDataOrigin } from './etcd-data.js';
import type { ControlPlaneNode } from './control-plane-node.js';
import { AUTHENTICATION, CURRENT, ENCRYPTION, PATCHES, PEER_HOSTS, PKI } from './paths.js';
import { initialCluster, peerName, peerUrl } from './peers.js';

type KubeadmInputs = Pick<ControlPlaneNode, 'config' | 'settings' | 'name' | 'instance'>;

export interface KubeadmOptions {
  /** Where the certificates are, if not yet in their place. */
  certificatesDir?: string;
  /**
   * Names the load balancer as the endpoint, for kube-proxy. The node's own kubeconfigs name its own API server,
   * so that it can come up alone.
   */
  throughBalancer?: boolean;
  /** For the static pods only: elsewhere kubeadm's remarks on patches would mix with a printed manifest. */
  patched?: boolean;
  etcdStart?: EtcdDataOrigin['start'];
}

export function buildKubeadmConfig(
  { config, settings, name, instance }: KubeadmInputs,
  options: KubeadmOptions = {},
): string {
  const { certificatesDir = PKI, throughBalancer, patched, etcdStart = 'existing' } = options;
  const { api, network } = config;
  const { components = {} } = settings;
  const apiVersion = 'kubeadm.k8s.io/v1beta4';
  const init = {
    apiVersion,
    kind: 'InitConfiguration',
    localAPIEndpoint: { advertiseAddress: instance.address, bindPort: PORTS.apiServer },
    nodeRegistration: { name: instance.id, criSocket: `unix://${resolveContainerdPaths(config.containerd).socket}` },
    patches: patched ? { directory: PATCHES } : undefined,
  };
  const cluster = {
    apiVersion,
    kind: 'ClusterConfiguration',
    clusterName: config.ClusterName,
    kubernetesVersion: `v${config.kubernetesVersion}`,
    controlPlaneEndpoint: throughBalancer ? `${api.host}:${PORTS.apiFront}` : undefined,
    certificatesDir,
    networking: {
      // Under the VPC CNI, kube-proxy would take every pod for an outsider, and masquerade its traffic to Services.
      podSubnet: network.plugin === 'amazonvpc' ? undefined : network.podCIDR,
      serviceSubnet: network.serviceCIDR,
      dnsDomain: network.dnsDomain,
    },
    etcd: {
      local: {
        dataDir: `${CURRENT}/data`,
        peerCertSANs: [peerName(name)],
        extraArgs: flags({
          ...settings.etcd.flags,
          name,
          'initial-advertise-peer-urls': peerUrl(name),
          'initial-cluster': initialCluster(settings.members),
          'initial-cluster-state': etcdStart,
          'initial-cluster-token': config.clusterId,
        }),
      },
    },
    apiServer: {
      // A load balancer's name may have capitals, which kubeadm refuses and TLS ignores.
      certSANs: [api.host, settings.publicHost, ...(settings.apiNames ?? []), 'localhost', '127.0.0.1'].flatMap(
        (host) => host?.toLowerCase() ?? [],
      ),
      extraArgs: flags({
        'enable-bootstrap-token-auth': 'false',
        'kubelet-certificate-authority': `${PKI}/ca.crt`,
        'kubelet-preferred-address-types': 'InternalIP,ExternalIP,Hostname',
        ...(settings.authentication ? { 'authentication-config': AUTHENTICATION } : {}),
        ...(settings.encryptsData ? { 'encryption-provider-config': ENCRYPTION } : {}),
        ...components['kube-apiserver']?.flags,
      }),
    },
    controllerManager: {
      extraArgs: flags({
        'cluster-name': config.ClusterName,
        ...(config.cloudController ? { 'cloud-provider': 'external' } : {}),
        // kubeadm would add the two that serve bootstrap tokens.
        controllers: '*',
        ...components['kube-controller-manager']?.flags,
      }),
    },
    scheduler: components['kube-scheduler'] && { extraArgs: flags(components['kube-scheduler'].flags) },
  };
  const { image, resources, ...proxy } = settings.kubeProxy ?? {};
  const kubeProxy = { apiVersion: 'kubeproxy.config.k8s.io/v1alpha1', kind: 'KubeProxyConfiguration', ...proxy };
  return [init, cluster, ...(image ? [kubeProxy] : [])]
    .map((document) => stringify(document, { version: '1.1' }))
    .join('---\n');
}

/**
 * Strategic merge patches for the static pods, by component. kubeadm's `imageRepository` cannot express every mirror's
 * names. A new `certificates` value restarts the pods that read theirs only once, which etcd does not.
 */
export function buildPodPatches({ settings }: KubeadmInputs, certificates: string): Record<string, object> {
  const { etcd: image, ...kubernetes } = settings.images;
  const etcd = {
    name: 'etcd',
    image,
    resources: { requests: settings.etcd.requests },
    volumeMounts: [{ name: 'peers', mountPath: '/etc/hosts', readOnly: true }],
  };
  const others = Object.entries(kubernetes).map(([name, image]): [string, object] => {
    const components: Record<string, Component | undefined> = settings.components ?? {};
    const { flags: given, resources, mounts: wanted = [] } = components[name] ?? {};
    const needsFile = name === 'kube-apiserver' && settings.authentication;
    const mounts = needsFile ? [...wanted, { path: AUTHENTICATION, type: 'File', readOnly: true }] : wanted;
    const volumeMounts = mounts.map(({ path, readOnly }, index) => ({
      name: `host-${index}`,
      mountPath: path,
      readOnly,
    }));
    const volumes = mounts.map(({ path, type }, index) => ({ name: `host-${index}`, hostPath: { path, type } }));
    const container = {
      name,
      image,
      args: unlessEmpty(listRepeatedFlags(given)),
      resources,
      volumeMounts: unlessEmpty(volumeMounts),
    };
    const metadata = { annotations: { 'kwarm/certificates': certificates } };
    return [name, { metadata, spec: { containers: [container], volumes: unlessEmpty(volumes) } }];
  });
  return {
    etcd: { spec: { containers: [etcd], volumes: [{ name: 'peers', hostPath: { path: PEER_HOSTS, type: 'File' } }] } },
    ...Object.fromEntries(others),
  };
}

/** Only the first of a repeated flag: kubeadm long sorted them, and the first issuer is the one that signs. */
function flags(values: Flags = {}): { name: string; value: string }[] {
  return Object.entries(values).map(([name, value]) => ({ name, value: escapeDollars([value].flat()[0] ?? '') }));
}

/** The rest, for the container's `args`, which follow its command. */
function listRepeatedFlags(values: Flags = {}): string[] {
  return Object.entries(values).flatMap(([name, value]) =>
    Array.isArray(value) ? value.slice(1).map((each) => `--${name}=${escapeDollars(each)}`) : [],
  );
}

/** kubelet expands `$(NAME)` in a command, and reads `$$` as `$`. */
function escapeDollars(value: string): string {
  return value.replaceAll('$', () => '$$');
}

function unlessEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}
