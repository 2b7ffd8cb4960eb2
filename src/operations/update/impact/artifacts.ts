import type { ContentArtifact, ContentWarmUp } from '../../../api/formats/warm-content.js';
import { formatSelection, getArtifactFolder } from '../../../api/settings/warm-content.js';
import { shortenHash } from '../../../api/values/artifact-source.js';
import { isMapping } from '../../../api/values/mapping.js';
import { formatBytes } from '../../../api/values/units.js';
import type { Fields } from '../../../engine/resource.js';
import { UNKNOWN } from '../../../engine/values.js';
import { hashWarmUp } from '../../../pool/warm-up.js';
import { asList, describeField, listChangedFields } from './fields.js';
import type { NodeConfigDiff } from './node-config.js';

interface Side {
  artifacts: ContentArtifact[];
  warmUps: ContentWarmUp[];
}

/** What changes in a group's artifacts and warm-ups. The diff has only the lists that differ, and `published` the rest. */
export function assessArtifacts(
  config: NodeConfigDiff | undefined,
  published: Fields,
): { gains: boolean; reasons: string[] } {
  if (!config) return { gains: false, reasons: [] };
  const readSide = (side: keyof NodeConfigDiff): Side => {
    const read = (field: 'artifacts' | 'warmUp'): unknown[] => {
      const differs = config.before.content[field] ?? config.after.content[field];
      return asList(differs ? config[side].content[field] : published[field]).filter(isMapping);
    };
    return { artifacts: read('artifacts') as ContentArtifact[], warmUps: read('warmUp') as ContentWarmUp[] };
  };
  const [before, after] = [readSide('before'), readSide('after')];
  const held = listHeld(before);
  return {
    gains: listHeld(after).some((each) => !held.includes(each)),
    reasons: [
      ...pairUp(before.artifacts, after.artifacts, getArtifactFolder).flatMap(describeArtifactChange),
      ...pairUp(before.warmUps, after.warmUps, ({ name }) => name).flatMap(describeWarmUpChange),
    ],
  };
}

/** What a ready instance would report. A preview knows no versions, and takes other globs to choose other files. */
function listHeld({ artifacts, warmUps }: Side): string[] {
  return [
    ...artifacts.map((each) =>
      [each.source, each.path, each.version === UNKNOWN ? formatSelection(each) : each.version].join(' '),
    ),
    ...warmUps.map((each) => hashWarmUp(each, artifacts)),
  ];
}

type Pair<T> = { old: T; next: T | undefined } | { old: undefined; next: T };

function pairUp<T>(before: T[], after: T[], getKey: (item: T) => string): Pair<T>[] {
  const find = (items: T[], item: T): T | undefined => items.find((each) => getKey(each) === getKey(item));
  return [
    ...before.map((old) => ({ old, next: find(after, old) })),
    ...after.filter((next) => !find(before, next)).map((next) => ({ old: undefined, next })),
  ];
}

function describeArtifactChange({ old, next }: Pair<ContentArtifact>): string[] {
  if (!old) return [`artifact ${next.path}: ${next.source} added${describeSize(next)}`];
  const title = `artifact ${old.path}`;
  if (!next) return [`${title}: ${old.source} removed`];
  if (old.source !== next.source) return [`${title}: ${old.source} -> ${next.source}${describeSize(next)}`];
  const field = old.commit === next.commit ? 'version' : 'commit';
  const [from, to] = [old, next].map((each) => each[field] && shortenHash(each[field]));
  const settings = listChangedFields(old, next).filter((name) => /^(sha256|include|exclude|readAhead)$/.test(name));
  const changes = [...settings, ...(from === to ? [] : [describeField(field, from, to) + describeSize(next)])];
  return changes.length > 0 ? [`${title}: ${next.source} ${changes.join(', ')}`] : [];
}

function describeSize({ bytes }: ContentArtifact): string {
  return bytes === undefined ? '' : `, ${formatBytes(bytes)}`;
}

/** It gives no values, as the environment may hold a secret. */
function describeWarmUpChange({ old, next }: Pair<ContentWarmUp>): string[] {
  if (!old) return [`warm-up ${next.name} added`];
  if (!next) return [`warm-up ${old.name} removed`];
  const fields = listChangedFields(old, next).map((field) => field.replace('timeoutSeconds', 'timeout'));
  return fields.length > 0 ? [`warm-up ${next.name}: ${fields.join(', ')}`] : [];
}
