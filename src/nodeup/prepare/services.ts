import { listPhaseHooks } from '../../api/formats/hook-phases.js';
import { redact } from '../../api/redaction.js';
import { ctr } from '../containerd/ctr.js';
import type { PrepareContext } from '../context.js';
import { stderrTail } from '../host.js';
import { listConfigSecrets } from '../logs/secrets.js';
import { retryTask } from '../retry.js';
import { HOOK_TARGETS } from './hook-units.js';

export const CONTAINERD = 'containerd.service';

export async function systemctl({ host, clock, log, signal }: PrepareContext, ...args: string[]): Promise<void> {
  const attempt = () =>
    host.run('systemctl', args, signal).catch((cause: unknown) => {
      throw new Error(stderrTail(cause), { cause });
    });
  await retryTask(attempt, { task: args.join(' '), attempts: 3, clock, log, signal });
}

export async function listActiveUnits({ host, signal }: PrepareContext, units: string[]): Promise<string[]> {
  const answers = await Promise.all(units.map((unit) => host.succeeds('systemctl', ['is-active', unit], signal)));
  return units.filter((_, index) => answers[index]);
}

/** A restart, because the machine image may have come with a containerd of its own, already running. */
export async function restartContainerd(context: PrepareContext): Promise<void> {
  const { config, host, signal } = context;
  try {
    await systemctl(context, 'restart', CONTAINERD);
  } catch (cause) {
    throw new Error(`containerd does not start: ${(await readJournalTail(context, CONTAINERD)) || stderrTail(cause)}`, {
      cause,
    });
  }
  // containerd goes on without a plugin whose settings it refuses.
  const plugins = await ctr(host, config.containerd, ['plugins', 'list'], signal);
  if (/^io\.containerd\.grpc\.v1\s+cri\s.*\sok\s*$/m.test(plugins)) return;
  const reason = await readJournalTail(context, CONTAINERD, /failed to load plugin.*\bcri\b/);
  throw new Error(`containerd runs without its CRI plugin: ${reason || 'it is disabled'}`);
}

/** Once on each boot, however often the agent starts. It waits for those of `Type=oneshot` to end. */
export async function runHooks(context: PrepareContext, phase: keyof typeof HOOK_TARGETS): Promise<void> {
  const { config, host, signal } = context;
  const names = listPhaseHooks(config, phase).map(({ name }) => name);
  const target = HOOK_TARGETS[phase];
  if (names.length === 0 || (await listActiveUnits(context, [target])).length > 0) return;
  const startError = await host.run('systemctl', ['start', target], signal).then(() => undefined, stderrTail);
  const states = await host.run('systemctl', ['show', '--property=Id,LoadState,Result', ...names], signal);
  const broken = states.split('\n\n').find((unit) => /^(LoadState=(?!loaded$)|Result=(?!success$))/m.test(unit));
  const name = broken && /^Id=(.+)/m.exec(broken)?.[1];
  if (!name && startError === undefined) return;
  await host.succeeds('systemctl', ['stop', target], signal);
  if (!name) throw new Error(`Cannot start the hooks ${names.join(', ')}: ${startError ?? ''}`);
  throw new Error(`The hook ${name} failed: ${await readJournalTail(context, name, /./)}`);
}

/** The unit's last lines on this boot. The journal goes with an abandoned instance, but the report stays. */
export async function readJournalTail(
  { config, host, signal }: PrepareContext,
  unit: string,
  only = /^containerd: |level=(error|fatal)/,
): Promise<string> {
  await host.succeeds('journalctl', ['--sync'], signal);
  const args = ['--boot', '--unit', unit, '--output', 'cat', '--lines', '300'];
  const journal = await host.run('journalctl', args, signal).catch(() => '');
  // Here, since nothing would recognise what is left of a secret once its line is cut.
  const lines = redact(journal, listConfigSecrets(config)).split('\n');
  const distinct = new Set(lines.filter((line) => only.test(line)).map((line) => line.replace(/^time="[^"]*" /, '')));
  return [...distinct]
    .slice(-6)
    .map((line) => line.slice(0, 300))
    .join(' | ');
}
