import type { KubeadmCluster } from '../../api/resolved/kubeadm/cluster.js';
import type { Calico } from '../../api/settings/calico.js';
import { buildArn, clusterTagCondition, permit, type Statement } from '../../api/statements.js';
import { type Addon, type AddonContext, namedBy, type ReleaseContext, type ReleaseSettings } from '../addon.js';
import type { Chart } from '../charts.js';
import { controlPlaneTolerations, CONTROL_PLANE_SELECTOR, EARLY_TAINTS } from '../values.js';
import { checkCalico } from './checks.js';
import { CALICO, calicoImage, OPERATOR_IMAGE, toOperatorImage } from './images.js';
import { buildFelixConfiguration, buildInstallation, TYPHA_PODS } from './installation.js';

const NAMESPACE = 'tigera-operator';
const DEFINITIONS = 'calico-crds';
const IP_IN_IP = 4;

/** Two releases: the operator's chart has custom resources, which Helm can make only once they are defined. */
export function calico({ addons: { calico: spec } }: KubeadmCluster): Addon[] | undefined {
  if (!spec) return undefined;
  const definitions: Addon = {
    name: DEFINITIONS,
    namespace: NAMESPACE,
    chart: releaseChart('crd.projectcalico.org.v1'),
    images: [],
    configure: () => ({ values: {}, essential: true }),
  };
  const operator: Addon = {
    name: 'calico',
    namespace: NAMESPACE,
    chart: releaseChart('tigera-operator'),
    needs: [DEFINITIONS],
    images: [
      {
        name: calicoImage(spec, 'node'),
        runsOn: 'everyNode',
        ...namedBy(['networking', 'calico', 'registry'], spec.registry),
      },
      { name: calicoImage(spec, 'cni'), runsOn: 'everyNode' },
      { name: calicoImage(spec, 'typha') },
      { name: calicoImage(spec, 'kube-controllers') },
      { name: OPERATOR_IMAGE },
    ],
    protocols: spec.encapsulation.startsWith('IPIP') ? [IP_IN_IP] : [],
    guests: [TYPHA_PODS],
    configure: (context) => configure(context, spec),
    permissions: (context) => ({ ControlPlane: listPermissions(context, spec) }),
    // Less than kubenet needs there, and whoever runs kwarm then needs no right to make managed policies.
    hasInlinePolicy: true,
    check: (manifests) => checkCalico(manifests, spec),
  };
  return [definitions, operator];
}

function releaseChart(name: string): Chart {
  const folder = `https://github.com/projectcalico/calico/releases/download/${CALICO}`;
  return { canonical: `${folder}/${name}-${CALICO}.tgz`, published: 'https://docs.tigera.io/calico/charts/index.yaml' };
}

function configure(context: ReleaseContext, spec: Calico): ReleaseSettings {
  const values = {
    tigeraOperator: toOperatorImage(context.image(OPERATOR_IMAGE)),
    // The operator passes this on to calico-node, Typha and the CNI plugin.
    kubernetesServiceEndpoint: context.api,
    // The API's address is a name, and cluster DNS does not run until Calico does. calico-node inherits these two.
    dnsPolicy: 'Default',
    // The operator learns the cluster's domain from its search list.
    dnsConfig: { searches: [`svc.${context.cluster.ranges.dnsDomain}`] },
    nodeSelector: CONTROL_PLANE_SELECTOR,
    tolerations: controlPlaneTolerations(context, EARLY_TAINTS),
    priorityClassName: 'system-cluster-critical',
    manageCRDs: false,
    // kOps runs none of these three.
    apiServer: { enabled: false },
    goldmane: { enabled: false },
    whisker: { enabled: false },
    installation: buildInstallation(context, spec),
    defaultFelixConfiguration: { enabled: true, ...buildFelixConfiguration(spec) },
  };
  return { values, essential: true };
}

/** kwarm's controller sets the source/destination check. Felix would need this on every worker, and knows no proxy. */
function listPermissions(context: AddonContext, { sourceDestCheck }: Calico): Statement[] {
  if (sourceDestCheck === undefined) return [];
  const StringEquals = {
    ...clusterTagCondition(context).StringEquals,
    'ec2:Attribute/SourceDestCheck': String(sourceDestCheck),
  };
  return [permit(['ec2:ModifyInstanceAttribute'], buildArn(context, 'ec2', 'instance/*'), { StringEquals })];
}
