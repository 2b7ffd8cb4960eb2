import type { AwsTask } from '../../context.js';
import { withClusterSuffix } from '../../names.js';
import { modelSshKey } from '../../ssh-key.js';
import type { KubeadmModelContext } from '../context.js';
import { allow, allowOut, type Firewall, modelSecurityGroup, SSH, SSH_PORT } from './firewall.js';
import { type LoadBalancer, modelLoadBalancer } from './load-balancer.js';
import { bastionBalancerName } from './names.js';
import type { Network } from './network.js';

/** How people reach instances. Only what a group refers to ends up in a plan. */
export interface Ssh {
  /** The key pair that kwarm imports. */
  key?: AwsTask;
  bastion?: LoadBalancer;
}

export function modelSsh(context: KubeadmModelContext, network: Network, { bastion }: Firewall): Ssh {
  return {
    key: modelSshKey(context),
    bastion: bastion && modelBastionBalancer(context, network, bastion),
  };
}

/** A load balancer's scheme cannot change and a target group serves only one, so each scheme has its own names. */
function modelBastionBalancer(context: KubeadmModelContext, network: Network, bastions: AwsTask): LoadBalancer {
  const { cluster } = context;
  const name = bastionBalancerName(cluster);
  const description = 'The load balancer of the bastions';
  const securityGroup = modelSecurityGroup(context, network, withClusterSuffix(cluster, 'bastion-elb'), description);
  const rules = [
    allowOut(securityGroup),
    ...allow(securityGroup, cluster.sshAccess, [SSH]),
    ...allow(bastions, [securityGroup], [SSH]),
  ];
  const made = modelLoadBalancer(context, network, {
    name,
    isPublic: cluster.bastion.isPublic,
    subnets: cluster.bastion.subnets,
    securityGroup,
    moreSecurityGroups: cluster.bastion.additionalSecurityGroups,
    // One bastion serves every zone's address.
    crossZone: true,
    // The client's IP is preserved so that sshd can log it.
    services: [{ targetGroupName: name, listenerPort: SSH_PORT, targetPort: SSH_PORT, preserveClientIp: true }],
  });
  return { ...made, tasks: [...made.tasks, ...rules] };
}
