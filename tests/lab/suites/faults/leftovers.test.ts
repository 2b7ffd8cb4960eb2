import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Cluster } from '../../cluster.js';
import { labForSuite } from '../../suite.js';
import { listKeys, wholeAccount } from './account.js';
import { claimVolume, exposeIngress, exposeServices, saveEtcd, findSite, SNAPSHOT } from './kubernetes.js';

const lab = await labForSuite({ boots: () => false, pageLimit: 100 });
const { ec2, s3 } = lab.aws;
const NAME = 'shop.lab.test';
const titles = ({ changes }) => changes.map(({ kind, name }) => `${kind}/${name}`);
const parsePlan = async (run) => JSON.parse((await run).stdout);

/** Another cluster of the same name, in a VPC of its own. */
async function namesake() {
  const { VpcId } = (await ec2.createVpc({ CidrBlock: '10.0.0.0/16' })).Vpc;
  const { Subnet } = await ec2.createSubnet({ VpcId, CidrBlock: '10.0.0.0/24', AvailabilityZone: 'us-east-1a' });
  const { GroupId } = await ec2.createSecurityGroup({ VpcId, GroupName: 'theirs', Description: 'Their nodes' });
  const site = { VpcId, SubnetId: Subnet.SubnetId, nodes: GroupId };
  const tags = { [`kubernetes.io/cluster/${NAME}`]: 'owned', KubernetesCluster: NAME };
  await exposeServices(lab, 'theirs', site, tags);
  await claimVolume(lab, tags);
  return site;
}

test("a deletion takes the load balancers that carry the cluster's id, and keeps its data until told otherwise", async () => {
  const theirs = await namesake();
  const before = await wholeAccount(lab);
  const cluster = new Cluster(lab, NAME);
  await cluster.apply();
  const site = await findSite(lab, cluster);
  const own = { [`kubernetes.io/cluster/${site.id}`]: 'owned' };
  // As with a shared VPC, these lie in a network that stays, and are let in at a group of the user's.
  await exposeServices(lab, 'shared', theirs, own);
  const { VolumeId, SnapshotId } = await claimVolume(lab, { 'kwarm/workload-of': site.id });
  await saveEtcd(lab, cluster);
  expect(await cluster.plan()).toEqual([]);

  const plan = await parsePlan(cluster.kwarm(['delete', 'cluster', '-o', 'json']));
  expect(titles(plan).filter((title) => /^(Kubernetes|Workload|Etcd)/.test(title))).toEqual([
    'KubernetesClassicLoadBalancer/shared-classic',
    'KubernetesLoadBalancer/shared-network',
    'KubernetesSecurityGroup/k8s-elb-shared',
    'KubernetesTargetGroup/shared-targets',
  ]);
  expect(plan.notices.filter((line) => line.startsWith('Kept'))).toEqual([
    `Kept: WorkloadVolume/${VolumeId} (7 GiB, of claim shop/orders)`,
    `Kept: WorkloadSnapshot/${SnapshotId} (7 GiB)`,
    `Kept: EtcdSnapshot/${SNAPSHOT} (in s3://kwarm-state/${NAME}/kept/${site.id}/etcd/snapshots/)`,
  ]);

  // Kubernetes runs on after the plan has been made.
  const end = lab.intercept(async ({ action }, proceed) => {
    if (action === 'DeleteAutoScalingGroup' && end()) await exposeServices(lab, 'late', site, own);
    return proceed();
  });
  await cluster.kwarm(['delete', 'cluster', '--yes']);
  const kept = await wholeAccount(lab);
  expect(kept).toEqual({ ...before, Volumes: kept.Volumes, Snapshots: kept.Snapshots, Buckets: kept.Buckets });

  // The name is free again, and the new cluster's deletion leaves the old one's data alone.
  const successor = new Cluster(lab, NAME);
  await successor.apply();
  await saveEtcd(lab, successor);
  await successor.kwarm(['delete', 'cluster', '--delete-data', '--yes']);
  expect(await wholeAccount(lab)).toEqual(kept);

  expect(titles(await parsePlan(cluster.kwarm(['delete', 'cluster', '--delete-data', '--yes', '-o', 'json'])))).toEqual(
    [`EtcdSnapshot/${SNAPSHOT}`, `WorkloadSnapshot/${SnapshotId}`, `WorkloadVolume/${VolumeId}`],
  );
  expect(await wholeAccount(lab)).toEqual(before);
});

test("the cluster's own bucket stays for etcd's snapshots, with nothing but their record in it", async () => {
  const stored = new Cluster(lab, 'bucket.lab.test');
  await stored.store();
  const before = await wholeAccount(lab);
  const state = ['--state', join(process.env.HOME, 'state')];
  const kwarm = (...args) => lab.kwarm([...args, '--name', stored.name, ...state]);
  await kwarm('create', '-f', join(process.env.HOME, `${stored.name}.yaml`));
  await kwarm('update', 'cluster', '--yes');
  const { Name: bucket } = (await s3.listBuckets({})).Buckets.find(({ Name }) => /^kwarm-.{36}$/.test(Name));
  await saveEtcd(lab, stored, bucket);

  await kwarm('delete', 'cluster', '--yes');
  const kept = `kept/${bucket.slice(6)}`;
  expect(await listKeys(lab, stored, bucket)).toEqual([`${kept}.json`, `${kept}/etcd/snapshots/${SNAPSHOT}`]);
  // The way back to them outlives the state store.
  await rm(state[1], { recursive: true });
  await kwarm('restore', 'state', '--from', `s3://${bucket}/${stored.name}`, '--yes');
  await kwarm('delete', 'cluster', '--delete-data', '--yes');
  expect(await wholeAccount(lab)).toEqual(before);
  await expect(kwarm('delete', 'cluster')).rejects.toThrow('There is no cluster');
});

test("the load balancer controller's policy and load balancers go with the cluster, and a namesake's stay", async () => {
  const cluster = new Cluster(lab, 'ingress.lab.test');
  const { VpcId } = (await ec2.createVpc({ CidrBlock: '10.1.0.0/16' })).Vpc;
  const SubnetIds = [];
  for (const [index, AvailabilityZone] of ['us-east-1a', 'us-east-1b'].entries())
    SubnetIds.push(
      (await ec2.createSubnet({ VpcId, CidrBlock: `10.1.${index}.0/24`, AvailabilityZone })).Subnet.SubnetId,
    );
  const { GroupId } = await ec2.createSecurityGroup({ VpcId, GroupName: 'theirs', Description: 'Their nodes' });
  await exposeIngress(lab, 'theirs', { VpcId, SubnetIds, nodes: GroupId }, cluster.name);
  const before = await wholeAccount(lab);

  cluster.spec.subnets.push({ name: 'second', zone: 'us-east-1b', type: 'Public', cidr: '172.20.32.0/19' });
  Object.assign(cluster.spec, { certManager: { enabled: true }, awsLoadBalancerController: { enabled: true } });
  await cluster.apply();
  const site = await findSite(lab, cluster);
  await exposeIngress(lab, 'ours', site, site.id);
  cluster.spec.awsLoadBalancerController.enableWAFv2 = true;
  await cluster.apply();
  const { policies } = await lab.cloud.roles.permissions(`masters.${cluster.name}`);
  expect(JSON.stringify(policies)).toContain('wafv2:AssociateWebACL');
  const forAddon = await cluster.kwarm(['get', 'policy', 'control-plane', '--addon', 'aws-load-balancer-controller']);
  expect(policies).toContainEqual(JSON.parse(forAddon.stdout));

  cluster.spec.awsLoadBalancerController.enabled = false;
  await expect(cluster.apply()).rejects.toThrow('these load balancers need it: k8s-ours.');
  await cluster.delete();
  expect(await wholeAccount(lab)).toEqual(before);
});
