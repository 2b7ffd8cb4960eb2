import { wholeAccount } from '../faults/account.js';

/** Kubernetes itself forgets these within an hour, or makes them up on request. */
const PASSING = /^(events|certificatesigningrequests|componentstatuses)\b/;

/** All that the account and the cluster hold, for comparing before and after. */
export async function takeSnapshot(lab, cluster) {
  const [account, eks, objects] = await Promise.all([
    wholeAccount(lab),
    describeEks(lab, cluster.name),
    listObjects(cluster),
  ]);
  return { account, eks, objects };
}

async function describeEks({ aws: { eks } }, clusterName) {
  const entries = [];
  let nextToken;
  do {
    const page = await eks.listAccessEntries({ clusterName, nextToken });
    for (const principalArn of page.accessEntries)
      entries.push((await eks.describeAccessEntry({ clusterName, principalArn })).accessEntry);
    ({ nextToken } = page);
  } while (nextToken);
  return { cluster: (await eks.describeCluster({ name: clusterName })).cluster, entries };
}

/** Every object by kind and name, without its status and what a heartbeat changes. */
async function listObjects(cluster) {
  const resources = (await cluster.kubectl('api-resources', '--verbs=list', '-o', 'name')).split('\n');
  const { items } = await cluster.get(resources.filter((name) => !PASSING.test(name)).join(), '--all-namespaces');
  const nodes = items.filter(({ kind }) => kind === 'Node').map(({ metadata }) => metadata.name);
  // Kubernetes deletes the pods of a Node that is gone, but only after a minute.
  const isOrphan = ({ kind, spec }) => kind === 'Pod' && spec.nodeName && !nodes.includes(spec.nodeName);
  return Object.fromEntries(
    items
      .filter((item) => !isOrphan(item))
      .map(({ kind, metadata: { resourceVersion, generation, ...metadata }, status, ...content }) => [
        [kind, metadata.namespace, metadata.name].join('/'),
        kind === 'Lease' ? { metadata } : { metadata, ...content },
      ]),
  );
}
