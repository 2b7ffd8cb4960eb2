import { checkViability } from '../../api/checks/viability.js';
import { KwarmError } from '../../api/errors.js';
import type { Draft } from '../../api/reading/load.js';
import type { GroupRole } from '../../api/settings/group.js';
import { validateDraft, validateForPlan, toDraft } from '../../operations/manifests/load.js';
import { type GroupChoices, scaffoldCluster, scaffoldGroup } from '../../operations/manifests/scaffold.js';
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
import { listSubnets } from '../../api/settings/cluster.js';

type FlagPrefix = 'node' | 'controlPlane' | 'master';
type MachineFlags = Partial<
  Record<`${FlagPrefix}${'Count' | 'VolumeSize'}`, number> &
    Record<`${FlagPrefix}${'Size' | 'Image'}` | 'image', string>
>;

interface CreateFlags extends OutputFlags, EditFlags {
  dryRun?: boolean;
}

interface ClusterFlags extends CreateFlags, MachineFlags {
  zones: string[];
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
  const { name } = options;
  if (name === undefined) throw new KwarmError('Name the cluster, as in `kwarm create cluster prod.example.com`.');
  const [cluster = {}, ...groups] = scaffoldCluster({
    ...flags,
    name,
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
      sshKeyName: flags.sshKeyName,
      cloudLabels: flags.cloudLabels,
    },
  });
  const credentials = flags.sshPublicKey === undefined ? [] : [await readSshCredential(flags.sshPublicKey, name)];
  const draft = toDraft([applyEdits(cluster, flags), ...groups, ...credentials]);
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
  const subnets =
    flags.subnet ?? listSubnets(cluster).filter(({ type }) => type !== 'Utility').map((subnet) => subnet.name);
  const group = applyEdits(scaffoldGroup(cluster.metadata.name, name, flags.role ?? 'Node', subnets, {}), flags);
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
