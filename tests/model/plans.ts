import { parse } from 'yaml';
import { resolveIssuer } from '../../src/api/settings/issuer.js';
import { AssetBuilder } from '../../src/assets/builder.js';
import { planOffline } from '../../src/engine/offline-plan.js';
import { listChanges } from '../../src/engine/plan.js';
import { offlineFacts } from '../../src/model/context.js';
import { kubeadmPlanner } from '../../src/operations/update/kubeadm/planner.js';
import { loadResolved } from '../manifests.js';

export const FACTS = {
  clusterId: '00000000-0000-4000-8000-000000000000',
  account: '111122223333',
  configBase: 's3://state/test.example.com',
  bundles: {
    version: '1.0.0',
    agent: 'a'.repeat(64),
    'control-plane-agent': 'b'.repeat(64),
    'eks-agent': 'e'.repeat(64),
    controller: 'c'.repeat(64),
  },
  image: () => ({ id: 'ami-1', rootDevice: '/dev/sda1' }),
  digest: () => `sha256:${'d'.repeat(64)}`,
  stateStore: '/state',
};

export function buildModelContext(documents, more = {}) {
  const resolved = loadResolved(documents);
  const offline = { ...resolved, facts: offlineFacts(resolved.cluster, FACTS), assets: new AssetBuilder(resolved) };
  const { modelContext } = kubeadmPlanner.preview(offline);
  const issuer = resolveIssuer(resolved.cluster.manifest, more.issuer);
  return { ...modelContext, facts: { ...modelContext.facts, ...more, issuer } };
}

export function buildTasks(documents, more = {}) {
  return kubeadmPlanner.model(buildModelContext(documents, more));
}

export function planManifests(documents, from?, moreFacts = {}) {
  return inspectPlan(planOffline(buildTasks(documents, moreFacts), from ? buildTasks(from) : []));
}

/** Ways to look into a plan. */
export function inspectPlan(plan) {
  const changes = listChanges(plan);
  const formatTitle = ({ kind, name }) => `${kind}/${name}`;
  const fields = (title) => changes.find((change) => formatTitle(change) === title)?.fields;
  const planned = new Map(plan.tasks.map((each) => [each.task, each]));
  const plannedAs = (title) => plan.tasks.find(({ change }) => formatTitle(change) === title);
  const ancestors = (each) =>
    each.needs.flatMap((need) => [formatTitle(planned.get(need).change), ...ancestors(planned.get(need))]);
  return {
    changes,
    fields,
    titles: changes.map((change) => `${change.action} ${formatTitle(change)}`),
    nodeConfig: (group) => parse(fields(`ManagedFile/nodeupconfig-${group}`).Contents),
    statements: (role) => JSON.parse(fields(`IAMRolePolicy/${role}.test.example.com`).PolicyDocument).Statement,
    listNeeds: (title) => plannedAs(title).needs.map((need) => formatTitle(planned.get(need).change)),
    listAncestors: (title) => ancestors(plannedAs(title)),
  };
}
