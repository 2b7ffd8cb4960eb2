import { fieldError, type Finding } from '../api/finding.js';
import type { Cluster } from '../api/manifest.js';
import { cloudControllerTag, TAGS } from '../api/names.js';
import type { KubeadmCluster } from '../api/resolved/kubeadm/cluster.js';
import { SYSTEM_NAMESPACE } from '../api/settings/addons.js';
import { bareVersion } from '../api/settings/cluster.js';
import { proxyEnvironment } from '../api/settings/egress-proxy.js';
import { actions, buildArn, permit, type Statement } from '../api/statements.js';
import { parseQuantity } from '../api/values/quantity.js';
import { sortedByKey } from '../api/values/sorted.js';
import { type Addon, type AddonContext, namedBy, type ReleaseContext, type ReleaseSettings } from './addon.js';
import { CERT_MANAGER, requireCertManager } from './cert-manager.js';
import { chartAt } from './charts.js';
import { CONTROL_PLANE_SELECTOR, controlPlaneTolerations, getReplicaCount, hasListedRole } from './values.js';
import { imageValues, webIdentity } from './values.js';

type Spec = NonNullable<Cluster['spec']['awsLoadBalancerController']>;
type Resource = keyof typeof DEFAULT_RESOURCES;

const NAME = 'aws-load-balancer-controller';
const FIELD = 'awsLoadBalancerController';
// Helm never upgrades this chart's CRDs, so a newer version must bring a way to.
const VERSION = '3.5.0';
const ELB = 'elasticloadbalancing';
const DEFAULT_RESOURCES = { cpu: { request: '100m', limit: '200m' }, memory: { request: '200Mi', limit: '500Mi' } };

// It would not start with a key that it sets itself, and would split a key at "=".
const REFUSED_TAG_KEY = /^(elbv2|ingress|service|gateway)\.k8s\.aws|=/;

export function loadBalancerController(cluster: KubeadmCluster): Addon | undefined {
  const spec = cluster.addons.loadBalancerController;
  if (!spec) return undefined;
  const image = `public.ecr.aws/eks/${NAME}:v${bareVersion(spec.version ?? VERSION)}`;
  const { iam, serviceAccountIssuerDiscovery: discovery } = cluster.manifest.spec;
  const hasRole =
    hasListedRole(cluster, NAME) ||
    Boolean(iam?.useServiceAccountExternalPermissions && discovery?.enableAWSOIDCProvider);
  return {
    name: NAME,
    chart: chartAt(`https://aws.github.io/eks-charts/${NAME}-${VERSION}.tgz`),
    images: [{ name: image, ...namedBy([FIELD, 'version'], spec.version) }],
    needs: [CERT_MANAGER],
    configure: (context) => configure(context, spec, image, hasRole),
    serviceAccount: hasRole ? NAME : undefined,
    permissions: (context) => ({ [hasRole ? 'ServiceAccount' : 'ControlPlane']: listPermissions(context, spec) }),
    check: () => check(cluster.manifest, spec),
  };
}

function configure(context: ReleaseContext, spec: Spec, image: string, hasRole: boolean): ReleaseSettings {
  const { cluster, facts } = context;
  const identity = hasRole ? webIdentity(context, NAME) : undefined;
  const [cpu, memory] = [resolveAmounts(spec, 'cpu'), resolveAmounts(spec, 'memory')];
  const values = {
    image: imageValues(context, image),
    // It finds and tags AWS resources by this, so a cluster of the same name is never taken for this one.
    clusterName: facts.clusterId,
    // It would otherwise ask the metadata service for these two.
    region: cluster.region,
    vpcId: context.readVpcId(),
    cluster: { dnsDomain: cluster.ranges.dnsDomain },
    enableCertManager: true,
    enableWaf: spec.enableWAF ?? false,
    enableWafv2: spec.enableWAFv2 ?? false,
    enableShield: spec.enableShield ?? false,
    replicaCount: getReplicaCount(context),
    nodeSelector: CONTROL_PLANE_SELECTOR,
    tolerations: controlPlaneTolerations(context),
    // The host's network gives access to the instance's credentials. The old pod must then free its ports first.
    hostNetwork: !hasRole,
    updateStrategy: hasRole ? undefined : { type: 'RollingUpdate', rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } },
    // Too much else takes 8080.
    metricsBindAddr: ':9442',
    resources: {
      requests: { cpu: cpu.request, memory: memory.request },
      limits: { cpu: cpu.limit, memory: memory.limit },
    },
    env: { ...identity?.env, ...proxyEnvironment(context.proxy) },
    extraVolumes: identity?.volumes,
    extraVolumeMounts: identity?.volumeMounts,
    serviceMutatorWebhookConfig: {
      namespaceSelectors: [{ key: 'kubernetes.io/metadata.name', operator: 'NotIn', values: [SYSTEM_NAMESPACE] }],
    },
  };
  const probe = {
    path: '/apis/elbv2.k8s.aws/v1beta1/ingressclassparams',
    object: { apiVersion: 'elbv2.k8s.aws/v1beta1', kind: 'IngressClassParams', metadata: { name: 'kwarm-probe' } },
  };
  return { values, kustomization: { patches: [buildTagsPatch(context), buildServicesPatch()] }, probe };
}

/** The chart's `defaultTags` go into YAML without quotes, which a value such as `a: b` would break. */
function buildTagsPatch({ cluster, facts }: ReleaseContext): object {
  const tags = Object.entries(sortedByKey({ ...cluster.cloudLabels, [TAGS.workloadOf]: facts.clusterId }))
    .filter(([key]) => !REFUSED_TAG_KEY.test(key))
    .map((tag) => tag.join('='));
  const change = { op: 'add', path: '/spec/template/spec/containers/0/args/-', value: `--default-tags=${tags.join()}` };
  return { target: { kind: 'Deployment', name: NAME }, patch: JSON.stringify([change]) };
}

/** As the chart has it, no Service of any type could be created while the controller is down. */
function buildServicesPatch(): object {
  const matchConditions = [{ name: 'load-balancers', expression: "object.spec.type == 'LoadBalancer'" }];
  const patch = {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'MutatingWebhookConfiguration',
    metadata: { name: 'aws-load-balancer-webhook' },
    webhooks: [{ name: 'mservice.elbv2.k8s.aws', matchConditions }],
  };
  return { patch: JSON.stringify(patch) };
}

/** A default gives way where the other amount is stated, since a request may not exceed its limit. */
function resolveAmounts(spec: Spec, resource: Resource): { request: string; limit: string } {
  const [statedRequest, statedLimit] = [spec[`${resource}Request`], spec[`${resource}Limit`]];
  const request = String(statedRequest ?? DEFAULT_RESOURCES[resource].request);
  const limit = String(statedLimit ?? DEFAULT_RESOURCES[resource].limit);
  if (parseQuantity(request) <= parseQuantity(limit)) return { request, limit };
  return { request: String(statedRequest ?? limit), limit: String(statedLimit ?? request) };
}

/** It may change only what has its tag with the cluster's id, and the inbound rules of the nodes' security groups. */
function listPermissions(context: AddonContext, spec: Spec): Statement[] {
  const { clusterId } = context.facts;
  const creating = { StringEquals: { [`aws:RequestTag/${TAGS.balancerOf}`]: clusterId } };
  const itsTag = { [`aws:ResourceTag/${TAGS.balancerOf}`]: clusterId };
  const groups = buildArn(context, 'ec2', 'security-group/*');
  const rules = actions('ec2', 'AuthorizeSecurityGroupIngress RevokeSecurityGroupIngress');
  const webAcls = 'AssociateWebACL DisassociateWebACL GetWebACL GetWebACLForResource';
  const vpc = buildArn(context, 'ec2', `vpc/${context.cluster.vpc.id ?? '*'}`, { region: '*', account: '*' });
  return [
    permit(
      [
        ...actions('acm', 'DescribeCertificate ListCertificates'),
        'cognito-idp:DescribeUserPoolClient',
        ...actions('ec2', 'DescribeAccountAttributes DescribeAddresses DescribeAvailabilityZones DescribeInstances'),
        ...actions('ec2', 'DescribeInternetGateways DescribeIpamPools DescribeNetworkInterfaces DescribeRouteTables'),
        ...actions('ec2', 'DescribeSecurityGroups DescribeSubnets DescribeTags DescribeVpcPeeringConnections'),
        ...actions('ec2', 'DescribeVpcs GetSecurityGroupsForVpc'),
        `${ELB}:Describe*`,
        // These services know none of the cluster's tags.
        ...(spec.enableWAF ? actions('waf-regional', webAcls) : []),
        // It lists them for an Ingress that gives its web ACL by name.
        ...(spec.enableWAFv2 ? actions('wafv2', `${webAcls} ListWebACLs`) : []),
        ...(spec.enableShield
          ? actions('shield', 'CreateProtection DeleteProtection DescribeProtection GetSubscriptionState')
          : []),
      ],
      '*',
    ),
    permit(['ec2:CreateSecurityGroup', ...actions(ELB, 'CreateLoadBalancer CreateTargetGroup')], '*', creating),
    // A new group is also checked against its VPC, where the request's tags do not count.
    permit(['ec2:CreateSecurityGroup'], vpc),
    permit(['ec2:CreateTags'], groups, { StringEquals: { 'ec2:CreateAction': 'CreateSecurityGroup' } }),
    permit([`${ELB}:AddTags`], '*', { ...creating, Null: { [`${ELB}:CreateAction`]: 'false' } }),
    permit(
      [
        ...rules,
        ...actions('ec2', 'CreateTags DeleteSecurityGroup DeleteTags'),
        ...actions(ELB, 'AddListenerCertificates AddTags CreateListener CreateRule Delete* DeregisterTargets Modify*'),
        ...actions(ELB, 'RegisterTargets RemoveListenerCertificates RemoveTags SetIpAddressType SetSecurityGroups'),
        `${ELB}:SetSubnets`,
      ],
      '*',
      { StringEquals: itsTag },
    ),
    // AWS does not promise to give IAM the resource's tags for these two.
    permit([`${ELB}:SetRulePriorities`, ...(spec.enableWAF || spec.enableWAFv2 ? [`${ELB}:SetWebACL`] : [])], '*', {
      StringEqualsIfExists: itsTag,
    }),
    // It opens the nodes' security groups, which have this tag, to its load balancers.
    permit(rules, groups, { StringEquals: { [`aws:ResourceTag/${cloudControllerTag(clusterId)}`]: 'shared' } }),
    permit(['iam:CreateServiceLinkedRole'], '*', { StringEquals: { 'iam:AWSServiceName': `${ELB}.amazonaws.com` } }),
  ];
}

function* check(cluster: Cluster, spec: Spec): Generator<Finding> {
  yield* requireCertManager(cluster, `${FIELD}.enabled`);
  // The chart's readiness probe asks for /readyz, which came with 2.7.
  if (spec.version !== undefined && /^([01]|2\.[0-6])\./.test(bareVersion(spec.version))) {
    const message = `kwarm does not support ${spec.version}, which its chart cannot run; use 2.7.0 or later, or remove this to get ${VERSION}`;
    yield fieldError(cluster, [FIELD, 'version'], message);
  }
  for (const resource of ['cpu', 'memory'] as const) {
    const { request, limit } = resolveAmounts(spec, resource);
    if (parseQuantity(request) > parseQuantity(limit))
      yield fieldError(cluster, [FIELD, `${resource}Limit`], `must be at least ${resource}Request, ${request}`);
  }
}
