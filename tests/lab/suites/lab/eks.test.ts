import { execa } from 'execa';
import { expect, test } from 'vitest';
import { workloadImage } from '../../content/images.js';
import { createAccessEntry, createNodeGroup, createRole } from '../../eks/node-group.js';
import { labForSuite } from '../../suite.js';
import { refusal } from './account.js';

const SOON = { timeout: 45_000, interval: 500 };

// The lab's EKS, with plain nodes and no kwarm.
const lab = await labForSuite();
const { eks, ec2 } = lab.aws;
const cluster = await lab.startEks('plain');
const clusterName = cluster.name;
const kubectl = async (...args) => (await execa('kubectl', ['--kubeconfig', cluster.kubeconfig, ...args])).stdout;
const APP = `${lab.registry.host}/app:1`;

test('access entries are paged and tagged, and refused where EKS refuses them', async () => {
  const roles = await Promise.all(['a', 'b', 'c'].map((name) => createRole(lab, name, [])));
  const node = { clusterName, principalArn: roles[0].Arn, type: 'EC2_LINUX' };
  const invalid = refusal('InvalidParameterException');
  await expect(eks.createAccessEntry({ ...node, principalArn: `${node.principalArn}2` })).rejects.toMatchObject(
    invalid,
  );
  await expect(eks.createAccessEntry({ ...node, kubernetesGroups: ['a'] })).rejects.toMatchObject(invalid);
  for (const { Arn } of roles) await createAccessEntry(lab, { ...node, principalArn: Arn, tags: { a: '1', b: '1' } });
  await expect(eks.createAccessEntry(node)).rejects.toMatchObject(refusal('ResourceInUseException'));

  const resourceArn = (await eks.describeAccessEntry(node)).accessEntry.accessEntryArn;
  await eks.tagResource({ resourceArn, tags: { c: '2' } });
  await eks.untagResource({ resourceArn, tagKeys: ['a', 'b'] });
  expect((await eks.describeAccessEntry(node)).accessEntry.tags).toEqual({ c: '2' });
  const first = await eks.listAccessEntries({ clusterName });
  const second = await eks.listAccessEntries({ clusterName, nextToken: first.nextToken });
  expect([first, second].map(({ accessEntries }) => accessEntries.length)).toEqual([3, 1]);

  await eks.deleteAccessEntry(node);
  await expect(eks.deleteAccessEntry(node)).rejects.toMatchObject(refusal('ResourceNotFoundException'));
  await expect(eks.describeCluster({ name: 'other' })).rejects.toMatchObject(refusal('ResourceNotFoundException'));
});

test('plain nodes join under their private DNS names, and their pods reach each other through a Service', async ({
  onTestFailed,
}) => {
  onTestFailed(async () => console.error(await kubectl('get', 'nodes,pods,events', '--all-namespaces', '-o', 'wide')));
  const { GroupId } = await ec2.createSecurityGroup({ VpcId: cluster.vpcId, GroupName: 'other', Description: 'other' });
  await Promise.all([
    lab.push(APP, await workloadImage({ seed: 'app' })),
    createNodeGroup(lab, cluster, 'nodes', { MinSize: 2, MaxSize: 2 }),
    createNodeGroup(lab, cluster, 'outside', { MinSize: 1, securityGroup: GroupId }),
  ]);
  const nodes = [await lab.launched('nodes', 0), await lab.launched('nodes', 1)];
  for (const [index, name] of ['server', 'client'].entries()) {
    const overrides = JSON.stringify({ spec: { nodeSelector: { 'kubernetes.io/hostname': nodes[index].dnsName } } });
    await expect.poll(() => kubectl('run', name, '--image', APP, '--overrides', overrides), SOON).toContain('created');
  }
  await kubectl('expose', 'pod', 'server', '--port=8080');
  const url = `${await kubectl('get', 'service', 'server', '-o', 'jsonpath={.spec.clusterIP}')}:8080`;
  await expect.poll(() => kubectl('exec', 'client', '--', 'timeout', '2', 'wget', '-qO-', url), SOON).toBe('server');
  expect(await nodes[0].run('ctr -n k8s.io images list name==localhost/kubernetes/pause:latest')).toContain(
    'pinned=pinned',
  );
});

test('an instance without the cluster security group does not reach the API', async () => {
  const connect = `curl -s --max-time 2 --cacert /etc/kubernetes/pki/ca.crt https://${cluster.host}/version >/dev/null || echo $?`;
  const [inside, outside] = await Promise.all(
    ['nodes', 'outside'].map(async (group) => (await lab.launched(group)).run(connect)),
  );
  // 28 is a time-out.
  expect({ inside, outside }).toEqual({ inside: '', outside: '28' });
});

test('every boot writes the configuration afresh, and lays nodeadm.d over the user data', async () => {
  const [node] = lab.instances('nodes');
  const spec = { kubelet: { flags: ['--node-labels=from=folder'] } };
  const input = JSON.stringify({ apiVersion: 'node.eks.aws/v1alpha1', kind: 'NodeConfig', spec });
  await node.run('cat >/etc/eks/nodeadm.d/own.json; echo broken >/etc/containerd/config.toml', { input });
  await node.reboot();
  await expect.poll(() => node.run('test -f /run/nodeadm/init && pgrep -a kubelet'), SOON).toContain('from=folder');
});

test("a terminated instance's Node is deleted", async () => {
  const [, node] = lab.instances('nodes');
  await ec2.terminateInstances({ InstanceIds: [node.id] });
  await expect.poll(() => kubectl('get', 'nodes', '-o', 'name'), SOON).not.toContain(node.dnsName);
});
