import { createHash } from 'node:crypto';
import { totalmem } from 'node:os';
import { dirname } from 'node:path';
import type { KubeadmNodeConfig } from '../../../api/formats/node-config.js';
import { STATIC_PODS_FOLDER } from '../../../api/names.js';
import { resolveKubeReserved } from '../../../api/settings/reserved.js';
import type { KubeAccess } from '../../../kube/client.js';
import { resolveContainerdPaths } from '../../containerd/config.js';
import { BIN, type Host } from '../../host.js';
import { PROVIDER_FLAGS } from '../../images/credential-provider.js';

export const KUBELET_PATHS = {
  authority: '/etc/kubernetes/pki/ca.crt',
  /** Each holds a certificate and then its key, so that one rename replaces both. */
  client: '/var/lib/kubelet/pki/client.pem',
  server: '/var/lib/kubelet/pki/server.pem',
  kubeconfig: '/var/lib/kubelet/kubeconfig',
  /** It holds JSON, but kubelet would take a config.json here for registry credentials. */
  config: '/var/lib/kubelet/config.yaml',
  flags: '/var/lib/kubelet/flags.env',
  staticPods: STATIC_PODS_FOLDER,
};

/**
 * kubelet's files, by path. The unit has no [Install] section, so it cannot be enabled: started by a boot rather
 * than by the agent, kubelet would run on an instance that is bound for the pool.
 */
export const KUBELET_FILES = {
  '/etc/systemd/system/kubelet.service': `[Unit]
Description=kubelet, started by the kwarm agent
Wants=containerd.service
After=containerd.service
StartLimitIntervalSec=0

[Service]
EnvironmentFile=${KUBELET_PATHS.flags}
ExecStart=${BIN}/kubelet --config=${KUBELET_PATHS.config} --kubeconfig=${KUBELET_PATHS.kubeconfig} $FLAGS
Restart=always
RestartSec=2
`,
};

export interface KubeletNode {
  /** The instance id. */
  name: string;
  /** The private IPv4 address. */
  address: string;
  /** The instance type. Needed only where the node config has pod limits by type. */
  type?: string;
  /** The API server's URL. */
  server: string;
}

const CERTIFICATE_IN_USE = '/run/kwarm/kubelet-certificate';
// With systemd-resolved, /etc/resolv.conf names a loopback address, which means nothing inside a pod.
const UPSTREAM_RESOLVERS = '/run/systemd/resolve/resolv.conf';

/** Writes all that kubelet reads, but for its two certificates. kubelet never makes its own Node. */
export async function configureKubelet(config: KubeadmNodeConfig, node: KubeletNode, host: Host): Promise<void> {
  const resolvConf = (await usesResolved(host)) ? UPSTREAM_RESOLVERS : undefined;
  const maxPods = config.podLimits?.maxPodsByType?.[node.type ?? ''] ?? config.podLimits?.maxPods;
  const flags = [`--hostname-override=${node.name}`, `--node-ip=${node.address}`, ...PROVIDER_FLAGS];
  if (config.cloudController) flags.push('--cloud-provider=external');
  await Promise.all([
    host.update(KUBELET_PATHS.authority, config.api.caCertificate),
    host.update(KUBELET_PATHS.kubeconfig, JSON.stringify(buildKubeletKubeconfig(node.server), null, 2)),
    host.update(
      KUBELET_PATHS.config,
      JSON.stringify({ resolvConf, maxPods, ...buildKubeletConfiguration(config) }, null, 2),
    ),
    host.update(KUBELET_PATHS.flags, `FLAGS=${flags.join(' ')}\n`),
  ]);
}

/**
 * A kubelet that is running is restarted only if its certificate has changed. It does reload the file, but goes on
 * showing the old one to callers that use its address, such as the API server. Pods outlive a restart.
 */
export async function startKubelet(host: Host, signal: AbortSignal): Promise<void> {
  const [pem = '', inUse] = await Promise.all([host.read(KUBELET_PATHS.server), host.read(CERTIFICATE_IN_USE)]);
  const hash = createHash('sha256').update(pem).digest('hex');
  await host.run('systemctl', [hash === inUse ? 'start' : 'restart', 'kubelet.service'], signal);
  await host.update(CERTIFICATE_IN_USE, hash);
}

/** What the agent needs to call the API as this node. */
export async function readKubeletAccess({ api }: KubeadmNodeConfig, host: Host): Promise<KubeAccess> {
  const [pem = '', kubeconfig] = await Promise.all([
    host.read(KUBELET_PATHS.client),
    host.read(KUBELET_PATHS.kubeconfig),
  ]);
  const server = /"server": "(.+)"/.exec(kubeconfig ?? '')?.[1];
  if (!server) throw new Error('kubelet is not configured yet');
  return { server, ca: api.caCertificate, credential: { cert: pem, key: pem } };
}

/** On a wake the address may be there a moment before resolved lists the servers. kubelet reads them for each pod. */
async function usesResolved(host: Host): Promise<boolean> {
  const [local = '', upstream = ''] = await Promise.all([host.read('/etc/resolv.conf'), host.read(UPSTREAM_RESOLVERS)]);
  return /^nameserver 127\.0\.0\.53$/m.test(local) || upstream.includes('nameserver');
}

function buildKubeletConfiguration({
  role,
  network,
  containerd,
  fileAssets = [],
  kubelet: { settings },
}: KubeadmNodeConfig): object {
  const hasStaticPods =
    role === 'ControlPlane' || fileAssets.some(({ path }) => dirname(path) === KUBELET_PATHS.staticPods);
  return {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    failSwapOn: false,
    // From 1.35 the default is to refuse, and the choice of machine image is the user's.
    failCgroupV1: false,
    serializeImagePulls: false,
    // A pull over these limits is not queued: it fails and backs off, as when a new node starts all its pods at once.
    registryPullQPS: 50,
    registryBurst: 100,
    ...settings,
    kubeReserved: resolveKubeReserved(settings, totalmem()),
    // A Node that kubelet made would lack the labels that only the control plane may set.
    registerNode: false,
    authentication: {
      anonymous: { enabled: false },
      webhook: { ...settings.authentication?.webhook, enabled: true },
      x509: { clientCAFile: KUBELET_PATHS.authority },
    },
    authorization: { mode: 'Webhook' },
    tlsCertFile: KUBELET_PATHS.server,
    tlsPrivateKeyFile: KUBELET_PATHS.server,
    cgroupDriver: 'systemd',
    containerRuntimeEndpoint: `unix://${resolveContainerdPaths(containerd).socket}`,
    clusterDNS: settings.clusterDNS ?? [network.dnsAddress],
    clusterDomain: network.dnsDomain,
    staticPodPath: hasStaticPods ? KUBELET_PATHS.staticPods : undefined,
  };
}

function buildKubeletKubeconfig(server: string): object {
  const { authority, client } = KUBELET_PATHS;
  return {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'cluster', cluster: { server, 'certificate-authority': authority } }],
    users: [{ name: 'kubelet', user: { 'client-certificate': client, 'client-key': client } }],
    contexts: [{ name: 'kubelet', context: { cluster: 'cluster', user: 'kubelet' } }],
    'current-context': 'kubelet',
  };
}
