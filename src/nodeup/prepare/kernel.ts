import { existsSync } from 'node:fs';
import { constants, writeFile } from 'node:fs/promises';
import { errorMessage } from '../../api/errors.js';
import type { MachineConfig, Sysctl } from '../../api/formats/machine-config.js';
import { swapSeparators } from '../../api/settings/machine.js';
import { hasErrno } from '../../clients/errno.js';
import type { PrepareContext } from '../context.js';
import { type Host } from '../host.js';
import { PermanentError } from '../retry.js';

export interface KernelSettings {
  modules: string[];
  sysctls: Sysctl[];
}

/** The manifests' sysctls come last, since turning forwarding on resets others. */
export function resolveKernelSettings(
  defaults: KernelSettings,
  { sysctls = [] }: Pick<MachineConfig, 'sysctls'>,
): KernelSettings {
  const tracksConnections = sysctls.some(({ name }) => /^net\.(netfilter\.)?nf_conntrack/.test(name));
  return {
    modules: [...defaults.modules, ...(tracksConnections ? ['nf_conntrack'] : [])],
    sysctls: [...defaults.sysctls.filter((preset) => !sysctls.some(({ name }) => name === preset.name)), ...sysctls],
  };
}

/** For later boots, and so that a `sysctl --system` does not undo the settings. */
export function kernelFiles({ modules, sysctls }: KernelSettings): Record<string, string> {
  const lines = sysctls.map(({ name, value, optional }) => `${optional ? '-' : ''}${name} = ${value}`);
  return {
    ...(modules.length > 0 && { '/etc/modules-load.d/kwarm.conf': `${modules.join('\n')}\n` }),
    ...(lines.length > 0 && { '/etc/sysctl.d/99-zz-kwarm.conf': `${lines.join('\n')}\n` }),
  };
}

export async function loadModules({ host, log, signal }: PrepareContext, modules: string[]): Promise<void> {
  for (const name of modules) {
    if (existsSync(host.path(`/sys/module/${name}`))) continue;
    // A module that is built in may be unknown to modprobe.
    await host.run('modprobe', [name], signal).catch((error: unknown) => {
      log.warn(`Continuing without loading the kernel module ${name}: ${errorMessage(error)}`);
    });
  }
}

export async function setSysctls({ host, log }: PrepareContext, sysctls: Sysctl[]): Promise<void> {
  for (const { name, value, optional } of sysctls) {
    if ((await readSysctl(host, name)) === value.replaceAll(/\s+/g, ' ')) continue;
    try {
      await writeFile(host.path(sysctlPath(name)), value, { flag: constants.O_WRONLY | constants.O_TRUNC });
    } catch (cause) {
      const reason = hasErrno(cause, 'ENOENT') ? 'this kernel has no such setting' : errorMessage(cause);
      if (!optional) throw new PermanentError(`Cannot set the sysctl ${name} to ${value}: ${reason}`, { cause });
      log.warn(`Continuing without setting ${name}: ${reason}`);
    }
  }
}

/** Undefined for one that is missing, or that can only be written. */
export async function readSysctl(host: Host, name: string): Promise<string | undefined> {
  const text = await host.read(sysctlPath(name)).catch(() => undefined);
  return text?.trim().replaceAll(/\s+/g, ' ');
}

function sysctlPath(name: string): string {
  return `/proc/sys/${swapSeparators(name)}`;
}
