import { fieldError, type Finding, fieldNotice } from '../../finding.js';
import type { Cluster } from '../../manifest.js';
import {
  type AutoscalerSpec,
  findNamedExpander,
  FLAG_FIELDS,
  toFlagName,
  tryParseGroupPattern,
  usesPriorityExpander,
} from '../../settings/autoscaler.js';

const KEY = /^[a-z][a-z0-9-]*(_\d+)?$/;
const EXPANDERS = ['random', 'least-waste', 'least-nodes', 'most-pods', 'priority', 'grpc'];
/** The autoscaler's permissions, in AWS and in the cluster, depend on these. */
const RESERVED_FLAGS = ['cloud-provider', 'namespace', 'node-group-auto-discovery'];

export function* checkAutoscaler(cluster: Cluster): Generator<Finding> {
  const spec = cluster.spec.clusterAutoscaler ?? {};
  for (const key of Object.keys(spec.extraArgs ?? {})) {
    const message = findExtraArgError(spec, key);
    if (message) yield fieldError(cluster, ['clusterAutoscaler', 'extraArgs', key], message);
  }
  yield* checkPriorities(cluster, spec);
}

function findExtraArgError(spec: AutoscalerSpec, key: string): string | undefined {
  if (!KEY.test(key))
    return 'must be the name of a flag without its leading dashes, such as scan-interval; to repeat a flag, add _1, _2 and so on';
  const name = toFlagName(key);
  if (RESERVED_FLAGS.includes(name)) return "is set by kwarm, and the autoscaler's permissions depend on it; remove it";
  const field = Object.entries(FLAG_FIELDS).find(([flag]) => flag === name)?.[1];
  if (!field) return undefined;
  if (spec[field] !== undefined) return `sets the same flag as clusterAutoscaler.${field}; remove one`;
  if (key !== name) return `cannot be repeated; write ${name}`;
  if (name === 'expander' && !isExpanderChain(String(spec.extraArgs?.[key])))
    return `must be one or more of ${EXPANDERS.join(', ')}, each once, joined by commas without spaces`;
  return undefined;
}

function isExpanderChain(text: string): boolean {
  const names = text.split(',');
  return names.every((name, index) => EXPANDERS.includes(name) && names.indexOf(name) === index);
}

function* checkPriorities(cluster: Cluster, spec: AutoscalerSpec): Generator<Finding> {
  const path = ['clusterAutoscaler', 'customPriorityExpanderConfig'];
  if (!spec.customPriorityExpanderConfig) return;
  if (!usesPriorityExpander(spec)) yield fieldNotice(cluster, path, 'is ignored: the expander is not `priority`');
  for (const [priority, patterns] of Object.entries(spec.customPriorityExpanderConfig)) {
    if (!/^\d+$/.test(priority)) yield fieldError(cluster, [...path, priority], 'a priority must be a whole number');
    const index = patterns.findIndex((pattern) => !tryParseGroupPattern(pattern));
    if (index < 0 || findNamedExpander(spec) !== undefined) continue;
    const message = 'kwarm cannot read this pattern, so groups with a warm pool are not preferred; use plainer syntax';
    yield fieldNotice(cluster, [...path, priority, index], message);
  }
}
