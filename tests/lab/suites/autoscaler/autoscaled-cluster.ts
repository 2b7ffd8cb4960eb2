import { execa } from 'execa';
import { afterAll, beforeEach, expect } from 'vitest';
import { Autoscaler, CALLER } from '../../autoscaler/autoscaler.js';
import { workloadImage } from '../../content/images.js';
import { until } from '../../until.js';
import { RunningCluster } from '../cluster/running-cluster.js';

/** For `expect.poll`. The autoscaler may need a minute to read its groups again. */
export const PATIENTLY = { timeout: 240_000, interval: 1000 };

export const GROUP_LABEL = 'kops.k8s.io/instancegroup';

/** More than half of a node: each such pod needs its own, and keeps it from being scaled down. */
export const WHOLE_NODE = { cpu: '1200m' };

/**
 * A cluster for a whole file, with an autoscaler that scales down within seconds. Its workers are tainted, so that only
 * the tests' pods use them. Every test fails if AWS denies the autoscaler a call.
 */
export class AutoscaledCluster extends RunningCluster {
  #lab;
  #starting;

  /** `groups` replace the default one. `prepare` runs once the autoscaler does, before the first test. */
  constructor(lab, name, groups, prepare = () => undefined) {
    super(lab, name);
    this.#lab = lab;
    this.autoscaler = new Autoscaler(lab, this);
    this.image = `${lab.registry.host}/mirror/app:1`;
    this.spec.clusterAutoscaler = {
      enabled: true,
      scaleDownDelayAfterAdd: '0s',
      scaleDownUnneededTime: '5s',
      extraArgs: { 'scan-interval': '2s', 'leader-elect': false },
    };
    const { nodes, ...controlPlane } = this.groups;
    const workers = Object.entries(groups).map(([group, { warmPool, ...spec }]) => [
      group,
      {
        ...nodes,
        taints: ['dedicated=lab:NoSchedule'],
        warmPool: warmPool && { enableLifecycleHook: true, additionalImages: [this.image], ...warmPool },
        ...spec,
      },
    ]);
    this.groups = { ...controlPlane, ...Object.fromEntries(workers) };

    // Not `beforeAll`, where `expect.poll` does not work.
    beforeEach(async ({ onTestFailed }) => {
      onTestFailed(() => this.#explain());
      await (this.#starting ??= this.#start().then(prepare));
      return () => {
        const denials = lab.calls.filter(({ caller, error }) => caller === CALLER && /Denied|Unauthorized/.test(error));
        expect(denials).toEqual([]);
      };
    }, 600_000);
    afterAll(() => this.autoscaler.stop());
  }

  /** Creates or changes a Deployment. */
  deploy(name, nodeSelector, { replicas = 1, limits = WHOLE_NODE } = {}) {
    const spec = {
      nodeSelector,
      tolerations: [{ key: 'dedicated', operator: 'Exists' }],
      terminationGracePeriodSeconds: 1,
      containers: [{ name, image: this.image, resources: { limits } }],
    };
    const template = { metadata: { labels: { name } }, spec };
    return this.#applyObject('apps/v1', 'Deployment', name, {
      replicas,
      selector: { matchLabels: { name } },
      template,
    });
  }

  undeploy(name) {
    return this.kubectl('delete', 'deployment', name);
  }

  budget(name, minAvailable) {
    const spec = { minAvailable, selector: { matchLabels: { name } } };
    return this.#applyObject('policy/v1', 'PodDisruptionBudget', name, spec);
  }

  /** Waits until exactly so many of the pods with this label are Ready, and gives their instances, oldest first. */
  async ready(label, count = 1) {
    const isReady = ({ metadata, status }) =>
      !metadata.deletionTimestamp && status.conditions?.some((each) => each.type === 'Ready' && each.status === 'True');
    const probe = async () => {
      const pods = (await this.get('pods', '--all-namespaces', `--selector=${label}`)).items.filter(isReady);
      return pods.length === count && pods.map(({ spec }) => spec.nodeName);
    };
    const ids = await until(`${count} ready with ${label}`, probe, { seconds: 240, every: 1000 });
    return this.#workers().filter(({ id }) => ids.includes(id));
  }

  /** Every instance that the group has launched, oldest first. */
  instances(group) {
    return this.#lab.instances(this.groupName(group));
  }

  inState(group, state) {
    return this.instances(group).filter(({ lifecycleStates }) => lifecycleStates.at(-1) === state);
  }

  /** Waits until the group has a parked instance, and gives it. */
  parked(group) {
    return until(`the pool of ${group}`, () => this.inState(group, 'Warmed:Stopped')[0], { seconds: 240 });
  }

  desiredCapacity(group) {
    return this.#lab.cloud.groups.get(this.groupName(group)).config.DesiredCapacity;
  }

  /** Each size that the autoscaler has asked for. */
  sizesAskedFor(group) {
    return this.autoscaler
      .calls('SetDesiredCapacity')
      .flatMap(({ params }) => (params.AutoScalingGroupName === this.groupName(group) ? params.DesiredCapacity : []));
  }

  /** The ids of the instances that the autoscaler has asked AWS to terminate. */
  scaledDown() {
    return this.autoscaler.calls('TerminateInstanceInAutoScalingGroup').map(({ params }) => params.InstanceId);
  }

  /** The group's row of `get warmpools`. */
  async poolStatus(group) {
    const { stdout } = await this.kwarm(['get', 'warmpools', '-o', 'json']);
    return JSON.parse(stdout).find((each) => each.group === group);
  }

  async #start() {
    await this.#lab.push(this.image, await workloadImage({ seed: this.image }));
    await this.up();
    await this.autoscaler.start();
  }

  #workers() {
    return Object.keys(this.groups).flatMap((group) => this.instances(group));
  }

  async #applyObject(apiVersion, kind, name, spec) {
    const input = JSON.stringify({ apiVersion, kind, metadata: { name }, spec });
    await execa('kubectl', ['--kubeconfig', this.kubeconfig, 'apply', '-f', '-'], { input });
  }

  async #explain() {
    const changes = Object.keys(this.groups).flatMap((group) =>
      this.instances(group).flatMap(({ id, lifecycle }) =>
        lifecycle.map(({ state, time }) => `${new Date(time).toISOString().slice(11, 23)} ${group} ${id} ${state}`),
      ),
    );
    const sections = [
      changes.sort().join('\n'),
      await this.kubectl('get', 'nodes,pods', '--all-namespaces', '-o', 'wide').catch(String),
      (await this.controlPlane().journal('kwarm-controller.service')).split('\n').slice(-30).join('\n'),
      this.autoscaler.lines.slice(-40).join('\n'),
    ];
    process.stderr.write(`${sections.join('\n\n')}\n`);
  }
}
