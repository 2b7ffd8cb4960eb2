import { rm } from 'node:fs/promises';
import { ADDONS_KEY } from '../../api/formats/addon-status.js';
import type { NodeConfig } from '../../api/formats/node-config.js';
import { s3Client } from '../../clients/aws/s3.js';
import { systemClock } from '../../clients/clock.js';
import { programRunner } from '../../clients/program.js';
import { downloader } from '../../clients/transfer/download.js';
import { kubeClient } from '../../kube/client.js';
import { readKubeconfigAccess } from '../../kube/local-access.js';
import { Helm } from './helm.js';
import { createPublishedReader } from './published.js';
import { AddonReconciler, type AddonReconcilerOptions } from './reconciler.js';
import { ReleaseRecords } from './records.js';
import { whyNotServing } from './serving.js';
import { VolumeRetention } from './volume-retention.js';

export interface AddonOptions {
  config: Pick<NodeConfig, 'configBase' | 'region'>;
  log: AddonReconcilerOptions['log'];
  signal: AbortSignal;
}

const POLL_MS = 5000;
const FOLDER = '/var/lib/kwarm/addons';
const KUBECONFIG = '/etc/kubernetes/admin.conf';
const KUBECTL = '/usr/local/bin/kubectl';

/**
 * Keeps the published releases installed. Only the leader may call it. Once aborted, it resolves when Helm has ended.
 */
export async function keepAddonsApplied({ config, log, signal }: AddonOptions): Promise<void> {
  const s3 = s3Client(config.region);
  // Both programs keep caches under HOME, which a systemd service lacks.
  const run = programRunner({ KUBECONFIG, HOME: FOLDER });
  const kube = kubeClient(() => readKubeconfigAccess(KUBECONFIG));
  const reconciler = new AddonReconciler({
    published: createPublishedReader(`${config.configBase}/${ADDONS_KEY}`, s3),
    records: new ReleaseRecords(kube),
    retention: new VolumeRetention(kube, systemClock),
    helm: new Helm({ run, download: downloader(() => s3), folder: FOLDER, kubectl: KUBECTL }),
    whyNotServing: (release, signal) => whyNotServing(kube, release, signal),
    architecture: process.arch === 'arm64' ? 'arm64' : 'amd64',
    log,
    clock: systemClock,
  });
  // What an earlier run left may be half-written.
  await rm(FOLDER, { recursive: true, force: true });
  while (!signal.aborted) {
    await reconciler.pass(signal);
    await systemClock.sleep(POLL_MS, signal).catch(() => undefined);
  }
  await reconciler.idle();
  s3.destroy();
}
