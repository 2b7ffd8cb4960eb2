import type { IpPermission } from '@aws-sdk/client-ec2';
import { ignoring } from '../../clients/aws/error.js';
import type { Existing } from '../../engine/resource.js';
import { Link } from '../../engine/values.js';
import type { AwsResource, Cloud } from '../cloud.js';
import { deleteWhenUnused } from '../ec2-resource.js';
import { describeSecurityGroups } from './describe.js';
import { ownedSecurityGroups } from './security-group.js';

/** Absent ports mean all. `Protocol` is `all`, a name or a number. */
export type Traffic = { Egress?: true; Protocol: string; FromPort?: number; ToPort?: number };

/** The other end is `SourceGroup` or `CIDR`, which may also be a prefix list. */
type RuleFields = Traffic & { SecurityGroup: Link; SourceGroup?: Link; CIDR?: string };

// How the cloud controller and the load balancer controller describe the rules that they add for Services.
const KUBERNETES_RULE = /^(kubernetes\.io\/rule\/|elbv2\.k8s\.aws\/)/;

// kwarm's rules may allow traffic from a user's security group. This description distinguishes them from the user's
// own.
const OWN_RULE = 'kwarm';

/** For any other protocol, EC2 ignores a rule's ports. It is sent with all, as from kOps's Terraform, and read with none. */
const WITH_PORTS = ['tcp', 'udp', 'icmp', 'icmpv6', '58'];
const EVERY_PORT = { FromPort: 0, ToPort: 65_535 };

/** Rules that Kubernetes made, and those of others that admit a group that is not the cluster's, are left alone. */
export const securityGroupRule: AwsResource<RuleFields> = {
  kind: 'SecurityGroupRule',
  uses: ['SecurityGroup'],

  async list(cloud) {
    const groups = await ownedSecurityGroups(cloud);
    const links = new Map(groups.map(({ found: { name, outputs } }) => [outputs.id, new Link(outputs.id, name)]));
    return groups.flatMap(({ group, found }) => {
      const SecurityGroup = new Link(found.outputs.id, found.name);
      return [
        ...(group.IpPermissions ?? []).flatMap((each) => parseRules(each, { SecurityGroup }, links)),
        ...(group.IpPermissionsEgress ?? []).flatMap((each) =>
          parseRules(each, { SecurityGroup, Egress: true }, links),
        ),
      ];
    });
  },

  async create(name, fields, { ec2 }) {
    // A new group comes with the rule that lets everything out.
    if (fields.Egress && (await hasEgressRule({ ec2 }, name, fields.SecurityGroup))) return { id: name };
    const request = toRuleRequest(fields);
    const made = await ignoring(
      ['InvalidPermission.Duplicate'],
      fields.Egress ? ec2.authorizeSecurityGroupEgress(request) : ec2.authorizeSecurityGroupIngress(request),
    );
    // Someone has added the same rule, which would be taken for theirs in every later plan.
    if (!made && fields.SourceGroup && fields.SourceGroup.name === undefined) {
      await ec2.updateSecurityGroupRuleDescriptionsIngress(request);
    }
    return { id: name };
  },

  delete: ({ fields }, cloud) =>
    deleteWhenUnused(cloud, () =>
      fields.Egress
        ? cloud.ec2.revokeSecurityGroupEgress(toRuleRequest(fields))
        : cloud.ec2.revokeSecurityGroupIngress(toRuleRequest(fields)),
    ),
};

export function formatRuleName(
  group: string,
  peer: string,
  { Egress, Protocol, FromPort = 0, ToPort = 0 }: Traffic,
): string {
  const what = `${Protocol}-${FromPort}to${ToPort}`;
  return Egress ? `from-${group}-egress-${what}-${peer}` : `from-${peer}-ingress-${what}-${group}`;
}

async function hasEgressRule(cloud: Pick<Cloud, 'ec2'>, name: string, SecurityGroup: Link): Promise<boolean> {
  const [group] = await describeSecurityGroups(cloud, [{ Name: 'group-id', Values: [SecurityGroup.id] }]);
  return (group?.IpPermissionsEgress ?? [])
    .flatMap((permission) => parseRules(permission, { SecurityGroup, Egress: true }, new Map()))
    .some((rule) => rule.name === name);
}

function parseRules(
  permission: IpPermission,
  side: Pick<RuleFields, 'SecurityGroup' | 'Egress'>,
  links: Map<string, Link>,
): Existing<RuleFields>[] {
  const { IpProtocol = '-1', FromPort, ToPort, IpRanges = [], Ipv6Ranges = [], PrefixListIds = [] } = permission;
  const Protocol = IpProtocol === '-1' ? 'all' : IpProtocol;
  const traffic = { ...side, Protocol, ...(WITH_PORTS.includes(Protocol) && { FromPort, ToPort }) };
  const ranges = [
    ...IpRanges.map(({ CidrIp, Description }) => ({ CIDR: CidrIp, Description })),
    ...Ipv6Ranges.map(({ CidrIpv6, Description }) => ({ CIDR: CidrIpv6, Description })),
    ...PrefixListIds.map(({ PrefixListId, Description }) => ({ CIDR: PrefixListId, Description })),
  ].filter(({ Description = '' }) => !KUBERNETES_RULE.test(Description));
  const peers = (permission.UserIdGroupPairs ?? []).flatMap(
    ({ GroupId = '', Description }) => links.get(GroupId) ?? (Description === OWN_RULE ? new Link(GroupId) : []),
  );
  const rules: RuleFields[] = [
    ...ranges.map(({ CIDR }) => ({ ...traffic, CIDR })),
    ...peers.map((SourceGroup) => ({ ...traffic, SourceGroup })),
  ];
  return rules
    .filter((rule) => !isDefaultIpv6Egress(rule))
    .map((fields) => {
      const peer = fields.CIDR ?? fields.SourceGroup?.name ?? fields.SourceGroup?.id ?? '';
      const name = formatRuleName(side.SecurityGroup.name ?? '', peer, fields);
      return { name, fields, outputs: { id: name } };
    });
}

/** EC2 gives every group this rule where the VPC has an IPv6 range, as a shared one may. */
function isDefaultIpv6Egress({ Egress, Protocol, CIDR }: RuleFields): boolean {
  return Egress === true && Protocol === 'all' && CIDR === '::/0';
}

function toRuleRequest(fields: RuleFields): { GroupId: string; IpPermissions: IpPermission[] } {
  const { SecurityGroup, Protocol } = fields;
  const { FromPort, ToPort } = Protocol === 'all' || WITH_PORTS.includes(Protocol) ? fields : EVERY_PORT;
  const permission = {
    IpProtocol: Protocol === 'all' ? '-1' : Protocol,
    FromPort,
    ToPort,
    ...toPeerPermission(fields),
  };
  return { GroupId: SecurityGroup.id, IpPermissions: [permission] };
}

function toPeerPermission({ SourceGroup, CIDR = '' }: RuleFields): IpPermission {
  if (SourceGroup) {
    const Description = SourceGroup.name === undefined ? OWN_RULE : undefined;
    return { UserIdGroupPairs: [{ GroupId: SourceGroup.id, Description }] };
  }
  if (CIDR.startsWith('pl-')) return { PrefixListIds: [{ PrefixListId: CIDR }] };
  return CIDR.includes(':') ? { Ipv6Ranges: [{ CidrIpv6: CIDR }] } : { IpRanges: [{ CidrIp: CIDR }] };
}
