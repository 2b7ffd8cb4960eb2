import type { PlanSummary } from '../../operations/update/plan-summary.js';
import { type DataFormat, formatData } from './result.js';

/** A plan as JSON or YAML, a change at a time: the whole can be longer than a string may be. */
export function* formatPlanData(
  format: DataFormat,
  { changes, notices, impact, cost }: PlanSummary,
): Generator<string> {
  const rest = { notices, impact, cost };
  if (changes.length === 0) {
    yield formatData(format, { changes, ...rest });
  } else if (format === 'yaml') {
    yield 'changes:\n';
    for (const change of changes) yield formatData(format, [change]);
    yield formatData(format, rest);
  } else {
    const nested = (data: object, indent: string): string =>
      formatData(format, data).trimEnd().replaceAll('\n', `\n${indent}`);
    yield '{\n  "changes": [\n';
    for (const [index, change] of changes.entries()) {
      yield `    ${nested(change, '    ')}${index < changes.length - 1 ? ',' : ''}\n`;
    }
    yield `  ],${formatData(format, rest).slice('{'.length)}`;
  }
}
