import { KwarmError } from '../api/errors.js';
import { resolveManifests } from '../api/resolved/resolve.js';
import { isBastion, getNodeRole } from '../api/settings/group.js';
import { AssetBuilder } from '../assets/builder.js';
import { offlineFacts } from '../model/context.js';
import { buildPolicy } from '../model/iam/policy.js';
import { DOCKER_SECRET, listSecretRegistries } from '../state/docker-secret.js';
import { HUB_TOKEN, readSecret } from '../state/secrets.js';
import { resolveStoredConfigBase } from './config-base.js';
import { connect } from './connect.js';
import { validateDraft, toDraft } from './manifests/load.js';
import { findGroup } from './manifests/stored.js';
import { type ClusterOptions, notify, openCluster } from './options.js';
import { getPlanner } from './update/planners.js';
import { readBundleHashes } from './versions/installation.js';
import { createWaitContext } from './wait-context.js';

/** The IAM policy that kwarm gives its own role for this group, as JSON. Neither profile nor cluster need exist yet. */
export async function buildGroupPolicy(name: string, options: ClusterOptions): Promise<string> {
  const state = await openCluster(options);
  const record = await state.read();
  const manifests = validateDraft(toDraft(record.manifests));
  const group = findGroup(manifests, name);
  if (isBastion(group)) throw new KwarmError(`${name} is a bastion, which needs no permissions.`);

  const resolved = resolveManifests(manifests);
  const { cluster } = resolved;
  const url = resolveStoredConfigBase(manifests.cluster, state, record);
  const [{ account }, secret, hubToken] = await Promise.all([
    connect(state, record, { region: cluster.region, configBase: url }, createWaitContext(options)),
    readSecret(state, DOCKER_SECRET),
    readSecret(state, HUB_TOKEN),
  ]);
  const facts = offlineFacts(cluster, {
    clusterId: record.id,
    account,
    configBase: url,
    stateStore: state.store.location,
    bundles: await readBundleHashes(),
    secretRegistries: secret && listSecretRegistries(secret),
    hasHubToken: hubToken !== undefined,
  });
  const modelContext = { ...resolved, facts, assets: new AssetBuilder(resolved) };
  const planner = getPlanner(cluster);
  const managed = planner.managedPolicies?.(modelContext);
  if (managed) notify(options, [`Besides this policy, attach these to the role: ${managed.join(', ')}`]);
  return buildPolicy(planner.permissions(modelContext, getNodeRole(group)));
}
