import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { accepts } from '../hub/daemon.js';
import { targetKey, listTargets } from './targets.js';

/** Starts the checks that are due, at each target group's own interval. */
export function checkTargets(cloud) {
  for (const group of cloud.balancers.targetGroups.values()) {
    const targets = new Map(
      listTargets(cloud, group)
        .filter(({ state }) => state !== 'unused')
        .map((one) => [targetKey(one), one]),
    );
    for (const key of group.health.keys()) if (!targets.has(key)) group.health.delete(key);
    for (const [key, target] of targets) {
      if (!group.health.has(key)) group.health.set(key, { state: 'initial', passes: 0, failures: 0, due: 0 });
      const health = group.health.get(key);
      if (Date.now() < health.due) continue;
      health.due = Date.now() + group.HealthCheckIntervalSeconds * 1000;
      void probe(group, target).then((passed) => count(group, health, passed));
    }
  }
}

function count({ HealthyThresholdCount, UnhealthyThresholdCount }, health, passed) {
  health.passes = passed ? health.passes + 1 : 0;
  health.failures = passed ? 0 : health.failures + 1;
  if (passed && (health.state === 'initial' || health.passes >= HealthyThresholdCount)) health.state = 'healthy';
  if (health.failures >= UnhealthyThresholdCount) health.state = 'unhealthy';
}

async function probe(group, target) {
  const { HealthCheckProtocol: protocol = 'TCP', HealthCheckPath: path = '/', HealthCheckTimeoutSeconds = 10 } = group;
  const port = Number(group.HealthCheckPort) || target.port;
  const timeout = HealthCheckTimeoutSeconds * 1000;
  if (protocol === 'TCP') return accepts(target.address, port, timeout);
  // A load balancer does not check its targets' certificates.
  const options = { host: target.address, port, path, agent: false, rejectUnauthorized: false };
  const request = (protocol === 'HTTPS' ? https : http).get({ ...options, signal: AbortSignal.timeout(timeout) });
  try {
    const [{ statusCode }] = await once(request, 'response');
    return isExpected(group.Matcher?.HttpCode ?? '200-399', statusCode);
  } catch {
    return false;
  } finally {
    request.on('error', () => undefined).destroy();
  }
}

function isExpected(codes, status) {
  return codes.split(',').some((range) => {
    const [low, high = low] = range.split('-').map(Number);
    return status >= low && status <= high;
  });
}
