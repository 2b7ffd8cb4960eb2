import { type Finding, fieldNotice } from '../../finding.js';
import type { ResolvedGroup } from '../../resolved/group.js';

const UNLISTED_FOR_HIBERNATION = /ubuntu\S*[/-](2[3-9]\.\d\d|noble)\b|(^|\/)(debian|flatcar|rocky)/i;

export function* checkImageName(
  { manifest: group, role, hibernates }: ResolvedGroup,
  name: string,
): Generator<Finding> {
  if (/(^|\/)flatcar\b/i.test(name) && role !== 'Bastion') {
    const message = "kwarm's agent writes to /usr, which Flatcar keeps read-only; use Ubuntu, Debian or Amazon Linux";
    yield fieldNotice(group, 'image', message);
  } else if (hibernates && UNLISTED_FOR_HIBERNATION.test(name)) {
    const message =
      "AWS does not list this system for hibernation, so the pool's instances may fail to hibernate or resume; remove this to get Ubuntu 22.04, or set warmPool.poolState: Stopped";
    yield fieldNotice(group, 'image', message);
  }
}
