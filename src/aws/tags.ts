import { toTagMap } from '../clients/aws/tag-map.js';
import type { Cloud } from './cloud.js';

export type Tags = Record<string, string>;
export type TagList = { Key?: string; Value?: string }[] | undefined;

/** Leaves out AWS's own tags, which nobody can change. */
export function parseTags(list: TagList): Tags {
  const entries = Object.entries(toTagMap(list));
  return Object.fromEntries(entries.filter(([key]) => !key.startsWith('aws:')).sort(([a], [b]) => (a < b ? -1 : 1)));
}

export function toTagList(tags: Tags): { Key: string; Value: string }[] {
  return Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
}

export function isOwned(list: TagList, { owner }: Cloud): boolean {
  return parseTags(list)[owner.key] === owner.value;
}

export function buildOwnerFilter({ owner }: Pick<Cloud, 'owner'>): { Name: string; Values: string[] }[] {
  return [{ Name: `tag:${owner.key}`, Values: [owner.value] }];
}

/** Turns one set of tags into another, with a service's own two calls. */
export async function retag(
  before: Tags,
  after: Tags,
  calls: { set(tags: { Key: string; Value: string }[]): Promise<unknown>; remove(keys: string[]): Promise<unknown> },
): Promise<void> {
  const gone = Object.keys(before).filter((key) => !Object.hasOwn(after, key));
  if (gone.length > 0) await calls.remove(gone);
  const changed = toTagList(after).filter(({ Key, Value }) => before[Key] !== Value);
  if (changed.length > 0) await calls.set(changed);
}
