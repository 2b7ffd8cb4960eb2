import { createHash } from 'node:crypto';
import { CONTROL_PLANE_FOLDERS } from '../names.js';
import { rejectLaterFormat, UPGRADE_ADVICE } from './version.js';

/** What the controller tells `validate cluster` about add-ons. */

export const ADDONS_FILE = 'addons.yaml';
/** Under `configBase`. */
export const ADDONS_KEY = `${CONTROL_PLANE_FOLDERS.published}/${ADDONS_FILE}`;

/**
 * A ConfigMap. Beside `formatVersion`, `document` is the hash of the document that it speaks of, `problem` is what stops
 * all work, and each `NAMESPACE.NAME` is a release's state.
 */
export const ADDON_STATUS = { namespace: 'kube-system', name: 'kwarm-addons' } as const;
export type AddonStatus = Record<string, string>;

export const INSTALLED = 'installed';

export function releaseKey({ namespace, name }: { namespace: string; name: string }): string {
  return `${namespace}.${name}`;
}

/** A release's key as messages write it. */
export function releaseTitle(key: string): string {
  return key.replace('.', '/');
}

export function hashAddonDocument(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

/** Describes each add-on that is not in its published state. Without `published`, a stale status is not detected. */
export function listAddonProblems(status: AddonStatus | undefined, published: string | undefined): string[] {
  if (!status) return ['The controller has not reported on add-ons yet.'];
  rejectLaterFormat({ formatVersion: Number(status.formatVersion) }, "The add-ons' status", UPGRADE_ADVICE);
  if (status.problem) return [`Add-ons are not being applied: ${status.problem}`];
  if (published !== undefined && status.document !== hashAddonDocument(published)) {
    return ['The controller has not read the latest add-ons yet.'];
  }
  return Object.entries(status)
    .filter(([key, state]) => key.includes('.') && state !== INSTALLED)
    .map(([key, state]) => `Helm release ${releaseTitle(key)}: ${state}`);
}
