import { checkViability } from '../../api/checks/viability.js';
import { KwarmError } from '../../api/errors.js';
import { type Draft, resolveClusterName } from '../../api/reading/load.js';
import type { GroupRole } from '../../api/settings/group.js';
import { type StoredManifest, validateDraft, validateForPlan, toDraft } from '../../operations/manifests/load.js';
import {
  type GroupChoices,
  scaffoldAddedGroup,
  scaffoldEksCluster,
  scaffoldKubeadmCluster,
} from '../../operations/manifests/scaffold.js';
import { readSshCredential } from '../../operations/manifests/ssh-credential.js';
import { readManifests, type SaveResult, saveManifests } from '../../operations/manifests/stored.js';
import { notify } from '../../operations/options.js';
import { editInEditor } from '../editor.js';
import { applyEdits, type EditFlags } from '../field-edits.js';
import { toClusterOptions } from '../options.js';
import { printManifests } from '../output/result.js';
import { formatSavedLines, showSaved } from '../output/saved.js';
import { printStatus } from '../output/terminal.js';
import type { Handler, OutputFlags } from '../program/flags.js';

type FlagPrefix = 'node' | 'controlPlane' | 'master';
type MachineFlags = Partial<
  Record<`${FlagPrefix}${'Count' | 'VolumeSize'}`, number> &
    Record<`${FlagPrefix}${'Size' | 'Image'}` | 'image', string>
>;

interface CreateFlags extends OutputFlags, EditFlags {
  dryRun?: boolean;
}

interface ClusterFlags extends CreateFlags, MachineFlags {
  eks?: string;
  region?: string;
  zones?: string[];
  controlPlaneZones?: string[];
  masterZones?: string[];
  kubernetesVersion?: string;
  networking?: string;
  networkCidr?: string;
  networkId?: string;
  topology?: 'public' | 'private';
  cloudLabels?: Record<string, string>;
  sshAccess?: string[];
  sshKeyName?: string;
  sshPublicKey?: string;
  bastion?: boolean;
  adminAccess?: string[];
  apiLoadbalancerType?: 'public' | 'internal';
  yes?: boolean;
}

interface GroupFlags extends CreateFlags {
  role?: GroupRole;
  subnet?: string[];
  edit?: boolean;
}

export const createCluster: Handler<ClusterFlags> = async ([argument], flags) => {
  const options = toClusterOptions(flags, argument);
  const [scaffolded = {}, ...groups] = await scaffoldCluster(flags, options.name);
  const cluster = applyEdits(scaffolded, flags);
  const name = resolveClusterName(toDraft([cluster]));
  const credentials = flags.sshPublicKey === undefined ? [] : [await readSshCredential(flags.sshPublicKey, name)];
  const draft = toDraft([cluster, ...groups, ...credentials]);
  const { notices } = validateForPlan(draft);
  if (flags.dryRun) {
    notify(options, notices);
    printDraft(draft, flags);
    return;
  }
  const saved = await saveManifests(draft, { ...options, mode: 'create' });
  if (!flags.yes) {
    showCreated(draft, saved, flags);
    return;
  }
  // With --yes, stdout is for the plan, so the saved manifests are listed on stderr.
  printStatus(formatSavedLines(saved).join('\n'));
  const { updateCluster } = await import('./update.js');
  await updateCluster([name], flags);
};

export const createGroup: Handler<GroupFlags> = async ([name = ''], flags) => {
  const options = toClusterOptions(flags);
  const { cluster } = await readManifests(options);
  // The edits would replace any default.
  const subnets = flags.subnet ?? (flags.set?.some((edit) => /^(spec\.)?subnets=/.test(edit)) ? [] : undefined);
  const scaffolded = await scaffoldAddedGroup(cluster, { name, role: flags.role ?? 'Node', subnets }, options);
  const group = applyEdits(scaffolded, flags);
  if (flags.dryRun) {
    notify(options, validateDraft(toDraft([cluster, group]), [checkViability]).notices);
    printDraft(toDraft([group]), flags);
    return;
  }
  const save = async (draft: Draft): Promise<void> => {
    showCreated(draft, await saveManifests(draft, { ...options, name: cluster.metadata.name, mode: 'create' }), flags);
  };
  const inEditor = flags.edit ?? (process.stdin.isTTY && !flags.set && !flags.unset);
  await (inEditor ? editInEditor(group, save, { ...flags, name: cluster.metadata.name }) : save(toDraft([group])));
};

/** The Cluster comes first. */
async function scaffoldCluster(flags: ClusterFlags, name?: string): Promise<StoredManifest[]> {
  const { eks, region, zones = [], sshKeyName, cloudLabels } = flags;
  if (eks !== undefined) return [await scaffoldEksCluster({ name, eks, region, spec: { sshKeyName, cloudLabels } })];
  if (name === undefined) throw new KwarmError('Name the cluster, as in `kwarm create cluster prod.example.com`.');
  return scaffoldKubeadmCluster({
    ...flags,
    name,
    zones,
    controlPlaneZones: flags.controlPlaneZones ?? flags.masterZones,
    controlPlane: readGroupChoices(flags, 'controlPlane', readGroupChoices(flags, 'master')),
    nodes: readGroupChoices(flags, 'node'),
    networkCIDR: flags.networkCidr,
    spec: {
      networkID: flags.networkId,
      api: {
        loadBalancer: { class: 'Network', type: flags.apiLoadbalancerType === 'internal' ? 'Internal' : 'Public' },
      },
      kubernetesApiAccess: flags.adminAccess,
      sshAccess: flags.sshAccess,
      sshKeyName,
      cloudLabels,
    },
  });
}

/** With `-o yaml` or `-o json`, the result is the manifests. */
function showCreated(draft: Draft, saved: SaveResult, flags: OutputFlags): void {
  if (flags.output === 'table') {
    showSaved(saved, flags);
    return;
  }
  printDraft(draft, flags);
  showSaved(saved, flags, printStatus);
}

function printDraft({ manifests }: Draft, { output }: OutputFlags): void {
  printManifests(output === 'json' ? 'json' : 'yaml', manifests, manifests.length === 1, () => '');
}

function readGroupChoices(
  flags: MachineFlags,
  prefix: FlagPrefix,
  otherwise: GroupChoices = { image: flags.image },
): GroupChoices {
  return {
    count: flags[`${prefix}Count`] ?? otherwise.count,
    machineType: flags[`${prefix}Size`] ?? otherwise.machineType,
    image: flags[`${prefix}Image`] ?? otherwise.image,
    volumeSize: flags[`${prefix}VolumeSize`] ?? otherwise.volumeSize,
  };
}
