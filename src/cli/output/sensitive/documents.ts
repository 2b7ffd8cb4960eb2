import { isDeepStrictEqual } from 'node:util';
import { parse } from 'yaml';
import { formatPath, type Path } from '../../../api/finding.js';
import {
  joinParts,
  KWARM_PART_NAME,
  NODEADM_PART_NAME,
  splitUserData,
  type UserDataPart,
} from '../../../api/formats/user-data-parts.js';
import { NAMED_TOML_KEYS } from '../../../api/settings/containerd.js';
import { isMapping } from '../../../api/values/mapping.js';
import { yamlText } from '../../../api/values/yaml-text.js';
import type { Mask } from './mask.js';

/** Where each document holds what may be a secret. One that cannot be read is hidden whole. */

type Mapping = Record<string, unknown>;

/** Parsing would be most of the cost of printing a plan of many groups. */
const MAY_BE_SENSITIVE = /^(fileAssets|hooks|sysctls|warmPoolWarmUp|warmUp):|^ +config(Additions|Override):/m;

/** A list that kwarm did not write, a release that is not built in, or Cilium's free text. */
const MAY_HOLD_VALUES =
  /^releases:(?!\n- )|^- (?!name: .*\n {2}namespace: .*\n {2}builtIn: true\n)|extraConfig:(?! \{\}$)/m;

/** Such as net.ipv4.tcp_fastopen_key and net.ipv6.conf.all.stable_secret. */
const SECRET_SYSCTL = /_(key|secret)$/;

export function maskNodeConfig(text: string, mask: Mask): string {
  if (text.startsWith('formatVersion: ') && !MAY_BE_SENSITIVE.test(text)) return text;
  const config = parseDocument(text);
  if (!config) return mask('the document', text);
  for (const file of listMappings(config.fileAssets)) hide(file, 'content', String(file.path), mask);
  for (const hook of listMappings(config.hooks)) {
    const name = String(hook.name);
    hide(hook, 'manifest', name, mask);
    if (!isMapping(hook.execContainer)) continue;
    hide(hook.execContainer, 'command', name, mask);
    hideEach(hook.execContainer.environment, name, mask);
  }
  hideWarmUps(config.warmPoolWarmUp, mask);
  for (const sysctl of listMappings(config.sysctls).filter(({ name }) => SECRET_SYSCTL.test(String(name)))) {
    hide(sysctl, 'value', String(sysctl.name), mask);
  }
  if (isMapping(config.containerd)) {
    hide(config.containerd, 'configOverride', 'config.toml', mask);
    hideEach(config.containerd.configAdditions, 'config.toml', mask, isPlainSetting);
  }
  return yamlText(config);
}

export function maskContent(text: string, mask: Mask): string {
  if (text.startsWith('formatVersion: ') && !MAY_BE_SENSITIVE.test(text)) return text;
  const content = parseDocument(text);
  if (!content) return mask('the document', text);
  hideWarmUps(content.warmUp, mask);
  return yamlText(content);
}

function hideWarmUps(warmUps: unknown, mask: Mask): void {
  for (const { name, environment } of listMappings(warmUps)) hideEach(environment, `warm-up ${String(name)}`, mask);
}

/** Booleans and numbers are not credentials, except that a registry password may be all digits. */
function isPlainSetting(key: string, value: unknown): boolean {
  if (NAMED_TOML_KEYS.has(key) || typeof value === 'boolean') return true;
  return typeof value === 'number' && !key.includes('registry');
}

export function maskAddons(text: string, mask: Mask, otherText?: string): string {
  if (text.startsWith('formatVersion: ') && !MAY_HOLD_VALUES.test(`${text}${otherText ?? ''}`)) return text;
  const document = parseDocument(text);
  if (!document) return mask('the document', text);
  const others = listMappings(otherText === undefined ? [] : parseDocument(otherText)?.releases);
  for (const release of listMappings(document.releases)) {
    const other = others.find((each) => formatReleaseTitle(each) === formatReleaseTitle(release));
    if (release.builtIn && (!other || other.builtIn)) {
      // The one place where an add-on takes free text.
      if (isMapping(release.values)) hideEach(release.values.extraConfig, formatReleaseTitle(release), mask);
    } else if (other && !isDeepStrictEqual(release.values, other.values)) {
      const changed = [...listChangedLeaves(release.values, other.values, [])].map(
        ([path, value]): [string, string] => {
          const key = formatPath(['helmCharts', 0, 'values', ...path]).replace(/^.*?values\.?/, '') || 'values';
          return [key, mask(formatReleaseTitle(release), value, JSON.stringify(path))];
        },
      );
      release.values = Object.fromEntries(changed);
    } else if (!isDeepStrictEqual(release.values, {})) hide(release, 'values', formatReleaseTitle(release), mask);
  }
  return yamlText(document);
}

function formatReleaseTitle({ namespace, name }: Mapping): string {
  return `${String(namespace)}/${String(name)}`;
}

/** The places in `value` that differ from `other`. What `other` lacks is named by its outermost key. */
function* listChangedLeaves(value: unknown, other: unknown, path: Path): Generator<[Path, unknown]> {
  if (isDeepStrictEqual(value, other)) return;
  if (!isMapping(value) || !isMapping(other)) yield [path, value];
  else for (const [key, child] of Object.entries(value)) yield* listChangedLeaves(child, other[key], [...path, key]);
}

export function maskUserData(text: string, mask: Mask): string {
  if (text === '' || isOwnScript(text)) return text;
  const parts = splitUserData(text);
  if (!parts) return `${mask('the user data', text)}\n`;
  return joinParts(parts.map((part) => ({ ...part, body: maskPart(part, mask) })));
}

function maskPart({ name, body }: UserDataPart, mask: Mask): string {
  if (name === KWARM_PART_NAME) return body;
  // Only containerd's settings, which come last, may be sensitive. The node config shows them one by one.
  const [shown, toml] = name === NODEADM_PART_NAME ? body.split(/(?<=^ {2}containerd:\n)/m) : [];
  return shown && toml ? `${shown}    config: ${mask('config.toml', toml)}\n` : mask(name, body);
}

/** Whether this is kwarm's boot script. Any other user data was put in the launch template by hand. */
function isOwnScript(text: string): boolean {
  return text.startsWith('#!/bin/bash\n') && text.endsWith('systemctl start --no-block kwarm-agent.service\n');
}

function hide(holder: Mapping, field: string, label: string, mask: Mask): void {
  if (holder[field] !== undefined) holder[field] = mask(label, holder[field], `.${field}`);
}

function hideEach(
  values: unknown,
  label: string,
  mask: Mask,
  isPlain?: (key: string, value: unknown) => boolean,
): void {
  if (!isMapping(values)) return;
  for (const [key, value] of Object.entries(values)) {
    if (!isPlain?.(key, value)) values[key] = mask(label, value, `[${key}]`);
  }
}

function listMappings(list: unknown): Mapping[] {
  return Array.isArray(list) ? list.filter(isMapping) : [];
}

function parseDocument(text: string): Mapping | undefined {
  try {
    // A warning would quote the text.
    const value: unknown = parse(text, { logLevel: 'error' });
    return isMapping(value) && 'formatVersion' in value ? value : undefined;
  } catch {
    return undefined;
  }
}
