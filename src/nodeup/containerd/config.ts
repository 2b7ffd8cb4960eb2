import { availableParallelism, totalmem } from 'node:os';
import { stringify } from 'smol-toml';
import type { KubeadmNodeConfig, NodeConfig } from '../../api/formats/node-config.js';
import {
  configFormat,
  CRI_RUNTIME,
  HOSTS_FOLDER,
  HOSTS_PATH,
  isDottedKey,
  RUNTIMES,
  SANDBOX_IMAGE,
  type TomlValue,
} from '../../api/settings/containerd-keys.js';
import {
  CNI_FOLDERS,
  dottedEntries,
  hasInlineRegistries,
  parseToml,
  tableEntries,
  type TomlEntry,
  getTomlValue,
} from '../../api/settings/containerd-toml.js';
import { containerdRoot } from '../../api/settings/containerd.js';
import { NVIDIA_RUNTIME } from '../../api/settings/gpu.js';
import { runtimeName } from '../../api/values/image-reference.js';
import { BIN, CNI_BIN } from '../host.js';
import { PermanentError } from '../retry.js';
import { setEntries } from './config-table.js';
import { WRAPPER_FOLDER } from './igzip.js';
import { CONFIG_FILE, type InstalledContainerd } from './installed.js';
import { buildPullSettings, type Hardware } from './pull-settings.js';

type Inputs = Pick<KubeadmNodeConfig, 'containerd' | 'nvidiaGPU' | 'registryMirrors' | 'registryCAs'>;

export const NVIDIA_RUNTIME_PROGRAM = '/usr/bin/nvidia-container-runtime';

export interface ContainerdSetup {
  /** By path. */
  files: Record<string, string>;
  /** What kwarm set in config.toml, whether for itself or for the manifest. */
  entries: TomlEntry[];
}

/** The manifest's settings, over `configOverride`, the machine image's file, or else kwarm's own settings. */
export function buildContainerdSetup(
  config: Inputs,
  { version, configText }: InstalledContainerd,
  hardware: Hardware = { cpus: availableParallelism(), memoryBytes: totalmem() },
): ContainerdSetup {
  const { skipInstall, configOverride, configAdditions = {} } = config.containerd;
  const badKey = Object.keys(configAdditions).find((key) => !isDottedKey(key));
  if (badKey !== undefined) throw new PermanentError(`containerd.configAdditions: ${badKey} is not a TOML key`);

  const base = skipInstall ? configText : configOverride;
  const table = base === undefined ? { version: configFormat(version) } : parseToml(base);
  const additions = dottedEntries(configAdditions).filter(
    ({ path }) => base !== undefined || path.join() !== 'version',
  );
  const given = [...tableEntries(table), ...additions];
  const wantsHosts = base === undefined || config.registryMirrors !== undefined || config.registryCAs !== undefined;
  const ownsHosts = wantsHosts && !getTomlValue(given, HOSTS_PATH) && !hasInlineRegistries(given, version);
  const entries = [
    ...(base === undefined
      ? dottedEntries({ ...buildRuntimeSettings(config), ...buildPullSettings(version, given, hardware) })
      : []),
    ...dottedEntries(ownsHosts ? { [HOSTS_PATH]: HOSTS_FOLDER } : {}),
    ...additions,
  ];

  const before = stringify(table);
  setEntries(table, entries, version);
  const after = stringify(table);
  // A file that needs no change keeps its comments.
  const text = base !== undefined && after === before ? base : `${after.trim()}\n`;
  if (skipInstall) return { files: text === base ? {} : { [CONFIG_FILE]: text }, entries };
  return { files: { [CONFIG_FILE]: text, '/etc/systemd/system/containerd.service': UNIT }, entries };
}

/** Where images are kept, and where containerd listens. */
export function resolveContainerdPaths(settings: NodeConfig['containerd']): { root: string; socket: string } {
  const { configOverride = '', configAdditions = {} } = settings;
  const entries = [...tableEntries(parseToml(configOverride)), ...dottedEntries(configAdditions)];
  const socket = getTomlValue(entries, 'plugins."io.containerd.server.v1.grpc".address');
  return {
    root: containerdRoot(settings),
    socket: typeof socket === 'string' && socket ? socket : '/run/containerd/containerd.sock',
  };
}

function buildRuntimeSettings({ containerd, nvidiaGPU }: Inputs): Record<string, TomlValue> {
  const runtime = (name: string, program?: string) => ({
    [`${RUNTIMES}.${name}.runtime_type`]: 'io.containerd.runc.v2',
    [`${RUNTIMES}.${name}.options.SystemdCgroup`]: true,
    ...(program && { [`${RUNTIMES}.${name}.options.BinaryName`]: program }),
  });
  return {
    [CNI_FOLDERS]: [CNI_BIN],
    [`${CRI_RUNTIME}.containerd.default_runtime_name`]: 'runc',
    ...runtime('runc'),
    ...(nvidiaGPU && runtime(NVIDIA_RUNTIME, NVIDIA_RUNTIME_PROGRAM)),
    // Some releases look the sandbox image up under exactly this name, so it must be the one that a pull records.
    [SANDBOX_IMAGE]: runtimeName(containerd.sandboxImage),
  };
}

const UNIT = `[Unit]
Description=containerd, installed by kwarm
After=network.target dbus.service

[Service]
Type=notify
ExecStart=${BIN}/containerd
Environment=PATH=/usr/local/sbin:/usr/local/bin:${WRAPPER_FOLDER}:/usr/sbin:/usr/bin:/sbin:/bin
Restart=always
RestartSec=2
# Containers have cgroups of their own, and outlive a restart of the daemon.
Delegate=yes
KillMode=process
OOMScoreAdjust=-999
TasksMax=infinity
LimitNOFILE=1048576

[Install]
WantedBy=multi-user.target
`;
