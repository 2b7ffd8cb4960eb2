import type { SpareNodes } from '../../api/formats/spare-nodes.js';
import { TAGS } from '../../api/names.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import { isStartupTaint } from '../../api/settings/startup-taints.js';
import { findStaticPods } from '../../api/settings/static-pods.js';
import { resolveSandboxImage } from '../../assets/catalog/images.js';
import type { ModelContext } from '../context.js';

/** Undefined for a group without spare nodes. */
export function buildSpareNodes({ assets }: ModelContext, group: ResolvedGroup): SpareNodes | undefined {
  const count = group.warmPool?.spareNodes;
  if (!count) return undefined;
  return {
    count,
    image: assets.image(resolveSandboxImage(group, assets.release)),
    nodeSelector: { [TAGS.group]: group.nodeLabels[TAGS.group] ?? group.name },
    taints: group.taints.filter(({ key }) => !isStartupTaint(key)),
    staticPods: [...findStaticPods(group.fileAssets).values(), ...assets.contents.guestPods],
  };
}
