import { type HookPhase, listPhaseHooks } from '../../api/formats/hook-phases.js';
import type { NamedHook } from '../../api/formats/machine-config.js';
import type { NodeConfig } from '../../api/formats/node-config.js';
import { runtimeName } from '../../api/values/image-reference.js';
import { ctrCommand } from '../containerd/ctr.js';
import { environmentFile, extractEnvironment } from './unit-environment.js';

/** A target starts its hooks in one transaction, which is what makes systemd keep their order. */
export const HOOK_TARGETS = { early: 'kwarm-early-hooks.target', ordinary: 'kwarm-hooks.target' };

const UNITS = '/etc/systemd/system';
const PRIVATE_FOLDER = '/etc/kwarm/hooks';

/** ctr reads a file of variables line by line, and takes no line of 64 KiB. */
const MAX_ENV_LINE_BYTES = 65_000;

/** By path. They may hold secrets, so only root may read them. */
export function hookFiles(config: NodeConfig): Record<string, string> {
  const files = (config.hooks ?? []).flatMap((hook) => Object.entries(buildHookFiles(hook, config)));
  const joinNames = (phase: HookPhase): string =>
    listPhaseHooks(config, phase)
      .map(({ name }) => name)
      .join(' ');
  const targets = (['early', 'ordinary'] as const).filter(joinNames).map((phase) => {
    const unit = `[Unit]\nDescription=Hooks, started by the kwarm agent\nRequires=${joinNames(phase)}\nAfter=${joinNames(phase)}\n`;
    return [`${UNITS}/${HOOK_TARGETS[phase]}`, unit] as const;
  });
  const late = joinNames('with-kubelet');
  return {
    ...Object.fromEntries([...files, ...targets]),
    ...(late && { [`${UNITS}/kubelet.service.d/kwarm-hooks.conf`]: `[Unit]\nWants=${late}\n` }),
  };
}

/** The values of a hook's variables. */
export function listVariableValues({ manifest = '', execContainer }: NamedHook): string[] {
  const { variables } = extractEnvironment(`[Service]\n${manifest}`, '');
  return [...variables.values(), ...Object.values(execContainer?.environment ?? {})];
}

/**
 * What `systemctl show` would tell any user, a container's arguments and a service's variables, lies beside the unit.
 */
function buildHookFiles(hook: NamedHook, config: NodeConfig): Record<string, string> {
  const unitPath = `${UNITS}/${hook.name}`;
  // systemd takes an empty unit as masked.
  if (hook.disabled) return { [unitPath]: '' };
  // systemd would read a backslash in the path as an escape. No unit's name has a plus sign.
  const stem = `${PRIVATE_FOLDER}/${hook.name.replaceAll('\\', '+')}`;
  const [scriptPath, envPath] = [`${stem}.sh`, `${stem}.env`];
  if (hook.execContainer) {
    const { script, variables } = containerScript(hook.execContainer, config, envPath);
    const unit = formatHookUnit(hook, `Type=oneshot\nExecStart=/bin/sh ${scriptPath}\n`);
    return { [unitPath]: unit, [scriptPath]: script, [envPath]: variables };
  }
  const { manifest = '', useRawManifest } = hook;
  const { unit, variables } = extractEnvironment(useRawManifest ? manifest : formatHookUnit(hook, manifest), envPath);
  return { [unitPath]: unit, ...(variables.size > 0 && { [envPath]: environmentFile(variables) }) };
}

function formatHookUnit({ name, execContainer, requires = [], before = [] }: NamedHook, service: string): string {
  return [
    '[Unit]',
    `Description=Hook ${name}`,
    ...requires.map((unit) => `Requires=${unit}`),
    ...before.map((unit) => `Before=${unit}`),
    ...(execContainer ? ['After=containerd.service'] : []),
    '\n[Service]',
    service,
  ].join('\n');
}

/** Variables go in a file wherever ctr can read them from one, since `ps` shows its arguments. */
function containerScript(
  { image, command = [], environment = {} }: NonNullable<NamedHook['execContainer']>,
  { containerd }: NodeConfig,
  envPath: string,
): { script: string; variables: string } {
  const mount = (source: string, target = source) => [
    '--mount',
    `type=bind,src=${source},dst=${target},options=rbind:rslave`,
  ];
  const assignments = Object.entries(environment).map(([key, value]) => `${key}=${value}`);
  const lines = assignments.filter((each) => !/[\r\n]/.test(each) && Buffer.byteLength(each) < MAX_ENV_LINE_BYTES);
  const run = [
    ...ctrCommand(containerd),
    ...['run', '--rm', '--net-host', '--privileged'],
    ...[mount('/', '/rootfs'), mount('/run/dbus', '/var/run/dbus'), mount('/run/systemd')].flat(),
    `--env-file=${envPath}`,
    ...assignments.filter((each) => !lines.includes(each)).map((each) => `--env=${each}`),
    runtimeName(image),
  ];
  // A new id each time, since a power cut leaves the last container's record behind.
  const words = ['exec', ...run.map(quote), '"kwarm-hook-$INVOCATION_ID"', ...command.map(quote)];
  return { script: `${words.join(' ')}\n`, variables: lines.map((line) => `${line}\n`).join('') };
}

/** One argument, in which the shell expands nothing. */
function quote(text: string): string {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}
