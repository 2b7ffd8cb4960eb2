import { KwarmError } from './errors.js';
import { withoutSecretKeys } from './sensitive.js';

export type Path = (string | number)[];

/** An error or a notice about one field of one manifest. An error stops the command; a notice does not. */
export interface Finding {
  severity: 'error' | 'notice';
  manifest: object;
  path: Path;
  message: string;
  /** Other fields of the manifest, whose absence is the reason for it. */
  lacking?: Path[];
}

export interface Position {
  file: string;
  line: number;
  column: number;
}

/** A finding with its position in a file. */
export interface Problem extends Position {
  path: string;
  message: string;
}

export class ManifestError extends KwarmError {
  override name = 'ManifestError';

  constructor(readonly problems: Problem[]) {
    super([...new Set(problems.toSorted(byPosition).map(formatProblem))].join('\n'));
  }
}

/** An error in a field under `spec`, which `path` names with dots or as a list. */
export function fieldError(manifest: object, path: string | Path, message: string): Finding {
  return { severity: 'error', manifest, path: toSpecPath(path), message };
}

export function fieldNotice(manifest: object, path: string | Path, message: string): Finding {
  return { severity: 'notice', manifest, path: toSpecPath(path), message };
}

/** Marks a finding that one of these fields under `spec` could cure, so that it is not reported beside their own errors. */
export function markLacking(finding: Finding, fields: string[]): Finding {
  return { ...finding, lacking: fields.map(toSpecPath) };
}

/** A field that breaks its schema is taken out, and later checks then take it for missing. */
export function followsFrom(finding: Finding, earlier: Finding): boolean {
  const { lacking = [] } = finding;
  return earlier.severity === 'error' && lacking.some((path) => isWithinField({ ...finding, path }, earlier));
}

/** Whether a finding is about the field at `path` of this manifest, or about one under it. */
export function isWithinField(finding: Finding, { manifest, path }: Pick<Finding, 'manifest' | 'path'>): boolean {
  return finding.manifest === manifest && path.every((step, index) => step === finding.path[index]);
}

export function formatProblem({ file, line, column, path, message }: Problem): string {
  return `${file}:${line}:${column}: ${path ? `${path}: ` : ''}${message}`;
}

export function formatPath(path: Path): string {
  const format = (step: string | number): string =>
    typeof step === 'string' && /^[\w-]+$/.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`;
  return withoutSecretKeys(path).map(format).join('').replace(/^\./, '');
}

function toSpecPath(path: string | Path): Path {
  return ['spec', ...(typeof path === 'string' ? path.split('.') : path)];
}

function byPosition(a: Position, b: Position): number {
  return a.file.localeCompare(b.file) || a.line - b.line || a.column - b.column;
}
