import { createHash } from 'node:crypto';
import { type Document, parseAllDocuments } from 'yaml';
import { DNS_SPREAD } from '../../../kube/cluster-dns.js';
import { configureCoreDns, listManagedSettings } from './core-dns.js';
import { kubeadm, kubectl } from './kubeadm.js';
import type { ControlPlaneNode } from './control-plane-node.js';
import { listControlPlaneNodes } from './own-node.js';

/** CoreDNS, kube-proxy and two role bindings: what `kubeadm init` would put into the cluster. */

/** On a control-plane Node: the version that it would apply. */
export const BUILT_INS_ANNOTATION = 'kwarm/built-ins';

/** The ConfigMap that records the version last applied. */
const RECORD = 'kwarm-built-ins';
const NAMESPACE = 'kube-system';
const POD_SPEC = ['spec', 'template', 'spec'];
const GET = ['get', `--namespace=${NAMESPACE}`, '--ignore-not-found'];

export function getBuiltInsVersion({ config, settings }: Pick<ControlPlaneNode, 'config' | 'settings'>): string {
  const inputs = [
    config.kubernetesVersion,
    config.api.host,
    config.network,
    settings.coreDns,
    settings.kubeProxy,
    DNS_SPREAD,
  ];
  return createHash('sha256').update(JSON.stringify(inputs)).digest('hex').slice(0, 16);
}

/**
 * Applies them to a new cluster at once, and otherwise once all control-plane nodes agree. So kube-proxy is never newer
 * than an API server, and an old node that restarts during a roll undoes nothing.
 */
export async function applyBuiltIns(node: ControlPlaneNode): Promise<void> {
  const { settings, log } = node;
  const version = getBuiltInsVersion(node);
  const applied = await kubectl(node, [...GET, 'configmap', RECORD, '--output=jsonpath={.data.version}']);
  if (applied === version || (applied && !(await isVersionAgreed(node, version)))) return;

  await apply(node, [
    buildClusterRoleBinding('kubeadm:cluster-admins', 'cluster-admin', {
      kind: 'Group',
      name: 'kubeadm:cluster-admins',
    }),
    buildClusterRoleBinding('kwarm:kubelet-client', 'system:kubelet-api-admin', {
      kind: 'User',
      name: 'kube-apiserver-kubelet-client',
    }),
    ...(await renderCoreDns(node)),
    ...(settings.kubeProxy ? await render(node, 'kube-proxy', settings.kubeProxy.image) : []),
  ]);
  if (applied && !settings.kubeProxy) {
    await kubectl(node, [
      'delete',
      `--namespace=${NAMESPACE}`,
      '--ignore-not-found',
      'daemonset,configmap',
      'kube-proxy',
    ]);
  }
  const data = { version, managed: listManagedSettings(settings.coreDns).join() };
  await apply(node, [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: RECORD, namespace: NAMESPACE }, data }]);
  log.info(`Applied CoreDNS${settings.kubeProxy ? ' and kube-proxy' : ''}`);
}

async function isVersionAgreed(node: ControlPlaneNode, version: string): Promise<boolean> {
  const wanted = (await listControlPlaneNodes(node)).map(
    ({ metadata }) => metadata.annotations?.[BUILT_INS_ANNOTATION],
  );
  return wanted.length >= node.settings.members.length && wanted.every((each) => each === version);
}

async function renderCoreDns(node: ControlPlaneNode): Promise<Document[]> {
  const documents = await render(node, 'coredns', node.settings.coreDns.image);
  const corefile = await kubectl(node, [...GET, 'configmap', 'coredns', '--output=name']);
  const replicas = await kubectl(node, [...GET, 'deployment', 'coredns', '--output=jsonpath={.spec.replicas}']);
  const managed = await kubectl(node, [...GET, 'configmap', RECORD, '--output=jsonpath={.data.managed}']);
  return configureCoreDns(node, documents, {
    hasCorefile: corefile !== '',
    replicas: replicas ? Number(replicas) : undefined,
    managed: managed.split(','),
  });
}

async function render(node: ControlPlaneNode, addon: string, image: string): Promise<Document[]> {
  const text = await kubeadm(node, ['addon', addon, '--print-manifest'], { throughBalancer: true });
  // kubeadm does not always end the line of a separator.
  const documents = parseAllDocuments(text.replace(/^---/gm, '---\n')).filter((each) => each.has('kind'));
  const workload = documents.find((each) => each.hasIn(['spec', 'template']));
  if (!workload) throw new Error(`kubeadm printed no workload for ${addon}`);
  workload.setIn([...POD_SPEC, 'containers', 0, 'image'], image);
  if (addon === 'kube-proxy') {
    const resources = node.settings.kubeProxy?.resources;
    if (resources) workload.setIn([...POD_SPEC, 'containers', 0, 'resources'], resources);
    // It reads its configuration only as it starts.
    workload.setIn(['spec', 'template', 'metadata', 'annotations', BUILT_INS_ANNOTATION], getBuiltInsVersion(node));
  }
  return documents;
}

function buildClusterRoleBinding(name: string, role: string, subject: { kind: string; name: string }): object {
  const apiGroup = 'rbac.authorization.k8s.io';
  return {
    apiVersion: `${apiGroup}/v1`,
    kind: 'ClusterRoleBinding',
    metadata: { name },
    roleRef: { apiGroup, kind: 'ClusterRole', name: role },
    subjects: [{ apiGroup, ...subject }],
  };
}

async function apply(node: ControlPlaneNode, items: object[]): Promise<void> {
  const flags = ['--server-side', '--force-conflicts', '--field-manager=kwarm', '--validate=false', '--filename=-'];
  await kubectl(node, ['apply', ...flags], { apiVersion: 'v1', kind: 'List', items });
}
