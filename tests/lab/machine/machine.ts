import { existsSync, readdirSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { folders } from '../hub/settings.js';
import { until } from '../until.js';
import { createCgroups, removeCgroups, thawCgroups } from './cgroups.js';
import { copyBlockDevice, createDisk, destroyDisk, replaceBlockDevice } from './disk.js';
import { plugIn, unplug } from './link.js';

/** SIGRTMIN+4, systemd's signal to power off. */
const POWER_OFF = 38;

/** Seconds until an instance that has not shut down is killed, and then until the lab gives up on it. */
const SHUTDOWN_TIMEOUT = 120;
const KILL_TIMEOUT = 60;

/** EC2 presses the power button, which logind hears. The test makes sure that this bus is an instance's. */
const PRESS_BUTTON = `test -f /usr/lib/cloud/run-scripts.sh
busctl --timeout=5 call org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager PowerOff b false`;

/** The namespaces, disk and systemd behind one EC2 instance. Its power methods must not overlap. */
export class Machine {
  boots = 0;
  /** While it has power: `{ process, pid, cgroups, booted, frozen }`. */
  #power;

  constructor(instance, { findImage, logs }) {
    this.instance = instance;
    this.findImage = findImage;
    this.folder = join(folders.run, 'machines', instance.id);
    this.logs = join(logs, instance.id);
  }

  get isOn() {
    return this.#power?.booted === true;
  }

  /** Whether systemd has ended although the lab did not ask for that. A frozen process may keep it from being reaped. */
  get hasHalted() {
    return this.isOn && !(isAlive(this.#power.process) && existsSync(this.root));
  }

  get wantsReboot() {
    return existsSync(this.#rebootMark);
  }

  /** The running instance's `/`, as a path in the hub. */
  get root() {
    return `/proc/${this.#power.pid}/root`;
  }

  async powerOn() {
    if (this.#power?.frozen) return this.#freeze(false);
    const { layers, containerdRoot } = await this.findImage(this.instance.image);
    if (this.boots === 0) await createDisk(this.folder, this.instance, containerdRoot);
    this.boots += 1;
    await rm(this.#rebootMark, { force: true });
    await mkdir(this.logs, { recursive: true });
    await plugIn(this.instance);
    const cgroups = await createCgroups(this.instance.id);
    await writeFile(join(this.folder, 'cgroups'), `${cgroups.all.join('\n')}\n`);
    const unshare = ['unshare', '--mount', '--pid', '--uts', '--ipc', '--kill-child'];
    const boot = ['bash', script('boot.sh'), this.folder, this.logs];
    const process = execa('nsenter', [`--net=/run/netns/${this.instance.id}`, ...unshare, ...boot], {
      env: { LAB_IMAGE: layers.join(':') },
      stdin: 'ignore',
      detached: true,
      reject: false,
    });
    this.#power = { process, cgroups };
    await until(`systemd to start in ${this.instance.id}`, () => this.#hasSystemd(), { every: 20 });
    this.#power.booted = true;
  }

  async hibernate() {
    await this.#freeze(true);
  }

  /**
   * Shuts down in order, as EC2 does. A `cut` kills every process at once. With `loseWrites` the root volume then holds
   * only what had reached its block device.
   */
  async powerOff({ cut = false, loseWrites = false } = {}) {
    if (!this.#power) return;
    const { process: child, cgroups, frozen } = this.#power;
    if (loseWrites) {
      await this.#freeze(true);
      await copyBlockDevice(this.folder);
    }
    if (!cut && !frozen && !loseWrites && isAlive(child)) {
      await this.#shutDown();
      await this.#endsWithin(SHUTDOWN_TIMEOUT);
    }
    if (isAlive(child)) signal(this.#power.pid ?? child.pid, 'SIGKILL');
    const hasEnded = await this.#endsWithin(KILL_TIMEOUT);
    this.#power = undefined;
    if (!hasEnded) throw new Error(`${this.instance.id} still has processes ${KILL_TIMEOUT} s after SIGKILL`);
    await rm(join(this.folder, 'pid'), { force: true });
    await unplug(this.instance);
    await removeCgroups(cgroups);
    if (loseWrites) await replaceBlockDevice(this.folder);
  }

  async destroy() {
    await this.powerOff({ cut: true });
    if (this.boots === 0 || !existsSync(this.folder)) return;
    await writeFile(`${this.logs}.log`, await this.journal());
    await destroyDisk(this.folder);
  }

  /** Runs a bash script as root and gives its output. Rejects if it fails. */
  async run(text, options = {}) {
    const command = [script('exec.sh'), this.folder, 'bash', '-euo', 'pipefail', '-c', text];
    return (await execa('bash', command, { stdin: options.input ? 'pipe' : 'ignore', ...options })).stdout;
  }

  /** The journal of all boots, or one unit's messages. Works on stopped and terminated instances too. */
  async journal(unit = undefined) {
    if (!existsSync(this.logs)) return '';
    const selection = unit ? ['--output=cat', `--unit=${unit}`] : ['--output=short-precise'];
    const directory = `--directory=${join('/mnt', relative(folders.logs, this.logs))}`;
    const rootfs = join(folders.cache, 'rootfs');
    const command = [rootfs, 'journalctl', '--quiet', '--all', directory, ...selection];
    return (await execa('chroot', command, { timeout: 60_000 })).stdout;
  }

  get #rebootMark() {
    return join(this.folder, 'disk/upper/rebooting');
  }

  /** Only a shutdown through logind waits for those who hold a lock on it, as kubelet does. */
  async #shutDown() {
    const { process: child, pid } = this.#power;
    const isDelayed = () => readdirSync(join(this.root, 'run/systemd/inhibit')).length > 0;
    try {
      if (isDelayed()) return await this.run(PRESS_BUTTON, { timeout: 30_000 });
    } catch {
      // logind has not started yet, or has ended.
    }
    if (isAlive(child)) signal(pid ?? child.pid, POWER_OFF);
  }

  /** Whether every process has ended in time. Those that runc left frozen cannot until they are thawed. */
  async #endsWithin(seconds) {
    const { process: child, cgroups } = this.#power;
    for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await thawCgroups(cgroups)) {
      await Promise.race([child, sleep(1000)]);
      if (!isAlive(child)) return true;
    }
    return !isAlive(child);
  }

  async #hasSystemd() {
    const power = this.#power;
    if (!isAlive(power.process)) throw new Error(`${this.instance.id} did not boot: ${(await power.process).stderr}`);
    power.pid ??= Number(await readFile(join(this.folder, 'pid'), 'utf8').catch(() => '')) || undefined;
    // Until boot.sh has changed its root, `root` is the hub's own.
    return (
      power.pid &&
      ['usr/lib/cloud/run-scripts.sh', 'run/systemd/private'].every((path) => existsSync(join(this.root, path)))
    );
  }

  async #freeze(frozen) {
    await writeFile(join(this.#power.cgroups.unified, 'cgroup.freeze'), frozen ? '1' : '0');
    this.#power.frozen = frozen;
  }
}

function script(name) {
  return fileURLToPath(new URL(name, import.meta.url));
}

function isAlive(child) {
  return child.exitCode === null && child.signalCode === null;
}

function signal(pid, name) {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}
