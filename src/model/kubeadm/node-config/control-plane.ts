import type { ControlPlaneConfig } from '../../../api/formats/control-plane-config.js';
import type { KubeadmCluster } from '../../../api/resolved/kubeadm/cluster.js';
import { sortedByKey } from '../../../api/values/sorted.js';
import { kubeadmImages } from '../../../assets/catalog/images.js';
import { iamRoleName } from '../../names.js';
import type { KubeadmModelContext, ApplyTimeOutputs } from '../context.js';
import { buildApiServer, buildAuthentication } from './api-server.js';
import { buildComponent, buildResources } from './components.js';
import { buildCoreDns } from './core-dns.js';

export function buildControlPlaneConfig(context: KubeadmModelContext, outputs: ApplyTimeOutputs): ControlPlaneConfig {
  const { cluster, facts, assets } = context;
  const images = kubeadmImages(assets.release);
  const { members, ...etcd } = cluster.etcd;
  return {
    members: members.map(({ group }) => group),
    publicHost: outputs.publicHost,
    apiNames: listApiNames(context),
    controller: { url: `${facts.configBase}/${outputs.controllerKey}`, sha256: facts.bundles.controller },
    account: facts.account,
    workerRole: iamRoleName(cluster, 'Node'),
    images: {
      etcd: assets.image(images.etcd),
      'kube-apiserver': assets.image(images.apiServer),
      'kube-controller-manager': assets.image(images.controllerManager),
      'kube-scheduler': assets.image(images.scheduler),
    },
    components: buildComponents(context),
    authentication: buildAuthentication(cluster),
    encryptsData: cluster.encryptsData ? true : undefined,
    coreDns: buildCoreDns(context),
    kubeProxy: cluster.usesKubeProxy ? buildKubeProxy(cluster, assets.image(images.kubeProxy)) : undefined,
    sourceDestCheck: cluster.addons.calico?.sourceDestCheck,
    etcd,
  };
}

function buildComponents(context: KubeadmModelContext): ControlPlaneConfig['components'] {
  const components = {
    'kube-apiserver': buildApiServer(context),
    'kube-controller-manager': buildComponent(context.cluster, 'kubeControllerManager'),
    'kube-scheduler': buildComponent(context.cluster, 'kubeScheduler'),
  };
  return Object.values(components).some(Boolean) ? components : undefined;
}

function listApiNames({ cluster: { api } }: KubeadmModelContext): string[] | undefined {
  const names = [api.publicName, api.internalName, ...api.additionalSans];
  const distinct = new Set(names.flatMap((name) => name?.toLowerCase() ?? []));
  return distinct.size > 0 ? [...distinct].sort() : undefined;
}

function buildKubeProxy(cluster: KubeadmCluster, image: string): ControlPlaneConfig['kubeProxy'] {
  const { kubeProxy } = cluster.components;
  const { proxyMode, conntrackMaxPerCore, conntrackMin, metricsBindAddress, featureGates = {}, logLevel } = kubeProxy;
  const gates = Object.entries(featureGates).map(([name, on]): [string, boolean] => [name, String(on) === 'true']);
  return {
    image,
    mode: proxyMode ?? 'iptables',
    conntrack: { maxPerCore: conntrackMaxPerCore, min: conntrackMin },
    metricsBindAddress,
    featureGates: gates.length > 0 ? sortedByKey(Object.fromEntries(gates)) : undefined,
    logging: logLevel === undefined ? undefined : { verbosity: logLevel },
    resources: buildResources(cluster, 'kubeProxy'),
  };
}
