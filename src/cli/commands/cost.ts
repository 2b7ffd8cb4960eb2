import { getClusterCost } from '../../operations/cost/cluster-cost.js';
import { toClusterOptions } from '../options.js';
import { formatClusterCost } from '../output/cost.js';
import { printResult } from '../output/result.js';
import type { Handler, OutputFlags } from '../program/flags.js';

export const getCost: Handler<OutputFlags> = async ([name], flags) => {
  const cost = await getClusterCost(toClusterOptions(flags, name));
  printResult(flags.output, cost, () => formatClusterCost(cost));
};
