import { AUTOSCALED } from '../../api/names.js';
import { isNodeGroup, type NodeGroup, type ResolvedGroup } from '../../api/resolved/group.js';
import { modelAgentLaunch } from '../agent-launch.js';
import type { Bootstrap, Foundation } from '../foundation.js';
import { discoveryTags } from './addons/discovery.js';
import type { KubeadmModelContext } from './context.js';
import { egressProxyConfig } from './egress-proxy.js';
import { modelEtcdVolume } from './etcd-volume.js';
import type { Infrastructure } from './infrastructure.js';
import { buildNodeConfig } from './node-config/node-config.js';

export function modelFoundation(
  context: KubeadmModelContext,
  infrastructure: Infrastructure,
  group: ResolvedGroup,
): Foundation {
  const { network, firewall, api, ssh, identities, encryption } = infrastructure;
  const { addons, etcd } = context.cluster;
  const { profile, policies } = identities[group.role];
  const securityGroup = group.role === 'Bastion' ? firewall.bastion : firewall.groups[group.role];
  const balancer = { ControlPlane: api, Bastion: ssh.bastion, Node: undefined }[group.role];
  const etcdMember = etcd.members.find((member) => member.group === group.name);
  return {
    subnets: group.subnets.flatMap(({ name }) => network.subnets.get(name) ?? []),
    securityGroups: securityGroup ? [securityGroup] : [],
    profile,
    sshKey: ssh.key,
    targetGroups: balancer?.targetGroups ?? [],
    tags: discoveryTags(context),
    autoscalerTags: addons.autoscaler ? AUTOSCALED : {},
    after: [
      ...network.tasks,
      ...firewall.rules,
      ...new Set([...api.tasks, ...(balancer?.tasks ?? [])]),
      ...(group.customProfile ? [] : policies),
      ...(etcdMember ? [modelEtcdVolume(context, group, etcdMember)] : []),
      ...(etcdMember && encryption ? [encryption] : []),
    ],
    bootstrap: isNodeGroup(group) ? modelBootstrap(context, infrastructure, group) : undefined,
  };
}

function modelBootstrap(context: KubeadmModelContext, infrastructure: Infrastructure, group: NodeGroup): Bootstrap {
  return modelAgentLaunch(context, group, {
    agent: group.role === 'Node' ? 'agent' : 'control-plane-agent',
    configBase: infrastructure,
    policies: infrastructure.identities[group.role].policies,
    buildConfig: (read) => buildNodeConfig(context, group, infrastructure.readOutputs(read)),
    buildProxy: (read) => egressProxyConfig(context, infrastructure.readOutputs(read)),
  });
}
