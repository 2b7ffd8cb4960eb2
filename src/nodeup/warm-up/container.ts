import { existsSync } from 'node:fs';
import { execa } from 'execa';
import type { NodeConfig } from '../../api/formats/node-config.js';
import type { ContentWarmUp } from '../../api/formats/warm-content.js';
import { runtimeName } from '../../api/values/image-reference.js';
import { NVIDIA_RUNTIME_PROGRAM, resolveContainerdPaths } from '../containerd/config.js';
import { type ContainerRecord, createContainer } from '../containerd/containers.js';
import { ctr, ctrCommand } from '../containerd/ctr.js';
import type { Host } from '../host.js';
import { bindMount, prepareMounts } from './mounts.js';
import { buildWarmUpSpec, HOSTNAME } from './spec.js';

/** The container of the one warm-up that runs at a time. */
export interface WarmUpContainer {
  /** Rejects unless it exits with 0. An abort ends only the wait, and `remove` must follow in any case. */
  run(warmUp: ContentWarmUp, onOutput: (text: string) => void, signal: AbortSignal): Promise<void>;
  /** Kills it, and removes what is left of it, from any boot. */
  remove(): Promise<void>;
  /** Writes out what it has written to the node's folders. */
  flush(warmUp: ContentWarmUp): Promise<void>;
}

export interface WarmUpContainerOptions {
  config: Pick<NodeConfig, 'containerd' | 'nvidiaGPU'>;
  host: Host;
  listStoreFolders(): string[];
  /** The agent's own. The steps before and after a run are short, and are better finished than cancelled. */
  signal: AbortSignal;
}

const ID = 'kwarm-warm-up';
/** It never runs. It has the image's snapshot, and the spec that ctr makes for the image. */
const TEMPLATE = `${ID}-template`;
const HOSTS_FILE = '/run/kwarm/warm-up-hosts';

/**
 * CRI gives a sandbox a network of its own only through CNI, which the pool lacks. ctr's flags cannot carry any text, and
 * would show it in a process list. So ctr makes a spec, and the agent completes it and hands it to containerd.
 */
export function warmUpContainer(options: WarmUpContainerOptions): WarmUpContainer {
  const { config, host } = options;
  const runCtr = (...args: string[]): Promise<string> => ctr(host, config.containerd, args, options.signal);

  async function create(warmUp: ContentWarmUp): Promise<void> {
    await runCtr('containers', 'create', '--seccomp', runtimeName(warmUp.image), TEMPLATE);
    const template = JSON.parse(await runCtr('containers', 'info', TEMPLATE)) as ContainerRecord;
    const { user } = template.Spec.process;
    const { hostPaths = [] } = warmUp;
    // PyTorch looks up both names, and an image's own file is often empty.
    await host.update(HOSTS_FILE, `127.0.0.1 localhost ${HOSTNAME}\n::1 localhost\n`);
    const mounts = [
      bindMount(host.path(HOSTS_FILE), '/etc/hosts', 'ro'),
      ...(await prepareMounts({ host, hostPaths, storeFolders: options.listStoreFolders(), user })),
    ];
    const hasGpus = config.nvidiaGPU !== undefined;
    const record = { ...template, ID, Spec: buildWarmUpSpec(template.Spec, { warmUp, mounts, hasGpus }) };
    const { socket } = resolveContainerdPaths(config.containerd);
    await createContainer(socket, record, hasGpus ? NVIDIA_RUNTIME_PROGRAM : undefined, options.signal);
  }

  return {
    async run(warmUp, onOutput, cancelSignal) {
      cancelSignal.throwIfAborted();
      // This waits for a start that is under way. One that fails leaves the warm-up to say what it lacks.
      for (const unit of config.nvidiaGPU?.driverUnits ?? [])
        await host.succeeds('systemctl', ['start', unit], cancelSignal);
      await create(warmUp);
      cancelSignal.throwIfAborted();
      const [program, ...args] = [...ctrCommand(config.containerd), 'tasks', 'start', ID];
      const settings = { stdin: 'ignore', all: true, buffer: false, killSignal: 'SIGKILL', reject: false } as const;
      const task = execa(program, args, {
        ...settings,
        env: { CONTAINERD_SUPPRESS_DEPRECATION_WARNINGS: 'true' },
        cancelSignal,
      });
      task.all.setEncoding('utf8').on('data', onOutput);
      const { failed, exitCode, shortMessage } = await task;
      if (failed) throw new Error(exitCode === undefined ? shortMessage : `it exited with status ${exitCode}`);
    },
    async remove() {
      const ids = (await runCtr('containers', 'list', '--quiet')).split('\n');
      // Mostly there is no task. If one survives, the container cannot be deleted.
      if (ids.includes(ID)) await runCtr('tasks', 'delete', '--force', ID).catch(() => undefined);
      for (const id of [ID, TEMPLATE]) if (ids.includes(id)) await runCtr('containers', 'delete', id);
    },
    async flush({ hostPaths = [] }) {
      const present = hostPaths.filter((path) => existsSync(host.path(path)));
      if (present.length > 0) await host.flush(present, options.signal);
    },
  };
}
