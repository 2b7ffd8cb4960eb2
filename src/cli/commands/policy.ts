import { buildGroupPolicy } from '../../operations/group-policy.js';
import { toClusterOptions } from '../options.js';
import { type DataFormat, printData } from '../output/result.js';
import type { GlobalFlags, Handler } from '../program/flags.js';

export const getPolicy: Handler<GlobalFlags & { output: DataFormat; addon?: string }> = async ([group = ''], flags) => {
  const policy = await buildGroupPolicy(group, { ...toClusterOptions(flags), addon: flags.addon });
  printData(flags.output, JSON.parse(policy) as object);
};
