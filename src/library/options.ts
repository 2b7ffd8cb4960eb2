import { KwarmError } from '../api/errors.js';
import { formatSuggestion } from '../api/reading/suggest.js';
import type {
  ApplyOptions,
  ClusterOptions,
  FileOptions,
  PlanOptions,
  PreviewOptions,
  RefreshOptions,
  ScaleOutOptions,
} from './types.js';

/** What an option's value must be. A program in plain JavaScript may give anything. */
interface OptionRule {
  expected: string;
  accepts(value: unknown): boolean;
  isRequired?: boolean;
}

/** A rule for every option of a type, so that the compiler asks for one when an option is added. */
type OptionRules<T> = Record<keyof T, OptionRule>;

const isText = (value: unknown): boolean => typeof value === 'string' && value !== '';

const text: OptionRule = { expected: 'a string that is not empty', accepts: isText };
const paths: OptionRule = {
  expected: 'an array of paths',
  accepts: (value) => Array.isArray(value) && Array.from(value).every(isText),
};
const flag: OptionRule = { expected: 'true or false', accepts: (value) => typeof value === 'boolean' };
const callback: OptionRule = { expected: 'a function', accepts: (value) => typeof value === 'function' };
const milliseconds: OptionRule = {
  expected: 'a number of milliseconds, from 0 up',
  accepts: (value) => typeof value === 'number' && value >= 0,
};
const abortSignal: OptionRule = { expected: 'an AbortSignal', accepts: (value) => value instanceof AbortSignal };

const FILES: OptionRules<FileOptions> = { files: { ...paths, isRequired: true } };
const CLUSTER: OptionRules<ClusterOptions> = { name: text, state: text, signal: abortSignal, onEvent: callback };
const PREVIEW: OptionRules<PreviewOptions> = { ...FILES, from: paths };
const PLAN: OptionRules<PlanOptions> = { ...CLUSTER, files: paths, prune: flag, skipChecks: flag };
const APPLY: OptionRules<ApplyOptions> = {
  ...PLAN,
  lockTimeout: milliseconds,
  cloudOnly: flag,
  drainTimeout: milliseconds,
  approve: callback,
};
const REFRESH: OptionRules<RefreshOptions> = {
  ...CLUSTER,
  groups: { ...paths, expected: "an array of groups' names" },
  dryRun: flag,
  lockTimeout: milliseconds,
  validationTimeout: milliseconds,
};
const SCALE_OUTS: OptionRules<ScaleOutOptions> = { ...CLUSTER, since: milliseconds };

const OPTIONS = {
  getCost: CLUSTER,
  loadManifests: FILES,
  listAssets: { ...CLUSTER, files: paths },
  listWarmPools: CLUSTER,
  listScaleOuts: SCALE_OUTS,
  preview: PREVIEW,
  storeManifests: { ...FILES, ...CLUSTER },
  plan: PLAN,
  apply: APPLY,
  refreshWarmPools: REFRESH,
};

/**
 * Validates and copies a function's options. A misspelt option that was ignored could send the call to another cluster.
 */
export function validateOptions<T extends object>(exported: keyof typeof OPTIONS, given: T | undefined): T {
  const rules: Record<string, OptionRule> = OPTIONS[exported];
  const names = Object.keys(rules);
  const options: unknown = given === undefined ? {} : given;
  if (!isOptionsObject(options))
    throw new KwarmError(
      `${exported}() takes an object of options, { ${names.join(', ')} }, not ${describe(options)}.`,
    );

  const unknown = Object.keys(options)
    .filter((name) => !names.includes(name))
    .map((name) => `has no option ${JSON.stringify(name)}; ${formatSuggestion(name, names)}`);
  const copy = Object.fromEntries(names.map((name) => [name, options[name]]));
  const invalid = Object.entries(rules)
    .filter(([name, rule]) => (copy[name] === undefined ? rule.isRequired : !rule.accepts(copy[name])))
    .map(([name, { expected }]) => `needs ${name} to be ${expected}, not ${describe(copy[name])}`);
  const problems = [...unknown, ...invalid];
  if (copy.prune === true && copy.files === undefined) problems.push('takes prune only with files');
  if (problems.length > 0) throw new KwarmError(problems.map((problem) => `${exported}() ${problem}`).join('\n'));
  return copy as T;
}

/** An array, a Map or a promise that was not awaited would read as no options at all. */
function isOptionsObject(value: unknown): value is Record<string, unknown> {
  return getTypeTag(value) === 'Object';
}

function getTypeTag(value: unknown): string {
  return Object.prototype.toString.call(value).slice('[object '.length, -1);
}

function describe(value: unknown): string {
  if (typeof value === 'string') return `the string ${JSON.stringify(value)}`;
  if (typeof value === 'number' || typeof value === 'boolean' || value === null || value === undefined)
    return String(value);
  if (Array.isArray(value) && !paths.accepts(value))
    return `an array that holds ${describe(value.find((item) => !isText(item)))}`;
  return `a value of type ${getTypeTag(value)}`;
}
