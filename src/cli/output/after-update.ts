import type { CatchUp } from '../../operations/update/impact/content.js';
import type { UpdatePlan } from '../../operations/update/update.js';
import type { GlobalFlags } from '../program/flags.js';
import { printNextCommand } from './next-command.js';
import { printStatus } from './terminal.js';

/** Ends an update or a rollback: what was `done`, what follows by itself, and what is left to run. */
export function printNextSteps(done: string, { cluster, groups }: UpdatePlan, flags: GlobalFlags): void {
  // A roll replaces stale instances whether they are outdated or not.
  const listOutdated = (by: CatchUp): string =>
    groups
      .flatMap(({ name, catchUp, makesStale, makesPoolStale }) =>
        (makesPoolStale ? 'roll' : catchUp) === by && !makesStale ? name : [],
      )
      .join(', ');
  const [roll, controller, agents, wake] = (['roll', 'controller', 'agents', 'wake'] as const).map(listOutdated);
  const isStale = groups.some(({ makesStale }) => makesStale);
  const suggest = (purpose: string, command: string): void => printNextCommand(purpose, command, cluster, flags);

  printStatus(done);
  if (controller) printStatus(`The controller refreshes the parked instances of ${controller}.`);
  if (agents) printStatus(`The agents of ${agents} pull the new images, also in the pool.`);
  if (wake)
    printStatus(
      `The agents of ${wake} pull the new images. Without the launch hook, a parked one does so when it wakes.`,
    );
  if (roll) suggest(`To refresh the parked instances of ${roll}`, 'rolling-update warmpool');
  if (isStale) suggest('To replace the instances that are now stale', 'rolling-update cluster');
  if (roll || isStale) return;
  if (controller || agents) suggest('To wait for the pools', 'validate cluster --pools --wait 15m');
  else suggest('To wait for the cluster', 'validate cluster --wait 15m');
}
