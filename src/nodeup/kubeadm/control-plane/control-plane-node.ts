import type { EC2Client } from '@aws-sdk/client-ec2';
import type { ControlPlaneConfig } from '../../../api/formats/control-plane-config.js';
import type { KubeadmNodeConfig } from '../../../api/formats/node-config.js';
import type { S3Folder } from '../../../clients/aws/s3-folder.js';
import type { Clock } from '../../../clients/clock.js';
import type { Log } from '../../../clients/journal.js';
import type { Kube } from '../../../kube/client.js';
import type { NodeInstance } from '../../../kube/registration.js';
import type { Host } from '../../host.js';
import type { EtcdClient } from './etcd-client.js';
import type { EtcdStore } from './etcd-store.js';

/** This instance as a control-plane node, with its settings and clients. */
export interface ControlPlaneNode {
  config: KubeadmNodeConfig;
  settings: ControlPlaneConfig;
  /** The etcd member's name. It is the instance group's name, and so outlives the instance. */
  name: string;
  instance: NodeInstance & { address: string };
  host: Host;
  /** This node's own API server. */
  kube: Kube;
  ec2: EC2Client;
  configBase: S3Folder;
  store: EtcdStore;
  readAuthorities: () => Promise<string | undefined>;
  connectEtcd: (address: string) => EtcdClient;
  clock: Clock;
  log: Log;
  signal: AbortSignal;
}
