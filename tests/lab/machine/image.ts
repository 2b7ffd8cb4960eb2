import { cp, mkdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { release } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { addresses, folders } from '../hub/settings.js';

/** Units for hardware and a kernel that an instance does not have, and timers that would only make noise. */
const MASKED = [
  'getty.target',
  'console-getty.service',
  'systemd-binfmt.service',
  'proc-sys-fs-binfmt_misc.automount',
  'systemd-modules-load.service',
  'systemd-remount-fs.service',
  'systemd-random-seed.service',
  'systemd-pstore.service',
  'systemd-journald-audit.socket',
  'sys-kernel-config.mount',
  'sys-kernel-debug.mount',
  'sys-kernel-tracing.mount',
  'sys-fs-fuse-connections.mount',
  'dev-hugepages.mount',
  'e2scrub_reap.service',
  'timers.target',
  'sleep.target',
  'systemd-kexec.service',
  'modprobe@drm.service',
];

/** An instance cannot load modules, so modprobe is told that the machine's kernel has these built in. */
const BUILT_IN = ['overlay', 'br_netfilter', 'nf_conntrack'];

/** Writes the layer that turns the Debian root filesystem into the lab's cloud image, and gives its folder. */
export async function buildImage() {
  const image = join(folders.run, 'image');
  const ca = await readFile(join(folders.run, 'ca.crt'), 'utf8');
  const environment = [
    `AWS_ENDPOINT_URL=http://${addresses.aws}`,
    `AWS_EC2_METADATA_SERVICE_ENDPOINT=http://${addresses.metadata}`,
  ];
  await rm(image, { recursive: true, force: true });
  await cp(new URL('disk', import.meta.url), image, { recursive: true });
  await writeFiles(image, {
    'etc/environment': `${environment.join('\n')}\n`,
    'etc/systemd/system.conf.d/lab.conf': `[Manager]\nDefaultTimeoutStopSec=3s\nDefaultEnvironment=${environment.join(' ')}\n`,
    'etc/resolv.conf': `nameserver ${addresses.dns}\n`,
    'etc/hosts': '127.0.0.1 localhost\n::1 ip6-localhost ip6-loopback\n',
    'etc/ssl/certs/ca-certificates.crt': ca,
    'usr/local/share/ca-certificates/lab.crt': ca,
    [`usr/lib/modules/${release()}/modules.builtin`]: BUILT_IN.map((name) => `kernel/${name}.ko\n`).join(''),
    [`usr/lib/modules/${release()}/modules.builtin.modinfo`]: '',
    [`usr/lib/modules/${release()}/modules.order`]: '',
  });
  await indexModules(image);
  const units = join(image, 'etc/systemd/system');
  for (const unit of MASKED) await symlink('/dev/null', join(units, unit));
  await enable(units, 'cloud-final.service', 'multi-user.target');
  await enable(units, 'lab-reboot.service', 'reboot.target');
  return image;
}

export async function writeFiles(root, files, mode = 0o644) {
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), content, { mode });
  }
}

export async function enable(units, unit, target) {
  await mkdir(join(units, `${target}.wants`), { recursive: true });
  await symlink(`../${unit}`, join(units, `${target}.wants`, unit));
}

async function indexModules(image) {
  const script = 'mount --bind "$1" "$2/srv" && chroot "$2" depmod -b /srv/usr';
  await execa('unshare', ['--mount', 'sh', '-c', script, '-', image, join(folders.cache, 'rootfs')]);
}
