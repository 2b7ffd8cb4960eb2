import { fieldError, type Finding, type Path } from '../finding.js';
import type { Manifest } from '../manifest.js';
import { type Hook, shareRole, toUnitName } from '../settings/machine.js';
import { imageNameError } from '../values/image-reference.js';

const RESERVED_UNIT = /^((containerd|kubelet)\.service$|kwarm-)/;

export function* checkHooks(manifest: Manifest): Generator<Finding> {
  const hooks = manifest.spec.hooks ?? [];
  for (const [index, hook] of hooks.entries()) {
    for (const [path, message] of hookErrors(hook, hooks.slice(0, index))) {
      yield fieldError(manifest, ['hooks', index, ...path], message);
    }
  }
}

function* hookErrors(hook: Hook, earlier: Hook[]): Generator<[Path, string]> {
  const { name, disabled, manifest, useRawManifest, execContainer } = hook;
  const unit = name && toUnitName(name);
  if (unit && RESERVED_UNIT.test(unit)) {
    yield [
      ['name'],
      `is reserved for kwarm's own units; choose another, or add a drop-in under ${unit}.d with fileAssets`,
    ];
  } else if (earlier.some((other) => other.name && toUnitName(other.name) === unit && shareRole(hook, other))) {
    yield [['name'], `${unit} is listed twice for one role; remove one`];
  }
  if (disabled) {
    if (!name) yield [['disabled'], 'needs the name of the unit to disable'];
    return;
  }
  if (!manifest === !execContainer) yield [[], 'needs either manifest or execContainer, and not both'];
  if (useRawManifest) {
    for (const field of ['before', 'requires', 'execContainer'] as const) {
      if (hook[field]) yield [[field], 'cannot be used with useRawManifest, where manifest is the whole unit'];
    }
  } else if (unit && !unit.endsWith('.service')) {
    yield [['name'], 'is not a service, so give the whole unit and set useRawManifest: true'];
  }
  const before = (hook.before ?? []).map(toUnitName);
  if (execContainer && before.includes('containerd.service')) {
    yield [['before'], 'cannot name containerd.service, which runs execContainer; use manifest'];
  }
  if (!execContainer) return;
  for (const [path, message] of containerErrors(execContainer)) yield [['execContainer', ...path], message];
}

/** For a hook's container, or a warm-up. */
export function* containerErrors(container: NonNullable<Hook['execContainer']>): Generator<[Path, string]> {
  const { image, command = [], environment = {} } = container;
  const problem = imageNameError(image);
  if (problem) yield [['image'], problem];
  for (const name of Object.keys(environment).filter((each) => !/^[^=\s]+$/.test(each))) {
    yield [['environment', name], 'must be a name without "=" or white space'];
  }
  if ([...command, ...Object.entries(environment).flat()].some((text) => text.includes('\0'))) {
    yield [[], 'holds a NUL character, which no program can be given'];
  }
}
