import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import * as interrupts from '../../src/cli/interrupt.js';
import { buildProgram } from '../../src/cli/program/program.js';
import * as access from '../../src/operations/access/export-kubeconfig.js';
import * as copying from '../../src/operations/assets/copy.js';
import * as deletion from '../../src/operations/delete/delete.js';
import * as lock from '../../src/operations/lock.js';
import * as revisions from '../../src/operations/manifests/revisions.js';
import * as restore from '../../src/operations/etcd/restore.js';
import * as roll from '../../src/operations/roll/roll.js';
import * as update from '../../src/operations/update/update.js';
import { group, manifests } from '../manifests.js';
import { publicKey } from '../ssh-keys.js';
import { cli } from './kwarm.js';

const NAME = '--name test.example.com';
const lastLine = ({ stderr }) => stderr.split('\n').at(-1);

test('each command that changes the state store ends with the next one', async () => {
  const { kwarm, file } = cli();
  const auths = { 'registry.test': { username: 'me', password: 'hunter2' } };
  for (const command of [
    `create -f ${file(manifests())}`,
    `replace -f ${file([group({ maxSize: 9 })])} ${NAME}`,
    'create ig gpu',
    'edit ig gpu --set maxSize=4',
    'edit cluster --set cloudLabels.team=a',
    'delete ig gpu --yes',
    `create sshpublickey -i ${file(publicKey('a'))}`,
    'delete sshpublickey',
    `create secret dockerconfig -f ${file(JSON.stringify({ auths }))}`,
    'delete secret dockerconfig',
    'create cluster other.example.com --zones us-east-1a',
  ]) {
    expect(lastLine(await kwarm(command)), command).toMatch(
      /: kwarm update cluster( --yes)? --name \w+\.example\.com$/,
    );
  }
}, 120_000);

test('a dry run is confirmed with all its flags, quoted for the shell, and a kept edit goes to the same store', async () => {
  const { kwarm, file, home } = cli();
  const state = ['--state', join(home, 'my $tate')];
  const quoted = `--state '${state[1]}'`;
  await kwarm(['create', '-f', file(manifests()), ...state]);
  expect(lastLine(await kwarm(['delete', 'ig', 'nodes', '--verbose', ...state]))).toBe(
    `To remove: kwarm delete ig nodes --verbose ${quoted} ${NAME} --yes`,
  );
  const { stderr } = await kwarm(['edit', 'ig', 'nodes', ...state], { env: { KUBE_EDITOR: 'echo faulty >' } });
  expect(stderr).toContain(`manifest.yaml ${NAME} ${quoted}\n`);
});

afterEach(() => vi.restoreAllMocks());

/** Runs a command in this process, over operations that each find one thing to do. */
async function readLastLine(command) {
  const changes = [{ action: 'update', kind: 'LaunchTemplate', name: 'nodes', fields: {}, before: {} }];
  const pending = {
    cluster: 'c',
    changes,
    notices: [],
    changedManifests: [],
    impact: [],
    groups: [{ makesStale: true }],
    apply: async () => undefined,
  };
  const snapshot = { name: 's', taken: new Date(0) };
  vi.spyOn(interrupts, 'createInterruptSignal').mockReturnValue(new AbortController().signal);
  vi.spyOn(lock, 'withLock').mockImplementation((options, _command, work) => work({ ...options, lock: {} }));
  vi.spyOn(update, 'planUpdate').mockResolvedValue(pending);
  vi.spyOn(update, 'applyUpdate').mockResolvedValue(pending);
  vi.spyOn(deletion, 'planDeletion').mockResolvedValue(pending);
  vi.spyOn(revisions, 'readRollbackManifests').mockResolvedValue({ revision: 2, manifests: [], notices: [] });
  vi.spyOn(roll, 'planRoll').mockResolvedValue({ ...pending, instances: [{ id: 'i-1' }] });
  vi.spyOn(restore, 'planRestore').mockResolvedValue({
    ...pending,
    snapshots: [],
    chosen: snapshot,
    members: [],
    notices: [],
  });
  vi.spyOn(copying, 'copyAssets').mockResolvedValue({ images: [], files: [] });
  vi.spyOn(access, 'exportKubeconfig').mockImplementation(async ({ adminLifetime }) => ({
    cluster: 'c',
    hasUser: adminLifetime !== undefined,
    adminUntil: adminLifetime && new Date(0),
  }));
  vi.spyOn(process, 'argv', 'get').mockReturnValue(['node', 'kwarm', ...command.split(' ')]);
  vi.spyOn(process.stdout, 'write').mockImplementation((_text, onWritten) => (onWritten?.(), true));
  const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  await buildProgram().parseAsync(process.argv);
  return stderr.mock.calls.at(-1)[0].trimEnd();
}

test.each([
  ['update cluster --admin', 'kwarm update cluster --admin --name c --yes'],
  ['update cluster --yes', 'kwarm rolling-update cluster --name c'],
  ['delete cluster c --delete-data', 'kwarm delete cluster c --delete-data --yes'],
  ['delete cluster c --yes --state s3://b', 'kwarm get clusters --state s3://b'],
  ['rolling-update cluster --instance-group a', 'kwarm rolling-update cluster --instance-group a --name c --yes'],
  ['rolling-update cluster --yes --internal', 'kwarm validate cluster --internal --name c'],
  ['delete instance i-1 --cloudonly', 'kwarm delete instance i-1 --cloudonly --name c --yes'],
  ['delete instance i-1 --yes', 'kwarm validate cluster --name c'],
  ['rollback cluster', 'kwarm rollback cluster --to 2 --name c --yes'],
  ['rollback cluster --yes', 'kwarm rolling-update cluster --name c'],
  ['restore etcd --wait 5m', 'kwarm restore etcd --wait 5m --snapshot s --name c --yes'],
  ['restore etcd --yes', 'kwarm validate cluster --wait 10m --name c'],
  ['get assets --copy -f c.yaml', 'kwarm validate warmpool -f c.yaml'],
  ['export kubeconfig --kubeconfig k', 'kwarm export kubeconfig --admin --kubeconfig k --name c'],
  ['export kubeconfig --admin --kubeconfig k', 'kubectl get nodes --kubeconfig k'],
])('"%s" ends with "%s"', async (command, next) => {
  expect((await readLastLine(command)).split(': ').at(-1)).toBe(next);
});
