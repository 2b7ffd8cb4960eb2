import { InvalidArgumentError } from 'commander';
import type { GroupRole } from '../../api/settings/group.js';
import { DURATION, parseDuration } from '../../api/values/duration.js';

// Parsers for the values of flags. Commander puts the flag's name before their errors.

/** In milliseconds. */
export function parseDurationFlag(value: string): number {
  const isWellFormed = new RegExp(`^(0|${DURATION})$`).test(value);
  // Longer numbers could overflow the range of a Date.
  if (!isWellFormed || /(?<![.\d])\d{7}/.test(value)) {
    throw new InvalidArgumentError('Give a duration, such as 90s, 10m or 1h30m.');
  }
  return Math.ceil(parseDuration(value));
}

export function parseLifetime(value: string): number {
  const milliseconds = parseDurationFlag(value);
  if (milliseconds === 0) throw new InvalidArgumentError('Give a lifetime above zero, such as 8h.');
  return milliseconds;
}

/** A duration above zero, which may begin with days. In milliseconds. */
export function parsePeriod(value: string): number {
  const [, days = '0', rest = ''] = new RegExp(`^(?:(\\d+(?:\\.\\d+)?)d)?(${DURATION})?$`).exec(value) ?? [];
  const milliseconds = Math.ceil(parseDuration(rest) + Number(days) * parseDuration('24h'));
  if (milliseconds === 0) throw new InvalidArgumentError('Give a period above zero, such as 90m, 12h or 7d.');
  return milliseconds;
}

export function collectRepeated(value: string, previous: string[] = []): string[] {
  return [...previous, value];
}

/** An empty list is rejected: it may come from an unset shell variable, and would be mistaken for the default. */
export function parseCommaList(value: string, previous: string[] = []): string[] {
  const items = value.split(',').flatMap((item) => item.trim() || []);
  if (items.length === 0) throw new InvalidArgumentError('Give one or more, with commas.');
  return [...new Set([...previous, ...items])];
}

export function parseWholeNumber(value: string): number {
  if (!/^\d{1,6}$/.test(value)) throw new InvalidArgumentError('Give a whole number.');
  return Number(value);
}

export function parsePositiveNumber(value: string): number {
  if (parseWholeNumber(value) < 1) throw new InvalidArgumentError('Give 1 or more.');
  return Number(value);
}

export function parseBooleanFlag(value: string): boolean {
  if (value !== 'true' && value !== 'false') throw new InvalidArgumentError('Give true or false.');
  return value === 'true';
}

export function parseRoleFlag(value: string): GroupRole {
  if (/^(control-?plane|master)$/i.test(value)) return 'ControlPlane';
  if (/^node$/i.test(value)) return 'Node';
  if (/^bastion$/i.test(value)) return 'Bastion';
  throw new InvalidArgumentError('Give control-plane, node or bastion.');
}

export function parseRoleList(value: string, previous: GroupRole[] = []): GroupRole[] {
  return [...previous, ...parseCommaList(value).map(parseRoleFlag)];
}

export function parseTagList(value: string, previous: Record<string, string> = {}): Record<string, string> {
  const tags = parseCommaList(value).map((pair) => {
    const [, key, text = ''] = /^([^=]+)=(.*)$/.exec(pair) ?? [];
    if (key === undefined) throw new InvalidArgumentError(`Write ${pair} as KEY=VALUE.`);
    return [key, text] as const;
  });
  return { ...previous, ...Object.fromEntries(tags) };
}
