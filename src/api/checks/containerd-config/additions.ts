import { fieldError, type Finding } from '../../finding.js';
import {
  CRI_IMAGES,
  CRI_RUNTIME,
  downgradeKey,
  isUnder,
  SANDBOX_IMAGE,
  splitKey,
  TRANSFER,
  upgradeKey,
} from '../../settings/containerd-keys.js';
import { CNI_FOLDERS } from '../../settings/containerd-toml.js';
import { namedSettings } from '../../settings/containerd.js';
import { type Addition, createKeyFinding, type GroupConfig, isSandboxImage } from './group-config.js';

export function* checkAdditions(config: GroupConfig): Generator<Finding> {
  if (config.additions.length === 0) return;
  yield* checkConflicts(config);
  for (const addition of config.additions) {
    yield* checkPluginName(config, addition);
    const message = whyIgnored(config, addition);
    if (message) yield createKeyFinding(addition, message);
  }
}

function* checkConflicts({ fields, additions }: GroupConfig): Generator<Finding> {
  const id = (path: string[]): string => JSON.stringify(path);
  const tables = new Set(additions.flatMap(({ path }) => path.map((_, depth) => id(path.slice(0, depth)))));
  const named = new Map(
    namedSettings(fields).map(([field, key, value]) => [id(upgradeKey(splitKey(key))), { field, value }]),
  );
  const seen = new Map<string, Addition>();
  for (const addition of additions) {
    const key = id(addition.path);
    const [previous, namedField] = [seen.get(key), named.get(key)];
    seen.set(key, addition);
    if (tables.has(key))
      yield createKeyFinding(addition, 'is given a value, but another key makes it a table; remove one', fieldError);
    if (previous?.manifest === addition.manifest && String(previous.value) !== String(addition.value)) {
      yield createKeyFinding(previous, 'is ignored, because a later key is another spelling of it; remove one');
    }
    if (namedField?.value !== undefined && namedField.value !== addition.value) {
      yield createKeyFinding(addition, `overrides containerd.${namedField.field}; remove one`);
    }
  }
}

/**
 * Only format 1 has short plugin names. In later formats containerd 1.7 rejects them, and containerd 2 ignores them.
 */
function* checkPluginName({ fields, override, isVersion1 }: GroupConfig, addition: Addition): Generator<Finding> {
  const [table, plugin = ''] = addition.path;
  const mayBeFormat1 = Boolean(fields.skipInstall) || (override !== undefined && Number(override.version ?? 1) < 2);
  if (table !== 'plugins' || plugin.split('.').length >= 4 || mayBeFormat1) return;
  const message = `needs the plugin's full name in quotes, as in ${CRI_RUNTIME}.enable_cdi`;
  yield isVersion1
    ? createKeyFinding(addition, message, fieldError)
    : createKeyFinding(addition, `is ignored: it ${message}`);
}

function whyIgnored(config: GroupConfig, { path, value }: Addition): string | undefined {
  const { fields, override, version = '', isVersion1 } = config;
  if (isVersion1 && (isUnder(downgradeKey(path, 2), CRI_IMAGES) || isUnder(path, TRANSFER))) {
    return `has no effect on the pulls of containerd ${version}`;
  }
  if (isVersion1 && isUnder(path, CNI_FOLDERS) && Array.isArray(value) && value.length > 1) {
    return `has several folders, and containerd ${version} takes only the first`;
  }
  if (!isVersion1 && isUnder(path, `${CRI_IMAGES}.registry.configs.*.tls`)) {
    return 'is ignored from containerd 2.0; use containerd.registryCAs';
  }
  if (override || fields.skipInstall) return undefined;
  if (isUnder(path, 'version')) return 'is ignored: kwarm writes the format of the containerd that is installed';
  if (isUnder(path, SANDBOX_IMAGE) && !isSandboxImage(config, value)) {
    return 'names an image that kwarm does not mirror, pull ahead or log in for; use containerd.sandboxImage';
  }
  return undefined;
}
