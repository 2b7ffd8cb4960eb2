import { ignoring } from '../../clients/aws/error.js';
import { type Cloud, readEach } from '../cloud.js';
import type { Group } from './reads.js';

/** An instance's place in a balancer: a target group, by its ARN, or a classic load balancer, by its name. */
export interface Registration {
  id: string;
  balancer: string;
  /** `initial` until its first checks are over. */
  state: 'initial' | 'healthy' | 'unhealthy' | 'draining';
}

/** A group still lists a balancer after that has been deleted. */
const MISSING = ['TargetGroupNotFoundException', 'AccessPointNotFoundException'];

export function listBalancers({ TargetGroupARNs = [], LoadBalancerNames = [] }: Group): string[] {
  return [...TargetGroupARNs, ...LoadBalancerNames];
}

export async function readRegistrations(cloud: Cloud, balancers: string[], ids: string[]): Promise<Registration[]> {
  const all = await readEach(balancers, async (balancer) => {
    const read = isTargetGroup(balancer) ? readTargets : readClassic;
    return (await ignoring(MISSING, read(cloud, balancer))) ?? [];
  });
  const wanted = new Set(ids);
  return all.filter(({ id }) => wanted.has(id));
}

export async function deregister({ elb, classicElb }: Cloud, balancer: string, id: string): Promise<void> {
  const call = isTargetGroup(balancer)
    ? elb.deregisterTargets(toTargetRequest(balancer, id))
    : classicElb.deregisterInstancesFromLoadBalancer(toInstanceRequest(balancer, id));
  await ignoring<unknown>(MISSING, call);
}

export async function register({ elb, classicElb }: Cloud, balancer: string, id: string): Promise<void> {
  const call = isTargetGroup(balancer)
    ? elb.registerTargets(toTargetRequest(balancer, id))
    : classicElb.registerInstancesWithLoadBalancer(toInstanceRequest(balancer, id));
  await ignoring<unknown>(MISSING, call);
}

async function readTargets({ elb }: Cloud, balancer: string): Promise<Registration[]> {
  const { TargetHealthDescriptions = [] } = await elb.describeTargetHealth({ TargetGroupArn: balancer });
  return TargetHealthDescriptions.map(({ Target, TargetHealth: { State = '' } = {} }) => {
    const other = State.endsWith('draining') ? 'draining' : 'unhealthy';
    return { id: Target?.Id ?? '', balancer, state: State === 'initial' || State === 'healthy' ? State : other };
  });
}

/** A classic load balancer reports registration and deregistration only in `Description`. */
async function readClassic({ classicElb }: Cloud, balancer: string): Promise<Registration[]> {
  const { InstanceStates = [] } = await classicElb.describeInstanceHealth({ LoadBalancerName: balancer });
  return InstanceStates.map(({ InstanceId: id = '', State, Description = '' }) => {
    if (/deregistration .*in progress/.test(Description)) return { id, balancer, state: 'draining' };
    if (/registration .*in progress|not passed the configured HealthyThreshold/.test(Description))
      return { id, balancer, state: 'initial' };
    return { id, balancer, state: State === 'InService' ? 'healthy' : 'unhealthy' };
  });
}

/** A classic load balancer's name has no colon. */
function isTargetGroup(balancer: string): boolean {
  return balancer.startsWith('arn:');
}

function toTargetRequest(TargetGroupArn: string, Id: string) {
  return { TargetGroupArn, Targets: [{ Id }] };
}

function toInstanceRequest(LoadBalancerName: string, InstanceId: string) {
  return { LoadBalancerName, Instances: [{ InstanceId }] };
}
