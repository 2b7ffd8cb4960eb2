import { KwarmError } from '../api/errors.js';
import { isBastion, getNodeRole } from '../api/settings/group.js';
import type { Statement } from '../api/statements.js';
import { AssetBuilder } from '../assets/builder.js';
import { offlineFacts } from '../model/context.js';
import { buildPolicy, MAX_INLINE_CHARACTERS, policySize } from '../model/iam/policy.js';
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

export interface GroupPolicyOptions extends ClusterOptions {
  /** Gives only this add-on's permissions. */
  addon?: string;
}

/** The IAM policy that kwarm gives its own role for this group, as JSON. Neither profile nor cluster need exist yet. */
export async function buildGroupPolicy(name: string, options: GroupPolicyOptions): Promise<string> {
  const state = await openCluster(options);
  const record = await state.read();
  const manifests = validateDraft(toDraft(record.manifests));
  const group = findGroup(manifests, name);
  if (isBastion(group)) throw new KwarmError(`${name} is a bastion, which needs no permissions.`);

  const { resolved } = manifests;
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
  const role = getNodeRole(group);
  const forAddons = planner.addonPolicies?.(modelContext, role) ?? new Map<string, Statement[]>();
  if (options.addon !== undefined) return buildPolicy(pickAddonPolicy(forAddons, options.addon, name));
  const managed = planner.managedPolicies?.(modelContext);
  if (managed) notify(options, [`Besides this policy, attach these to the role: ${managed.join(', ')}`]);
  const inline = planner.permissions(modelContext, role);
  const whole = buildPolicy([inline, ...forAddons.values()].flat());
  if (policySize(whole) <= MAX_INLINE_CHARACTERS) return whole;
  const commands = [...forAddons.keys()].map((addon) => `\`kwarm get policy ${name} --addon ${addon}\``);
  notify(options, [
    `An inline policy has no room for all the add-ons' permissions. Also attach a managed policy made from ${commands.join(', and one from ')}.`,
  ]);
  return buildPolicy(inline);
}

function pickAddonPolicy(policies: Map<string, Statement[]>, addon: string, group: string): Statement[] {
  const statements = policies.get(addon);
  if (statements) return statements;
  const others = policies.size > 0 ? `These have: ${[...policies.keys()].join(', ')}.` : 'Leave out --addon.';
  throw new KwarmError(`No add-on named ${addon} has a policy of its own for ${group}. ${others}`);
}
