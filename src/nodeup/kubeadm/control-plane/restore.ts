import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, rename, rm } from 'node:fs/promises';
import { errorMessage } from '../../../api/errors.js';
import type { RestoreRequest } from '../../../api/formats/etcd-store.js';
import { parseImage, runtimeName } from '../../../api/values/image-reference.js';
import { ctr } from '../../containerd/ctr.js';
import { retryTask } from '../../retry.js';
import { requireSnapshotKeys } from './encryption.js';
import { readOrigin, writeOrigin } from './etcd-data.js';
import type { ControlPlaneNode } from './control-plane-node.js';
import { CURRENT, VOLUME } from './paths.js';
import { initialCluster, peerUrl } from './peers.js';

const STAGED = `${VOLUME}/staged`;
const KEPT_COPIES = 3;

/**
 * Carries out the latest request, unless this member already has. Gives the request if its data is now in place and
 * the answer is still owed. `stop` is called only once the snapshot has proved sound.
 */
export async function restoreIfRequested(
  node: ControlPlaneNode,
  stop: () => Promise<void>,
): Promise<RestoreRequest | undefined> {
  const { name, host, store, clock, log, signal } = node;
  const request = await store.restoreRequest();
  if (!request || (await store.hasAnswered(request, name))) return undefined;
  if ((await readOrigin(node))?.restore === request.id) return request;

  log.info(`Restoring the etcd snapshot ${request.snapshot}`);
  try {
    await retryTask(() => stage(node, request), {
      task: `unpack ${request.snapshot}`,
      attempts: 3,
      clock,
      log,
      signal,
    });
  } catch (error) {
    signal.throwIfAborted();
    log.error(errorMessage(error));
    await rm(host.path(STAGED), { recursive: true, force: true });
    // The failure is final, or the restore might surprise everyone by succeeding days later.
    await store.answer(request, name, { error: errorMessage(error) });
    return undefined;
  }
  await stop();
  await swapInRestoredData(node);
  return request;
}

async function stage(node: ControlPlaneNode, { id, snapshot, revision }: RestoreRequest): Promise<void> {
  const { settings, name, host, store, signal } = node;
  if (!(await store.snapshots()).some((each) => each.name === snapshot)) throw new Error('there is no such snapshot');
  await rm(host.path(STAGED), { recursive: true, force: true });
  await mkdir(host.path(STAGED), { mode: 0o700 });
  const file = `${STAGED}/snapshot.db`;
  await store.fetchSnapshot(snapshot, host.path(file), signal);
  const status = await runTool(node, ['snapshot', 'status', file, '--write-out=json']);
  const [, snapshotRevision] = /"revision":\s*(\d+)/.exec(status) ?? [];
  if (!snapshotRevision) throw new Error(`it has no revision: ${status}`);
  await runTool(node, [
    ...['snapshot', 'restore', file, `--data-dir=${STAGED}/data`, `--name=${name}`],
    `--initial-cluster=${initialCluster(settings.members)}`,
    `--initial-advertise-peer-urls=${peerUrl(name)}`,
    // A cluster id of its own, so that members which have restored and members which have not refuse each other.
    `--initial-cluster-token=${id}`,
    `--bump-revision=${Math.max(1, revision - Number(snapshotRevision))}`,
    '--mark-compacted',
  ]);
  await rm(host.path(file));
  await requireSnapshotKeys(node, snapshot);
  await writeOrigin(node, { start: 'existing', served: true, restore: id }, STAGED);
}

async function runTool({ config, settings, host, signal }: ControlPlaneNode, args: string[]): Promise<string> {
  // Most images of 3.5 lack etcdutl, and from 3.6 etcdctl cannot restore.
  const tool = parseImage(settings.images.etcd).tag?.startsWith('3.5.') ? 'etcdctl' : 'etcdutl';
  const mount = `type=bind,src=${STAGED},dst=${STAGED},options=rbind:rw`;
  const container = [runtimeName(settings.images.etcd), `kwarm-restore-${randomUUID()}`, tool, ...args];
  try {
    return await ctr(host, config.containerd, ['run', '--rm', '--mount', mount, ...container], signal);
  } catch (cause) {
    // Keeps the tool's error line, without the log and the stack traces around it.
    throw new Error(/\bError: (.*)$/m.exec(errorMessage(cause))?.[1] ?? errorMessage(cause), { cause });
  }
}

async function swapInRestoredData({ host, clock, log, signal }: ControlPlaneNode): Promise<void> {
  if (existsSync(host.path(CURRENT))) {
    const aside = `${VOLUME}/replaced-${clock.date().getTime()}`;
    await rename(host.path(CURRENT), host.path(aside));
    log.info(`The earlier data is kept in ${aside}`);
  }
  await rename(host.path(STAGED), host.path(CURRENT));
  await host.flush([VOLUME], signal);
  const copies = (await readdir(host.path(VOLUME))).filter((entry) => entry.startsWith('replaced-')).sort();
  for (const old of copies.slice(0, -KEPT_COPIES)) await rm(host.path(`${VOLUME}/${old}`), { recursive: true });
}
