import { START_LABEL } from '../../api/names.js';
import { type AutoscalerFlag, DEFAULT_EXPANDER, listUserFlags } from '../../api/settings/autoscaler.js';
import { CILIUM_TAINT, isStartupTaint } from '../../api/settings/startup-taints.js';
import { parseImage } from '../../api/values/image-reference.js';
import { quoteForYaml } from '../../api/values/yaml-text.js';
import type { AddonContext } from '../addon.js';

/** Where a field is absent and no flag is here, the autoscaler's own default is also kOps's. */
const DEFAULT_FLAGS = {
  expander: DEFAULT_EXPANDER,
  'cordon-node-before-terminating': 'true',
  // It would remember a group's last node for ten years, and so never read changed labels or taints from the tags.
  'node-info-cache-expire-time': '0s',
};

const FAST_FLAGS = {
  // A pending pod starts a scan, where it would wait for the next.
  'frequent-loops-enabled': 'true',
  // Any value here also ends its wait for further pods: 2 s, or 30 s for one that asks for a GPU.
  'bypassed-scheduler-names': 'default-scheduler',
};
/** Earlier releases exit on one or both. */
const FIRST_FAST_MINOR = 30;

/** Text that is the same once the chart has put it into YAML without quotes. */
const PLAIN = /^([\w.,:/=@+-]*[\w.,/=@+-])?$/;

/** The chart's values for the autoscaler's arguments. The user's flags replace kwarm's, but startup taints add up. */
export function flagValues(context: AddonContext, image: string): Record<string, unknown> {
  const own = listUserFlags(context.cluster.addons.autoscaler ?? {});
  const defaults = Object.entries({ ...DEFAULT_FLAGS, ...(actsAtOnce(context, image) && FAST_FLAGS) })
    .map(([name, value]) => ({ name, value }))
    .filter(({ name }) => !own.some((flag) => flag.name === name));
  return toChartValues([...defaults, ...startupTaintFlags(context), ...balancingFlags(own), ...own]);
}

/** An image whose tag names no release is taken to be a recent one. */
function actsAtOnce({ groups }: AddonContext, image: string): boolean {
  const minor = /^v?1\.(\d+)\.\d/.exec(parseImage(image).tag ?? '')?.[1];
  return groups.some(({ warmPool }) => warmPool) && Number(minor ?? FIRST_FAST_MINOR) >= FIRST_FAST_MINOR;
}

/**
 * A startup taint can outlast NotReady. The new node would then seem unfit for its pods, and another would be launched.
 */
function startupTaintFlags({ cluster, groups }: AddonContext): AutoscalerFlag[] {
  const written = groups.flatMap(({ taints }) => taints.map(({ key }) => key));
  const keys = new Set([...(cluster.addons.cilium ? [CILIUM_TAINT] : []), ...written.filter(isStartupTaint).sort()]);
  return [...keys].map((value) => ({ name: 'startup-taint', value }));
}

/**
 * The autoscaler compares groups by one real node of each, so a warm and a cold one would make them unlike. It exits if
 * this flag comes with `balancing-label`, which compares no other label anyway.
 */
function balancingFlags(own: AutoscalerFlag[]): AutoscalerFlag[] {
  const isBalancing = own.some(({ name, value }) => name === 'balance-similar-node-groups' && value !== 'false');
  const namesLabels = own.some(({ name }) => name === 'balancing-label');
  return isBalancing && !namesLabels ? [{ name: 'balancing-ignore-label', value: START_LABEL }] : [];
}

/**
 * The chart grants permissions by what is in `extraArgs`, but does not quote it, and Helm may drop a null or write a
 * number as 1e+06. So it gets only plain text, and the rest goes into `customArgs`, in quotes.
 */
function toChartValues(flags: AutoscalerFlag[]): Record<string, unknown> {
  const extraArgs: Record<string, string> = {};
  const customArgs: string[] = [];
  for (const [index, { name, value }] of flags.entries()) {
    const repeats = flags.slice(0, index).filter((flag) => flag.name === name).length;
    if (value !== undefined && PLAIN.test(value)) extraArgs[repeats > 0 ? `${name}_${repeats}` : name] = value;
    else customArgs.push(quoteForYaml(value === undefined ? `--${name}` : `--${name}=${value}`));
  }
  return { extraArgs, customArgs: customArgs.length > 0 ? customArgs : undefined };
}
