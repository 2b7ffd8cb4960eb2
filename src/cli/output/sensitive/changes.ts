import type { Change } from '../../../operations/update/plan-summary.js';
import { maskAddons, maskContent, maskNodeConfig, maskUserData } from './documents.js';
import { type Masker, maskPair } from './mask.js';

/** The kinds that hold a document, with its field. */
const DOCUMENTS = new Map<string, [field: string, Masker]>([
  ['ManagedFile', ['Contents', maskNodeConfig]],
  ['WarmPoolContent', ['Contents', maskContent]],
  ['ClusterFile', ['Contents', maskAddons]],
  ['LaunchTemplate', ['UserData', maskUserData]],
]);

/** The change as a text or Markdown plan shows it, with a placeholder for each value that may be a secret. */
export function maskChange(change: Change): Change {
  const [field, masker] = DOCUMENTS.get(change.kind) ?? [];
  if (!field || !masker) return change;
  const { before, fields } = change;
  const asText = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
  const masked = maskPair(masker, { old: asText(before[field]), new: asText(fields[field]) });
  return {
    ...change,
    before: masked.old === undefined ? before : { ...before, [field]: masked.old },
    fields: masked.new === undefined ? fields : { ...fields, [field]: masked.new },
  };
}
