import { AwsError, invalid } from '../front/errors.js';
import { FORWARD } from '../front/forward.js';
import { targetKey, listTargets } from './targets.js';

const REASONS = {
  initial: 'Elb.InitialHealthChecking',
  unhealthy: 'Target.FailedHealthChecks',
  unused: 'Target.NotInUse',
};

export function CreateTargetGroup(cloud, { Protocol, ...request }) {
  checkTcpHealthCheck({ HealthCheckProtocol: Protocol, ...request });
  return FORWARD;
}

export function ModifyTargetGroup(cloud, request) {
  const { HealthCheckProtocol: before } = findTargetGroup(cloud, request.TargetGroupArn);
  const { HealthCheckProtocol = before, HealthCheckPath, Matcher } = request;
  checkTcpHealthCheck({ ...request, HealthCheckProtocol });
  // Only a creation fills in the defaults of an HTTP check.
  if (before === 'TCP' && HealthCheckProtocol !== 'TCP') {
    if (!Matcher?.HttpCode) throw invalid('Health check matcher HTTP code cannot be empty');
    if (!HealthCheckPath) throw invalid('Health check path cannot be empty');
  }
  return FORWARD;
}

export function DescribeTargetHealth(cloud, { TargetGroupArn, Targets }) {
  const TargetHealthDescriptions = listTargets(cloud, findTargetGroup(cloud, TargetGroupArn))
    .filter(({ id }) => Targets?.some(({ Id }) => Id === id) ?? true)
    .map(({ id, port, state }) => ({
      Target: { Id: id, Port: port },
      TargetHealth: { State: state, Reason: REASONS[state] },
    }));
  return { TargetHealthDescriptions };
}

export function RegisterTargets(cloud, { TargetGroupArn, Targets }) {
  const group = findTargetGroup(cloud, TargetGroupArn);
  const unready = group.TargetType !== 'ip' && Targets.find(({ Id }) => cloud.instances.get(Id)?.state !== 'running');
  if (unready) throw new AwsError('InvalidTarget', `The following targets are not in a running state: '${unready.Id}'`);
  for (const { Id: id, Port: port = group.Port } of Targets)
    group.registered.set(targetKey({ id, port }), { id, port });
}

export function DeregisterTargets(cloud, { TargetGroupArn, Targets }) {
  const group = findTargetGroup(cloud, TargetGroupArn);
  for (const { Id: id, Port: port = group.Port } of Targets) group.registered.delete(targetKey({ id, port }));
}

/** The API's reference gives both fields to HTTP and HTTPS checks alone. */
function checkTcpHealthCheck({ HealthCheckProtocol, HealthCheckPath, Matcher }) {
  if (HealthCheckProtocol !== 'TCP' || !(HealthCheckPath || Matcher)) return;
  throw invalid(`Health check ${Matcher ? 'matchers' : 'paths'} are not supported for TCP health checks`);
}

function findTargetGroup(cloud, arn) {
  const group = cloud.balancers.targetGroups.get(arn);
  if (!group) throw new AwsError('TargetGroupNotFound', `Target groups '${arn}' not found`);
  return group;
}
