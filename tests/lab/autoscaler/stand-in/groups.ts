import { AutoScaling, paginateDescribeAutoScalingGroups } from '@aws-sdk/client-auto-scaling';
import { EC2 } from '@aws-sdk/client-ec2';

const CACHE_TIME = 60_000;
const BACK_OFF = 300_000;

/** The Auto Scaling groups as the autoscaler knows them: read once a minute, and changed from what was read. */
export class Groups {
  /** AWS's descriptions, each with its `machine` type's. */
  all = [];
  #autoScaling;
  #ec2;
  #filters;
  #readAt = -Infinity;
  #machines = new Map();
  #resizedAt = new Map();
  #failedAt = new Map();

  constructor(aws, discovery) {
    this.#autoScaling = new AutoScaling(aws);
    this.#ec2 = new EC2(aws);
    const tags = discovery.replace('asg:tag=', '').split(',');
    this.#filters = tags
      .map((tag) => tag.split('='))
      .map(([key, value]) => (value ? { Name: `tag:${key}`, Values: [value] } : { Name: 'tag-key', Values: [key] }));
  }

  async refresh() {
    if (Date.now() < this.#readAt + CACHE_TIME) return;
    const groups = [];
    const paging = { client: this.#autoScaling, pageSize: 100 };
    for await (const page of paginateDescribeAutoScalingGroups(paging, { Filters: this.#filters })) {
      for (const group of page.AutoScalingGroups)
        groups.push({ ...group, name: group.AutoScalingGroupName, machine: await this.#describeMachine(group) });
    }
    this.all = groups;
    this.#readAt = Date.now();
    for (const group of groups) await this.#giveUpFailedLaunches(group);
  }

  /** A node that was launched since the last read belongs to no group. */
  findForNode(node) {
    return this.all.find(({ Instances }) => Instances.some(({ InstanceId }) => InstanceId === getInstanceId(node)));
  }

  canGrow({ name, DesiredCapacity, MaxSize }) {
    return DesiredCapacity < MaxSize && Date.now() > (this.#failedAt.get(name) ?? -Infinity) + BACK_OFF;
  }

  async resize(group, DesiredCapacity) {
    const started = Date.now();
    try {
      const request = { AutoScalingGroupName: group.name, DesiredCapacity, HonorCooldown: false };
      await this.#autoScaling.setDesiredCapacity(request);
    } catch (error) {
      this.#failedAt.set(group.name, Date.now());
      throw error;
    }
    group.DesiredCapacity = DesiredCapacity;
    this.#resizedAt.set(group.name, started);
  }

  async terminate(node) {
    const group = this.findForNode(node);
    if (!group || group.DesiredCapacity <= group.MinSize) throw new Error('its group cannot shrink');
    const { InstanceId, LifecycleState } = group.Instances.find((each) => each.InstanceId === getInstanceId(node));
    if (!LifecycleState.startsWith('Terminat')) {
      await this.#autoScaling.terminateInstanceInAutoScalingGroup({ InstanceId, ShouldDecrementDesiredCapacity: true });
      group.DesiredCapacity -= 1;
    }
    this.#readAt = -Infinity;
  }

  async #giveUpFailedLaunches(group) {
    if (group.DesiredCapacity <= group.Instances.length) return;
    const { Activities } = await this.#autoScaling.describeScalingActivities({ AutoScalingGroupName: group.name });
    const since = this.#resizedAt.get(group.name) ?? 0;
    if (!Activities.some(({ StartTime, StatusCode }) => StartTime >= since && StatusCode === 'Failed')) return;
    this.#failedAt.set(group.name, Date.now());
    await this.resize(group, group.Instances.length);
  }

  async #describeMachine({ LaunchTemplate, MixedInstancesPolicy }) {
    const mixed = MixedInstancesPolicy?.LaunchTemplate;
    const type =
      mixed?.Overrides?.[0]?.InstanceType ??
      (await this.#readType(LaunchTemplate ?? mixed.LaunchTemplateSpecification));
    if (!this.#machines.has(type)) {
      const { InstanceTypes } = await this.#ec2.describeInstanceTypes({ InstanceTypes: [type] });
      this.#machines.set(type, InstanceTypes[0]);
    }
    return this.#machines.get(type);
  }

  async #readType({ LaunchTemplateName, Version }) {
    const answer = await this.#ec2.describeLaunchTemplateVersions({ LaunchTemplateName, Versions: [Version] });
    return answer.LaunchTemplateVersions[0].LaunchTemplateData.InstanceType;
  }
}

function getInstanceId({ spec }) {
  return spec.providerID?.split('/').at(-1);
}
