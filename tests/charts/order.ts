import assert from 'node:assert/strict';
import { hashAddonDocument } from '../../src/api/formats/addon-status.js';
import { AddonReconciler } from '../../src/controller/addons/reconciler.js';
import { whyNotServing } from '../../src/controller/addons/serving.js';
import { VolumeRetention } from '../../src/controller/addons/volume-retention.js';
import { systemClock } from '../../src/clients/clock.js';
import { planAddons, ON } from '../addons/releases.js';
import { BARE } from './settings.js';

const DEPLOYMENTS = '/apis/apps/v1/namespaces/kube-system/deployments';
const WAITING = 'waiting for kube-system/cert-manager: ';

/** The controller's own loop, with the real cert-manager. What its pods would do is done here, one step at a time. */
export async function checkOrder({ kube, records, installer }, signal) {
  let { document } = planAddons({ ...BARE, certManager: ON, podIdentityWebhook: ON });
  let time = 0;
  const log = [];
  const reconciler = new AddonReconciler({
    published: async () => ({ document, hash: hashAddonDocument(JSON.stringify(document)) }),
    records,
    helm: installer,
    retention: new VolumeRetention(kube, systemClock),
    whyNotServing: (release) => whyNotServing(kube, release, signal),
    architecture: 'amd64',
    log: { info: (line) => log.push(line), warn: (line) => log.push(line) },
    // Every pass is due.
    clock: { now: () => (time += 600_000) },
  });
  const reach = async (wanted) => {
    let state;
    for (let pass = 0; pass < 30; pass++) {
      await reconciler.pass(signal);
      await reconciler.idle();
      const { data } = await kube.get('/api/v1/namespaces/kube-system/configmaps/kwarm-addons', signal);
      state = data.problem ?? data['kube-system.pod-identity-webhook'] ?? data['kube-system.cert-manager'] ?? 'gone';
      if (state.startsWith(wanted)) return;
      await systemClock.sleep(200, signal);
    }
    assert.fail(`The state is "${state}", and not "${wanted}":\n${log.join('\n')}`);
  };

  await reach(`${WAITING}Deployment cert-manager has no available pod`);
  for (const { metadata } of await kube.list(DEPLOYMENTS, signal)) {
    const status = { replicas: 1, readyReplicas: 1, availableReplicas: 1 };
    await kube.patch(`${DEPLOYMENTS}/${metadata.name}/status`, { status }, signal);
  }
  await reach(`${WAITING}its webhook does not answer`);
  for (const kind of ['mutating', 'validating'])
    await kube.delete(
      `/apis/admissionregistration.k8s.io/v1/${kind}webhookconfigurations/cert-manager-webhook`,
      signal,
    );
  await reach('installed');
  document = { ...document, releases: [] };
  await reach('gone');

  const steps = log.flatMap(
    (line) => /kube-system\/(.*): (finished .*|uninstalling)$/.exec(line)?.slice(1).join(' ') ?? [],
  );
  assert.deepEqual(steps, [
    'cert-manager finished installing',
    'pod-identity-webhook finished installing',
    'pod-identity-webhook uninstalling',
    'pod-identity-webhook finished uninstalling',
    'cert-manager uninstalling',
    'cert-manager finished uninstalling',
  ]);
  return 'a release waited for pods and a webhook, and was uninstalled first';
}
