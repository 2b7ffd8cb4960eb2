import { join } from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';
import { Cluster } from '../../cluster.js';

/** A cluster whose control plane boots, and kubectl for it. */
export class RunningCluster extends Cluster {
  #lab;

  constructor(lab, name) {
    super(lab, name);
    this.#lab = lab;
    this.kubeconfig = join(process.env.HOME, `${name}.kubeconfig`);
    delete this.spec.nodeTerminationHandler;
    // The size of the connection table is the machine's to set, and its disk may be nearly full.
    this.spec.kubeProxy = { conntrackMaxPerCore: 0 };
    this.spec.kubelet = { imageGCHighThresholdPercent: 100, evictionHard: 'nodefs.available<1%,imagefs.available<1%' };
  }

  async up() {
    await this.apply();
    await this.exportKubeconfig();
    await this.validate();
  }

  async exportKubeconfig() {
    await this.kwarm(['export', 'kubeconfig', '--admin', '--kubeconfig', this.kubeconfig]);
  }

  async validate(wait = '4m') {
    return JSON.parse((await this.kwarm(['validate', 'cluster', '--wait', wait, '-o', 'json'])).stdout);
  }

  controlPlane() {
    return this.#lab.instances(this.groupName('control-plane.masters')).at(-1);
  }

  nodeName(instance) {
    return instance.id;
  }

  async kubectl(...args) {
    return (await execa('kubectl', ['--kubeconfig', this.kubeconfig, ...args])).stdout;
  }

  async get(...args) {
    return JSON.parse(await this.kubectl('get', ...args, '-o', 'json'));
  }

  /** Has the scheduler put a pod on an instance whatever its group's taints, and waits until it is ready. */
  async runPod(name, image, instance, ...more) {
    const spec = {
      nodeSelector: { 'kubernetes.io/hostname': this.nodeName(instance) },
      tolerations: ['dedicated', 'node-role.kubernetes.io/control-plane'].map((key) => ({ key, operator: 'Exists' })),
    };
    // The namespace's service account may be a moment away.
    const create = () => this.kubectl('run', name, '--image', image, '--overrides', JSON.stringify({ spec }), ...more);
    await expect.poll(create).toContain('created');
    await this.kubectl('wait', `pod/${name}`, '--for=condition=Ready', '--timeout=120s');
  }
}
