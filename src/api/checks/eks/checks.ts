import type { KindChecks } from '../kind-checks.js';
import { refuseFields } from './fields.js';
import { checkEksGroup, checkImageName } from './group.js';
import { refuseValues } from './values.js';

export const eksChecks: KindChecks = {
  checkManifests: (_manifests, { groups }) => groups.flatMap((group) => [...checkEksGroup(group)]),
  checkViability: () => [],
  checkCompleteness: () => [],
  checkImageName,
  refuseFields: ({ cluster, groups }, found) =>
    [cluster, ...groups].flatMap((manifest) => [...refuseFields(manifest, found), ...refuseValues(manifest)]),
};
