import { awsId, choice, flag, ignored, integer, list, optional, required, section, text } from './field.js';

const BalancerSubnet = section(
  { name: required(text, "One of the cluster's subnets.") },
  {
    lacks: [
      [
        'allocationId privateIPv4Address',
        "without it AWS chooses the load balancer's addresses; have clients and firewalls go by its name",
      ],
    ],
  },
);

const LoadBalancer = section(
  {
    type: optional(
      choice(['Public', 'Internal']),
      '`Public` adds a load balancer on the internet to the internal one. Default: `Public` where there is a public subnet.',
    ),
    class: optional(choice(['Network', 'Classic']), 'It is always a network load balancer; `Classic` gets a notice.'),
    crossZoneLoadBalancing: optional(flag, 'Default true.'),
    additionalSecurityGroups: optional(
      list(awsId('sg')),
      'Existing security groups to add to the one that users reach.',
    ),
    securityGroupOverride: optional(
      awsId('sg'),
      'An existing security group that decides who reaches it, in place of `kubernetesApiAccess`.',
    ),
    subnets: optional(
      list(BalancerSubnet),
      "The subnets of the one that users reach, one in a zone. Default: each zone's first that suits its type.",
    ),
    idleTimeoutSeconds: ignored(integer(1), "it is for classic load balancers, and a network one's is 350 seconds"),
    useForInternalApi: ignored(flag, 'nodes always reach the API through the internal load balancer'),
  },
  {
    lacks: [
      ['accessLog', 'without it the load balancer logs nothing; record calls with kubeAPIServer.auditPolicyFile'],
      [
        'sslCertificate sslPolicy',
        "without it TLS ends at the API server, so clients must trust the cluster's authority; put your name in masterPublicName, and hand out `kwarm export kubeconfig`",
      ],
    ],
  },
);

export const apiFields = {
  api: optional(
    section({
      loadBalancer: optional(LoadBalancer, "The API's network load balancer."),
      dns: ignored(section({}), 'kwarm always puts the API behind a load balancer, and needs no DNS zone'),
    }),
    'How the Kubernetes API is reached.',
  ),
  kubernetesApiAccess: optional(
    list(text),
    'IPv4 ranges, IPv6 ranges and prefix lists that may reach the API. Default: none.',
  ),
};
