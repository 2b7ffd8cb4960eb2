import { TAGS } from '../../../api/names.js';
import { isMapping } from '../../../api/values/mapping.js';
import { BUNDLE_TAGS } from '../../../aws/s3/bundle.js';
import { NODE_CONFIG_TAG } from '../../../aws/s3/managed-file.js';
import type { Fields } from '../../../engine/resource.js';
import { UNKNOWN } from '../../../engine/values.js';
import { withoutAgentAndConfig } from '../../../model/user-data/user-data.js';
import { asList, asMapping, describeField, listChangedFields } from './fields.js';
import type { GroupPlan } from './group-plan.js';
import type { NodeConfigDiff } from './node-config.js';

/** The fields of a launch template that are not compared as they stand. Its own `Tags` reach no instance. */
const SPECIAL_FIELDS = ['Image', 'InstanceTags', 'UserData', 'Tags', 'VolumeTags'];
const DERIVED_TAGS = [NODE_CONFIG_TAG, TAGS.nodeIdentity, ...Object.values(BUNDLE_TAGS)];

/** Why the instances of an existing group become stale. It foresees what `inspectInstances` will find. */
export function listIdentityChanges({ scaling, template }: GroupPlan, config: NodeConfigDiff | undefined): string[] {
  const { before, after, change } = template;
  const types = listDroppedTypes(scaling.before ?? {}, scaling.after ?? {});
  if (before && after && change) return [...compareTemplates(before, after, config), ...types];
  // The template was lost, or an update stopped after writing a version that this plan cannot see into.
  return scaling.change?.fields.LaunchTemplateVersion === undefined
    ? types
    : ['another launch template version', ...types];
}

function compareTemplates(before: Fields, after: Fields, config: NodeConfigDiff | undefined): string[] {
  const fields = listChangedFields(before, after);
  const tags = listChangedFields(asMapping(before.InstanceTags), asMapping(after.InstanceTags));
  const [oldScript, script] = [before, after].map(({ UserData }) =>
    withoutAgentAndConfig(typeof UserData === 'string' ? UserData : ''),
  );
  // Another name may stand for the same image, which a preview cannot look up.
  const hasNewImage = fields.includes('Image') && (fields.includes('ImageID') || after.ImageID === UNKNOWN);
  const plain = fields.filter((field) => !SPECIAL_FIELDS.includes(field) && !(hasNewImage && field === 'ImageID'));
  return [
    ...(hasNewImage ? [describeField('machine image', before.Image, after.Image)] : []),
    ...plain.map((field) => describeField(field, before[field], after[field])),
    ...Object.entries(BUNDLE_TAGS).flatMap(([program, tag]) => (tags.includes(tag) ? [`new ${program}`] : [])),
    ...(config ? describeNodeConfig(config) : tags.includes(NODE_CONFIG_TAG) ? ['node config'] : []),
    ...(oldScript === script ? [] : ['user data']),
    ...(fields.includes('VolumeTags') || tags.some((tag) => !DERIVED_TAGS.includes(tag)) ? ['instance tags'] : []),
  ];
}

/** Names only, since files, hooks and containerd's settings may hold secrets. */
function describeNodeConfig({ before, after }: NodeConfigDiff): string[] {
  const paths = listChangedFields(before.identity, after.identity).flatMap((field) =>
    field === 'hasPool' ? 'warmPool' : listChangedPaths(field, before.identity[field], after.identity[field]),
  );
  return paths.length > 0 ? [`node config: ${paths.join(', ')}`] : [];
}

/** Goes into the sections whose keys are settings that a manifest has too. */
function listChangedPaths(path: string, before: unknown, after: unknown): string[] {
  const isSection = ['kubelet', 'kubelet.settings', 'containerd', 'controlPlane'].includes(path);
  if (!isSection || !isMapping(before) || !isMapping(after)) return [path.replace('kubelet.settings.', 'kubelet.')];
  return listChangedFields(before, after).flatMap((key) => listChangedPaths(`${path}.${key}`, before[key], after[key]));
}

function listDroppedTypes(before: Fields, after: Fields): string[] {
  const kept = asList(after.MixedInstanceOverrides);
  const dropped = kept.length > 0 ? asList(before.MixedInstanceOverrides).filter((type) => !kept.includes(type)) : [];
  return dropped.map((type) => `machine type ${String(type)} removed`);
}
