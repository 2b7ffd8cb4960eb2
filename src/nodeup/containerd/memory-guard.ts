import { readFileSync } from 'node:fs';
import { stringify } from 'smol-toml';
import { errorMessage } from '../../api/errors.js';
import { CHUNK_SIZE } from '../../api/settings/containerd-keys.js';
import { dottedEntries, getTomlValue, parseToml, tableEntries } from '../../api/settings/containerd-toml.js';
import { SECOND } from '../../clients/clock.js';
import type { PrepareContext } from '../context.js';
import type { Host } from '../host.js';
import { CONTAINERD, systemctl } from '../prepare/services.js';
import { setEntries } from './config-table.js';
import { CONFIG_FILE, readInstalledContainerd } from './installed.js';
import { WHOLE_LAYERS } from './pull-settings.js';

/** What chunks take even where the disk keeps up. */
const NORMAL_MIB = 512;
const INTERVAL = SECOND;

/**
 * containerd goes on downloading chunks into memory when the disk falls behind, and the kernel would kill pods to make
 * room. So once it holds more than the node has left, it is restarted to download whole layers, which wait for the
 * disk. Runs until then, and never rejects.
 */
export async function guardPullMemory(context: PrepareContext): Promise<void> {
  const { log, signal } = context;
  try {
    if (!(await usesDefaultChunks(context))) return;
    const mebibytes = await waitForShortage(context);
    log.warn(`containerd holds ${mebibytes} MiB, more than is left. Restarting it to download layers without chunks`);
    await turnChunksOff(context);
  } catch (error) {
    if (!signal.aborted) log.warn(`Cannot limit containerd's memory: ${errorMessage(error)}`);
  }
}

async function usesDefaultChunks({ config, host }: PrepareContext): Promise<boolean> {
  const { skipInstall, configOverride, configAdditions = {} } = config.containerd;
  if (skipInstall || configOverride !== undefined) return false;
  if (getTomlValue(dottedEntries(configAdditions), CHUNK_SIZE) !== undefined) return false;
  const entries = tableEntries(parseToml((await host.read(CONFIG_FILE)) ?? ''));
  return Number(getTomlValue(entries, CHUNK_SIZE)) > 0;
}

async function waitForShortage({ host, clock, signal }: PrepareContext): Promise<number> {
  let pid = '0';
  for (;;) {
    await clock.sleep(INTERVAL, signal);
    const status = readStatus(host, pid);
    if (!status.startsWith('Name:\tcontainerd\n')) {
      const args = ['show', '--property=MainPID', '--value', CONTAINERD];
      pid = await host.run('systemctl', args, signal).catch(() => '0');
      continue;
    }
    const held = parseMebibytes(status, 'RssAnon');
    if (held > NORMAL_MIB && held > (await readAvailableMebibytes(host))) return held;
  }
}

async function turnChunksOff(context: PrepareContext): Promise<void> {
  const installed = await readInstalledContainerd(context);
  if (!installed?.configText) throw new Error(`${CONFIG_FILE} is gone`);
  // The file as it is now, since a hook may have edited it.
  const table = parseToml(installed.configText);
  const additions = dottedEntries(context.config.containerd.configAdditions ?? {});
  const entries = Object.entries(WHOLE_LAYERS).filter(([key]) => getTomlValue(additions, key) === undefined);
  setEntries(table, dottedEntries(Object.fromEntries(entries)), installed.version);
  await context.host.write(CONFIG_FILE, `${stringify(table).trim()}\n`, 0o600);
  await systemctl(context, 'restart', CONTAINERD);
}

/** This runs every second for the node's life, and a synchronous read wakes no other thread. It touches no disk. */
function readStatus(host: Host, pid: string): string {
  try {
    return readFileSync(host.path(`/proc/${pid}/status`), 'utf8');
  } catch {
    // The process has ended.
    return '';
  }
}

async function readAvailableMebibytes(host: Host): Promise<number> {
  return parseMebibytes((await host.read('/proc/meminfo')) ?? '', 'MemAvailable');
}

function parseMebibytes(text: string, field: string): number {
  return Math.round(Number(new RegExp(`^${field}:\\s*(\\d+) kB`, 'm').exec(text)?.[1]) / 1024);
}
