import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import type { AgentContext, PrepareContext } from '../context.js';
import { listHookImages } from '../images/wanted.js';
import { configFiles, listFileAssets } from './config-files.js';
import { validateGpu, installGpu } from './gpu.js';
import { HOOK_TARGETS } from './hook-units.js';
import { restartNetworkd } from './host-network.js';
import { configureBootLoader, rebootIfDue } from './kernel-parameters.js';
import { resolveSysctls, loadModules, setSysctls } from './kernel.js';
import { mountVolumes } from './mounts.js';
import type { NodePrograms } from './node-programs.js';
import { installPackages, listRequiredPackages } from './packages.js';
import { readPoolTarget } from './pool-target.js';
import { listActiveUnits, CONTAINERD, runHooks, systemctl } from './services.js';
import { applyHostChange } from './transaction.js';

/** Callers share one run. It is repeated only after a failure. */
export function createPreparer(
  context: AgentContext,
  programs: NodePrograms,
  signal: AbortSignal,
): () => Promise<void> {
  let run: Promise<void> | undefined;
  return () =>
    (run ??= prepare({ ...context, signal }, programs).catch((error: unknown) => {
      run = undefined;
      throw error;
    }));
}

/** All that an instance needs wherever it is headed. On a later boot this reads a few markers and little else. */
async function prepare(context: PrepareContext, programs: NodePrograms): Promise<void> {
  const { config, command, host, log } = context;
  const version = createHash('sha256').update(JSON.stringify({ config, command })).digest('hex');

  await mountVolumes(context);
  await programs.install(context);
  await loadModules(context);
  const isNew = await host.once('settings', version, () => applySettings(context, programs));
  if (!isNew) await resume(context, programs);
  if (config.kernelParameters && (await parksWithoutStopping(context))) await rebootIfDue(context);
  log.info('The instance is prepared');
}

async function applySettings(context: PrepareContext, programs: NodePrograms): Promise<void> {
  const { config, host, signal } = context;
  const names = (config.hooks ?? []).map(({ name }) => name);
  const running = await listActiveUnits(context, [CONTAINERD, ...names]);
  const settings = await programs.configure(context);
  await applyHostChange(context, {
    files: configFiles(context, settings.files),
    sysctls: resolveSysctls(config).map(({ name }) => name),
    async activate() {
      await restartNetworkd(context);
      // After the files, which may name the repositories.
      await installPackages(context, listRequiredPackages(context));
      await installGpu(context);
      await systemctl(context, 'daemon-reload');
      const displaced = await listActiveUnits(context, names);
      if (displaced.length > 0) await systemctl(context, 'stop', ...displaced);
      await startServices(context, () => settings.restart());
      await settings.finish();
      await configureBootLoader(context);
      await host.flush(['/etc'], signal);
    },
    async deactivate() {
      // One at a time, since systemd may not know them all.
      for (const unit of [...Object.values(HOOK_TARGETS), ...names, CONTAINERD]) {
        await host.succeeds('systemctl', ['stop', unit], signal);
      }
    },
    async reactivate() {
      await systemctl(context, 'daemon-reload');
      if (running.length > 0) await systemctl(context, 'start', ...running);
    },
  });
}

async function resume(context: PrepareContext, programs: NodePrograms): Promise<void> {
  const { config, host } = context;
  // Those under /run, or on an instance store, have gone with the last boot.
  for (const { path, content, mode } of listFileAssets(config)) {
    if (!existsSync(host.path(path))) await host.write(path, content, mode);
  }
  await startServices(context, () => programs.start(context));
  await configureBootLoader(context);
}

/** What every boot needs. */
async function startServices(context: PrepareContext, startContainerd: () => Promise<void>): Promise<void> {
  const { config } = context;
  await runHooks(context, 'early');
  await setSysctls(context, resolveSysctls(config));
  await startContainerd();
  const images = listHookImages(config);
  if (images.length > 0) await context.pullImages(images);
  await runHooks(context, 'ordinary');
  await validateGpu(context);
}

/** Such an instance reboots while it warms, rather than when it is wanted. Any other does so before it joins. */
async function parksWithoutStopping(context: PrepareContext): Promise<boolean> {
  const poolState = await readPoolTarget(context);
  return poolState === 'Running' || poolState === 'Hibernated';
}
