import { readFile } from 'node:fs/promises';
import { AutoScalingClient } from '@aws-sdk/client-auto-scaling';
import { EC2Client } from '@aws-sdk/client-ec2';
import { STSClient } from '@aws-sdk/client-sts';
import { errorMessage } from '../api/errors.js';
import { parseKubeadmNodeConfig } from '../api/formats/node-config-text.js';
import type { KubeadmNodeConfig } from '../api/formats/node-config.js';
import { PORTS } from '../api/names.js';
import { checkedClient } from '../clients/aws/checked-client.js';
import { awsConfig } from '../clients/aws/config.js';
import { verifyProof } from '../clients/aws/identity-proof.js';
import { instanceMetadata } from '../clients/aws/instance-metadata.js';
import { S3Folder } from '../clients/aws/s3-folder.js';
import { s3Client } from '../clients/aws/s3.js';
import { systemClock as clock } from '../clients/clock.js';
import { journal as log } from '../clients/journal.js';
import { kubeClient } from '../kube/client.js';
import { createApiDrainer } from '../kube/drainer.js';
import { SOLE_TENANCY } from '../kube/tenancy.js';
import { readKubeconfigAccess } from '../kube/local-access.js';
import { withMirrors } from '../kube/mirror.js';
import { keepAddonsApplied } from './addons/keep-applied.js';
import { createClusterDnsLoop } from './cluster-dns.js';
import { serveDrainRequests } from './drain-requests.js';
import { createExpiredHoldLoop } from './expired-holds.js';
import type { AdmissionContext } from './join/admission.js';
import { createInstanceFactsReader } from './join/instance-facts.js';
import { createLabelsAndTaintsReader } from './join/labels-and-taints.js';
import { serveJoins } from './join/server.js';
import { whileLeading } from './leader-election.js';
import { collectMetrics } from './metrics/collector.js';
import { createDrainMetricsLoop } from './metrics/drains.js';
import { Metrics } from './metrics/metrics.js';
import { serveMetrics } from './metrics/server.js';
import { runNodeLoops } from './node-loop.js';
import { createPinTaintLoop } from './pin-taint.js';
import { PoolCounts } from './pool-counts.js';
import { refreshPools } from './pool-refreshes.js';
import { preferWarmGroups } from './priorities/warm-first.js';
import { PublishedPools } from './published-pools.js';
import { keepReportsPruned } from './report-pruning.js';
import { clearRestoredMarks, readLastRestore } from './restored-marks.js';
import { createPodRoutesLoop } from './routes.js';
import { createSourceDestCheckLoop } from './source-dest-check.js';
import { createSpareNodeLoop } from './spare-nodes/loop.js';
import { createRequeueLoop } from './spare-nodes/requeue.js';
import { createTemplateVersionReader } from './template-versions.js';
import { createGracefulShutdownLoop } from './terminations/graceful-shutdown.js';
import { createHookPollerLoop } from './terminations/hook-poller.js';
import { createNoticeResponseLoop } from './terminations/notice-responses.js';
import { createOutOfServiceLoop } from './terminations/out-of-service.js';
import { publishWorkloadImages } from './workloads/publisher.js';
import { createPullHistoryReader } from './workloads/pull-history.js';

const KUBERNETES = '/etc/kubernetes';

try {
  const [configPath] = process.argv.slice(2);
  if (!configPath) throw new Error('Usage: node controller.mjs NODE_CONFIG');
  // Nothing aborts this. Every step may be repeated, so SIGTERM may simply end the process.
  await runController(parseKubeadmNodeConfig(await readFile(configPath, 'utf8')), new AbortController().signal);
} catch (error) {
  log.error(errorMessage(error));
  process.exit(1);
}

/** Every controller serves joins and metrics. What must not run twice runs on the one that holds the lease. */
async function runController(config: KubeadmNodeConfig, signal: AbortSignal): Promise<void> {
  const { clusterId, region, network, controlPlane } = config;
  if (!controlPlane) throw new Error('The node config has no controlPlane section');
  const identity = await instanceMetadata().read('instance-id', signal);
  if (!identity) throw new Error('The metadata service gave no instance id');

  // Few attempts: a joining node is waiting, and retries by itself.
  const aws = { ...awsConfig(region), maxAttempts: 3 };
  const ec2 = checkedClient('ec2', new EC2Client(aws));
  const autoScaling = checkedClient('autoscaling', new AutoScalingClient(aws));
  const sts = checkedClient('sts', new STSClient(aws));
  const kube = withMirrors(kubeClient(() => readKubeconfigAccess(`${KUBERNETES}/admin.conf`)));
  const configBase = new S3Folder(s3Client(region), config.configBase);
  const readTemplateVersion = createTemplateVersionReader(ec2, signal);

  const admission: AdmissionContext = {
    config,
    policy: { clusterId, account: controlPlane.account, workerRole: controlPlane.workerRole },
    authority: {
      certificate: config.api.caCertificate,
      privateKey: await readFile(`${KUBERNETES}/pki/ca.key`, 'utf8'),
    },
    kube,
    verifyProof: (proof, binding) => verifyProof(sts, proof, binding, signal),
    readInstanceFacts: createInstanceFactsReader({ ec2, autoScaling }, signal),
    readLabelsAndTaints: createLabelsAndTaintsReader({ configBase, readTemplateVersion, clock, log }),
    clock,
    log,
    signal,
  };
  const hasPodInterfaces = network.plugin === 'amazonvpc';
  const context = { clusterId, settings: config.terminations, hasPodInterfaces, autoScaling, ec2, kube, clock, log };
  // Only these loops act on the taints and conditions that a restore brings back. Clearing those may call a webhook,
  // which needs the pod routes.
  const handleTerminations = async (leaderSignal: AbortSignal) => {
    await clearRestoredMarks({ kube, lastRestore: readLastRestore, clock, log }, leaderSignal);
    await runNodeLoops(
      [createHookPollerLoop(context), createNoticeResponseLoop(context), createOutOfServiceLoop(context)],
      kube,
      log,
      leaderSignal,
    );
  };
  const readPullHistory = createPullHistoryReader({ clusterId, ec2, configBase });
  const metrics = new Metrics();
  const lead = (leaderSignal: AbortSignal) => {
    const loops = [createGracefulShutdownLoop(kube), createClusterDnsLoop(context), createExpiredHoldLoop(context)];
    if (network.plugin === 'kubenet')
      loops.push(createPodRoutesLoop({ clusterId, podCIDR: network.podCIDR, ec2, kube, log }));
    if (controlPlane.sourceDestCheck !== undefined)
      loops.push(createSourceDestCheckLoop(context, controlPlane.sourceDestCheck));
    const pools = new PublishedPools({ configBase, clock, log });
    loops.push(createSpareNodeLoop({ kube, configBase, pools, clock, log }), createRequeueLoop(context));
    loops.push(createDrainMetricsLoop({ metrics, clock }));
    const counts = new PoolCounts({ ...context, configBase, pools, readTemplateVersion });
    return Promise.all([
      pools.follow(leaderSignal),
      publishWorkloadImages({ configBase, kube, pools, readPullHistory, clock, log }, leaderSignal),
      refreshPools({ ...context, configBase, pools, clusterName: config.ClusterName }, leaderSignal),
      preferWarmGroups({ ...context, pools, counts, clusterName: config.ClusterName }, leaderSignal),
      collectMetrics({ ...context, configBase, counts, metrics }, leaderSignal),
      keepReportsPruned({ ...context, configBase }, leaderSignal),
      keepAddonsApplied({ config, log, signal: leaderSignal }),
      runNodeLoops(loops, kube, log, leaderSignal),
      handleTerminations(leaderSignal),
      serveDrainRequests(
        { configBase, drainer: createApiDrainer(kube, clock, SOLE_TENANCY), clock, log },
        leaderSignal,
      ),
    ]);
  };

  await Promise.all([
    serveJoins(admission, config.api.host),
    serveMetrics({ registry: metrics.registry, port: PORTS.metrics, clock, log }, signal),
    // Not left to the leader, which during an upgrade may be of a release that knows no such taint.
    runNodeLoops([createPinTaintLoop(kube, log)], kube, log, signal),
    whileLeading({ kube, identity, clock, log }, lead, signal),
  ]);
}
