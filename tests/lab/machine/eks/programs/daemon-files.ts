/** The files that nodeadm writes for containerd and kubelet, with its defaults. It always allows 110 pods here. */
import * as toml from 'smol-toml';
import { mergeTables } from './node-config.js';

export const PAUSE_IMAGE = 'localhost/kubernetes/pause:latest';
export const CONTAINERD_CONFIG = '/etc/containerd/config.toml';

const AUTHORITY = '/etc/kubernetes/pki/ca.crt';
const PROVIDERS = '/etc/eks/image-credential-provider';
const KUBELET_KIND = { kind: 'KubeletConfiguration', apiVersion: 'kubelet.config.k8s.io/v1beta1' };

/** Text that names neither of format 3's plugins counts as format 2, which has to be migrated afterwards. */
export function isFormat2({ config }) {
  return config !== '' && !/io\.containerd\.cri\.v1\.(images|runtime)/.test(config);
}

export function formatContainerdConfig(containerd) {
  const registry = { config_path: '/etc/containerd/certs.d:/etc/docker/certs.d' };
  const runc = {
    runtime_type: 'io.containerd.runc.v2',
    options: { BinaryName: '/usr/sbin/runc', SystemdCgroup: true },
  };
  const runtime = {
    enable_cdi: true,
    containerd: { default_runtime_name: 'runc', runtimes: { runc } },
    cni: { bin_dir: '/opt/cni/bin', conf_dir: '/etc/cni/net.d' },
  };
  const format2 = {
    'io.containerd.grpc.v1.cri': mergeTables(runtime, {
      sandbox_image: PAUSE_IMAGE,
      registry,
      containerd: { discard_unpacked_layers: true },
    }),
  };
  const format3 = {
    'io.containerd.cri.v1.images': { discard_unpacked_layers: true, pinned_images: { sandbox: PAUSE_IMAGE }, registry },
    'io.containerd.cri.v1.runtime': runtime,
  };
  const [version, plugins] = isFormat2(containerd) ? [2, format2] : [3, format3];
  const defaults = { version, root: '/var/lib/containerd', state: '/run/containerd', plugins };
  return toml.stringify(mergeTables(defaults, toml.parse(containerd.config, { integersAsBigInt: true })));
}

/** By path. `instance` is the identity document, with the instance's `dnsName`. */
export function formatKubeletFiles({ cluster, kubelet }, instance) {
  const hasOwnConfig = Object.keys(kubelet.config ?? {}).length > 0;
  const flags = {
    config: '/etc/kubernetes/kubelet/config.json',
    ...(hasOwnConfig && { 'config-dir': '/etc/kubernetes/kubelet/config.json.d' }),
    kubeconfig: '/var/lib/kubelet/kubeconfig',
    'cloud-provider': 'external',
    'hostname-override': instance.dnsName,
    'node-ip': instance.privateIp,
    'runtime-cgroups': '/runtime.slice/containerd.service',
    'image-credential-provider-bin-dir': PROVIDERS,
    'image-credential-provider-config': `${PROVIDERS}/config.json`,
  };
  const args = [...Object.entries(flags).map(([name, value]) => `--${name}=${value}`), ...kubelet.flags];
  const json = (value) => JSON.stringify(value, null, 4);
  return {
    [flags.config]: json(buildKubeletConfig(cluster, instance)),
    ...(hasOwnConfig && { [`${flags['config-dir']}/40-nodeadm.conf`]: json({ ...KUBELET_KIND, ...kubelet.config }) }),
    [flags.kubeconfig]: json(buildKubeconfig(cluster, instance)),
    [flags['image-credential-provider-config']]: json(buildProviderConfig()),
    [AUTHORITY]: atob(cluster.certificateAuthority),
    '/etc/eks/kubelet/environment': `NODEADM_KUBELET_ARGS=${args.join(' ')}`,
  };
}

function buildKubeletConfig({ cidr }, { availabilityZone, instanceId }) {
  return {
    ...KUBELET_KIND,
    providerID: `aws:///${availabilityZone}/${instanceId}`,
    authentication: { anonymous: { enabled: false }, webhook: { enabled: true }, x509: { clientCAFile: AUTHORITY } },
    authorization: { mode: 'Webhook' },
    serverTLSBootstrap: true,
    containerRuntimeEndpoint: 'unix:///run/containerd/containerd.sock',
    serializeImagePulls: false,
    cgroupDriver: 'systemd',
    cgroupRoot: '/',
    clusterDNS: [cidr.replace(/\d+\/\d+$/, '10')],
    clusterDomain: 'cluster.local',
    hairpinMode: 'hairpin-veth',
    protectKernelDefaults: true,
    evictionHard: { 'memory.available': '100Mi', 'nodefs.available': '10%', 'nodefs.inodesFree': '5%' },
    shutdownGracePeriod: '150s',
    shutdownGracePeriodCriticalPods: '30s',
    logging: { verbosity: 2 },
  };
}

function buildKubeconfig({ name, apiServerEndpoint }, { region }) {
  const args = ['eks', 'get-token', '--cluster-name', name, '--region', region];
  return {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'kubernetes', cluster: { server: apiServerEndpoint, 'certificate-authority': AUTHORITY } }],
    users: [
      { name: 'kubelet', user: { exec: { apiVersion: 'client.authentication.k8s.io/v1beta1', command: 'aws', args } } },
    ],
    contexts: [{ name: 'kubelet', context: { cluster: 'kubernetes', user: 'kubelet' } }],
    'current-context': 'kubelet',
  };
}

function buildProviderConfig() {
  const provider = {
    name: 'ecr-credential-provider',
    apiVersion: 'credentialprovider.kubelet.k8s.io/v1',
    matchImages: ['*.dkr.ecr.*.amazonaws.com'],
    defaultCacheDuration: '12h0m0s',
  };
  return { kind: 'CredentialProviderConfig', apiVersion: 'kubelet.config.k8s.io/v1', providers: [provider] };
}
