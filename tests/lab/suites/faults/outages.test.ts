import { expect, onTestFinished, test } from 'vitest';
import { Cluster } from '../../cluster.js';
import { workloadImage } from '../../content/images.js';
import { AwsError } from '../../front/errors.js';
import { DROP } from '../../front/server.js';
import { labForSuite } from '../../suite.js';
import { until } from '../../until.js';

const MODEL = 'example.com/model:1';
const WARMED = ['Warmed:Pending', 'Warmed:Pending:Wait', 'Warmed:Pending:Proceed', 'Warmed:Stopped'];

// No control plane boots, so an instance that leaves the pool gets as far as asking to join.
const lab = await labForSuite({ boots: (group) => group.startsWith('nodes.') });

test('an instance warms although its first boot meets outages, and wakes through more', async () => {
  let endMetadata = during(lab.metadata.fail(503));
  let endS3 = during(failS3(unavailable));
  const endMirror = during(lab.mirror.fail(503, ({ path }) => path.includes('containerd')));
  const { cluster, instance } = await launchPool('boot.lab.test');

  await says(instance, 'from the metadata service');
  endMetadata();
  await says(instance, 'HTTP 503 ServiceUnavailable');
  endS3();
  await says(instance, 'answered HTTP 503 (attempt 1 of');
  // From here on S3 would only take its reports, which must hold nothing up.
  endS3 = during(failS3(() => DROP));
  endMirror();
  await instance.reaches('Warmed:Stopped');
  expect(instance.lifecycleStates).toEqual(WARMED);
  expect(lab.calls).toContainEqual(expect.objectContaining({ caller: instance.id, error: 'Dropped' }));

  during(lab.registry.fail('reset'));
  during(lab.mirror.fail('reset'));
  endMetadata = during(lab.metadata.stall(0));
  const downloads = () => lab.registry.requests.length + lab.mirror.requests.length;
  const whileWarming = downloads();
  await cluster.scale(1);
  await until('the second hook', () => instance.lifecycleStates.includes('Pending:Wait'));
  await says(instance, 'Target lifecycle state: unknown');
  await says(instance, 'The instance is prepared');
  const hasKey = () => instance.run('[ -f /var/lib/kubelet/pki/key.pem ] && echo yes || echo no');
  expect(await hasKey()).toBe('no');

  const earlier = listCalls(instance, 'RecordLifecycleActionHeartbeat').length;
  endMetadata();
  await says(instance, 'Target lifecycle state: InService');
  await says(instance, '-model:1 is present and pinned');
  await until('a heartbeat', () => listCalls(instance, 'RecordLifecycleActionHeartbeat').length > earlier);
  await expect.poll(hasKey).toBe('yes');
  expect(downloads()).toBe(whileWarming);
  expect(listAnswers(instance)).toEqual(['CONTINUE']);
  endS3();
  await cluster.delete();
});

test('a pull outlasts a registry that errs, resets and stalls, while the metadata service is down', async () => {
  const isModel = ({ path }) => path.includes('model');
  const endErrors = during(lab.registry.fail(503, isModel));
  const { cluster, instance } = await launchPool('pull.lab.test', { lifecycleHookTimeout: 45 });
  await says(instance, '(attempt 1 of');
  during(lab.metadata.fail('reset'));
  await says(instance, 'Target lifecycle state: unknown');
  const earlier = listCalls(instance, 'RecordLifecycleActionHeartbeat').length;

  const layer = cluster.content.images[MODEL].layers.at(-1).sha256;
  const isLayer = ({ path }) => path.endsWith(layer);
  const layerRequests = () => lab.registry.requests.filter((request) => request.method === 'GET' && isLayer(request));
  const endResets = during(lab.registry.fail('reset', isLayer));
  endErrors();
  await until('a reset', () => layerRequests().some(({ status }) => status === 'reset'));
  const endStall = during(lab.registry.stall(2 ** 20, isLayer));
  endResets();
  await until('the layer to stall', () => layerRequests().some(({ sent }) => sent === 2 ** 20));
  const stalled = layerRequests().length;
  await until('the pull to start again', () => layerRequests().length > stalled);
  await until('a heartbeat', () => listCalls(instance, 'RecordLifecycleActionHeartbeat').length > earlier);
  endStall();

  await instance.reaches('Warmed:Stopped');
  expect(instance.lifecycleStates).toEqual(WARMED);
  expect(listAnswers(instance)).toEqual(['CONTINUE']);
  expect(await instance.journal('kwarm-agent.service')).toContain('-model:1 is present and pinned');
  expect(await instance.journal('kubelet.service')).toBe('');
});

async function launchPool(name, settings = {}) {
  const cluster = new Cluster(lab, name);
  cluster.content.images[MODEL] = await workloadImage({ seed: name, megabytes: 4 });
  cluster.groups.nodes.warmPool = { enableLifecycleHook: true, additionalImages: [MODEL], ...settings };
  // By default containerd bears a stall for minutes.
  cluster.spec.containerd.configAdditions['plugins."io.containerd.grpc.v1.cri".image_pull_progress_timeout'] = '4s';
  await cluster.apply();
  return { cluster, instance: await lab.launched(cluster.groupName()) };
}

/** Passes on the function that ends an outage, and calls it with the test's end at the latest. */
function during(end) {
  onTestFinished(() => void end());
  return end;
}

/** For instances only. The operator's calls go through. */
function failS3(failure) {
  return lab.intercept((call, proceed) => {
    return call.service === 's3' && call.caller?.name.startsWith('i-') ? failure() : proceed();
  });
}

function unavailable() {
  throw new AwsError('ServiceUnavailable', 'Service is unable to handle request.', 503);
}

/** Waits for these words in the agent's journal of the present boot. */
function says(instance, words) {
  const journal = () => instance.run('journalctl --boot --unit kwarm-agent.service --output cat');
  return expect.poll(journal, { interval: 300 }).toContain(words);
}

function listCalls(instance, name) {
  return lab.calls.filter(({ caller, action, error }) => caller === instance.id && action === name && !error);
}

function listAnswers(instance) {
  return listCalls(instance, 'CompleteLifecycleAction').map(({ params }) => params.LifecycleActionResult);
}
