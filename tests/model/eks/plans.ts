import { resolveManifests } from '../../../src/api/resolved/resolve.js';
import { AssetBuilder } from '../../../src/assets/builder.js';
import { planOffline } from '../../../src/engine/offline-plan.js';
import { offlineFacts } from '../../../src/model/context.js';
import { eksPlanner } from '../../../src/operations/update/eks/planner.js';
import { SUBNET } from '../../api/eks-manifests.js';
import { cluster, group, load } from '../../manifests.js';
import { FACTS, inspectPlan } from '../plans.js';

export const DESCRIBED = {
  version: '1.34',
  endpoint: 'https://0123.gr7.us-east-1.eks.amazonaws.com',
  certificateAuthority: btoa('the authority'),
  serviceCIDR: '172.20.0.0/16',
  vpcId: 'vpc-0123456789abcdef0',
  securityGroup: 'sg-0123456789abcdef0',
  hasPrivateEndpoint: false,
  publicRanges: ['0.0.0.0/0'],
  subnets: [{ id: SUBNET, zone: 'us-east-1a' }],
};

export function eksManifests(clusterSpec = {}, groupSpec = {}) {
  return [
    { ...cluster(), spec: { eks: { name: 'prod', region: 'us-east-1' }, ...clusterSpec } },
    group({ machineType: 'm5.large', subnets: [SUBNET], ...groupSpec }),
  ];
}

export function buildEksContext(documents, described = {}, more = {}) {
  const resolved = resolveManifests(load(documents), { ...DESCRIBED, ...described });
  const offline = { ...resolved, facts: offlineFacts(resolved.cluster, FACTS), assets: new AssetBuilder(resolved) };
  const { modelContext } = eksPlanner.preview(offline);
  return { ...modelContext, facts: { ...modelContext.facts, ...more } };
}

export function planEks(documents, moreFacts = {}) {
  return inspectPlan(planOffline(eksPlanner.model(buildEksContext(documents, {}, moreFacts)), []));
}
