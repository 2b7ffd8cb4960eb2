import { createHash } from 'node:crypto';
import { listPhaseHooks } from '../../api/formats/hook-phases.js';
import type { NodeConfig } from '../../api/formats/node-config.js';
import type { AgentContext, PrepareContext } from '../context.js';
import { listHookImages } from '../images/wanted.js';
import { configFiles, listFileAssets } from './config-files.js';
import { HOOK_TARGETS } from './hook-units.js';
import { configureBootLoader, rebootIfDue } from './kernel-parameters.js';
import { loadModules, resolveKernelSettings, setSysctls } from './kernel.js';
import type { NodePrograms } from './node-programs.js';
import { readPoolTarget } from './pool-target.js';
import { listActiveUnits, runHooks, systemctl } from './services.js';
import { applyHostChange } from './transaction.js';

/** Callers share one run. It is repeated only after a failure. */
export function createPreparer<C extends NodeConfig>(
  context: AgentContext<C>,
  programs: NodePrograms<C>,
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
async function prepare<C extends NodeConfig>(context: PrepareContext<C>, programs: NodePrograms<C>): Promise<void> {
  const { config, command, host, log } = context;
  const version = createHash('sha256').update(JSON.stringify({ config, command })).digest('hex');

  await programs.install(context);
  await loadModules(context, resolveKernelSettings(programs.kernel, config).modules);
  const isNew = await host.once('settings', version, () => applySettings(context, programs));
  if (!isNew) await resume(context, programs);
  if (config.kernelParameters && (await parksWithoutStopping(context))) await rebootIfDue(context);
  log.info('The instance is prepared');
}

async function applySettings<C extends NodeConfig>(
  context: PrepareContext<C>,
  programs: NodePrograms<C>,
): Promise<void> {
  const { config, host, signal } = context;
  const names = (config.hooks ?? []).map(({ name }) => name);
  const kernel = resolveKernelSettings(programs.kernel, config);
  const settings = await programs.configure(context);
  const running = await listActiveUnits(context, [...settings.units, ...names]);
  await applyHostChange(context, {
    files: configFiles(config, kernel, settings.files),
    sysctls: kernel.sysctls.map(({ name }) => name),
    async activate() {
      await settings.setUpHost();
      await systemctl(context, 'daemon-reload');
      const displaced = await listActiveUnits(context, names);
      if (displaced.length > 0) await systemctl(context, 'stop', ...displaced);
      await startServices(context, programs, () => settings.restart());
      await settings.finish();
      await configureBootLoader(context);
      await host.flush(['/etc'], signal);
    },
    async deactivate() {
      // One at a time, since systemd may not know them all.
      for (const unit of [...Object.values(HOOK_TARGETS), ...names, ...settings.units]) {
        await host.succeeds('systemctl', ['stop', unit], signal);
      }
    },
    async reactivate() {
      await systemctl(context, 'daemon-reload');
      if (running.length > 0) await systemctl(context, 'start', ...running);
    },
  });
}

async function resume<C extends NodeConfig>(context: PrepareContext<C>, programs: NodePrograms<C>): Promise<void> {
  const { config, host } = context;
  // Those under /run, or on an instance store, have gone with the last boot.
  for (const { path, content, mode } of listFileAssets(config)) {
    if (!host.exists(path)) await host.write(path, content, mode);
  }
  await startServices(context, programs, () => programs.start(context));
  await configureBootLoader(context);
}

/** What every boot needs. */
async function startServices<C extends NodeConfig>(
  context: PrepareContext<C>,
  programs: NodePrograms<C>,
  startContainerd: () => Promise<void>,
): Promise<void> {
  const { config } = context;
  await runHooks(context, 'early');
  await setSysctls(context, resolveKernelSettings(programs.kernel, config).sysctls);
  await startContainerd();
  const images = listHookImages(config);
  if (images.length > 0 || listPhaseHooks(config, 'ordinary').length > 0) await programs.waitForContainerd(context);
  if (images.length > 0) await context.pullImages(images);
  await runHooks(context, 'ordinary');
  await programs.ensureUsable(context);
}

/** Such an instance reboots while it warms, rather than when it is wanted. Any other does so before it joins. */
async function parksWithoutStopping(context: PrepareContext): Promise<boolean> {
  const poolState = await readPoolTarget(context);
  return poolState === 'Running' || poolState === 'Hibernated';
}
