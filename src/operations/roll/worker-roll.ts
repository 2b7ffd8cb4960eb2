import type { GroupRollPlan, RollSession } from './context.js';
import type { LaunchCheck } from './health.js';

/** What the steps of a roll of workers or bastions share. */
export interface WorkerRoll {
  roll: RollSession;
  target: GroupRollPlan;
  leaving: Set<string>;
  /** Nodes that stay, and that someone had cordoned before the roll. */
  cordoned: string[];
  checkLaunches: LaunchCheck;
}
