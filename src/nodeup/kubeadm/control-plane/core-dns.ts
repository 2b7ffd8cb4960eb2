import { hash } from 'node:crypto';
import type { Document } from 'yaml';
import type { ControlPlaneConfig } from '../../../api/formats/control-plane-config.js';
import { DNS_SPREAD } from '../../../kube/cluster-dns.js';
import type { ControlPlaneNode } from './control-plane-node.js';

type CoreDns = ControlPlaneConfig['coreDns'];

/** What the user may change in the cluster, unless the manifest decides it. */
export type SharedSetting = 'corefile' | 'replicas';

/** What the cluster has now. */
export interface LiveCoreDns {
  hasCorefile: boolean;
  replicas?: number;
  /** What the manifest decided when CoreDNS was last applied. Once it no longer does, that goes back to kubeadm's. */
  managed: string[];
}

const POD = ['spec', 'template'];
const NODE_RESOLVER = 'forward . /etc/resolv.conf';

export function listManagedSettings({ corefile, upstreams, stubDomains, replicas }: CoreDns): SharedSetting[] {
  return [
    ...((corefile ?? upstreams ?? stubDomains) ? (['corefile'] as const) : []),
    ...(replicas ? (['replicas'] as const) : []),
  ];
}

/** Lays the manifest's settings over kubeadm's objects, and gives those that are to be applied. */
export function configureCoreDns(
  { config, settings: { coreDns } }: Pick<ControlPlaneNode, 'config' | 'settings'>,
  documents: Document[],
  live: LiveCoreDns,
): Document[] {
  const [deployment, configMap, service] = ['Deployment', 'ConfigMap', 'Service'].map((kind) =>
    documents.find((each) => each.get('kind') === kind),
  );
  const managed = listManagedSettings(coreDns);
  const set = (path: (string | number)[], value: unknown): void => {
    if (value !== undefined) deployment?.setIn(path, value);
  };
  const annotations = { ...coreDns.annotations };
  if (managed.includes('corefile')) {
    const corefile = buildCorefile(coreDns, config.network.dnsDomain, String(configMap?.getIn(['data', 'Corefile'])));
    configMap?.setIn(['data', 'Corefile'], corefile);
    // New pods, since a Corefile of the user's may not reload itself.
    annotations['kwarm/corefile'] = hash('sha256', corefile).slice(0, 16);
  }
  service?.setIn(['spec', 'clusterIP'], config.network.dnsAddress);
  set(['spec', 'replicas'], coreDns.replicas ?? (live.managed.includes('replicas') ? undefined : live.replicas));
  set([...POD, 'metadata', 'annotations'], Object.keys(annotations).length > 0 ? annotations : undefined);
  set([...POD, 'spec', 'topologySpreadConstraints'], [DNS_SPREAD]);
  set([...POD, 'spec', 'affinity'], coreDns.affinity);
  set([...POD, 'spec', 'containers', 0, 'resources'], coreDns.resources);
  // The control plane is its last resort, where the workers are all tainted or there are none.
  for (const each of coreDns.tolerations ?? []) deployment?.addIn([...POD, 'spec', 'tolerations'], each);
  const keepsCorefile = live.hasCorefile && ![...managed, ...live.managed].includes('corefile');
  return documents.filter((each) => !(keepsCorefile && each === configMap));
}

function buildCorefile({ corefile, upstreams, stubDomains = {} }: CoreDns, domain: string, kubeadms: string): string {
  if (corefile !== undefined) return corefile;
  if (!kubeadms.includes(NODE_RESOLVER)) throw new Error(`kubeadm's Corefile has no "${NODE_RESOLVER}"`);
  const [forwards, blocks]: [string[], string[]] = [[], []];
  // The longest first, since a block's first `forward` that matches wins.
  for (const [zone, servers] of Object.entries(stubDomains).sort(([a], [b]) => b.length - a.length)) {
    // With a block of its own, it would take the cluster's names from the main one.
    if (domain.endsWith(`.${zone}`)) forwards.push(`forward ${zone} ${servers.join(' ')}`);
    else {
      const lines = ['errors', 'prometheus :9153', `forward . ${servers.join(' ')}`, 'cache 30'];
      blocks.push(`${zone}:53 {\n${lines.map((line) => `    ${line}\n`).join('')}}\n`);
    }
  }
  forwards.push(upstreams ? `forward . ${upstreams.join(' ')}` : NODE_RESOLVER);
  return [`${kubeadms.replace(NODE_RESOLVER, forwards.join('\n    ')).trimEnd()}\n`, ...blocks].join('');
}
