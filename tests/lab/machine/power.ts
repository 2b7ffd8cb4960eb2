import { join } from 'node:path';
import { listAttachedVolumes } from '../ec2/volumes.js';
import { folders } from '../hub/settings.js';
import { plugVolume } from './block-device.js';
import { Machine } from './machine.js';

/** Makes true what EC2 says of an instance and its volumes. One that does not boot only changes its state. */
export class Power {
  /** The step that is under way. */
  #step;
  /** By volume: its block device, while the machine is on. */
  #devices = new Map();

  constructor(cloud, instance, { boots, ...settings }) {
    this.cloud = cloud;
    this.instance = instance;
    this.machine = boots ? new Machine(instance, settings) : undefined;
  }

  /** Starts the next step, unless one is under way. */
  advance(onError) {
    if (this.instance.state === 'terminated') return;
    this.#step ??= this.#next()
      .catch((error) => {
        onError(error);
        this.instance.state = 'terminated';
      })
      .finally(() => (this.#step = undefined));
  }

  async destroy() {
    await this.#step;
    await this.#powerOff({ cut: true });
    await this.machine?.destroy();
  }

  async #next() {
    const { instance, machine } = this;
    const { state, reboot } = instance;
    // An action may have overtaken the step, as a termination does a start.
    const reach = (next) => instance.state === state && (instance.state = next);
    if (state === 'pending') {
      await machine?.powerOn();
      await this.#updateVolumes();
      reach('running');
    } else if (state === 'stopping') {
      await (instance.hibernate ? machine?.hibernate() : this.#powerOff({ cut: instance.cut }));
      instance.cut = false;
      reach('stopped');
    } else if (state === 'shutting-down') {
      await this.#powerOff();
      await machine?.destroy();
      this.#releaseVolumes();
      reach('terminated');
    } else if (state === 'running' && (reboot || machine?.hasHalted)) {
      await this.#powerOff(reboot);
      if (reboot || machine.wantsReboot) await machine?.powerOn();
      else reach('stopped');
      instance.reboot = undefined;
    } else {
      await this.#updateVolumes();
    }
  }

  async #powerOff(options = undefined) {
    for (const volume of this.#devices.keys()) await this.#unplug(volume);
    await this.machine?.powerOff(options);
  }

  async #updateVolumes() {
    for (const volume of listAttachedVolumes(this.cloud, this.instance)) {
      const { attachment } = volume;
      if (attachment.State === 'detaching') {
        if (!attachment.forced && (await this.#devices.get(volume)?.isMounted())) continue;
        await this.#unplug(volume);
        volume.attachment = undefined;
        continue;
      }
      if (this.machine?.isOn && volume !== this.instance.rootVolume && !this.#devices.has(volume))
        await this.#plug(volume);
      if (attachment.State === 'attaching') attachment.State = 'attached';
    }
  }

  async #plug(volume) {
    const taken = [...this.#devices.values()].map(({ index }) => index);
    let index = 1;
    while (taken.includes(index)) index += 1;
    const file = join(folders.run, `${volume.VolumeId}.img`);
    this.#devices.set(volume, await plugVolume(volume, file, this.machine.root, index));
  }

  async #unplug(volume) {
    await this.#devices.get(volume)?.unplug();
    this.#devices.delete(volume);
  }

  #releaseVolumes() {
    for (const volume of listAttachedVolumes(this.cloud, this.instance)) {
      if (volume.attachment.DeleteOnTermination) this.cloud.volumes.delete(volume.VolumeId);
      volume.attachment = undefined;
    }
  }
}
