import picocolors from 'picocolors';
import type { Change, PlanSummary } from '../../operations/update/plan-summary.js';
import { formatPlanCost } from './cost.js';
import { formatImpact } from './plan-impact.js';
import { formatPlan, formatChangeCounts } from './plan-text.js';
import { escapeControlCharacters } from './terminal.js';

/** GitHub refuses a comment of more than 65,536 characters. */
const MAX_LENGTH = 65_000;
/** The impact leaves this much for the list of changes. */
const MAX_IMPACT_LENGTH = MAX_LENGTH - 5_000;
const MARKS = { create: '+', update: '~', delete: '-' } as const;

/** A plan as a pull-request comment: counts, impact, cost, the list of changes, notices, and the fields in a fold. */
export function formatPlanMarkdown(plan: PlanSummary): string {
  const { changes, notices } = plan;
  const head = formatHead(plan);
  const overview = [
    ...(changes.length > 0 ? [formatCodeBlock('diff', changes.map(formatChangeLine).join('\n'))] : []),
    ...(notices.length > 0 ? ['Notices:', formatCodeBlock('text', escapeControlCharacters(notices.join('\n')))] : []),
  ];
  const forms = [
    [...head, ...overview, ...formatDetails(changes)],
    [...head, ...overview, 'The fields are too long for a comment. `-o table` shows them.'],
  ];
  const fitting = forms.find((blocks) => blocks.join('\n\n').length <= MAX_LENGTH);
  return `${(fitting ?? [...head, 'The plan is too long for a comment. `-o table` shows it.']).join('\n\n')}\n`;
}

export function formatSummaryMarkdown(plan: PlanSummary): string {
  return `${formatHead(plan).join('\n\n')}\n`;
}

function formatHead({ changes, impact = [], cost }: PlanSummary): string[] {
  let length = 0;
  const lines = impact
    .map((entry) => `- ${formatImpact(entry, formatInlineCode)}`)
    .filter((line) => (length += line.length + 1) <= MAX_IMPACT_LENGTH);
  if (lines.length < impact.length) lines.push(`- And ${impact.length - lines.length} more. \`-o table\` shows them.`);
  return [
    `### kwarm: ${formatChangeCounts(changes)}`,
    ...(lines.length > 0 ? [lines.join('\n')] : []),
    ...(cost ? [formatPlanCost(cost, formatInlineCode)] : []),
  ];
}

/** Text from a manifest can neither end the span nor the line. */
function formatInlineCode(text: string): string {
  return `\`${escapeControlCharacters(text).replaceAll('`', "'").replaceAll('\n', ' ')}\``;
}

function formatChangeLine({ action, kind, name }: Change): string {
  return `${MARKS[action]} ${escapeControlCharacters(`${kind}/${name}`)}`;
}

function formatDetails(changes: Change[]): string[] {
  if (changes.length === 0) return [];
  let text = '';
  for (const piece of formatPlan(changes, picocolors.createColors(false))) {
    text += piece;
    if (text.length > MAX_LENGTH) break;
  }
  return ['<details><summary>Fields</summary>', formatCodeBlock('text', text.trimEnd()), '</details>'];
}

/** The fence is longer than any run of backticks inside, so that text from a manifest stays text. */
function formatCodeBlock(language: string, text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}
