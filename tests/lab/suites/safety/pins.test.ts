import { expect, test } from 'vitest';
import { Cluster } from '../../cluster.js';
import { workloadImage } from '../../content/images.js';
import { ubuntuImage } from '../../ec2/images.js';
import { labForSuite } from '../../suite.js';

const lab = await labForSuite({ boots: () => false });
const cluster = new Cluster(lab, 'pins.lab.test');
for (const group of Object.values(cluster.groups)) delete group.image;

let day = 10;
/** Canonical publishes an image. */
function publish(architecture = 'amd64') {
  const image = ubuntuImage('noble', architecture, `202601${day++}`);
  lab.cloud.images.push(image);
  return image.ImageId;
}

async function readImage(group = 'nodes') {
  const request = { LaunchTemplateName: cluster.groupName(group), Versions: ['$Latest'] };
  const [version] = (await lab.aws.ec2.describeLaunchTemplateVersions(request)).LaunchTemplateVersions;
  return version.LaunchTemplateData.ImageId;
}

const json = async (...args) => JSON.parse((await cluster.kwarm([...args, '-o', 'json'])).stdout);
const latestRevision = async () => (await json('get', 'revisions')).at(-1);
const rollBack = (...flags) => cluster.kwarm(['rollback', 'cluster', '--yes', ...flags], { reject: false });

let first;

test('the default image is resolved by the first plan, and a later one changes nothing', async () => {
  first = publish();
  await cluster.store();
  await cluster.plan();
  publish();
  await cluster.update();
  expect(await readImage()).toBe(first);
});

test('a group that is added later shares the pin, and one of another architecture gets its own', async () => {
  const arm = publish('arm64');
  cluster.groups.more = { ...cluster.groups.nodes };
  cluster.groups.arm = { ...cluster.groups.nodes, machineType: 't4g.medium' };
  await cluster.apply();
  expect({ more: await readImage('more'), arm: await readImage('arm') }).toEqual({ more: first, arm });
});

test('`upgrade cluster` stores the newest for the next update, and a rollback takes back only that', async () => {
  const newest = publish();
  expect(await json('upgrade', 'cluster')).toContainEqual(
    expect.objectContaining({ groups: ['control-plane', 'more', 'nodes'], pinned: first, newest }),
  );
  expect(await cluster.plan()).toEqual([]);

  await cluster.kwarm(['upgrade', 'cluster', '--yes']);
  expect(await readImage()).toBe(first);
  await cluster.update();
  expect(await readImage()).toBe(newest);
  expect(await latestRevision()).toMatchObject({
    revision: 3,
    changed: [expect.stringMatching(/^MachineImage\/ssm:/)],
  });

  expect(await rollBack()).toMatchObject({ exitCode: 0 });
  expect({ nodes: await readImage(), more: await readImage('more') }).toEqual({ nodes: first, more: first });
  expect(await cluster.plan()).toEqual([]);
});

test('a deprecated pin is a notice, and a deregistered one a refusal that names the way out', async () => {
  const image = lab.cloud.images.find(({ ImageId }) => ImageId === first);
  image.DeprecationTime = '2020-01-01T00:00:00.000Z';
  expect(await json('update', 'cluster')).toMatchObject({
    changes: [],
    notices: expect.arrayContaining([expect.stringContaining(`${first} is deprecated`)]),
  });

  lab.cloud.images.splice(lab.cloud.images.indexOf(image), 1);
  await expect(cluster.update()).rejects.toThrow('kwarm upgrade cluster --yes');
  await cluster.kwarm(['upgrade', 'cluster', '--yes']);
  await cluster.update();
  expect(await rollBack()).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('--skip-checks') });
});

test('a moved tag records a revision, and a rollback restores its digest for good', async () => {
  const pinnedDigest = async () => Object.values((await latestRevision()).digests);
  cluster.groups.nodes.warmPool = { pinDigests: true, additionalImages: ['example.com/app:1'] };
  await cluster.apply();
  const good = await pinnedDigest();
  const { download } = cluster.assets.images.find(({ canonical }) => canonical === 'example.com/app:1');
  const bad = await lab.push(download, await workloadImage({ seed: 'bad' }));
  await cluster.update();
  expect(await pinnedDigest()).toEqual([bad]);

  const { exitCode, stdout, stderr } = await rollBack('-o', 'json');
  expect(exitCode, stderr).toBe(0);
  expect(JSON.parse(stdout).changes.find(({ kind }) => kind === 'ManagedFile').fields.Contents).toContain(good[0]);
  expect(await cluster.plan()).toEqual([]);
});
