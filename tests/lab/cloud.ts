import { setTimeout as sleep } from 'node:timers/promises';
import { advanceGroup } from './autoscaling/scaling.js';
import { createWorld } from './autoscaling/world.js';
import { vpcForwarding } from './ec2/forwarding.js';
import { stockImages } from './ec2/images.js';
import { Balancers } from './elb/balancers.js';
import { balancerForwarding } from './elb/forwarding.js';
import { checkTargets } from './elb/health.js';
import { Credentials } from './iam/credentials.js';
import { Roles } from './iam/roles.js';
import { Power } from './machine/power.js';

const TICK = 50;

/** All that the lab's AWS account holds outside moto. */
export function newCloud({ region, moto, pageLimit, boots }) {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = process.env;
  const cloud = {
    region,
    moto,
    pageLimit,
    boots,
    credentials: new Credentials({ accessKeyId, secretAccessKey }),
    roles: new Roles(moto.iam),
    images: stockImages(),
    groups: new Map(),
    eksClusters: new Map(),
    templates: new Map(),
    instances: new Map(),
    reservations: new Map(),
    /** In vCPUs, by code. One that has no entry is ample. */
    quotas: new Map(),
    /** The instance types of which EC2 has none left, outside reservations. */
    exhaustedTypes: new Set(),
    volumes: new Map(),
    routes: new Map(),
    clientTokens: new Map(),
    addresses: new Set(),
    /** Moto's, until the next write to EC2. */
    securityGroups: undefined,
  };
  return Object.assign(cloud, { balancers: new Balancers(cloud) });
}

/** Does what AWS does by itself. Gives the function that ends this, and every instance with it. */
export function runCloud(cloud, { findImage, logs, onError }) {
  let running = true;
  const repeat = async (step) => {
    try {
      for (; running; await sleep(TICK)) await step();
    } catch (error) {
      onError(error);
    }
  };
  const loops = [
    repeat(() => {
      for (const [name, group] of cloud.groups) if (!advanceGroup(group, createWorld(cloud))) cloud.groups.delete(name);
      for (const instance of cloud.instances.values()) {
        instance.power ??= new Power(cloud, instance, { boots: cloud.boots(instance.groupName), findImage, logs });
        instance.power.advance(onError);
      }
      checkTargets(cloud);
    }),
    repeat(vpcForwarding(cloud)),
    repeat(balancerForwarding(cloud)),
  ];
  return async () => {
    running = false;
    await Promise.all(loops);
    await Promise.all([...cloud.instances.values()].map(({ power }) => power?.destroy().catch(onError)));
  };
}
