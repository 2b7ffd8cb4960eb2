import type { MachineConfig, NamedHook } from './machine-config.js';

/** Early hooks run before containerd, and ordinary ones before the join. The rest need kubelet, and start with it. */
export type HookPhase = 'early' | 'ordinary' | 'with-kubelet';

export function listPhaseHooks({ hooks = [] }: Pick<MachineConfig, 'hooks'>, phase: HookPhase): NamedHook[] {
  const enabled = hooks.filter(({ disabled }) => !disabled);
  // A hook that needs one which needs kubelet would bring kubelet up just the same.
  const late = new Set(['kubelet.service']);
  const waits = (hook: NamedHook) => listNeededUnits(hook).some((unit) => late.has(unit));
  for (let size = 0; size < late.size;) {
    size = late.size;
    for (const { name } of enabled.filter(waits)) late.add(name);
  }
  const getPhase = (hook: NamedHook): HookPhase => {
    if (late.has(hook.name)) return 'with-kubelet';
    return listReferencedUnits(hook, 'Before', hook.before).includes('containerd.service') ? 'early' : 'ordinary';
  };
  return enabled.filter((hook) => getPhase(hook) === phase);
}

/** The units that a hook starts, or waits for. */
export function listNeededUnits(hook: Pick<NamedHook, 'manifest' | 'requires'>): string[] {
  return listReferencedUnits(hook, 'After|BindsTo|Requires|Requisite|Wants', hook.requires);
}

function listReferencedUnits(
  { manifest = '' }: Pick<NamedHook, 'manifest'>,
  keys: string,
  listed: string[] = [],
): string[] {
  const lines = manifest.replaceAll(/\\\r?\n/g, ' ').matchAll(new RegExp(`^\\s*(?:${keys})\\s*=(.*)`, 'gm'));
  return [...listed, ...[...lines].flatMap(([, units = '']) => units.split(/\s+/))];
}
