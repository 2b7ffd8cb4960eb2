import { KWARM_PART_NAME, splitUserData } from '../../api/formats/user-data-parts.js';
import { isMapping } from '../../api/values/mapping.js';
import type { Change } from '../../operations/update/plan-summary.js';
import { diffLines } from './line-diff.js';
import { type Colours, escapeControlCharacters } from './terminal.js';

const SECTIONS = {
  create: { heading: 'Will create resources:', colour: 'green' },
  update: { heading: 'Will modify resources:', colour: 'yellow' },
  delete: { heading: 'Will delete resources:', colour: 'red' },
} as const;

const FIELD_INDENT = ' '.repeat(8);
const NAME_WIDTH = 23;
const VALUE_INDENT = FIELD_INDENT + ' '.repeat(NAME_WIDTH + 1);
const CONTEXT_LINES = 2;

/** A plan in kOps's layout, a change at a time: the whole can be longer than a string may be. */
export function* formatPlan(changes: Change[], colours: Colours): Generator<string> {
  let previous: Change['action'] | undefined;
  for (const change of changes) {
    const { heading, colour } = SECTIONS[change.action];
    if (change.action !== previous) yield `${previous ? '\n' : ''}${colours.bold(heading)}\n`;
    previous = change.action;
    const title = `  ${colours[colour](formatInline(`${change.kind}/${change.name}`))}`;
    yield `${[title, ...formatFields(change, colours)].join('\n')}\n`;
  }
  if (!previous) yield 'No changes need to be applied\n';
}

export function formatChangeCounts(changes: Change[]): string {
  if (changes.length === 0) return 'no changes';
  const counts = countChanges(changes);
  return `${counts.create} to create, ${counts.update} to modify, ${counts.delete} to delete`;
}

export function countChanges(changes: Change[]): Record<Change['action'], number> {
  const counts = { create: 0, update: 0, delete: 0 };
  for (const { action } of changes) counts[action]++;
  return counts;
}

function formatFields({ action, kind, fields, before }: Change, colours: Colours): string[] {
  return Object.entries(fields).flatMap(([name, value]) => {
    const inline = (text: string): string[] => [`${FIELD_INDENT}${name.padEnd(NAME_WIDTH)} ${text}`];
    const block = (lines: string[]): string[] => [FIELD_INDENT + name, ...lines.map((line) => VALUE_INDENT + line)];
    const [old, next] = [before[name], value];
    if (action === 'update') {
      if (isBlock(old) || isBlock(next)) return block(formatDiff(toLines(old), toLines(next), colours));
      return inline(`${colours.red(formatInline(old))} -> ${colours.green(formatInline(next))}`);
    }
    // It may name thousands of files, and the content that refers to it gives their number and size.
    if (kind === 'ArtifactListing' && name === 'Contents') return inline(colours.dim('(-o yaml shows the files)'));
    // The script is nearly the same for every group, so only an update shows its lines, as a diff.
    if (name === 'UserData' && typeof value === 'string') {
      const parts = splitUserData(value);
      const agentScript = parts ? parts.find((part) => part.name === KWARM_PART_NAME)?.body : value;
      const summary =
        agentScript === undefined ? [] : [colours.dim(`(${countLines(agentScript)} lines; -o yaml shows them)`)];
      if (!parts) return summary.flatMap(inline);
      const more = parts.filter((part) => part.name !== KWARM_PART_NAME);
      return block([...summary, ...more.flatMap((part) => toLines(`${part.name}:\n${part.body}`))]);
    }
    if (typeof value !== 'string' || !isBlock(value)) return inline(formatInline(value));
    // In one piece, since documents are most of a large plan.
    return block([escapeControlCharacters(value).replace(/\n$/, '').replaceAll('\n', `\n${VALUE_INDENT}`)]);
  });
}

function formatDiff(before: string[], after: string[], colours: Colours): string[] {
  const runs = diffLines(before, after);
  return runs.flatMap((run, index) => {
    if (run.type === 'added') return run.lines.map((line) => colours.green(`+ ${line}`));
    if (run.type === 'removed') return run.lines.map((line) => colours.red(`- ${line}`));
    const lines = run.lines.map((line) => `  ${line}`);
    const head = index === 0 ? 0 : CONTEXT_LINES;
    const tail = index === runs.length - 1 ? 0 : CONTEXT_LINES;
    if (lines.length <= head + tail) return lines;
    return [...lines.slice(0, head), colours.dim('...'), ...lines.slice(lines.length - tail)];
  });
}

function isBlock(value: unknown): boolean {
  return typeof value === 'string' ? value.includes('\n') : isPlainMapping(value);
}

/** A `Link` prints through its toJSON method. A tag may also be named toJSON, but its value is not a function. */
function isPlainMapping(value: unknown): value is Record<string, unknown> {
  return isMapping(value) && typeof value.toJSON !== 'function';
}

function toLines(value: unknown): string[] {
  if (typeof value === 'string') return escapeControlCharacters(value).replace(/\n$/, '').split('\n');
  return isMapping(value) ? formatEntries(value).sort() : [];
}

function countLines(text: string): number {
  return text.trimEnd().split('\n').length;
}

function formatInline(value: unknown): string {
  if (value === null || value === undefined) return '<none>';
  if (typeof value === 'string') return escapeControlCharacters(value).replaceAll('\n', '\\n');
  if (Array.isArray(value)) return `[${value.map(formatInline).join(', ')}]`;
  if (isPlainMapping(value)) return `{${formatEntries(value).join(', ')}}`;
  return formatInline(String(JSON.parse(JSON.stringify(value))));
}

function formatEntries(mapping: Record<string, unknown>): string[] {
  return Object.entries(mapping).map(([key, value]) => `${formatInline(key)}: ${formatInline(value)}`);
}
