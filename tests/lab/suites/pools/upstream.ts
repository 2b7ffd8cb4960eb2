import { createHash } from 'node:crypto';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { fileFor } from '../../content/files.js';
import { imageFor } from '../../content/images.js';

const STATE_BUCKET = 'kwarm-state';

/**
 * Like `cluster.store()`, but it serves every asset at its canonical host and leaves the mirrors empty, so that only
 * `get assets --copy` can fill them. `cluster.content` applies as there. With `standIns`, all other content is a few
 * bytes that no instance could run. It may be called again after a change.
 */
export async function storeWithUpstream(lab, cluster, { standIns = false } = {}) {
  const { fileRepository } = cluster.spec.assets;
  const buckets = [STATE_BUCKET, ...(fileRepository?.startsWith('s3://') ? [new URL(fileRepository).host] : [])];
  for (const Bucket of buckets) await lab.aws.s3.createBucket({ Bucket });

  const { stdout } = await lab.kwarm(['get', 'assets', '-f', '-', '-o', 'json'], { input: buildManifests(cluster) });
  cluster.assets = JSON.parse(stdout);
  const { images, files } = cluster.content;
  for (const { canonical } of cluster.assets.images) {
    if (images[canonical] === null) continue;
    await lab.push(servedName(canonical), images[canonical] ?? (await imageFor(standIns ? 'stand-in' : canonical)));
  }
  cluster.spec.assets.checksums = {};
  for (const { canonical } of cluster.assets.files) {
    const file = files[canonical] ?? (standIns ? undefined : await fileFor(canonical)) ?? textFile(canonical);
    await lab.mirror.put(canonical, file);
    cluster.spec.assets.checksums[canonical] = file.sha256;
  }
  await cluster.kwarm(['replace', '--force', '-f', '-'], { input: buildManifests(cluster) });
}

/** Makes every canonical host drop its connections, as an air gap would. Gives the function that ends it. */
export async function cutOffUpstream(lab, { assets }) {
  const hosts = new Set(assets.images.map(({ canonical }) => servedName(canonical).split('/')[0]));
  const registries = await Promise.all([...hosts].map((host) => lab.registryAt(host)));
  const ends = [
    ...registries.map((registry) => registry.fail('reset')),
    lab.mirror.fail('reset', ({ host }) => host !== new URL(lab.mirror.url).host),
  ];
  return () => ends.forEach((end) => end());
}

/** A Docker config folder with logins by host. `env` makes kwarm and crane use it. */
export async function dockerConfig(auths) {
  const folder = await mkdtemp(join(tmpdir(), 'docker-'));
  const file = join(folder, 'config.json');
  await writeFile(file, JSON.stringify({ auths }));
  return { file, env: { DOCKER_CONFIG: folder } };
}

export async function crane(args, env = {}) {
  return (await execa('crane', args, { env })).stdout;
}

/** Where a name is really served: Docker Hub's registry has a host of its own. */
function servedName(canonical) {
  const name = /^[^/]+[.:][^/]*\//.test(canonical) ? canonical : `docker.io/${canonical}`;
  const unpinned = name.replace(/@.*/, '').replace(/^docker\.io\/(?=[^/]+$)/, 'docker.io/library/');
  return unpinned.replace(/^docker\.io/, 'registry-1.docker.io');
}

function textFile(text) {
  return { text, sha256: createHash('sha256').update(text).digest('hex') };
}

function buildManifests({ name, spec, groups }) {
  const apiVersion = 'kops.k8s.io/v1alpha2';
  const documents = [
    { apiVersion, kind: 'Cluster', metadata: { name }, spec },
    ...Object.entries(groups).map(([name, spec]) => ({ apiVersion, kind: 'InstanceGroup', metadata: { name }, spec })),
  ];
  return documents.map((document) => stringify(document)).join('---\n');
}
