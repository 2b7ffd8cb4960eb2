import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import type { PrepareContext } from '../context.js';
import { stderrTail } from '../host.js';

/** On containerd's PATH after /usr/local/bin, so that the user's own igzip wins, and before the distribution's. */
export const WRAPPER_FOLDER = '/opt/kwarm/containerd-path';
export const IGZIP_WRAPPER = `${WRAPPER_FOLDER}/igzip`;

const UNPACKED = '/opt/kwarm/isal';
const APT_OPTIONS = ['Acquire::Retries=0', 'Acquire::http::Timeout=5', 'Acquire::Languages=none'];

export const IGZIP_SCRIPT = `#!/bin/sh
# igzip works in blocks of 1 MiB. Through pipes of 64 KiB, it and containerd would take turns instead of overlapping.
# 1031 is F_SETPIPE_SZ.
perl -e 'fcntl $_, 1031, 1 << 20 for *STDIN, *STDOUT' 2>/dev/null
# containerd looks for igzip only once. This chooses for each layer, so that no pull has to wait for a package.
[ -x /usr/bin/igzip ] && exec /usr/bin/igzip "$@"
if [ -d ${UNPACKED} ]; then
  export LD_LIBRARY_PATH="$(echo ${UNPACKED}/usr/lib/*-linux-gnu)"
  exec ${UNPACKED}/usr/bin/igzip "$@"
fi
exec "$(command -v unpigz || echo gzip)" "$@"
`;

/** Gets the distribution's fastest decompressor for layers. It is only a speed-up, so this tries once and never rejects. */
export async function installIgzip(context: PrepareContext): Promise<void> {
  const { host, log, signal } = context;
  if (host.has('igzip') || existsSync(host.path(UNPACKED))) return;
  try {
    await (host.has('apt-get') ? unpackWithApt(context) : installWithDnf(context));
  } catch (error) {
    if (!signal.aborted) log.info(`Layers will unpack without igzip: ${stderrTail(error)}`);
  }
}

/** This runs beside hooks and user data. So it takes none of apt's and dpkg's locks, which would make theirs fail. */
async function unpackWithApt({ host, log, signal }: PrepareContext): Promise<void> {
  const folder = await mkdtemp(host.path(`${UNPACKED}.`));
  const apt = (options: string[], ...args: string[]) => {
    const flags = [...APT_OPTIONS, `Dir::Cache=${folder}`, ...options].flatMap((option) => ['-o', option]);
    return host.run('env', [`--chdir=${folder}`, 'LC_ALL=C', 'nice', 'apt-get', '--quiet', ...flags, ...args], signal);
  };
  const download = (options: string[]) => apt(options, 'download', 'isal', 'libisal2');
  try {
    // The machine image's package lists save an update, but may be old or absent.
    await download([]).catch(async () => {
      const ownLists = [`Dir::State::Lists=${folder}/lists`];
      await mkdir(`${folder}/lists/partial`, { recursive: true });
      // A repository that is down matters only if the package is then missing.
      await apt(ownLists, 'update').catch(() => undefined);
      await download(ownLists);
    });
    for (const name of (await readdir(folder)).filter((each) => each.endsWith('.deb'))) {
      await host.run('dpkg-deb', ['--extract', `${folder}/${name}`, `${folder}/root`], signal);
    }
    // Another repository's build may need a newer C library, and would then fail every pull.
    const check = 'LD_LIBRARY_PATH=$(echo "$0"/usr/lib/*-linux-gnu) "$0"/usr/bin/igzip --version';
    await host.run('sh', ['-c', check, `${folder}/root`], signal);
    await host.flush(['/opt/kwarm'], signal);
    await rename(`${folder}/root`, host.path(UNPACKED));
    log.info('Installed igzip');
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Another dnf waits for this one's lock. Amazon Linux has igzip only in its optional SPAL repository, but has pigz. */
async function installWithDnf({ host, log, signal }: PrepareContext): Promise<void> {
  const options = ['strict=0', 'retries=1', 'timeout=5'].map((option) => `--setopt=${option}`);
  await host.run('nice', ['dnf', 'install', '--assumeyes', '--quiet', ...options, 'isa-l-tools', 'pigz'], signal);
  await host.flush(['/usr', '/var'], signal);
  log.info(host.has('igzip') ? 'Installed igzip' : 'Layers will unpack without igzip: no repository has isa-l-tools');
}
