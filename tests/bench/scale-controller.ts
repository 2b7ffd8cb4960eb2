import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { PORTS } from '../../src/api/names.js';
import { folders } from '../lab/hub/settings.js';
import { until } from '../lab/until.js';
import { buildNode } from './scale-objects.js';

const RUN_MS = 20_000;
/** It reads /etc/kubernetes and empties a folder in /var/lib, so it gets its own of both. */
const ISOLATED = 'mount --bind "$1" /etc && mount -t tmpfs tmpfs /var/lib && exec "${@:2}"';

/**
 * Runs the built controller for 20 s, while Nodes come and go at a rate that grows with the cluster. Gives the seconds
 * until its metrics had counted the pool.
 */
export async function runController({ api, member, nodeConfig }, instances, env) {
  const metadata = createServer((_, response) => response.end(member.id)).listen(0, '127.0.0.1');
  await once(metadata, 'listening');
  const config = join(folders.run, 'node-config.yaml');
  await writeFile(config, nodeConfig);
  const command = [process.execPath, join(folders.run, 'kwarm/dist/controller.mjs'), config];
  const started = performance.now();
  const controller = execa('unshare', ['--mount', 'bash', '-c', ISOLATED, '-', api.etc, ...command], {
    env: { ...env, AWS_EC2_METADATA_SERVICE_ENDPOINT: `http://127.0.0.1:${metadata.address().port}` },
    all: true,
    reject: false,
  });

  const hasCounted = async () => controller.exitCode !== null || (await scrapeReady()) === instances / 10;
  const [counted] = await Promise.all([
    until("the pool's metrics", hasCounted, { seconds: 60, every: 250 }).then(
      () => performance.now(),
      () => undefined,
    ),
    churn(api, buildNode({ ...member, id: 'passing' }), instances / 50),
  ]);
  const hasLived = controller.kill('SIGTERM');
  const { all } = await controller;
  metadata.close();
  if (!counted || !hasLived) throw new Error(`The controller failed:\n${all}`);
  for (const warning of all.match(/.*Cannot .*/g) ?? []) console.error(`The controller: ${warning}`);
  return (counted - started) / 1000;
}

/** Each change wakes all of the controller's loops. */
async function churn(api, node, changes) {
  for (let done = 0; done < changes; done++) {
    await sleep(RUN_MS / changes / 2);
    await (done % 2 === 0 ? api.put(node) : api.remove(node));
    await sleep(RUN_MS / changes / 2);
  }
}

async function scrapeReady() {
  const response = await fetch(`http://127.0.0.1:${PORTS.metrics}/metrics`).catch(() => undefined);
  return Number(/^kwarm_pool_instances\{.*state="ready".*\} (\d+)$/m.exec((await response?.text()) ?? '')?.[1]);
}
