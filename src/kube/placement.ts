import type { Node, NodeRequirement, NodeSelectorTerm, Placement, Taint, Toleration } from './objects.js';

/** Which nodes a pod's selectors and tolerations allow. No I/O. */

type Labels = Map<string, string>;

export function mayRunOn(
  { nodeSelector = {}, affinity, tolerations = [] }: Placement,
  { metadata, spec }: Node,
): boolean {
  const labels: Labels = new Map(Object.entries(metadata.labels ?? {}));
  const required = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  const isTolerated = (taint: Taint): boolean =>
    taint.effect === 'PreferNoSchedule' || tolerations.some((toleration) => tolerates(toleration, taint));
  return (
    (spec.taints ?? []).every(isTolerated) &&
    Object.entries(nodeSelector).every(([key, value]) => labels.get(key) === value) &&
    (!required || (required.nodeSelectorTerms ?? []).some((term) => matchesTerm(term, labels, metadata.name)))
  );
}

/** An empty term matches no node. */
function matchesTerm(
  { matchExpressions = [], matchFields = [] }: NodeSelectorTerm,
  labels: Labels,
  name: string,
): boolean {
  const results = [
    ...matchExpressions.map((each) => isMet(each, labels)),
    ...matchFields.map((each) => isMet(each, new Map([['metadata.name', name]]))),
  ];
  return results.length > 0 && results.every(Boolean);
}

function isMet({ key, operator, values = [] }: NodeRequirement, labels: Labels): boolean {
  const value = labels.get(key);
  if (value === undefined) return operator === 'NotIn' || operator === 'DoesNotExist';
  switch (operator) {
    case 'In':
      return values.includes(value);
    case 'NotIn':
      return !values.includes(value);
    case 'Gt':
      return parseInteger(value) > parseInteger(values[0]);
    case 'Lt':
      return parseInteger(value) < parseInteger(values[0]);
    default:
      return operator === 'Exists';
  }
}

function parseInteger(text = ''): number {
  return /^-?\d+$/.test(text) ? Number(text) : NaN;
}

/** An empty key or effect stands for all. */
function tolerates({ key, operator, value = '', effect }: Toleration, taint: Taint): boolean {
  if ((key && key !== taint.key) || (effect && effect !== taint.effect)) return false;
  return operator === 'Exists' || value === (taint.value ?? '');
}
