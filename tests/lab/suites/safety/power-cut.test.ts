import { execa } from 'execa';
import { expect, test } from 'vitest';
import { Cluster } from '../../cluster.js';
import { VERSIONS } from '../../content/files.js';
import { workloadImage } from '../../content/images.js';
import { labForSuite } from '../../suite.js';
import { until } from '../../until.js';

const CONTAINERD = { 'containerd-1': VERSIONS.containerd, 'containerd-2': '2.1.9' };

const lab = await labForSuite({ boots: (group) => group.startsWith('containerd-') });
const cluster = new Cluster(lab, 'power.lab.test');
const [QUICK, SLOW] = ['quick', 'slow'].map((name) => `${lab.registry.host}/mirror/${name}:1`);
for (const name of [QUICK, SLOW]) cluster.content.images[name] = await workloadImage({ seed: name, layers: 2 });

/** What sha256sum prints for the files of the layers above the shell. */
async function expectedHashes(name) {
  const [, ...layers] = cluster.content.images[name].layers;
  const hashes = layers.map(async ({ file }, index) => {
    const { stdout } = await execa('tar', ['-xzOf', file, `data/${index}`]).pipe('sha256sum');
    return stdout.replace('-', `data/${index}`);
  });
  return (await Promise.all(hashes)).join('\n');
}

/** As a container would see the image, whose shell must work too. */
function hashesOn(instance, name) {
  return instance.run(`root=$(mktemp -d); ctr -n k8s.io images mount ${name} $root >/dev/null
    chroot $root /bin/sh -c 'sha256sum data/*' || (cd $root; ls -l bin/busybox data)`);
}

function logs(instance, text) {
  const probe = async () => (await instance.journal('kwarm-agent.service')).includes(text);
  return until(`${instance.id} to log "${text}"`, probe, { every: 500, seconds: 180 });
}

/** Waits until the instance has asked for the layer more often than `earlier`, and gives how often. */
function asksFor(instance, layer, earlier = 0) {
  const probe = () => {
    const asked = lab.registry.requests.filter(
      ({ client, path }) => client === instance.address && path.endsWith(layer),
    );
    return asked.length > earlier && asked.length;
  };
  return until(`${instance.id} to ask for ${layer}`, probe);
}

test('power cuts while an instance installs its programs and while it pulls leave nothing damaged', async () => {
  for (const [group, version] of Object.entries(CONTAINERD)) {
    const warmPool = { enableLifecycleHook: true, poolState: 'Running', additionalImages: [QUICK, SLOW] };
    cluster.groups[group] = { ...cluster.groups.nodes, containerd: { version }, warmPool };
  }
  const stalled = new Map();
  const stallsAt = (step) => (request) => (stalled.get(request.client) ?? 'programs') === step;
  const lastLayer = cluster.content.images[SLOW].layers.at(-1).sha256;
  await cluster.store();
  lab.mirror.stall(1024, (request) => request.path.endsWith('/kubelet') && stallsAt('programs')(request));
  lab.registry.stall(1024, (request) => request.path.endsWith(lastLayer) && stallsAt('images')(request));
  await cluster.update();

  const outcomes = Object.keys(CONTAINERD).map(async (group) => {
    const instance = await lab.launched(cluster.groupName(group));
    await logs(instance, 'Installed containerd');
    await instance.reboot({ loseWrites: true });
    stalled.set(instance.address, 'images');

    await logs(instance, `Image ${QUICK} is present and pinned`);
    const asked = await asksFor(instance, lastLayer);
    await instance.reboot({ loseWrites: true });

    // A cut at the right moment leaves containerd's record of a blob without its file. Here that is the manifest.
    await asksFor(instance, lastLayer, asked);
    await instance.run(`cd /var/lib/containerd; rm $(grep -l ${lastLayer} *.content/blobs/sha256/*); sync -f .`);
    await instance.reboot({ loseWrites: true });
    stalled.set(instance.address, 'nothing');

    await instance.reaches('Warmed:Running', { seconds: 180 });
    expect(await instance.journal('kwarm-agent.service')).toMatch(/Cannot pull \S+slow:1: .*blob not found/);
    await instance.run('kubelet --version; runc --version');
    return [group, [await hashesOn(instance, QUICK), await hashesOn(instance, SLOW)]];
  });
  const whole = [await expectedHashes(QUICK), await expectedHashes(SLOW)];
  expect(Object.fromEntries(await Promise.all(outcomes))).toEqual({ 'containerd-1': whole, 'containerd-2': whole });
}, 500_000);
