import type { Static } from '@sinclair/typebox';
import { addonFields } from './addons.js';
import { installYourself, OTHER_CLOUD } from './advice.js';
import { apiFields } from './api.js';
import { Containerd } from './containerd.js';
import { controlPlaneFields } from './control-plane.js';
import { eksFields } from './eks.js';
import { choice, ignored, manifestSchema, stringMap, matching, optional } from './field.js';
import { s3Folder, section, sha256, text } from './field.js';
import { iamFields } from './iam.js';
import { networkFields } from './network.js';
import { clusterNodeFields, nodeFields } from './node.js';
import { rollingUpdate } from './rolling-update.js';
import { terminationFields } from './terminations.js';
import { WarmPool } from './warm-pool.js';

const Assets = section({
  containerRegistry: optional(text, 'A registry that holds a copy of every image, under flattened names.'),
  containerProxy: optional(text, 'A pull-through proxy, which takes the place of each registry host.'),
  fileRepository: optional(text, 'An `https://`, `http://` or `s3://` mirror of every file.'),
  checksums: optional(stringMap(sha256), "Canonical URL to SHA-256, for custom builds. These win over the catalog's."),
});

const Spec = section(
  {
    cloudProvider: optional(
      choice(
        ['aws'],
        [['gce azure openstack digitalocean hetzner', 'it runs only on aws, so this cluster must stay with kOps']],
      ),
      'Only `aws`.',
    ),
    ...eksFields,
    kubernetesVersion: optional(
      matching(/^v?\d+\.\d+\.\d+(-(alpha|beta|rc)\.\d+)?$/, 'a full version, such as 1.34.1'),
      'A release or pre-release of 1.32 to 1.36. Needed unless `eks` is given.',
    ),
    configBase: optional(
      s3Folder,
      'Where nodes read their configuration. Default: the S3 state store, else a private bucket that kwarm creates.',
    ),
    channel: ignored(text, "versions come from kwarm's own catalog"),
    cloudLabels: optional(stringMap(text), 'Tags for every AWS resource.'),
    sshKeyName: optional(text, 'An existing EC2 key pair for all instances. Default: none.'),
    ...networkFields,
    ...iamFields,
    assets: optional(Assets, 'Mirrors.'),
    warmPool: optional(WarmPool, 'The default pool of every `Node` group, field by field.'),
    containerd: optional(Containerd, 'The container runtime.'),
    ...apiFields,
    ...controlPlaneFields,
    rollingUpdate,
    ...terminationFields,
    ...nodeFields,
    ...clusterNodeFields,
    ...addonFields,
  },
  {
    lacks: [
      [
        'addons',
        'without it those manifests are not applied; package them as a chart in helmCharts, or apply them with kubectl',
      ],
      [
        'authentication',
        "without it nobody signs in through that authenticator; use kubeAPIServer's oidc fields, or install it through helmCharts and set kubeAPIServer.authenticationTokenWebhookConfigFile",
      ],
      [
        'configStore keyStore secretStore',
        'without it keys and secrets lie in the state store and under configBase; choose their place with those',
      ],
      [
        'dnsControllerGossipConfig gossipConfig',
        'nodes find the API through its load balancer, so remove it: nothing is lost',
      ],
      ['docker', "nodes run containerd, and Docker's mirrors and options would be lost; move them to containerd"],
      ['externalDns', installYourself('no DNS records are made for Services, Ingresses or pods', 'external-dns')],
      [
        'isolateMasters',
        'without it the control plane runs kube-proxy and joins the pod network; its taint keeps ordinary pods off',
      ],
      [
        'karpenter',
        'without it nothing adds nodes for pending pods; use instance groups with clusterAutoscaler and a warmPool',
      ],
      ['nodeAuthorization', 'every node proves its AWS identity to join, so remove it: nothing is lost'],
      [
        'nodeProblemDetector',
        installYourself("the kernel's faults are not reported on Nodes", 'node-problem-detector'),
      ],
      ['project', OTHER_CLOUD],
      ['snapshotController', installYourself('VolumeSnapshots do not work', 'the snapshot controller and its CRDs')],
      [
        'target',
        'kwarm writes no Terraform; without it `kwarm update cluster` changes AWS itself, and `kwarm preview` shows the plan',
      ],
      [
        'useHostCertificates',
        "without it add-ons trust their images' authorities, and not the machine's; for a registry, use containerd.registryCAs",
      ],
    ],
    instead: { controlPlaneKubelet: 'masterKubelet' },
    requiredWithout: { field: 'eks', required: ['kubernetesVersion', 'subnets'] },
  },
);

const name = matching(
  /^(?=.{1,100}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/,
  'a lower-case DNS name of up to 100 characters, such as prod.example.com',
);

export const Cluster = manifestSchema('Cluster', name, Spec);
export type Cluster = Static<typeof Cluster>;
