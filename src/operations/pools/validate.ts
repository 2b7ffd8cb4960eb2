import { checkInstanceStore } from '../../api/checks/instance-store.js';
import { checkLatestTags } from '../../api/checks/latest-tag.js';
import { KwarmError } from '../../api/errors.js';
import { type Finding, formatProblem, fieldNotice, type Problem } from '../../api/finding.js';
import type { Architecture } from '../../api/names.js';
import { locateFinding } from '../../api/reading/document.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import { type ResolvedManifests, sourceManifests } from '../../api/resolved/resolve.js';
import { architectureByName } from '../../api/settings/machine-image.js';
import type { WarmPool } from '../../api/settings/warm-pool.js';
import { awsClients } from '../../clients/aws/clients.js';
import type { ClusterState } from '../../state/cluster-state.js';
import { type AssetOptions, loadAssets } from '../assets/list.js';
import { openRegistries } from '../assets/registry-logins.js';
import { notify } from '../options.js';
import { createWaitContext } from '../wait-context.js';
import { getGroupArchitecture, checkMachines, lookUpMachines, type Machines } from '../update/lookups/machines.js';
import { checkDisk, type DiskUse, getHibernationBytes, sumLayerSizes } from './disk.js';
import { type CheckedImage, PoolImages } from './images.js';
import { checkWarming, type WarmingEstimate } from './warming.js';

export interface PoolFinding extends Problem {
  severity: 'error' | 'warning';
}

/** Sizes are absent for an image that could not be read, and `disk` and `warming` then leave it out. */
export interface PoolReport {
  name: string;
  architecture: Architecture;
  architectureFrom: 'ec2' | 'machineType';
  images: { download: string; compressedBytes?: number; estimatedUnpackedBytes?: number }[];
  /** Both are absent where the images are on no EBS volume of the group's. */
  disk?: DiskUse;
  warming?: WarmingEstimate;
}

export interface PoolValidation {
  groups: PoolReport[];
  findings: PoolFinding[];
}

/** What would go wrong as the pools warm, found from the manifests and the registries before any instance runs. */
export async function validatePools(options: AssetOptions): Promise<PoolValidation> {
  const { manifests, resolved, assets, state } = await loadAssets(options);
  const { cluster } = manifests;
  const pools = resolved.groups.flatMap((group) => (group.warmPool ? [{ group, pool: group.warmPool }] : []));
  if (pools.length === 0) {
    throw new KwarmError(`No instance group of ${cluster.metadata.name} has a warm pool. Give one \`warmPool: {}\`.`);
  }
  const pooled = { cluster: resolved.cluster, groups: pools.map(({ group }) => group) };
  const [machines, access] = await Promise.all([
    state && lookUpPoolMachines(pooled, state, options),
    openRegistries({ state, manifests }, options),
  ]);
  const images = new PoolImages({ ...access, cluster, assets, knowsSecret: state !== undefined });

  const results = await Promise.all(
    pools.map(async ({ group, pool }) => {
      const architecture = machines ? getGroupArchitecture(group, machines) : architectureByName(group.machineType);
      const names = assets.warmPoolImages(group) ?? [];
      const checked = await Promise.all(names.map((name) => images.check(group.manifest, name, architecture)));
      return assessPool({ group, pool, architecture, machines }, checked);
    }),
  );
  options.signal?.throwIfAborted();
  // The notice about a pool without its hook is left out, since the findings already include it.
  notify(
    options,
    manifests.notices.filter((text) => !text.includes('set enableLifecycleHook: true')),
  );
  const findings = [
    ...(machines ? checkMachines(pooled, machines) : []),
    ...checkLatestTags(sourceManifests(pooled)),
    ...pooled.groups.flatMap((group) => [...checkInstanceStore(cluster, group.manifest)]),
    ...results.flatMap((result) => result.findings),
  ];
  return { groups: results.map(({ report }) => report), findings: toPoolFindings(findings) };
}

interface PoolUnderCheck {
  group: ResolvedGroup;
  pool: WarmPool;
  architecture: Architecture;
  machines?: Machines;
}

function assessPool(subject: PoolUnderCheck, images: CheckedImage[]): { report: PoolReport; findings: Finding[] } {
  const { group, pool, architecture, machines } = subject;
  const sizes = sumLayerSizes(images.flatMap(({ layers = [] }) => layers));
  const { disk, findings: onDisk } = checkDisk(group, sizes, getHibernationBytes(group, machines));
  const { warming, findings: onTime } = checkWarming(group, pool, sizes);
  const report: PoolReport = {
    name: group.name,
    architecture,
    architectureFrom: machines ? 'ec2' : 'machineType',
    images: images.map(({ download, layers }) => {
      const imageSizes = layers && sumLayerSizes(layers);
      return { download, compressedBytes: imageSizes?.compressed, estimatedUnpackedBytes: imageSizes?.unpacked };
    }),
    disk,
    warming,
  };
  return {
    report,
    findings: [...images.flatMap(({ problem }) => problem?.finding ?? []), ...onDisk, ...onTime, ...checkHook(subject)],
  };
}

function checkHook({ group, pool }: PoolUnderCheck): Finding[] {
  if (pool.enableLifecycleHook || [...pool.additionalImages, ...pool.artifacts, ...pool.warmUp].length === 0) return [];
  const message = `without the hook, AWS does not wait for an instance of ${group.name} to pull its images; set this to true`;
  return [fieldNotice(group.manifest, 'warmPool.enableLifecycleHook', message)];
}

async function lookUpPoolMachines(
  manifests: ResolvedManifests,
  state: ClusterState,
  options: AssetOptions,
): Promise<Machines> {
  const { machineImages } = await state.read();
  return lookUpMachines(manifests, awsClients(manifests.cluster.region, createWaitContext(options)), machineImages);
}

/** Errors come first. A finding that several groups share is listed once. */
function toPoolFindings(findings: Finding[]): PoolFinding[] {
  const entries = findings.map((finding): [string, PoolFinding] => {
    const problem = locateFinding(finding);
    return [formatProblem(problem), { severity: finding.severity === 'error' ? 'error' : 'warning', ...problem }];
  });
  return [...new Map(entries).values()].sort((a, b) => a.severity.localeCompare(b.severity));
}
