import { ElasticLoadBalancing } from '@aws-sdk/client-elastic-load-balancing';
import { Cluster } from '../../cluster.js';
import { inventory } from '../../inventory.js';

export const BUCKET = 'kwarm-state';

/** A stored cluster with a NAT gateway, a pool and a hook, so that it has most kinds of resource. */
export async function storedCluster(lab, name) {
  const cluster = new Cluster(lab, name);
  cluster.spec.subnets.push({ name: 'private', zone: 'us-east-1a', type: 'Private', cidr: '172.20.32.0/19' });
  Object.assign(cluster.groups.nodes, { subnets: ['private'], warmPool: { minSize: 1, enableLifecycleHook: true } });
  await cluster.store();
  return cluster;
}

export function classicClient(lab) {
  return new ElasticLoadBalancing({ region: lab.cloud.region });
}

/** `inventory`, with what only Kubernetes makes. */
export async function wholeAccount(lab) {
  await lab.aws.s3.createBucket({ Bucket: BUCKET });
  const { LoadBalancerDescriptions } = await classicClient(lab).describeLoadBalancers({});
  const { Snapshots } = await lab.aws.ec2.describeSnapshots({ OwnerIds: ['self'] });
  return {
    ...(await inventory(lab)),
    ClassicBalancers: LoadBalancerDescriptions.map(({ LoadBalancerName }) => LoadBalancerName),
    Snapshots: Snapshots.map(({ SnapshotId }) => SnapshotId),
  };
}

export async function readRecord(lab, cluster) {
  const { Body } = await lab.aws.s3.getObject({ Bucket: BUCKET, Key: `${cluster.name}/kwarm.json` });
  return JSON.parse(await Body.transformToString());
}

export async function listKeys(lab, cluster, Bucket = BUCKET) {
  const { Contents = [] } = await lab.aws.s3.listObjectsV2({ Bucket, Prefix: `${cluster.name}/` });
  return Contents.map(({ Key }) => Key.slice(cluster.name.length + 1));
}

export function isWrite({ action }) {
  return !/^(Describe|Get|List|Head)/.test(action);
}

/** The same for every try at one write, from any run. The cluster's record and its copy change in steps. */
export function identifyCall({ service, action, params, request }) {
  const step = /\/(kwarm|copy)\.json$/.test(params.Key) ? request.body.toString() : '';
  return `${service}:${action} ${JSON.stringify({ ...params, ClientToken: undefined })} ${step}`;
}
