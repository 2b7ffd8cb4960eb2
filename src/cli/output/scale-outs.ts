import { formatSeconds } from '../../api/values/units.js';
import { type ScaleOutHistory, type ScaleOutRow, type Step, STEPS } from '../../operations/pools/scale-outs.js';
import { formatTable } from './result.js';
import type { Colours } from './terminal.js';

export interface Terminal {
  columns: number;
  colours: Colours;
}

/** Each step has a character of its own, for a terminal without colour. */
const MARKS = {
  request: ['.', 'gray'],
  launch: ['░', 'yellow'],
  boot: ['▒', 'magenta'],
  prepare: ['▓', 'blue'],
  join: ['█', 'cyan'],
  network: ['=', 'green'],
} as const satisfies Record<Step, [string, keyof Colours]>;

const BAR_WIDTH = { least: 20, most: 80 };

/** A row for each scale-out, their bars if there is a terminal, and the summary. Untrusted text is escaped. */
export function formatHistory(history: ScaleOutHistory, terminal?: Terminal): string {
  const bars = terminal ? formatBars(history.scaleOuts, terminal) : '';
  return [formatRows(history.scaleOuts), bars, formatSummary(history)].filter(Boolean).join('\n');
}

function formatRows(scaleOuts: ScaleOutRow[]): string {
  const steps = listSteps(scaleOuts);
  return formatTable(
    ['TIME', 'GROUP', 'INSTANCE', 'START', 'TO-READY', ...steps.map((step) => step.toUpperCase()), 'HAD-TO-FETCH'],
    scaleOuts.map((each) => [
      each.at.replace(/\.\d+Z$/, 'Z'),
      each.group,
      each.instance,
      each.start === 'cold' && each.fromPool ? 'cold (woken early)' : each.start,
      formatTimeToReady(each),
      ...steps.map((step) => each.steps[step]?.toFixed(1) ?? '-'),
      formatMissing(each),
    ]),
  );
}

function formatBars(scaleOuts: ScaleOutRow[], { columns, colours }: Terminal): string {
  const timed = scaleOuts.filter(({ secondsToReady }) => secondsToReady);
  if (timed.length === 0) return '';
  const longest = timed.reduce((most, { secondsToReady = 0 }) => Math.max(most, secondsToReady), 0);
  const labels = formatTable(
    ['', '', ''],
    timed.map((each) => [each.instance, each.start, formatTimeToReady(each)]),
  )
    .split('\n')
    .slice(1, -1);
  const indent = labels.reduce((most, { length }) => Math.max(most, length), 0) + 2;
  const width = Math.min(Math.max(columns - indent - 1, BAR_WIDTH.least), BAR_WIDTH.most);
  const draw = (step: Step, length: number): string => colours[MARKS[step][1]](MARKS[step][0].repeat(length));

  const bars = timed.map(({ steps }, index) => {
    let [bar, seconds] = ['', 0];
    // Each step's end is rounded, not its length, so that the errors do not add up.
    const findColumn = (): number => Math.round((seconds / longest) * width);
    for (const step of STEPS) {
      const from = findColumn();
      seconds += steps[step] ?? 0;
      bar += draw(step, findColumn() - from);
    }
    return (labels[index] ?? '').padEnd(indent) + bar;
  });
  const legend = listSteps(timed).map((step) => `${draw(step, 1)} ${step}`);
  return `${[...bars, legend.join('  ')].join('\n')}\n`;
}

function formatSummary({ groups, summary }: ScaleOutHistory): string {
  const toCells = ({ warm, cold, neverReady, hitRate, medianSeconds, p95Seconds }: typeof summary) => [
    warm,
    cold,
    neverReady,
    // Rounded down, so that only a period without a miss reads 100%.
    hitRate === null ? '-' : `${Math.floor((100 * warm) / (warm + cold + neverReady))}%`,
    ...[medianSeconds, p95Seconds].map((seconds) => (seconds === null ? '-' : `${seconds.toFixed(1)} s`)),
  ];
  const rows = groups.map((each) => [
    each.hasPool ? each.group : `${each.group} (no pool)`,
    ...toCells(each),
    `${formatSeconds(each.refillSeconds)}${each.isRefillAssumed ? ' (assumed)' : ''}`,
    each.coveringPoolSize,
  ]);
  const total = groups.filter(({ hasPool }) => hasPool).length > 1 ? [['(all pools)', ...toCells(summary)]] : [];
  return formatTable(
    ['GROUP', 'WARM', 'COLD', 'NEVER-READY', 'HIT-RATE', 'MEDIAN', 'P95', 'REFILL', 'POOL-TO-COVER'],
    [...rows, ...total],
  );
}

function listSteps(scaleOuts: ScaleOutRow[]): Step[] {
  return STEPS.filter((step) => scaleOuts.some(({ steps }) => step in steps));
}

function formatTimeToReady({ outcome, timedFrom, secondsToReady }: ScaleOutRow): string {
  return secondsToReady === undefined ? outcome : `${timedFrom === 'agent' ? '>' : ''}${secondsToReady.toFixed(1)} s`;
}

function formatMissing({ missing, secondsToFetch }: ScaleOutRow): string {
  if (!missing) return '-';
  const [first] = missing;
  if (first === undefined) return 'nothing';
  const what = missing.length === 1 ? first.slice(0, 200) : `${missing.length} items`;
  return secondsToFetch === undefined ? what : `${what}, there after ${secondsToFetch.toFixed(1)} s`;
}
