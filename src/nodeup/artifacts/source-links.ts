import { unlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { ContentArtifact } from '../../api/formats/warm-content.js';
import { ignoreErrno } from '../../clients/errno.js';
import type { Host } from '../host.js';
import { placeLink, readLink, removeIfEmpty } from './links.js';

/** For each source, a link to the latest view that has it. A pod that mounts one waits for just that source. */

type Artifact = Pick<ContentArtifact, 'path' | 'source'>;

const SOURCES = '/var/lib/kwarm/sources';

/** `view` is the view's folder. */
export async function linkSources(host: Host, artifacts: Artifact[], view: string): Promise<void> {
  for (const link of listLinks(artifacts).map((each) => host.path(each))) {
    if ((await readLink(link)) === view) continue;
    await ignoreErrno(placeLink(link, view, `${link}.partial`), 'ENAMETOOLONG');
  }
}

/** Those that still lead to this view, by the names that pods use. */
export async function findSourceLinks(host: Host, artifacts: Artifact[], view: string): Promise<string[]> {
  const links = listLinks(artifacts);
  const targets = await Promise.all(links.map((link) => readLink(host.path(link))));
  return links.filter((_, index) => targets[index] === view);
}

export async function unlinkSources(host: Host, artifacts: Artifact[], view: string): Promise<void> {
  for (const link of await findSourceLinks(host, artifacts, view)) {
    await unlink(host.path(link));
    let folder = dirname(link);
    while (folder !== SOURCES && (await removeIfEmpty(host.path(folder)))) folder = dirname(folder);
  }
}

/** A source that cannot be written as a path has no link. */
function listLinks(artifacts: Artifact[]): string[] {
  return artifacts.flatMap(({ path, source }) => {
    const name = source.replace(/\?.*/s, '');
    return name.split('/').includes('..') ? [] : join(SOURCES, path, name, '@files');
  });
}
