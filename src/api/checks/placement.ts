import type { Static } from '@sinclair/typebox';
import type { Path } from '../finding.js';
import type { Toleration } from '../schema/placement.js';
import { isMapping } from '../values/mapping.js';
import { labelSyntaxError } from './labels.js';

/** What the API server would refuse in a pod, found before it can hold up a control plane's start. */

type Problem = [Path, string];

export function* listTolerationErrors(path: Path, tolerations: Static<typeof Toleration>[] = []): Generator<Problem> {
  for (const [index, { key, operator, value = '', effect, tolerationSeconds }] of tolerations.entries()) {
    const at = [...path, index];
    if (!key && operator !== 'Exists') yield [at, 'has no key; give one, or operator: Exists for every taint'];
    if (operator === 'Exists' && value) yield [[...at, 'value'], 'does not go with Exists; remove it, or use Equal'];
    if (tolerationSeconds !== undefined && effect !== 'NoExecute')
      yield [[...at, 'tolerationSeconds'], 'needs effect: NoExecute'];
    const message = key && labelSyntaxError(key, value);
    if (message) yield [at, message];
  }
}

/** Goes through an affinity that has passed its schema, to the requirements and labels at any depth. */
export function* listAffinityErrors(path: Path, part: unknown): Generator<Problem> {
  if (Array.isArray(part))
    for (const [index, item] of part.entries()) yield* listAffinityErrors([...path, index], item);
  if (!isMapping(part)) return;
  const { matchLabels, ...rest } = part;
  const labels = Object.entries(isMapping(matchLabels) ? matchLabels : {});
  if (typeof part.topologyKey === 'string') labels.push([part.topologyKey, '']);
  const message =
    labels.map(([key, value]) => labelSyntaxError(key, String(value))).find(Boolean) ??
    (typeof part.operator === 'string' ? findRequirementError(part, path.at(-2) === 'matchFields') : undefined);
  if (message) yield [path, message];
  for (const [name, child] of Object.entries(rest)) yield* listAffinityErrors([...path, name], child);
}

export function* listAnnotationErrors(path: Path, annotations: Record<string, string> = {}): Generator<Problem> {
  for (const key of Object.keys(annotations)) {
    const message = labelSyntaxError(key.toLowerCase(), '');
    if (message) yield [[...path, key], message];
  }
}

function findRequirementError(
  { key, operator, values }: Record<string, unknown>,
  isField: boolean,
): string | undefined {
  const texts = Array.isArray(values) ? values.map(String) : [];
  const name = String(operator);
  if (isField) return key === 'metadata.name' && texts.length === 1 ? undefined : 'takes metadata.name and one value';
  if (name.endsWith('In') && texts.length === 0) return `${name} needs values`;
  if (name.includes('Exist') && texts.length > 0) return `${name} takes no values`;
  if (['Gt', 'Lt'].includes(name) && !/^\d+$/.test(texts.join())) return `${name} needs one whole number in values`;
  return ['', ...texts].map((value) => labelSyntaxError(String(key), value)).find(Boolean);
}
