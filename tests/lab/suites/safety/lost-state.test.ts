import { cp, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { inventory } from '../../inventory.js';
import { labForSuite } from '../../suite.js';
import { until } from '../../until.js';
import { RunningCluster } from '../cluster/running-cluster.js';

const lab = await labForSuite({ pageLimit: 100 });
const [FOLDER, OTHER] = ['state', 'other-state'].map((name) => join(process.env.HOME, name));
const NAME = 'lost.lab.test';
const through = (state, args, options) => lab.kwarm([...args, '--name', NAME, '--state', state], options);
const readError = async (state, ...args) => (await through(state, args, { reject: false })).stderr;

/** With its state in a folder, and so in a bucket whose name the user never saw. */
class FolderCluster extends RunningCluster {
  kwarm(args, options) {
    return through(FOLDER, args, options);
  }
}

const cluster = new FolderCluster(lab, NAME);
let before;
let from;

test('after the state folder is deleted, the refusal names the command that rebuilds it, and the plan is empty', async () => {
  Object.assign(cluster.groups.nodes, { minSize: 1, maxSize: 2 });
  await cluster.store();
  before = await inventory(lab);
  await cluster.update();
  const { id } = JSON.parse(await readFile(join(FOLDER, NAME, 'kwarm.json'), 'utf8'));
  from = `s3://kwarm-${id}/${NAME}`;
  const revisions = (await cluster.kwarm(['get', 'revisions', '-o', 'json'])).stdout;
  await rm(FOLDER, { recursive: true });
  expect(await readError(FOLDER, 'update', 'cluster')).toContain('kwarm restore state --from');

  // As a CI job would go on.
  await cluster.kwarm(['create', '-f', join(process.env.HOME, `${NAME}.yaml`)]);
  const refusal = await readError(FOLDER, 'update', 'cluster', '--yes');
  expect(refusal).toContain(`\`kwarm restore state --from ${from} --state ${FOLDER} --yes\``);
  await cluster.kwarm(['restore', 'state', '--from', from, '--yes']);
  expect(await cluster.plan()).toEqual([]);
  expect((await cluster.kwarm(['get', 'revisions', '-o', 'json'])).stdout).toBe(revisions);
  await cluster.exportKubeconfig();
  await cluster.validate();
});

test('the cluster rolls, while a second store is first locked out and then behind', async () => {
  await through(OTHER, ['restore', 'state', '--region', lab.cloud.region, '--yes']);
  const old = await lab.launched(cluster.groupName());
  const roll = cluster.kwarm(['rolling-update', 'cluster', '--force', '--instance-group=nodes', '--yes']);
  await Promise.race([roll, until('the new worker', () => lab.instances(cluster.groupName())[1])]);
  expect(await readError(OTHER, 'update', 'cluster', '--yes')).toMatch(/is locked by .*kwarm rolling-update cluster/);
  await roll;
  expect(old.lifecycleStates.join()).toContain('Terminating');
  await cluster.validate();

  for (const command of [
    ['update', 'cluster'],
    ['delete', 'cluster', '--yes'],
  ])
    expect(await readError(OTHER, ...command)).toContain(`is behind`);
});

test('it is deleted through a rebuilt store, and one that missed that does not bring it back', async () => {
  await rm(OTHER, { recursive: true });
  await cp(FOLDER, OTHER, { recursive: true });
  await rm(FOLDER, { recursive: true });
  await cluster.kwarm(['restore', 'state', '--from', from, '--yes']);
  await cluster.delete();
  expect(await inventory(lab)).toEqual(before);

  expect(await readError(OTHER, 'update', 'cluster', '--yes')).toContain(`Cluster ${NAME} has been deleted`);
  await through(OTHER, ['delete', 'cluster', '--yes']);
  expect(await readError(OTHER, 'update', 'cluster')).toContain('There is no cluster');
  expect(await inventory(lab)).toEqual(before);
});
