import type { SaveResult } from '../../operations/manifests/stored.js';
import type { GlobalFlags } from '../program/flags.js';
import { printNextCommand } from './next-command.js';
import { print } from './terminal.js';

export const OUTCOMES = { created: 'Created', replaced: 'Replaced', unchanged: 'Unchanged' };

/** Ends a command that stored manifests. `write` takes the line for each. */
export function showSaved(saved: SaveResult, flags: GlobalFlags, write = print): void {
  formatSavedLines(saved).forEach((line) => write(line));
  const changed = saved.manifests.some(({ outcome }) => outcome !== 'unchanged');
  if (!saved.hasGroups) printNextCommand('To add a group', 'create ig NAME', saved.cluster, flags);
  else if (changed) printNextCommand('To see the plan', 'update cluster', saved.cluster, flags);
}

export function formatSavedLines({ manifests }: SaveResult): string[] {
  return manifests.map(({ title, outcome }) => `${OUTCOMES[outcome]} ${title}`);
}
