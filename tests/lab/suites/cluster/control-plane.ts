import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'vitest';
import { AwsError } from '../../front/errors.js';
import { until } from '../../until.js';
import { RunningCluster } from './running-cluster.js';

export const SLOW = { timeout: 240_000, interval: 1000 };

/** A cluster with these control-plane groups and no workers, and what a user can do to it. */
export class ControlPlane {
  #lab;

  constructor(lab, name, members) {
    this.#lab = lab;
    this.members = members;
    this.cluster = new RunningCluster(lab, name);
    const { 'control-plane': group, nodes } = this.cluster.groups;
    this.cluster.groups = { ...Object.fromEntries(members.map((member) => [member, group])), nodes };
    this.cluster.spec.etcdClusters = [{ name: 'main', manager: { backupInterval: '10s' } }];
  }

  async create() {
    await this.cluster.apply();
    await this.cluster.exportKubeconfig();
    for (const member of this.members) await this.#lab.launched(this.#findGroup(member));
    await this.serves();
  }

  /** Tries for a while, since the load balancer may still be sending to a member that has gone. */
  async kubectl(...args) {
    const run = () => this.cluster.kubectl('--request-timeout=10s', ...args);
    let result;
    await expect.poll(async () => (result = await run()), { timeout: 90_000, interval: 1000 }).toBeTypeOf('string');
    return result;
  }

  instance(member = this.members[0]) {
    return this.#lab.instances(this.#findGroup(member)).at(-1);
  }

  /** Waits until a member's agent has logged this so many times. */
  async logs(member, text, times = 1) {
    const journal = async () => this.instance(member).journal('kwarm-agent.service');
    const count = async () => (await journal().catch(() => '')).split(text).length - 1;
    await until(`${member} to log "${text}"`, async () => (await count()) >= times, {
      seconds: 240,
      every: 1000,
    }).catch(async (error) => Promise.reject(new Error(`${error.message}\n${(await journal()).slice(-3000)}`)));
  }

  /** Waits until the present instances serve, and are the only Nodes. */
  async serves() {
    for (const member of this.members) await this.logs(member, 'The control plane is serving');
    const nodes = this.members.map((member) => `node/${this.instance(member).id}`).sort();
    await expect.poll(async () => (await this.kubectl('get', 'nodes', '-o', 'name')).split('\n'), SLOW).toEqual(nodes);
  }

  /** Terminates members' instances at once, and waits for Auto Scaling to launch others. */
  async replace(...members) {
    const counts = members.map((member) => this.#lab.instances(this.#findGroup(member)).length);
    await this.#lab.aws.ec2.terminateInstances({ InstanceIds: members.map((member) => this.instance(member).id) });
    for (const [index, member] of members.entries()) await this.#lab.launched(this.#findGroup(member), counts[index]);
  }

  /** Deletes a member's volume along with its instance. `update cluster` then makes a blank one. */
  async loseVolume(member) {
    const { ec2 } = this.#lab.aws;
    const Filters = [{ Name: 'tag:kwarm/etcd-member', Values: [member] }];
    const [{ VolumeId }] = (await ec2.describeVolumes({ Filters })).Volumes;
    // Or the replacement would take the volume before it can be deleted.
    const allowAgain = this.#lab.intercept((call, proceed) =>
      call.action === 'AttachVolume' ? Promise.reject(new AwsError('IncorrectState', 'Not now')) : proceed(),
    );
    await this.replace(member);
    await expect.poll(() => ec2.deleteVolume({ VolumeId }), SLOW).toBeTruthy();
    allowAgain();
    await this.cluster.update();
  }

  /** By `apply`, which may be repeated if its answer is lost. */
  async write(name) {
    const file = join(process.env.HOME, `${name}.json`);
    await writeFile(file, JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } }));
    await this.kubectl('apply', '--server-side', '--validate=false', '-f', file);
  }

  async written() {
    const names = await this.kubectl('get', 'configmaps', '-o', 'jsonpath={.items[*].metadata.name}');
    return names.split(' ').filter((name) => name !== 'kube-root-ca.crt');
  }

  /** Waits for a snapshot that began after now, and gives its name. */
  async nextSnapshot() {
    const now = Date.now();
    const list = async () => JSON.parse((await this.cluster.kwarm(['restore', 'etcd', '-o', 'json'])).stdout).snapshots;
    const later = async () => (await list().catch(() => [])).find(({ taken }) => Date.parse(taken) > now)?.name;
    return until('a snapshot', later, { every: 2000 });
  }

  /** What etcd itself says of every member that it has. */
  async etcdHealth() {
    const pki = '/etc/kubernetes/pki/etcd';
    const tls = [
      `--cacert=${pki}/ca.crt`,
      `--cert=${pki}/healthcheck-client.crt`,
      `--key=${pki}/healthcheck-client.key`,
    ];
    const etcdctl = ['etcdctl', ...tls, 'endpoint', 'health', '--cluster', '--write-out=json'];
    const answer = await this.kubectl('-n', 'kube-system', 'exec', `etcd-${this.instance().id}`, '--', ...etcdctl);
    return Object.fromEntries(JSON.parse(answer).map(({ endpoint, health }) => [new URL(endpoint).hostname, health]));
  }

  async expectHealthyEtcd() {
    const healthy = Object.fromEntries(this.members.map((member) => [this.instance(member).address, true]));
    await expect.poll(() => this.etcdHealth(), SLOW).toEqual(healthy);
  }

  #findGroup(member) {
    return `${member}.masters.${this.cluster.name}`;
  }
}
