import { parse } from 'yaml';
import { allows } from '../lab/iam/policy.js';
import { load, manifests } from '../manifests.js';
import { FACTS, planManifests } from '../model/plans.js';

export const ID = FACTS.clusterId;
export const ON = { enabled: true };
export const ISSUER = { serviceAccountIssuerDiscovery: { discoveryStore: 's3://keys/a', enableAWSOIDCProvider: true } };
export const ALL = { certManager: ON, metricsServer: ON, awsLoadBalancerController: ON, podIdentityWebhook: ON };

/** The plan for a Cluster with these fields, and its releases by name. */
export function planAddons(spec, facts = {}) {
  const plan = planManifests(manifests(spec), undefined, facts);
  const document = parse(plan.fields('ClusterFile/addons.yaml').Contents);
  return { ...plan, document, releases: Object.fromEntries(document.releases.map((each) => [each.name, each])) };
}

export const listNotices = (spec) => load(manifests(spec)).notices;

export const roleArn = (account) => `arn:aws:iam::111122223333:role/kwarm/${ID}/${account}.sa.test.example.com`;

/** Whether the policy of this title allows a call. */
export function allowedBy(plan, title) {
  const policy = JSON.parse(plan.fields(title).PolicyDocument);
  return (action, resource = '*', context = {}) => allows([policy], { action, resource, context });
}
