import { fieldError } from '../../../api/finding.js';
import type { AddonRelease } from '../../../api/formats/addon-document.js';
import { NODE_LOCAL_DNS, NODE_LOCAL_DNS_LABEL, TAGS } from '../../../api/names.js';
import { throwOnErrors } from '../../../api/reading/document.js';
import type { KubeadmCluster } from '../../../api/resolved/kubeadm/cluster.js';
import { SYSTEM_NAMESPACE } from '../../../api/settings/addons.js';
import { isMapping } from '../../../api/values/mapping.js';
import { tryParseYaml } from '../../../api/values/yaml-text.js';
import { type Cloud, readEach } from '../../../aws/cloud.js';
import { ownedInstances } from '../../../aws/compute/instances.js';

/**
 * An instance sends its pods to the cache for as long as it lives. So a cache that is turned off stays installed until
 * they are all replaced, and its address cannot change under them.
 */
export async function findLingeringCache(
  cluster: KubeadmCluster,
  published: AddonRelease[],
  cloud: Cloud,
): Promise<{ releases: AddonRelease[]; notices: string[] }> {
  const release = published.find(
    ({ name, namespace, chart }) => name === NODE_LOCAL_DNS && namespace === SYSTEM_NAMESPACE && !chart,
  );
  const selector = ['spec', 'template', 'spec', 'nodeSelector', NODE_LOCAL_DNS_LABEL];
  const [address] = release?.objects?.flatMap((object) => findText(object, selector) ?? []) ?? [];
  if (!release || !address || address === cluster.nodeLocalDns?.localIP || !(await isAddressInUse(address, cloud)))
    return { releases: [], notices: [] };
  if (cluster.nodeLocalDns) {
    const message = `instances send their pods to ${address}, and would have no DNS; keep that, or first turn nodeLocalDNS off and replace them`;
    throwOnErrors([fieldError(cluster.manifest, 'kubeDNS.nodeLocalDNS.localIP', message)]);
  }
  const notice =
    'Node-local DNS stays installed for the instances that use it. Replace them with `kwarm rolling-update cluster --yes`, and the next update removes it.';
  return { releases: [release], notices: [notice] };
}

async function isAddressInUse(address: string, cloud: Cloud): Promise<boolean> {
  const keys = [...(await ownedInstances(cloud)).values()].flatMap(({ tags }) => tags[TAGS.nodeConfig] ?? []);
  const addresses = await readEach([...new Set(keys)], async (key) => {
    const config = tryParseYaml((await cloud.configBase.read(key))?.text ?? '');
    return [findText(config, ['kubelet', 'labels', NODE_LOCAL_DNS_LABEL])];
  });
  return addresses.includes(address);
}

function findText(root: unknown, path: string[]): string | undefined {
  const value = path.reduce((parent, key) => (isMapping(parent) ? parent[key] : undefined), root);
  return typeof value === 'string' ? value : undefined;
}
