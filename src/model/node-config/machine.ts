import type { MachineConfig } from '../../api/formats/machine-config.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import { deeplySorted } from '../../api/values/sorted.js';
import type { ModelContext } from '../context.js';

export function buildMachineConfig({ assets }: ModelContext, group: ResolvedGroup): MachineConfig {
  const hooks = group.hooks.map(({ roles, execContainer, ...hook }) => ({
    ...hook,
    execContainer: execContainer && { ...execContainer, image: assets.image(execContainer.image) },
  }));
  return {
    sysctls: unlessEmpty(group.sysctls),
    kernelParameters: unlessEmpty(group.kernelParameters),
    fileAssets: unlessEmpty(group.fileAssets.map(({ name, roles, ...file }) => file)),
    hooks: unlessEmpty(hooks),
    packages: unlessEmpty(group.packages),
    updatePolicy: group.updatePolicy,
    volumeMounts: unlessEmpty(group.volumeMounts),
    nvidiaGPU: group.gpu,
  };
}

function unlessEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? deeplySorted(items) : undefined;
}
