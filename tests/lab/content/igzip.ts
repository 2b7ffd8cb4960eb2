import { execa } from 'execa';
import { installed } from './programs.js';

/** Serves Debian's real igzip packages where the machine image's apt looks for them. Its signed lists vouch for them. */
export async function serveIgzip(lab) {
  const args = ['apt-get', '-o', 'Dir::Cache::pkgcache=', '-o', 'Dir::Cache::srcpkgcache=', 'download', '--print-uris'];
  const { stdout } = await execa('chroot', [installed('rootfs'), ...args, 'isal', 'libisal2']);
  for (const [, url, name] of stdout.matchAll(/^'(\S+)' (\S+)/gm)) {
    await lab.mirror.put(url, { file: installed('igzip', name) });
  }
}
