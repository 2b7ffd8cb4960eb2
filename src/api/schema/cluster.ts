import type { Static } from '@sinclair/typebox';
import { addonFields } from './addons.js';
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
    cloudProvider: optional(choice(['aws'], ['gce', 'azure', 'openstack', 'digitalocean', 'hetzner']), 'Only `aws`.'),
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
    lacks: `addons authentication configStore dnsControllerGossipConfig
      docker externalDns gossipConfig isolateMasters karpenter keyStore
      nodeAuthorization nodeProblemDetector project secretStore
      snapshotController target useHostCertificates`,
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
