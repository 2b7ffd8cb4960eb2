/** What a new EKS cluster comes with. kube-proxy is real, aws-node sets up a plain routed network, and CoreDNS only idles. */
import { VERSIONS } from '../content/files.js';
import { imageFor, shellImage, workloadImage } from '../content/images.js';
import { copies, installed } from '../content/programs.js';
import { ECR_LOGIN } from '../front/ecr-actions.js';

export const EKS_REGISTRY = '602401143452.dkr.ecr.us-east-1.amazonaws.com';

/** The images that run on every node. */
export const DAEMON_IMAGES = {
  cniInit: `${EKS_REGISTRY}/amazon-k8s-cni-init:v1.20.4-eksbuild.1`,
  cni: `${EKS_REGISTRY}/amazon-k8s-cni:v1.20.4-eksbuild.1`,
  kubeProxy: `${EKS_REGISTRY}/eks/kube-proxy:v${VERSIONS.kubernetes}-eksbuild.1`,
};
const COREDNS_IMAGE = `${EKS_REGISTRY}/eks/coredns:v1.12.3-eksbuild.1`;

/** The same range as `findPodRange` gives. A node is not Ready until this file is there. */
const AWS_NODE = `#!/bin/sh
set -- $(echo "$NODE_IP" | tr . ' ')
cat >/host/etc/cni/net.d/.new <<END
{ "cniVersion": "1.0.0", "name": "aws-cni", "plugins": [{ "type": "ptp", "ipam": {
  "type": "host-local", "subnet": "100.$((64 + $3)).$4.0/24", "routes": [{ "dst": "0.0.0.0/0" }], "dataDir": "/run/aws-node" } }] }
END
mv /host/etc/cni/net.d/.new /host/etc/cni/net.d/10-aws.conflist
trap exit TERM
sleep 86400 & wait
`;

const INSTALL_PLUGINS = `#!/bin/sh
for plugin in /plugins/*; do cp $plugin /host/opt/cni/bin/.new && mv /host/opt/cni/bin/.new /host/opt/cni/bin/\${plugin##*/}; done
`;

const AFFINITY = {
  nodeAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: {
      nodeSelectorTerms: [
        {
          matchExpressions: [
            { key: 'kubernetes.io/os', operator: 'In', values: ['linux'] },
            { key: 'kubernetes.io/arch', operator: 'In', values: ['amd64', 'arm64'] },
            { key: 'eks.amazonaws.com/compute-type', operator: 'NotIn', values: ['fargate', 'hybrid', 'auto'] },
          ],
        },
      ],
    },
  },
};

export function findPodRange(nodeAddress) {
  const [, , third, fourth] = nodeAddress.split('.').map(Number);
  return `100.${64 + third}.${fourth}.0/24`;
}

export async function pushAddOnImages(lab) {
  (await lab.registryAt(EKS_REGISTRY)).login = ECR_LOGIN;
  const plugins = ['ptp', 'host-local', 'loopback'].map((name) => installed('bookworm/usr/lib/cni', name));
  const images = {
    [DAEMON_IMAGES.cniInit]: shellImage({ install: { text: INSTALL_PLUGINS }, ...copies('plugins', plugins) }),
    [DAEMON_IMAGES.cni]: shellImage({ 'aws-node': { text: AWS_NODE } }),
    [DAEMON_IMAGES.kubeProxy]: imageFor(`registry.k8s.io/kube-proxy:v${VERSIONS.kubernetes}`),
    [COREDNS_IMAGE]: workloadImage({ seed: 'coredns' }),
  };
  await Promise.all(Object.entries(images).map(async ([name, image]) => lab.push(name, await image)));
}

export async function installAddOns({ api, host }) {
  const create = (group, resource, name, object) =>
    api.send('POST', `${group}/namespaces/kube-system/${resource}`, { metadata: { name }, ...object });
  for (const name of ['aws-node', 'kube-proxy', 'coredns']) await create('/api/v1', 'serviceaccounts', name, {});
  await api.send('POST', '/apis/rbac.authorization.k8s.io/v1/clusterrolebindings', {
    metadata: { name: 'eks:kube-proxy' },
    roleRef: { kind: 'ClusterRole', name: 'system:node-proxier' },
    subjects: [{ kind: 'ServiceAccount', namespace: 'kube-system', name: 'kube-proxy' }],
  });
  await create('/apis/apps/v1', 'daemonsets', 'aws-node', daemonSet('aws-node', awsNode()));
  await create('/apis/apps/v1', 'daemonsets', 'kube-proxy', daemonSet('kube-proxy', kubeProxy(host)));
  await create(
    '/apis/apps/v1',
    'deployments',
    'coredns',
    workload('kube-dns', {
      serviceAccountName: 'coredns',
      priorityClassName: 'system-cluster-critical',
      tolerations: [{ key: 'dedicated', operator: 'Exists' }],
      containers: [{ name: 'coredns', image: COREDNS_IMAGE }],
    }),
  );
}

function awsNode() {
  const folders = { plugins: '/opt/cni/bin', networks: '/etc/cni/net.d' };
  const volumeMounts = Object.entries(folders).map(([name, path]) => ({ name, mountPath: `/host${path}` }));
  const env = [fromField('NODE_IP', 'status.hostIP')];
  return {
    initContainers: [{ name: 'aws-vpc-cni-init', image: DAEMON_IMAGES.cniInit, command: ['/install'], volumeMounts }],
    containers: [{ name: 'aws-node', image: DAEMON_IMAGES.cni, command: ['/aws-node'], env, volumeMounts }],
    volumes: Object.entries(folders).map(([name, path]) => ({ name, hostPath: { path, type: 'DirectoryOrCreate' } })),
  };
}

function kubeProxy(host) {
  // The size of the connection table is the machine's to set.
  const command = ['kube-proxy', '--hostname-override=$(NODE_NAME)', '--conntrack-max-per-core=0'];
  const env = [
    fromField('NODE_NAME', 'spec.nodeName'),
    { name: 'KUBERNETES_SERVICE_HOST', value: host },
    { name: 'KUBERNETES_SERVICE_PORT', value: '443' },
  ];
  return {
    containers: [
      { name: 'kube-proxy', image: DAEMON_IMAGES.kubeProxy, command, env, securityContext: { privileged: true } },
    ],
  };
}

function daemonSet(name, spec) {
  const common = {
    hostNetwork: true,
    priorityClassName: 'system-node-critical',
    tolerations: [{ operator: 'Exists' }],
  };
  return workload(name, { ...common, serviceAccountName: name, affinity: AFFINITY, ...spec });
}

function workload(app, spec) {
  const labels = { 'k8s-app': app };
  return { spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } } };
}

function fromField(name, fieldPath) {
  return { name, valueFrom: { fieldRef: { fieldPath } } };
}
