import { readdirSync } from 'node:fs';
import { execa } from 'execa';
import { archive } from './archive.js';
import { kubernetesFor } from './files.js';
import { copies, fromRootfs, installed } from './programs.js';

const PATH = 'PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
const KUBERNETES = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'kube-proxy'];

/** This etcd is 3.5, which has other names for two of the flags that kubeadm gives to 3.6. */
const ETCD = `#!/lab/sh
for flag; do
  shift
  case $flag in
    --feature-gates=InitialCorruptCheck=*) flag=--experimental-initial-corrupt-check=\${flag##*=} ;;
    --watch-progress-notify-interval=*) flag=--experimental-\${flag#--} ;;
  esac
  set -- "$@" "$flag"
done
exec /lab/etcd "$@"
`;

/** This CoreDNS is older than the `disable` lines in kubeadm's Corefile, so they are taken out first. */
const COREDNS = `#!/bin/sh
grep -v '^ *disable ' "$2" >/dev/shm/Corefile
exec /usr/local/bin/coredns -conf /dev/shm/Corefile
`;

/** The autoscaler itself runs in the hub. Its pod only answers the chart's liveness probe. */
const AUTOSCALER = `#!/bin/sh
touch /tmp/health-check
trap exit TERM
httpd -f -p 8085 -h /tmp & wait
`;

/**
 * An image with a shell and `megabytes` of random content in each of `layers` layers. It serves its host name on
 * port 8080. Images with different seeds share only the shell's layer.
 */
export async function workloadImage({ seed, megabytes = 1, layers = 1, architecture = 'amd64' }) {
  const random = Math.round(megabytes * 2 ** 20);
  const filling = Array.from({ length: layers }, (_, index) => ({
    [`data/${index}`]: { random, seed: `${seed} ${index}` },
  }));
  const serve = 'hostname >/tmp/index.html; trap exit TERM; httpd -f -p 8080 -h /tmp & wait';
  return { ...(await image({ Cmd: ['sh', '-c', serve] }, [await shell(), ...filling])), architecture };
}

/** A working build of the image with this upstream name, or where the lab has none, a small workload. */
export async function imageFor(canonical) {
  const name = /^registry\.k8s\.io\/(?:coredns\/)?([^:@]+)/.exec(canonical)?.[1];
  const program = (...files) =>
    copies(
      'usr/local/bin',
      files.map((file) => installed(file)),
    );
  if (name === 'pause') {
    const pause = { pause: { copy: installed('bookworm/usr/bin/catatonit') } };
    return image({ Entrypoint: ['/pause', '-P'], User: '65535:65535' }, [pause]);
  }
  if (name === 'etcd') {
    const etcd = {
      ...program('trixie/usr/bin/etcdctl', 'trixie/usr/bin/etcdutl'),
      'usr/local/bin/etcd': { text: ETCD },
      'lab/etcd': { copy: installed('trixie/usr/bin/etcd') },
      // Off the PATH, since upstream's image has no shell to rely on.
      'lab/sh': { copy: installed('bookworm/bin/busybox') },
    };
    return image({ Cmd: ['/usr/local/bin/etcd'] }, [await glibc(), etcd]);
  }
  if (name === 'coredns') {
    const coredns = { ...program('tools/bin/coredns'), coredns: { text: COREDNS } };
    return image({ Entrypoint: ['/coredns'] }, [await shell(), await glibc(), coredns]);
  }
  if (name === 'autoscaling/cluster-autoscaler') {
    return shellImage({ 'cluster-autoscaler': { text: AUTOSCALER } });
  }
  if (!KUBERNETES.includes(name)) return workloadImage({ seed: canonical });
  const base = name === 'kube-proxy' ? await firewallTools() : await glibc();
  return image({}, [base, program(`${kubernetesFor(canonical)}/${name}`)]);
}

/** An image with a shell, and these archive entries. */
export async function shellImage(entries) {
  return image({}, [await shell(), entries]);
}

async function image(config, layers) {
  return { architecture: 'amd64', config: { Env: [PATH], ...config }, layers: await Promise.all(layers.map(archive)) };
}

async function shell() {
  const busybox = installed('bookworm/bin/busybox');
  const applets = (await execa(busybox, ['--list'])).stdout.split('\n');
  const links = applets.map((name) => [`bin/${name}`, { link: 'busybox' }]);
  return { ...Object.fromEntries(links), 'bin/busybox': { copy: busybox }, tmp: { folder: true } };
}

async function glibc() {
  const libraries = ['libc.so.6', 'libpthread.so.0', 'libresolv.so.2', 'libdl.so.2'];
  return { ...(await fromRootfs(libraries.map((name) => `/lib/x86_64-linux-gnu/${name}`))), tmp: { folder: true } };
}

async function firewallTools() {
  const folder = '/usr/lib/x86_64-linux-gnu/xtables';
  const extensions = readdirSync(installed('rootfs', folder)).map((name) => `${folder}/${name}`);
  const tools = await fromRootfs([
    '/usr/sbin/xtables-nft-multi',
    '/usr/sbin/nft',
    '/usr/sbin/conntrack',
    ...extensions,
  ]);
  const links = ['iptables', 'ip6tables'].flatMap((name) =>
    ['', '-save', '-restore'].map((suffix) => [`usr/sbin/${name}${suffix}`, { link: 'xtables-nft-multi' }]),
  );
  return { ...(await glibc()), ...tools, ...Object.fromEntries(links) };
}
