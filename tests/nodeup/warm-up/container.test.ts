import { existsSync } from 'node:fs';
import { mkdir, stat, symlink } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { Host } from '../../../src/nodeup/host.js';
import { warmUpContainer } from '../../../src/nodeup/warm-up/container.js';
import { prepareMounts } from '../../../src/nodeup/warm-up/mounts.js';
import { buildWarmUpSpec } from '../../../src/nodeup/warm-up/spec.js';
import { CONFIG, temporaryFolder, untilTestEnds } from '../fakes.js';

const BASE = {
  process: { args: ['entry', 'default'], env: ['PATH=/bin', 'A=image'], noNewPrivileges: true, rlimits: [{}] },
  mounts: [{ destination: '/dev/shm', options: ['nosuid', 'size=65536k'] }],
  linux: { seccomp: {} },
};
const build = (warmUp, hasGpus = false) => buildWarmUpSpec(BASE, { warmUp, mounts: [], hasGpus });

test("the spec keeps ctr's confinement, and takes the command and the variables as they are", () => {
  expect(build({ command: ['a b', '$(A)'], environment: { A: 'x=1,\n2' } })).toEqual({
    hostname: 'warm-up',
    process: { args: ['a b', '$(A)'], env: ['PATH=/bin', 'A=x=1,\n2'], noNewPrivileges: true, oomScoreAdj: 1000 },
    mounts: [{ destination: '/dev/shm', options: ['nosuid'] }],
    linux: BASE.linux,
  });
});

test("without a command it runs the image's, and it has every GPU unless it says otherwise", () => {
  expect(build({}, true).process).toMatchObject({
    args: BASE.process.args,
    env: [...BASE.process.env, 'NVIDIA_VISIBLE_DEVICES=all'],
  });
  const { env } = build({ environment: { NVIDIA_VISIBLE_DEVICES: '0' } }, true).process;
  expect(env).toEqual([...BASE.process.env, 'NVIDIA_VISIBLE_DEVICES=0']);
});

async function mount(hostPaths, user = { uid: 0, gid: 0 }) {
  const root = await temporaryFolder();
  await mkdir(`${root}/models/.chat.kwarm/views/1/shards`, { recursive: true });
  await symlink('.chat.kwarm/views/1', `${root}/models/chat`);
  await symlink('..', `${root}/models/up`);
  const storeFolders = [`${root}/models/.chat.kwarm`, `${root}/.gone.kwarm`];
  const mounts = await prepareMounts({ host: new Host(undefined, root), hostPaths, storeFolders, user }).then(
    (all) => all.map(({ source, destination, options }) => [source.slice(root.length), destination, options.at(-1)]),
    String,
  );
  return { root, mounts };
}

test.for([
  ['/models/chat', [['/models/.chat.kwarm/views/1', '/models/chat', 'ro']]],
  ['/models/chat/shards', [['/models/.chat.kwarm/views/1/shards', '/models/chat/shards', 'ro']]],
  [
    '/models',
    [
      ['/models', '/models', 'rw'],
      ['/models/.chat.kwarm', '/models/.chat.kwarm', 'ro'],
    ],
  ],
  ['/models/chat/out', expect.stringContaining('read-only')],
])('through %s, no version of an artifact can be written to', async ([path, expected]) => {
  expect((await mount([path])).mounts).toEqual(expected);
});

test("a missing folder is made for the image's user, whatever its name, and outer folders come first", async () => {
  const user = { uid: process.getuid() || 1234, gid: process.getgid() || 5678 };
  const { root, mounts } = await mount(['/cache/a,b:c', '/cache'], user);
  expect(mounts.map(([, destination]) => destination)).toEqual(['/cache', '/cache/a,b:c']);
  expect(await stat(`${root}/cache/a,b:c`)).toMatchObject(user);
});

test('a folder behind a link is refused, and is not made', async () => {
  const { root, mounts } = await mount(['/models/up/made']);
  expect(mounts).toContain('/models/up/made leads through a link');
  expect(existsSync(`${root}/made`)).toBe(false);
});

test("a link in the place of an artifact's store opens no other folder", async () => {
  const root = await temporaryFolder();
  for (const folder of ['secrets', 'models']) await mkdir(`${root}/${folder}`);
  for (const name of ['chat', '.chat.kwarm']) await symlink('../secrets', `${root}/models/${name}`);
  const inputs = { hostPaths: ['/models/chat'], storeFolders: [`${root}/models/.chat.kwarm`], user: { uid: 0 } };
  await expect(prepareMounts({ host: new Host(undefined, root), ...inputs })).rejects.toThrow('replaced by a link');
});

test.for([
  ['pod', []],
  ['kwarm-warm-up-template', ['containers delete kwarm-warm-up-template']],
  [
    'kwarm-warm-up\nkwarm-warm-up-template\npod',
    [
      'tasks delete --force kwarm-warm-up',
      'containers delete kwarm-warm-up',
      'containers delete kwarm-warm-up-template',
    ],
  ],
])('of the containers %j, only its own are removed, with or without a task', async ([listed, expected]) => {
  const commands = [];
  const host = new Host(async (_, args) => {
    if (args.includes('list')) return listed;
    commands.push(args.slice(4).join(' '));
    if (args.includes('tasks')) throw new Error('no running task found');
  });
  await warmUpContainer({ config: CONFIG, host, signal: untilTestEnds() }).remove();
  expect(commands).toEqual(expected);
});
