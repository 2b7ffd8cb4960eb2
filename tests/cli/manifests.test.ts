import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { group, manifests } from '../manifests.js';
import { cli } from './kwarm.js';

async function withCluster() {
  const session = cli();
  expect((await session.kwarm(`create -f ${session.file(manifests())}`)).exitCode).toBe(0);
  const groups = async () =>
    Object.fromEntries(
      JSON.parse((await session.kwarm('get ig -o json')).stdout).map(({ metadata, spec }) => [metadata.name, spec]),
    );
  return { ...session, groups };
}

test('what create cluster prints follows its flags, plans, and is not stored', async () => {
  const { kwarm } = cli();
  const flags =
    '--zones us-east-1a,us-east-1b --master-count 3 --node-count 3 --node-size m7g.large --topology private';
  const { stdout: input } = await kwarm(`create cluster c.example.com ${flags} --dry-run -o yaml`);
  const [, ...groups] = parseAllDocuments(input).map((document) => document.toJS());
  expect(groups.map(({ metadata, spec }) => `${metadata.name} ${spec.minSize} ${/a\w+64/.exec(spec.image)}`)).toEqual([
    'control-plane-us-east-1a-1 1 amd64',
    'control-plane-us-east-1b-1 1 amd64',
    'control-plane-us-east-1a-2 1 amd64',
    'nodes-us-east-1a 2 arm64',
    'nodes-us-east-1b 1 arm64',
  ]);
  expect((await kwarm('preview -f -', { input })).stdout).toContain('NatGateway/us-east-1b.c.example.com');
  expect((await kwarm('get clusters -o json')).stdout).toBe('[]');
});

test('what get all prints goes back in unchanged, and create refuses it', async () => {
  const { kwarm } = await withCluster();
  const { stdout: input } = await kwarm('get all -o yaml');
  expect((await kwarm('replace -f -', { input })).stdout).toMatch(/^(Unchanged \S+\n?){3}$/);
  expect((await kwarm('create -f -', { input })).stderr).toContain('exists already');
});

test('replace stores all or nothing, and creates only with --force', async () => {
  const { kwarm, file, groups } = await withCluster();
  const command = `replace --name test.example.com -f ${file([group({ maxSize: 9 }), group({}, 'extra')])}`;
  expect((await kwarm(command)).stderr).toContain('add --force');
  expect((await groups()).nodes.maxSize).toBe(3);
  await kwarm(`${command} --force`);
  expect(await groups()).toMatchObject({ nodes: { maxSize: 9 }, extra: {} });
});

test('a group is created, set and deleted, and the only control-plane group is kept', async () => {
  const { kwarm, groups } = await withCluster();
  await kwarm('create ig gpu --set spec.warmPool.minSize=1');
  await kwarm(['edit', 'ig', 'gpu', '--set', 'spec.nodeLabels["a.io/b"]=c', '--unset', 'spec.image']);
  await kwarm('delete ig nodes');
  const before = await groups();
  expect(before).toMatchObject({ nodes: {}, gpu: { warmPool: { minSize: 1 }, nodeLabels: { 'a.io/b': 'c' } } });
  expect(before.gpu).not.toHaveProperty('image');
  expect((await kwarm('delete ig control --yes')).exitCode).toBe(1);
  await kwarm('delete ig nodes --yes');
  expect(Object.keys(await groups())).toEqual(['control', 'gpu']);
});

test("an editor's result is stored, and an invalid one is kept in a file", async () => {
  const { kwarm, file, groups } = await withCluster();
  const script = file(`const fs = require('fs'), [text, path] = process.argv.slice(2);
    fs.writeFileSync(path, fs.readFileSync(path, 'utf8').replace(/maxSize: .*/, 'maxSize: ' + text));`);
  const edit = (text) => kwarm('edit ig nodes', { env: { KUBE_EDITOR: `"${process.execPath}" ${script} ${text}` } });
  await edit('7');
  const { stderr } = await edit('many');
  expect(readFileSync(/kept in (\S+)\. /.exec(stderr)[1], 'utf8')).toContain('maxSize: many');
  expect((await groups()).nodes.maxSize).toBe(7);
});

test('a cluster that was never applied is deleted without AWS, but only by name', async () => {
  const { kwarm } = await withCluster();
  expect((await kwarm('delete cluster --yes')).stderr).toContain('Name the cluster');
  expect((await kwarm('delete cluster --yes', { env: { KWARM_CLUSTER_NAME: 'test.example.com' } })).exitCode).toBe(0);
  expect((await kwarm('get clusters -o json')).stdout).toBe('[]');
});

test('with -o json, what create stores is all that it prints', async () => {
  const { kwarm, groups } = await withCluster();
  const { stdout, stderr } = await kwarm('create ig gpu --role Node --unset spec.image -o json');
  expect(JSON.parse(stdout).spec).toEqual((await groups()).gpu);
  expect(stderr).toContain('Created InstanceGroup/gpu');
});

test.each([
  ['create ig gpu -f gpu.yaml', 'create instancegroup takes no -f'],
  ['create clustr', 'create has no command "clustr"; did you mean "cluster"?'],
  ['get nonsense', 'get has no command or cluster "nonsense"; use one of all, assets, clusters, cost,'],
  ['get instnaces -o json', 'did you mean "instances"?'],
  ['get all nonsense', 'There is no cluster nonsense'],
  ['get prod.example.com', 'There is no cluster prod.example.com'],
  ['delete nonsense', 'delete has no command "nonsense"; use one of cluster,'],
  ['create secret nonsense', 'use one of dockerconfig'],
  ['nonsense', 'kwarm has no command "nonsense"; use one of completion, create,'],
  ['create -f a.yaml b.yaml', 'Give each file a -f of its own'],
  ['create ig gpu cpu', 'too many arguments'],
  ['create ig gpu --edit=no', 'Give true or false'],
  ['create ig gpu --role worker', 'Give control-plane, node or bastion'],
  ['rolling-update cluster --instance-group-roles node,worker', 'Give control-plane, node or bastion'],
  ['rolling-update cluster --instance-group= --yes', 'Give one or more'],
  ['update cluster --yes --admin=0', 'Give a lifetime above zero'],
  ['create cluster a.example.com --zones us-east-1a --cloud-labels team', 'Write team as KEY=VALUE'],
])('"%s" is refused', async (command, message) => {
  const { exitCode, stderr } = await cli().kwarm(command);
  expect({ exitCode, stderr }).toEqual({ exitCode: 1, stderr: expect.stringContaining(message) });
});
