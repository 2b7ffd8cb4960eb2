import { type Static, Type } from '@sinclair/typebox';
import type { NetworkPlugin } from '../settings/cluster.js';
import type { KubeletSettings } from '../settings/kubelet.js';
import { ControlPlaneConfig } from './control-plane-config.js';
import { EgressProxyConfig } from './egress-proxy-config.js';
import { MachineConfig } from './machine-config.js';
import { PullConfig } from './pull-config.js';
import { TerminationConfig } from './termination-config.js';

const strict = { additionalProperties: false };

const NodeFile = Type.Object(
  {
    name: Type.Union(
      (['cni-plugins', 'containerd', 'kubeadm', 'kubectl', 'kubelet', 'nvidia-container-toolkit', 'runc'] as const).map(
        (name) => Type.Literal(name),
      ),
    ),
    /** An `https://`, `http://` or `s3://` address. */
    url: Type.String(),
    /** `(unresolved)` only for an architecture that no group uses. */
    sha256: Type.String({ pattern: '^([0-9a-f]{64}|\\(unresolved\\))$' }),
  },
  strict,
);

const Containerd = Type.Object({
  /** The machine image's containerd is used as it is. */
  skipInstall: Type.Optional(Type.Literal(true)),
  configOverride: Type.Optional(Type.String()),
  /** TOML keys, dotted and quoted as in config.toml, laid over kwarm's own settings or the override. */
  configAdditions: Type.Optional(
    Type.Record(Type.String(), Type.Union([Type.String(), Type.Number(), Type.Boolean(), Type.Array(Type.String())])),
  ),
});

/**
 * All that an instance needs to know, as one immutable YAML object in S3. These are the fields that it has under any
 * control plane. `ClusterName` and `EnableLifecycleHook` keep kOps's spelling, because scripts look for them in plans.
 *
 * The agent that reads all of it always comes from the same kwarm, so unknown fields are errors. Other versions read
 * only `kubernetesVersion`, `files`, `kubelet.labels`, `kubelet.taints` and the API server's `service-account-issuer`
 * flag, which must therefore keep their places in every format.
 */
const NodeConfig = Type.Object({
  formatVersion: Type.Literal(1),
  ClusterName: Type.String(),
  EnableLifecycleHook: Type.Optional(Type.Literal(true)),
  clusterId: Type.String(),
  region: Type.String(),
  /** `s3://bucket/prefix`, without a trailing slash. */
  configBase: Type.String(),
  instanceGroup: Type.String(),
  autoScalingGroup: Type.String(),
  egressProxy: Type.Optional(EgressProxyConfig),
  containerd: Type.Object(Containerd.properties, strict),
  kubelet: Type.Object(
    {
      labels: Type.Record(Type.String(), Type.String()),
      taints: Type.Array(
        Type.Object({ key: Type.String(), value: Type.Optional(Type.String()), effect: Type.String() }, strict),
      ),
      settings: Type.Unsafe<KubeletSettings>({ type: 'object' }),
    },
    strict,
  ),
  ...TerminationConfig.properties,
  ...Type.Omit(MachineConfig, ['updatePolicy', 'nvidiaGPU']).properties,
  /** Present where warm-ups get the GPUs. `driverUnits` load the driver, where the machine image does that itself. */
  nvidiaGPU: Type.Optional(
    Type.Object(
      { driverPackage: Type.Optional(Type.String()), driverUnits: Type.Optional(Type.Array(Type.String())) },
      strict,
    ),
  ),
  ...PullConfig.properties,
});

/** For a node of kwarm's own control plane, on which the agent installs and configures everything. */
export const KubeadmNodeConfig = Type.Object(
  {
    ...NodeConfig.properties,
    role: Type.Union([Type.Literal('ControlPlane'), Type.Literal('Node')]),
    /** Without the leading `v`. */
    kubernetesVersion: Type.String(),
    /** The internal load balancer's DNS name, and the PEM certificate of the cluster's authority. */
    api: Type.Object({ host: Type.String(), caCertificate: Type.String() }, strict),
    network: Type.Object(
      {
        plugin: Type.Unsafe<NetworkPlugin>({ enum: ['cilium', 'calico', 'amazonvpc', 'kubenet', 'cni'] }),
        podCIDR: Type.String(),
        serviceCIDR: Type.String(),
        dnsAddress: Type.String(),
        dnsDomain: Type.String(),
      },
      strict,
    ),
    /** Present where the instance type decides. `maxPods` is for a type that is not listed, and is text only offline. */
    podLimits: Type.Optional(
      Type.Object(
        {
          maxPods: Type.Union([Type.Integer(), Type.String()]),
          maxPodsByType: Type.Optional(Type.Record(Type.String(), Type.Integer())),
        },
        strict,
      ),
    ),
    /** Whether the AWS cloud controller runs, and so initialises Nodes. */
    cloudController: Type.Boolean(),
    controlPlane: Type.Optional(ControlPlaneConfig),
    files: Type.Object({ amd64: Type.Array(NodeFile), arm64: Type.Array(NodeFile) }, strict),
    containerd: Type.Object({ version: Type.String(), sandboxImage: Type.String(), ...Containerd.properties }, strict),
    ...MachineConfig.properties,
  },
  strict,
);

/**
 * For a node of an EKS cluster. nodeadm takes the settings of kubelet and containerd from the user data. The agent reads
 * those here only to find the images, and to keep clear of kubelet's eviction thresholds.
 */
export const EksNodeConfig = Type.Object(
  {
    ...NodeConfig.properties,
    /** The authority is in base64, as EKS gives it. */
    eks: Type.Object({ name: Type.String(), endpoint: Type.String(), certificateAuthority: Type.String() }, strict),
  },
  strict,
);

export type NodeConfig = Static<typeof NodeConfig>;
export type KubeadmNodeConfig = Static<typeof KubeadmNodeConfig>;
export type EksNodeConfig = Static<typeof EksNodeConfig>;
export type NodeFile = Static<typeof NodeFile>;
