import { fieldError, type Finding, type Path } from '../finding.js';
import type { Cluster } from '../manifest.js';
import { policyErrors } from '../values/policy-text.js';

export function* checkAdditionalPolicies(cluster: Cluster): Generator<Finding> {
  const { additionalPolicies = {} } = cluster.spec;
  for (const [role, text] of Object.entries(additionalPolicies))
    yield* checkPolicy(cluster, ['additionalPolicies', role], text);
  if (additionalPolicies.master !== undefined && additionalPolicies['control-plane'] !== undefined)
    yield fieldError(cluster, 'additionalPolicies.master', 'is the same role as control-plane; merge the two lists');
}

export function checkPolicy(cluster: Cluster, path: Path, text: string): Finding[] {
  return policyErrors(text).map((message) => fieldError(cluster, path, message));
}
