import { KwarmError } from '../../api/errors.js';
import { planDeletion } from '../../operations/delete/delete.js';
import type { PlanSummary } from '../../operations/update/plan-summary.js';
import { readFileReplacement } from '../../operations/update/replacement.js';
import { applyUpdate, planUpdate } from '../../operations/update/update.js';
import { type DrainFlags, toDrainOptions } from '../drain-flags.js';
import { printNextSteps } from '../output/after-update.js';
import { printConfirmCommand, formatStateFlag } from '../output/next-command.js';
import { type PlanFlags, showPlan } from '../output/plan.js';
import { printStatus, printNotice } from '../output/terminal.js';
import type { Handler } from '../program/flags.js';
import { toWriterOptions, withLockIfConfirmed, type WriterFlags } from '../writer.js';

type UpdateFlags = PlanFlags & WriterFlags & DrainFlags & { admin?: number; filename?: string[]; prune?: boolean };
type DeleteFlags = PlanFlags & WriterFlags & DrainFlags & { deleteData?: boolean };

export const updateCluster: Handler<UpdateFlags> = async ([name], flags) => {
  if (flags.prune && !flags.filename)
    throw new KwarmError('--prune deletes the stored groups that the files lack, so it needs -f.');
  const files = await readFileReplacement(flags.filename, flags.prune);
  const options = { ...toWriterOptions(flags, name), ...toDrainOptions(flags) };
  if (!flags.yes) {
    const plan = await planUpdate(options, files);
    await showPlan(plan, flags);
    if (plan.changes.length > 0) printConfirmCommand('To apply these changes', plan.cluster);
    else if (plan.changedManifests.length > 0)
      printConfirmCommand(`To store the changes to ${plan.changedManifests.join(', ')}`, plan.cluster);
    return;
  }
  const approve = (pending: PlanSummary): Promise<boolean> => showPlan(pending, flags).then(() => true);
  const plan = await applyUpdate({ ...options, lockTimeout: flags.lockTimeout }, approve, files);
  if (plan.changedManifests.length > 0) printStatus(`Stored the changes to ${plan.changedManifests.join(', ')}.`);
  if (flags.admin) await (await import('./access.js')).exportKubeconfigCommand([plan.cluster], flags);
  if (plan.changes.length === 0) return;
  const done = `Applied ${plan.changes.length} ${plan.changes.length === 1 ? 'change' : 'changes'}.`;
  printNextSteps(done, plan, flags);
};

export const deleteCluster: Handler<DeleteFlags> = async ([argument], flags) => {
  const options = toWriterOptions(flags, argument);
  const { name } = options;
  if (name === undefined) throw new KwarmError('Name the cluster to delete, with --name.');
  const { changes, isGone } = await withLockIfConfirmed('delete cluster', flags, options, async (locked) => {
    const plan = await planDeletion({ ...locked, ...toDrainOptions(flags), name, deleteData: flags.deleteData });
    if (plan.isGone) printStatus(`Cluster ${name} has been deleted already.`);
    if (plan.changes.length > 0 || flags.output !== 'table') await showPlan(plan, flags);
    else {
      if (!plan.isGone) printStatus(`Cluster ${name} has no resources on AWS.`);
      plan.notices.forEach(printNotice);
    }
    if (locked.lock) await plan.apply(locked.lock);
    return plan;
  });
  if (isGone && changes.length === 0) return;
  const subject = isGone ? `what cluster ${name} had left` : `cluster ${name}`;
  if (flags.yes)
    printStatus(`Deleted ${subject}. To see the clusters that remain: kwarm get clusters${formatStateFlag(flags)}`);
  else printConfirmCommand(`To delete ${subject}`, name);
};
