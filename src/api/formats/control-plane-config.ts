import { type Static, Type } from '@sinclair/typebox';

const strict = { additionalProperties: false };
const texts = Type.Record(Type.String(), Type.String());
const Mapping = Type.Record(Type.String(), Type.Unknown());

/** Repeated flags are lists, whose order counts. */
const Flags = Type.Record(Type.String(), Type.Union([Type.String(), Type.Array(Type.String())]));

const Resources = Type.Object({ requests: Type.Optional(texts), limits: Type.Optional(texts) }, strict);

/** A path of the instance, at the same path in the pod. */
const Mount = Type.Object(
  {
    path: Type.String(),
    type: Type.Union([Type.Literal('File'), Type.Literal('DirectoryOrCreate')]),
    readOnly: Type.Boolean(),
  },
  strict,
);

/** What the manifest adds to one of kubeadm's static pods. */
const Component = Type.Object(
  { flags: Type.Optional(Flags), resources: Type.Optional(Resources), mounts: Type.Optional(Type.Array(Mount)) },
  strict,
);

const Oidc = Type.Object(
  {
    issuer: Type.String(),
    clientId: Type.String(),
    caFile: Type.Optional(Type.String()),
    username: Type.Object({ claim: Type.String(), prefix: Type.String() }, strict),
    groups: Type.Optional(Type.Object({ claim: Type.String(), prefix: Type.String() }, strict)),
    requiredClaims: texts,
  },
  strict,
);

/** The part of a node config that only a control-plane instance has. */
export const ControlPlaneConfig = Type.Object(
  {
    /** The control-plane groups, sorted. Each is an etcd member. */
    members: Type.Array(Type.String()),
    /** The public load balancer's DNS name, if there is one. */
    publicHost: Type.Optional(Type.String()),
    /** More names and addresses for the API server's certificate. */
    apiNames: Type.Optional(Type.Array(Type.String())),
    /** The controller's bundle. */
    controller: Type.Object({ url: Type.String(), sha256: Type.String() }, strict),
    /** The account and the IAM role that a joining worker must prove. */
    account: Type.String(),
    workerRole: Type.String(),
    /** Download names of what every member runs. */
    images: Type.Object(
      {
        etcd: Type.String(),
        'kube-apiserver': Type.String(),
        'kube-controller-manager': Type.String(),
        'kube-scheduler': Type.String(),
      },
      strict,
    ),
    components: Type.Optional(
      Type.Object(
        {
          'kube-apiserver': Type.Optional(Component),
          'kube-controller-manager': Type.Optional(Component),
          'kube-scheduler': Type.Optional(Component),
        },
        strict,
      ),
    ),
    /** Present where anonymous callers get only the health checks. That takes a file, which rules out OIDC's flags. */
    authentication: Type.Optional(Type.Object({ oidc: Type.Optional(Oidc) }, strict)),
    /** Whether the API server follows the `EncryptionState` under `configBase`, which has the keys. */
    encryptsData: Type.Optional(Type.Literal(true)),
    coreDns: Type.Object(
      {
        image: Type.String(),
        /** Beside kubeadm's: for the control-plane groups' own taints, and the manifest's. */
        tolerations: Type.Optional(Type.Array(Mapping)),
        affinity: Type.Optional(Mapping),
        annotations: Type.Optional(texts),
        resources: Type.Optional(Resources),
        replicas: Type.Optional(Type.Integer()),
        /** In place of kubeadm's, which the next two only change. */
        corefile: Type.Optional(Type.String()),
        upstreams: Type.Optional(Type.Array(Type.String())),
        stubDomains: Type.Optional(Type.Record(Type.String(), Type.Array(Type.String()))),
      },
      strict,
    ),
    /** Absent where it is turned off. */
    kubeProxy: Type.Optional(
      Type.Object(
        {
          image: Type.String(),
          mode: Type.String(),
          conntrack: Type.Object(
            { maxPerCore: Type.Optional(Type.Number()), min: Type.Optional(Type.Number()) },
            strict,
          ),
          metricsBindAddress: Type.Optional(Type.String()),
          featureGates: Type.Optional(Type.Record(Type.String(), Type.Boolean())),
          logging: Type.Optional(Type.Object({ verbosity: Type.Number() }, strict)),
          resources: Type.Optional(Resources),
        },
        strict,
      ),
    ),
    /** What the controller sets each instance's source/destination check to, for Calico. */
    sourceDestCheck: Type.Optional(Type.Boolean()),
    etcd: Type.Object(
      {
        requests: Type.Object({ cpu: Type.String(), memory: Type.String() }, strict),
        flags: Type.Optional(texts),
        snapshots: Type.Object({ intervalSeconds: Type.Number(), retentionDays: Type.Number() }, strict),
      },
      strict,
    ),
  },
  strict,
);

export type ControlPlaneConfig = Static<typeof ControlPlaneConfig>;
export type Component = Static<typeof Component>;
export type Flags = Static<typeof Flags>;
export type Mount = Static<typeof Mount>;
export type Oidc = Static<typeof Oidc>;
export type Resources = Static<typeof Resources>;
