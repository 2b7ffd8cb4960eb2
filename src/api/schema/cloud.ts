import { Type } from '@sinclair/typebox';
import { IPV4_ONLY, OTHER_CLOUD, OWN_WIRING } from './advice.js';
import { duration, quantity } from './amounts.js';
import { awsId, choice, flag, ignored, integer, list, stringMap, matching, optional, section, text } from './field.js';
import { version } from './field.js';

const controller = matching(
  /^(\*|-tagging|-?(service|route|cloud-node(-lifecycle)?(-controller)?|(service-lb|node-route)-controller))$/,
  '*, or service, cloud-node, cloud-node-lifecycle or route, with "-" in front to turn it off',
);

export const CloudController = section(
  {
    enabled: optional(flag, 'Default true.'),
    cloudProvider: optional(choice(['aws']), 'Only `aws`.'),
    image: optional(text, "Default: the catalog's for the Kubernetes release."),
    logLevel: optional(integer(0), 'Default 2.'),
    cpuRequest: optional(quantity, 'Default 200m.'),
    controllers: optional(list(controller, 1), 'Those of its controllers that run. Default `*`.'),
    concurrentNodeSyncs: optional(integer(1), 'How many new Nodes it initialises at once. Default 1.'),
    nodeStatusUpdateFrequency: optional(duration, "How often it refreshes Nodes' addresses. Default 5m."),
    allocateNodeCIDRs: ignored(flag, 'kube-controller-manager gives each Node its range'),
    configureCloudRoutes: ignored(flag, "kwarm's controller makes routes where the network plugin needs them"),
    clusterName: ignored(text, "it is always the cluster's name"),
    leaderElection: ignored(stringMap(Type.Unknown()), "it always elects a leader, with Kubernetes's own timings"),
  },
  {
    lacks: [
      ['azureNodeManagerImage', OTHER_CLOUD],
      [
        `allowUntaggedCloud cidrAllocatorType clusterCIDR enableLeaderMigration master
         useServiceAccountCredentials`,
        OWN_WIRING,
      ],
    ],
  },
);

const EbsDriver = section({
  enabled: optional(flag, 'Default true.'),
  managed: optional(flag, 'False leaves the driver, and its permissions, to you. Default true.'),
  version: optional(version, "The tag of the driver's image. The chart stays the catalog's."),
  volumeAttachLimit: optional(integer(1), 'Volumes for each node. Default: what its instance type takes.'),
  kubeAPIQPS: optional(
    Type.Unsafe<string | number>({
      type: ['string', 'number'],
      pattern: /^\d+(\.\d+)?$/.source,
      minimum: 0,
      expected: 'a number, such as 20',
    }),
    "Each sidecar's requests a second to the Kubernetes API. Default 20.",
  ),
  kubeAPIBurst: optional(integer(1), 'Default 100.'),
  podAnnotations: optional(stringMap(text), "Annotations for the controller's and the nodes' pods."),
  hostNetwork: optional(flag, 'Only false.'),
});

export const CloudConfig = section(
  {
    awsEBSCSIDriver: optional(EbsDriver, 'The EBS CSI driver.'),
    manageStorageClasses: optional(flag, 'Whether kwarm makes the default storage class. Default true.'),
    disableSecurityGroupIngress: optional(flag, "Add no rules that let Services' load balancers in at the nodes."),
    elbSecurityGroup: optional(awsId('sg'), "An existing security group for all Services' classic load balancers."),
    nodeIPFamilies: optional(list(choice(['ipv4'], [['ipv6', IPV4_ONLY]])), 'Only `ipv4`.'),
  },
  {
    lacks: [
      [
        'nlbSecurityGroupMode',
        'without it the cloud controller gives network load balancers no security group; for that, use awsLoadBalancerController',
      ],
      [
        'spotinstOrientation spotinstProduct',
        'without it Spotinst does not manage the groups; for Spot, use mixedInstancesPolicy',
      ],
      ['useIPBasedNodeNames', "without it Nodes are named by their instances' ids; select them by label"],
      [
        `azure gceServiceAccount gceUseStartupScript gcpPDCSIDriver multizone nodeInstancePrefix nodeTags
         openstack vSphereCoreDNSServer vSphereDatacenter vSphereDatastore vSpherePassword vSphereResourcePool
         vSphereServer vSphereUsername`,
        OTHER_CLOUD,
      ],
    ],
  },
);
