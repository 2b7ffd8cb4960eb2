/** Reads NodeConfigs as nodeadm does, but refuses the fields that nodeadm would drop, and those that the lab lacks. */
import * as toml from 'smol-toml';
import { parse } from 'yaml';
import { decompress, NODE_CONFIG_TYPE, splitMultipart } from '../../user-data.js';

const FIELDS = {
  apiVersion: 'string',
  kind: 'string',
  metadata: 'object',
  spec: {
    cluster: { name: 'string', apiServerEndpoint: 'string', certificateAuthority: 'string', cidr: 'string' },
    containerd: { config: 'string' },
    kubelet: { config: 'object', flags: 'object' },
  },
};

/** The `spec` of each NodeConfig in user data or a file. */
export function readSpecs(bytes) {
  const text = decompress(bytes);
  const parts = splitMultipart(text)?.filter(({ type }) => type === NODE_CONFIG_TYPE);
  return (parts?.map(({ content }) => decompress(content)) ?? [text]).map((document) => {
    const config = parse(document, { version: '1.1' });
    if (config?.apiVersion !== 'node.eks.aws/v1alpha1' || config.kind !== 'NodeConfig')
      throw new Error('This is not a NodeConfig');
    checkFields(config, FIELDS, '');
    return config.spec ?? {};
  });
}

/** Later values win, but flags add up, and containerd's text is merged as TOML. */
export function mergeSpecs(specs) {
  const spec = specs.reduce(mergeTables, { cluster: {}, containerd: {}, kubelet: {} });
  const missing = Object.keys(FIELDS.spec.cluster).find((name) => !spec.cluster[name]);
  if (missing) throw new Error(`spec.cluster.${missing} is missing`);
  const texts = specs.flatMap(({ containerd }) => containerd?.config || []);
  const config =
    texts.length > 1 ? toml.stringify(texts.map((text) => toml.parse(text)).reduce(mergeTables)) : (texts[0] ?? '');
  const flags = specs.flatMap(({ kubelet }) => kubelet?.flags ?? []);
  return { cluster: spec.cluster, containerd: { config }, kubelet: { ...spec.kubelet, flags } };
}

export function mergeTables(under, over) {
  const isTable = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);
  if (!isTable(under) || !isTable(over)) return over;
  return {
    ...under,
    ...Object.fromEntries(Object.entries(over).map(([key, value]) => [key, mergeTables(under[key], value)])),
  };
}

function checkFields(object, fields, prefix) {
  for (const [name, value] of Object.entries(object)) {
    if (!Object.hasOwn(fields, name)) throw new Error(`The lab's nodeadm has no field ${prefix}${name}`);
    const type = typeof fields[name] === 'string' ? fields[name] : 'object';
    if (typeof value !== type) throw new Error(`${prefix}${name} must be of type ${type}`);
    if (type !== fields[name]) checkFields(value ?? {}, fields[name], `${prefix}${name}.`);
  }
}
