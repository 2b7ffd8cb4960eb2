import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { PORTS } from '../../../src/api/names.js';
import { systemClock } from '../../../src/clients/clock.js';
import { Metrics } from '../../../src/controller/metrics/metrics.js';
import { serveMetrics } from '../../../src/controller/metrics/server.js';
import { manifests } from '../../manifests.js';
import { planManifests } from '../../model/plans.js';
import { recordingLog } from '../../nodeup/fakes.js';

test('it waits for a port that is taken, and then serves the metrics and nothing else', async () => {
  const other = createServer().listen(0, '127.0.0.1');
  await once(other, 'listening');
  const { port } = other.address();
  const [log, stop] = [recordingLog(), new AbortController()];
  const clock = { ...systemClock, sleep: (_, signal) => systemClock.sleep(10, signal) };
  const serving = serveMetrics({ registry: new Metrics().registry, port, clock, log }, stop.signal);
  onTestFinished(() => (stop.abort(), serving));
  await expect.poll(() => log.lines[0]).toMatch(/^warn: Cannot serve metrics yet: .*EADDRINUSE/);
  other.close();
  await expect.poll(() => log.lines).toContain(`info: Serving metrics on port ${port}`);

  const request = (path, method = 'GET') => fetch(`http://127.0.0.1:${port}${path}`, { method });
  const response = await request('/metrics?from=test');
  expect(response.headers.get('content-type')).toContain('version=0.0.4');
  expect(await response.text()).toContain('\nkwarm_controller_leader 0\n');
  expect([(await request('/')).status, (await request('/metrics', 'POST')).status]).toEqual([404, 404]);
});

test('with all access open to the internet, the port admits only the instances and the pods', () => {
  const open = ['0.0.0.0/0'];
  const spec = { kubernetesApiAccess: open, sshAccess: open, nodePortAccess: open, networking: { kubenet: {} } };
  const admitting = planManifests(manifests(spec)).changes.filter(
    ({ kind, name, fields: { Egress, Protocol, FromPort, ToPort } }) =>
      kind === 'SecurityGroupRule' &&
      name.endsWith('-masters.test.example.com') &&
      !Egress &&
      (Protocol === 'all' || (Protocol === 'tcp' && FromPort <= PORTS.metrics && PORTS.metrics <= ToPort)),
  );
  expect(admitting.map(({ name }) => /^from-(.*)-ingress/.exec(name)[1]).sort()).toEqual([
    '100.96.0.0/11',
    'masters.test.example.com',
    'nodes.test.example.com',
  ]);
});
