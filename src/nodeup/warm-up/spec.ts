import type { ContentWarmUp } from '../../api/formats/warm-content.js';
import type { OciMount, OciSpec } from '../containerd/containers.js';

export interface SpecInputs {
  warmUp: Pick<ContentWarmUp, 'command' | 'environment'>;
  /** Outer folders first. */
  mounts: OciMount[];
  hasGpus: boolean;
}

export const HOSTNAME = 'warm-up';

/** It would inherit containerd's, and the kernel would then kill everything else first. */
const OOM_SCORE = 1000;

/**
 * `base` is what ctr makes for the image: its user, command and variables, the default seccomp profile and
 * capabilities, no new privileges, and a network namespace with only a loopback device.
 */
export function buildWarmUpSpec(base: OciSpec, { warmUp, mounts, hasGpus }: SpecInputs): OciSpec {
  const { command = [], environment } = warmUp;
  const variables = { ...(hasGpus && { NVIDIA_VISIBLE_DEVICES: 'all' }), ...environment };
  const inherited = (base.process.env ?? []).filter((entry) => !Object.hasOwn(variables, entry.replace(/=.*/s, '')));
  return {
    ...base,
    hostname: HOSTNAME,
    process: {
      ...base.process,
      args: command.length > 0 ? command : base.process.args,
      env: [...inherited, ...Object.entries(variables).map((entry) => entry.join('='))],
      oomScoreAdj: OOM_SCORE,
      // ctr allows 1,024 open files, and a pod as many as containerd has.
      rlimits: undefined,
    },
    mounts: [...base.mounts.map(enlargeSharedMemory), ...mounts],
  };
}

/** Model servers pass tensors through it, and ctr gives it 64 MiB. Without a size it may take half of the memory. */
function enlargeSharedMemory(mount: OciMount): OciMount {
  if (mount.destination !== '/dev/shm') return mount;
  return { ...mount, options: mount.options?.filter((option) => !option.startsWith('size=')) };
}
