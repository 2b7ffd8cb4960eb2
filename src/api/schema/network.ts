import { IPV4_ONLY, OTHER_CLOUD } from './advice.js';
import { Calico } from './calico.js';
import { Cilium } from './cilium.js';
import { EgressProxy } from './egress-proxy.js';
import {
  awsId,
  choice,
  flag,
  ignored,
  list,
  matching,
  optional,
  type Refusals,
  required,
  section,
  text,
} from './field.js';
import { KubeDns } from './kube-dns.js';
import { bastion } from './ssh.js';
import { VpcCni } from './vpc-cni.js';

const Route = section({
  cidr: required(text, 'The IPv4 range that it leads to.'),
  target: required(
    matching(/^(pcx|tgw|nat|igw|i|eigw)-[0-9a-z]+$/, 'an id that starts with pcx-, tgw-, nat-, igw- or i-'),
    'An existing peering connection or instance, or a transit, NAT or internet gateway.',
  ),
});

const Subnet = section(
  {
    name: required(
      matching(/^[\w][\w.-]{0,62}$/, 'up to 63 letters, digits, ".", "_" and "-"'),
      'What groups call it.',
    ),
    zone: required(
      matching(/^[a-z]{2,4}(-[a-z]+)+-\d+[a-z]$/, 'an availability zone, such as us-east-1a'),
      'Its zone. With `id`, it may be left out where `name` ends in it.',
    ),
    type: required(
      choice(
        ['Public', 'Private', 'Utility'],
        [
          [
            'DualStack',
            'as Private, the subnet has IPv4 addresses only; a cluster that needs IPv6 must stay with kOps',
          ],
        ],
      ),
      '`Private` reaches the internet through a NAT gateway in a `Utility` or `Public` subnet of its zone.',
    ),
    cidr: optional(text, 'Its IPv4 range. Default: assigned as by kOps, and then kept.'),
    id: optional(awsId('subnet'), 'An existing subnet, which kwarm uses and never changes.'),
    egress: optional(
      matching(
        /^(External|(nat|tgw|eipalloc|i)-[0-9a-z]+)$/,
        'External, or an id that starts with nat-, tgw-, i- or eipalloc-',
      ),
      "A private subnet's egress: an existing NAT gateway, transit gateway or instance, an address for a new NAT gateway, or `External` for none.",
    ),
    publicIP: optional(
      matching(/^\d{1,3}(\.\d{1,3}){3}$/, 'an IPv4 address'),
      "An existing Elastic IP for a private subnet's new NAT gateway.",
    ),
    additionalRoutes: optional(list(Route), 'More routes for its route table, which other subnets may share.'),
  },
  {
    lacks: [
      ['ipv6CIDR', IPV4_ONLY],
      ['region', OTHER_CLOUD],
    ],
  },
);

const plugin = (lacks?: Refusals) => Object.assign(section({}, { lacks }), { switchedOnWhenEmpty: true });

const Networking = section(
  {
    cilium: optional(Object.assign(Cilium, { switchedOnWhenEmpty: true }), 'Cilium, with an overlay. The default.'),
    calico: optional(Object.assign(Calico, { switchedOnWhenEmpty: true }), 'Calico, through its operator.'),
    amazonvpc: optional(
      Object.assign(VpcCni, { switchedOnWhenEmpty: true }),
      'The Amazon VPC CNI, which gives pods addresses of their subnet.',
    ),
    kubenet: optional(plugin(), 'A bridge on each node, and a VPC route to it.'),
    cni: optional(
      plugin([['usesSecondaryIP', "without it a node's address is still its primary one, so remove it"]]),
      'No plugin: you install your own.',
    ),
  },
  {
    lacks: [
      ['gce', OTHER_CLOUD],
      [
        'canal classic external flannel kindnet kopeio kuberouter lyftvpc romana weave',
        'removing it would give the cluster Cilium, with other addresses, routing and network policies; choose cilium, calico or amazonvpc, or set networking.cni and install this plugin through helmCharts',
      ],
    ],
    instead: { egressProxy: 'spec.egressProxy', amazonVPC: 'amazonvpc' },
  },
);

const placement = ignored(choice(['public', 'private']), "a group's subnets decide whether it is public");

const Topology = section({
  dns: optional(
    section({
      type: optional(choice(['None', 'Public', 'Private']), 'kwarm makes no records, so any but `None` gets a notice.'),
    }),
    "The cluster's DNS zone.",
  ),
  masters: placement,
  nodes: placement,
  bastion,
});

const sources = 'IPv4 ranges, IPv6 ranges and prefix lists';

export const networkFields = {
  networkCIDR: optional(text, "The VPC's IPv4 range. Default 172.20.0.0/16, or that of the VPC in `networkID`."),
  networkID: optional(awsId('vpc'), 'An existing VPC, which kwarm uses and never changes.'),
  additionalNetworkCIDRs: optional(list(text), 'More IPv4 ranges of the VPC, for subnets to lie in.'),
  s3Endpoint: optional(
    flag,
    'An S3 gateway endpoint in a VPC that kwarm makes, so that S3 is reached without NAT. Default: true once a pool has an artifact in S3.',
  ),
  DisableSubnetTags: optional(flag, 'Only where every subnet has an `id`. kwarm never tags those.'),
  topology: optional(Topology, 'DNS and the bastion.'),
  subnets: optional(list(Subnet, 1), 'The subnets, all in one region. Needed unless `eks` is given.'),
  networking: optional(Networking, "The pods' network: one of these."),
  egressProxy: optional(EgressProxy, 'A forward proxy, through which instances and add-ons reach all outside the VPC.'),
  nonMasqueradeCIDR: optional(
    text,
    'The range that `podCIDR` and `serviceClusterIPRange` are cut from. Default 100.64.0.0/10.',
  ),
  podCIDR: optional(text, "The pods' range. Default: the upper half of `nonMasqueradeCIDR`."),
  serviceClusterIPRange: optional(text, "The Services' range. Default: the first eighth of `nonMasqueradeCIDR`."),
  clusterDNSDomain: optional(
    matching(/^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/, 'a lower-case DNS name'),
    'Default `cluster.local`.',
  ),
  kubeDNS: optional(KubeDns, 'CoreDNS, and a cache on each node.'),
  sshAccess: optional(list(text), `${sources} that may reach port 22. Default: none.`),
  nodePortAccess: optional(list(text), `${sources} that may reach the workers' node ports. Default: none.`),
};
