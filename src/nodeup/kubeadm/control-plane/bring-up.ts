import { EC2Client } from '@aws-sdk/client-ec2';
import type { KubeadmNodeConfig } from '../../../api/formats/node-config.js';
import { AUTHORITIES_KEY } from '../../../api/names.js';
import { checkedClient } from '../../../clients/aws/checked-client.js';
import { awsConfig } from '../../../clients/aws/config.js';
import { S3Folder } from '../../../clients/aws/s3-folder.js';
import { s3Client } from '../../../clients/aws/s3.js';
import { MINUTE, SECOND } from '../../../clients/clock.js';
import { repeat } from '../../../clients/repeat.js';
import { kubeClient } from '../../../kube/client.js';
import { readKubeconfigAccess } from '../../../kube/local-access.js';
import { isMountPoint } from '../../block-device.js';
import type { AgentContext } from '../../context.js';
import { readRequired } from '../../metadata.js';
import { PermanentError, retryForever } from '../../retry.js';
import { installController } from './controller.js';
import { EncryptionFollower } from './encryption.js';
import { etcdClient } from './etcd-client.js';
import { EtcdStore } from './etcd-store.js';
import { createFilesystemResizer, mountVolume } from './filesystem.js';
import type { ControlPlaneNode } from './control-plane-node.js';
import { configurePodNetwork } from './own-node.js';
import { OWN_KUBECONFIG, VOLUME } from './paths.js';
import { Peers } from './peers.js';
import { ControlPlaneReconciler } from './reconciler.js';
import { snapshotIfRequested, createSnapshotScheduler } from './snapshots.js';
import { attachVolume } from './volume.js';

const POLL = 5 * SECOND;

/**
 * Runs on every control-plane node at every boot. It resolves once this node serves the API and runs the controller,
 * and never gives up before that. Background tasks run until the signal aborts.
 */
export async function bringUpControlPlane(
  context: AgentContext<KubeadmNodeConfig>,
  signal: AbortSignal,
): Promise<void> {
  const node = await assemble(context, signal);
  const peers = new Peers(node);
  const [, , configPath] = context.command;
  const { url } = node.settings.controller;
  await Promise.all([
    retryForever(node, 'pull the control-plane images', context.pullImages),
    retryForever(node, `install ${url}`, () => installController(node, context.download, configPath)),
    retryForever(node, 'mount the etcd volume', async () => {
      if (!(await isMountPoint(node.host, VOLUME, signal))) await mountVolume(node, await attachVolume(node));
    }),
  ]);
  await retryForever(node, 'find the other members', () => peers.refresh());
  const every = (pause: number, task: string, work: () => Promise<void>) => void repeat(node, task, work, () => pause);
  every(POLL, 'find the other members', () => peers.refresh());
  every(POLL, 'check for an etcd snapshot request', () => snapshotIfRequested(node));
  every(MINUTE, 'grow the filesystem', createFilesystemResizer(node));

  await new Promise<void>((resolve) => {
    const encryption = node.settings.encryptsData && new EncryptionFollower(node);
    const reconciler = new ControlPlaneReconciler(node, peers, encryption, resolve);
    const whileServing = (work: () => Promise<void>) => async () => (reconciler.isServing ? work() : undefined);
    const takeSnapshot = whileServing(createSnapshotScheduler(node));
    const ensureNode = whileServing(async () => {
      await reconciler.ensureNode();
      // A Node that is made again, as after a restore, may have another pod range.
      await configurePodNetwork(node);
    });
    every(POLL, 'take an etcd snapshot', takeSnapshot);
    every(MINUTE, 'reconcile the Node', ensureNode);
    if (encryption) {
      const rewrite = whileServing(() => encryption.rewriteIfDue());
      // Each try goes through every object.
      void repeat(node, 'rewrite the encrypted objects', rewrite, (failures) => POLL * 2 ** Math.min(failures, 7));
    }
    const pause = () => (reconciler.isServing ? POLL : SECOND);
    void repeat(node, 'run the control plane', () => reconciler.step(), pause).then(resolve);
  });
  signal.throwIfAborted();
  await retryForever(node, 'configure the pod network', () => configurePodNetwork(node));
}

async function assemble(context: AgentContext<KubeadmNodeConfig>, signal: AbortSignal): Promise<ControlPlaneNode> {
  const { config, host, metadata, clock, log } = context;
  if (!config.controlPlane) throw new PermanentError('The node config has no controlPlane section');
  const read = (path: string) =>
    retryForever({ clock, log, signal }, `read ${path}`, () => readRequired(metadata, path, signal));
  const s3 = s3Client(config.region);
  const configBase = new S3Folder(s3, config.configBase);
  return {
    config,
    settings: config.controlPlane,
    name: config.instanceGroup,
    instance: {
      id: await read('instance-id'),
      address: await read('local-ipv4'),
      zone: await read('placement/availability-zone'),
      type: await read('instance-type'),
    },
    host,
    kube: kubeClient(() => readKubeconfigAccess(host.path(OWN_KUBECONFIG))),
    ec2: checkedClient('ec2', new EC2Client(awsConfig(config.region))),
    configBase,
    store: new EtcdStore(s3, config.configBase),
    readAuthorities: async () => (await configBase.read(AUTHORITIES_KEY))?.text,
    connectEtcd: (address) => etcdClient(address, host, signal),
    clock,
    log,
    signal,
  };
}
