import { hash } from 'node:crypto';
import type { ContentArtifact, ContentWarmUp } from '../api/formats/warm-content.js';
import { isWithin } from '../api/settings/mounts.js';

/**
 * Identifies one run of a warm-up by all that can change its output: its own settings, and the artifacts that it can
 * see. Agents of any release report this, so it must never change.
 */
export function hashWarmUp(warmUp: ContentWarmUp, artifacts: ContentArtifact[]): string {
  const { name, image, command = [], environment = {}, timeoutSeconds, hostPaths = [] } = warmUp;
  const visible = artifacts
    .filter(({ path }) => hostPaths.some((mounted) => isWithin(path, mounted) || isWithin(mounted, path)))
    .map(({ path, version }) => `${path} ${version}`);
  const variables = Object.entries(environment).map((entry) => entry.join('='));
  const inputs = [name, image, command, variables.sort(), timeoutSeconds, hostPaths.toSorted(), visible.sort()];
  return hash('sha256', JSON.stringify(inputs)).slice(0, 16);
}
