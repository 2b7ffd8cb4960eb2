import type { ResolvedGroup } from '../../api/resolved/group.js';
import { sortedByKey } from '../../api/values/sorted.js';

export function nodeLabels(group: ResolvedGroup): Record<string, string> {
  return sortedByKey(group.nodeLabels);
}
