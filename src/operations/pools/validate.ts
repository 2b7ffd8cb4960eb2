import { checkInstanceStore } from '../../api/checks/instance-store.js';
import { checkLatestTags } from '../../api/checks/latest-tag.js';
import { KwarmError } from '../../api/errors.js';
import { type Finding, formatProblem, type Problem } from '../../api/finding.js';
import { locateFinding } from '../../api/reading/document.js';
import { sourceManifests } from '../../api/resolved/resolve.js';
import { architectureByName } from '../../api/settings/machine-image.js';
import { awsClients } from '../../clients/aws/clients.js';
import { HUB_TOKEN, readSecret } from '../../state/secrets.js';
import { type AssetOptions, loadAssets } from '../assets/list.js';
import { openRegistries } from '../assets/registry-logins.js';
import { notify } from '../options.js';
import { createWaitContext } from '../wait-context.js';
import { getGroupArchitecture, checkMachines, lookUpMachines } from '../update/lookups/machines.js';
import { resolveWithAws } from '../update/resolve.js';
import { PoolArtifacts } from './artifacts.js';
import { assessPool, type PoolReport } from './assess.js';
import { PoolImages } from './images.js';
import { checkWakes } from './wake.js';

export interface PoolFinding extends Problem {
  severity: 'error' | 'warning';
}

export interface PoolValidation {
  groups: PoolReport[];
  findings: PoolFinding[];
}

/** What would go wrong as the pools warm, found from the manifests, registries and sources before any instance runs. */
export async function validatePools(options: AssetOptions): Promise<PoolValidation> {
  const { manifests, assets, state } = await loadAssets(options);
  const { cluster } = manifests;
  const { region } = manifests.resolved.cluster;
  const waits = createWaitContext(options);
  const aws = awsClients(region, waits);
  const resolved = state ? await resolveWithAws(manifests, aws) : manifests.resolved;
  const pools = resolved.groups.flatMap((group) => (group.warmPool ? [{ group, pool: group.warmPool }] : []));
  if (pools.length === 0) {
    throw new KwarmError(`No instance group of ${cluster.metadata.name} has a warm pool. Give one \`warmPool: {}\`.`);
  }
  const pooled = { cluster: resolved.cluster, groups: pools.map(({ group }) => group) };
  const [machines, access, hubToken] = await Promise.all([
    state?.read().then(({ machineImages }) => lookUpMachines(pooled, aws, machineImages)),
    openRegistries({ state, manifests }, options),
    state && readSecret(state, HUB_TOKEN),
  ]);
  const capacity = machines && (await checkWakes(resolved, machines, { ...aws, ...waits }));
  const images = new PoolImages({ ...access, cluster, assets, knowsSecret: state !== undefined });
  const artifacts = new PoolArtifacts(cluster, {
    ...waits,
    region,
    s3: aws.s3,
    hubEndpoint: process.env.HF_ENDPOINT,
    hubToken,
  });

  const results = await Promise.all(
    pools.map(async ({ group, pool }) => {
      const architecture = machines ? getGroupArchitecture(group, machines) : architectureByName(group.machineType);
      const names = assets.warmPoolImages(group) ?? [];
      const checked = await Promise.all(names.map((name) => images.check(group.manifest, name, architecture)));
      const listed = await artifacts.check(group);
      const { report, findings } = assessPool({ group, pool, architecture, machines }, checked, listed.artifacts);
      return {
        report: { ...report, wake: capacity?.wakes.get(group.name) },
        findings: [...listed.findings, ...findings],
      };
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
    ...(capacity?.findings ?? []),
    ...checkLatestTags(sourceManifests(pooled)),
    ...pooled.groups.flatMap((group) => [...checkInstanceStore(cluster, group.manifest)]),
    ...results.flatMap((result) => result.findings),
  ];
  return { groups: results.map(({ report }) => report), findings: toPoolFindings(findings) };
}

/** Errors come first. A finding that several groups share is listed once. */
function toPoolFindings(findings: Finding[]): PoolFinding[] {
  const entries = findings.map((finding): [string, PoolFinding] => {
    const problem = locateFinding(finding);
    return [formatProblem(problem), { severity: finding.severity === 'error' ? 'error' : 'warning', ...problem }];
  });
  return [...new Map(entries).values()].sort((a, b) => a.severity.localeCompare(b.severity));
}
