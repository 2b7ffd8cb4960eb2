import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { EC2 } from '@aws-sdk/client-ec2';
import { EKS } from '@aws-sdk/client-eks';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { IAM } from '@aws-sdk/client-iam';
import { S3 } from '@aws-sdk/client-s3';
import { execa } from 'execa';
import { newCloud, runCloud } from './cloud.js';
import { stock } from './content/stock.js';
import { startEks } from './eks/cluster.js';
import { startMoto } from './front/moto.js';
import { startFront } from './front/server.js';
import { folders } from './hub/settings.js';
import { Instance } from './instance.js';
import { buildEksImage } from './machine/eks/image.js';
import { buildImage } from './machine/image.js';
import { startMetadata } from './machine/metadata.js';
import { until } from './until.js';
import { startDns } from './web/dns.js';
import { HuggingFaceHub } from './web/hugging-face.js';
import { Mirror } from './web/mirror.js';
import { Registry } from './web/registry.js';
import { startSites } from './web/sites.js';

/**
 * Starts an empty AWS account, a registry and a file mirror in this process. One at a time in a hub.
 * `boots(groupName)` says whose instances really boot, and `pageLimit` is the most items that a page holds.
 */
export async function startLab({ name = 'lab', region = 'us-east-1', boots = () => true, pageLimit = 3 } = {}) {
  const errors = [];
  const onError = (error) => {
    console.error('The lab itself failed:', error);
    errors.push(error);
  };
  const reporting = { logs: join(folders.logs, name), onError };
  await mkdir(reporting.logs, { recursive: true });

  const [moto, image, sites] = await Promise.all([startMoto(region, reporting.logs), buildImage(), startSites()]);
  const cloud = newCloud({ region, moto, pageLimit, boots });
  const front = await startFront(cloud, reporting);
  const metadata = await startMetadata(cloud, reporting);
  const dns = await startDns(cloud, sites, reporting);
  const eksImages = new Map();
  const findImage = ({ eksVersion }) => {
    if (!eksVersion) return { layers: [image] };
    if (!eksImages.has(eksVersion)) eksImages.set(eksVersion, buildEksImage(eksVersion, image));
    return eksImages.get(eksVersion);
  };
  const stopCloud = runCloud(cloud, { findImage, ...reporting });
  const registries = new Map();

  const lab = {
    cloud,
    logs: reporting.logs,
    calls: front.calls,
    intercept: front.intercept,
    metadata: metadata.traffic,
    dnsQueries: dns.queries,
    /** `add(host, listener)` serves a host name with a listener of your own. */
    sites,
    mirror: new Mirror(sites, reporting),
    huggingFace: new HuggingFaceHub(sites, reporting),
    aws: operatorClients(region),

    /** The registry with this host name, started when first asked for. */
    registryAt(host) {
      if (!registries.has(host)) registries.set(host, new Registry(host, reporting).start(sites));
      return registries.get(host);
    },
    /** Stores an image under a full name, `host/repository:tag`, and gives its digest. */
    async push(fullName, content) {
      const [host, ...path] = fullName.split('/');
      return (await lab.registryAt(host)).push(path.join('/'), content);
    },
    stock: (assets, own) => stock(lab, assets, own),

    /** Makes a cluster that EKS runs, with its network and no nodes. */
    startEks: (clusterName) => startEks(lab, clusterName, reporting),

    /** Runs the built CLI. The options are execa's. */
    kwarm: (args, options) => execa('kwarm', args, { cwd: process.env.HOME, ...options }),

    /** Every instance that a group has ever launched, oldest first. */
    instances: (groupName) =>
      [...cloud.instances.values()].filter((one) => one.groupName === groupName).map((one) => new Instance(cloud, one)),
    /** Waits for a group's first launch, or a later one. */
    launched: (groupName, index = 0) =>
      until(`launch ${index + 1} of ${groupName}`, () => lab.instances(groupName)[index]),
    /** Keeps a group's instances from leaving a lifecycle state by themselves. Gives the function that lets them go. */
    hold(groupName, state) {
      const { held } = cloud.groups.get(groupName);
      held.add(state);
      return () => held.delete(state);
    },
    /**
     * Makes a group's pool as harsh as AWS's documentation allows: it shrinks from its newest instance, and goes on
     * listing a terminated one as parked. Gives the function that ends this.
     */
    harshenPool(groupName, { healthCheckSeconds }) {
      const group = cloud.groups.get(groupName);
      Object.assign(group, { trimsNewest: true, poolHealthDelay: healthCheckSeconds * 1000 });
      return () => void Object.assign(group, { trimsNewest: false, poolHealthDelay: 0 });
    },

    /** Ends everything. Rejects if the lab itself had a fault, so that no test passes on a broken lab. */
    async stop() {
      await stopCloud();
      await Promise.all([...cloud.eksClusters.values()].map((cluster) => cluster.stop()));
      await Promise.all([front, metadata, dns, sites].map((server) => server.stop()));
      await Promise.all([moto, ...registries.values()].map(async (daemon) => (await daemon).stop()));
      if (errors.length > 0) throw new AggregateError(errors, 'The lab itself failed');
    },
  };
  return Object.assign(lab, { registry: await lab.registryAt('registry.lab.test') });
}

function operatorClients(region) {
  return {
    autoScaling: new AutoScaling({ region }),
    ec2: new EC2({ region }),
    eks: new EKS({ region }),
    elb: new ElasticLoadBalancingV2({ region }),
    iam: new IAM({ region }),
    s3: new S3({ region, forcePathStyle: true }),
  };
}
