import type { Change, PlanSummary } from '../../operations/update/plan-summary.js';
import type { GlobalFlags } from '../program/flags.js';
import { formatPlanCost } from './cost.js';
import { formatPlanData } from './plan-data.js';
import { formatImpact } from './plan-impact.js';
import { formatPlanMarkdown, formatSummaryMarkdown } from './plan-markdown.js';
import { countChanges, formatPlan, formatChangeCounts } from './plan-text.js';
import { type Format, printData } from './result.js';
import { maskChange } from './sensitive/changes.js';
import { createColours, print, printChunks, printStatus, printNotice } from './terminal.js';

export interface PlanFlags extends GlobalFlags {
  output: Format | 'markdown';
  yes?: boolean;
  summary?: boolean;
  detailedExitcode?: boolean;
  showSensitive?: boolean;
}

const CHANGES_PENDING = 2;

export async function showPlan(plan: PlanSummary, flags: PlanFlags): Promise<void> {
  const { changes, notices, impact = [], cost } = plan;
  const { output, yes, summary, detailedExitcode } = flags;
  if (summary && output !== 'table') printSummary(plan, output);
  else if (!summary || changes.length === 0) await printChanges(plan, flags);
  notices.forEach(printNotice);
  if (output === 'table' && changes.length > 0) {
    // In a summary the counts are the result, and beside the changes they are a remark.
    (summary ? print : printStatus)(`Plan: ${formatChangeCounts(changes)}.`);
    const quote = (text: string): string => text.replaceAll('\n', '\\n');
    if (cost) print(formatPlanCost(cost, quote));
    for (const entry of impact) print(formatImpact(entry, quote));
  }
  if (detailedExitcode && !yes && changes.length > 0) process.exitCode = CHANGES_PENDING;
}

async function printChanges({ changes, notices, impact, cost }: PlanSummary, flags: PlanFlags): Promise<void> {
  const { output, showSensitive } = flags;
  const shown = (): Change[] => (showSensitive ? changes : changes.map(maskChange));
  if (output === 'table') await printChunks(formatPlan(shown(), createColours(process.stdout)));
  else if (output === 'markdown') print(formatPlanMarkdown({ changes: shown(), notices, impact, cost }));
  else await printChunks(formatPlanData(output, { changes, notices, impact, cost }));
}

function printSummary(plan: PlanSummary, output: Exclude<PlanFlags['output'], 'table'>): void {
  if (output === 'markdown') print(formatSummaryMarkdown(plan));
  else printData(output, { counts: countChanges(plan.changes), impact: plan.impact, cost: plan.cost });
}
