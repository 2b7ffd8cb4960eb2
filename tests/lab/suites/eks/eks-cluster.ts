import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { createNodeGroup, OOM_SETTING } from '../../eks/node-group.js';
import { decompress } from '../../machine/user-data.js';
import { until } from '../../until.js';
import { RunningCluster } from '../cluster/running-cluster.js';
import { claimVolume, exposeServices } from '../faults/kubernetes.js';

/** For `expect.poll`, where each round runs a program. */
export const SOON = { timeout: 60_000, interval: 500 };

/** A JSONPath for why a pod was stopped. */
export const DISRUPTION = '{.status.conditions[?(@.type=="DisruptionTarget")].reason}';

/** The manifests of groups for a cluster that EKS runs, under the same name. They start with an empty group `nodes`. */
export class EksCluster extends RunningCluster {
  #lab;

  constructor(lab, eks) {
    super(lab, eks.name);
    this.#lab = lab;
    this.eks = eks;
    this.kubeconfig = eks.kubeconfig;
    this.spec = {
      eks: { name: eks.name, region: lab.cloud.region },
      containerd: { configAdditions: { [OOM_SETTING]: true } },
      assets: { fileRepository: lab.mirror.url },
    };
    this.groups = {
      nodes: { role: 'Node', machineType: 't3.medium', minSize: 0, maxSize: 1, subnets: [eks.subnetIds[0]] },
    };
  }

  /** What the cluster has apart from kwarm, all with its tag: a tainted node, Services' load balancers and a volume. */
  async addOthersResources() {
    const lab = this.#lab;
    const { name, vpcId, subnetIds, securityGroup } = this.eks;
    const tags = { [`kubernetes.io/cluster/${name}`]: 'owned', KubernetesCluster: name };
    await Promise.all([
      createNodeGroup(lab, this.eks, 'system', {
        MinSize: 1,
        flags: ['--register-with-taints=dedicated=system:NoSchedule'],
      }),
      exposeServices(lab, 'shop', { VpcId: vpcId, SubnetId: subnetIds[0], nodes: securityGroup }, tags),
      claimVolume(lab, tags),
    ]);
    this.systemNode = await lab.launched('system');
    await this.joined(this.systemNode);
    await this.kubectl('wait', 'pods', '--all', '--namespace=kube-system', '--for=condition=Ready', '--timeout=60s');
    // kubelet makes it up to ten seconds after the Node.
    await this.kubectl('wait', `lease/${this.systemNode.dnsName}`, '--namespace=kube-node-lease', '--for=create');
  }

  nodeName(instance) {
    return instance.dnsName;
  }

  /** The instances of a group that are now in this lifecycle state. */
  inState(state, group = undefined) {
    return this.#lab.instances(this.groupName(group)).filter(({ lifecycleStates }) => lifecycleStates.at(-1) === state);
  }

  /** Waits until the pool has a parked instance. */
  async parked() {
    const isForPool = ({ lifecycle }) => lifecycle.at(-1).target === 'Warmed:Stopped';
    const instance = await until(
      'a launch into the pool',
      () => this.#lab.instances(this.groupName()).findLast(isForPool),
      { seconds: 30 },
    );
    await instance.reaches('Warmed:Stopped', { seconds: 90 });
    return instance;
  }

  async findNode(instance) {
    return (await this.eks.api.list('/api/v1/nodes')).find(({ spec }) => spec.providerID.endsWith(instance.id));
  }

  /** Waits until the instance's Node is Ready, and gives it. */
  joined(instance, isWanted = () => true) {
    const probe = async () => {
      const node = await this.findNode(instance);
      return (
        node?.status.conditions.some(({ type, status }) => type === 'Ready' && status === 'True') &&
        isWanted(node) &&
        node
      );
    };
    return until(`the Node of ${instance.id}`, probe, { seconds: 60, every: 250 });
  }

  /** The requests that an instance has sent to any registry. */
  async registryRequests({ address }, hosts) {
    const registries = await Promise.all(hosts.map((host) => this.#lab.registryAt(host)));
    return registries.flatMap(({ requests }) => requests).filter(({ client }) => client === address);
  }

  /** The calls that IAM has refused an instance. */
  deniedCalls() {
    return this.#lab.calls.filter(({ caller, error }) => caller?.startsWith('i-') && /Denied|Unauthorized/.test(error));
  }

  async json(...args) {
    return JSON.parse((await this.kwarm([...args, '-o', 'json'])).stdout);
  }

  async delete() {
    await this.kwarm(['delete', 'cluster', '--name', this.name, '--yes']);
  }

  /** Has the real nodeadm check a group's user data. It unpacks only what the metadata service sends. */
  async checkUserData(nodeadm, group = undefined) {
    const { LaunchTemplateVersions } = await this.#lab.aws.ec2.describeLaunchTemplateVersions({
      LaunchTemplateName: this.groupName(group),
      Versions: ['$Latest'],
    });
    const file = join(process.env.HOME, 'user-data');
    await writeFile(file, decompress(Buffer.from(LaunchTemplateVersions[0].LaunchTemplateData.UserData, 'base64')));
    return (await execa(nodeadm, ['config', 'check', '--config-source', `file://${file}`], { all: true })).all;
  }

  /** Prints what may explain a failure. */
  async explain() {
    const instances = Object.keys(this.groups).flatMap((group) => this.#lab.instances(this.groupName(group)));
    const tail = (text, lines) => text.split('\n').slice(-lines).join('\n');
    const sections = await Promise.all([
      this.kubectl('get', 'nodes,pods', '--all-namespaces', '-o', 'wide'),
      this.kubectl('events', '--all-namespaces').then((text) => tail(text, 30)),
      `Denied: ${JSON.stringify(this.deniedCalls())}`,
      `Refused tokens: ${[...new Set(this.eks.tokenReviews.flatMap(({ error }) => error ?? []))].join('; ')}`,
      ...instances.map(
        async (each) =>
          `${each.id} (${each.lifecycleStates.join(', ')}):\n${tail(await each.journal('kwarm-agent.service'), 25)}`,
      ),
    ]);
    process.stderr.write(`${sections.join('\n\n')}\n`);
  }
}
