import type { ClusterRecord } from '../../api/formats/cluster-record.js';
import type { Pins } from '../../api/formats/pins.js';
import { throwOnErrors } from '../../api/reading/document.js';
import { type AnyCluster, type ResolvedManifests, sourceManifests } from '../../api/resolved/resolve.js';
import { runtimeName } from '../../api/values/image-reference.js';
import { AssetBuilder } from '../../assets/builder.js';
import { autoscalingGroup } from '../../aws/autoscaling/group.js';
import { required } from '../../aws/cloud.js';
import { listResources } from '../../aws/resources.js';
import { readInventory } from '../../engine/resource.js';
import type { Facts } from '../../model/context.js';
import { imagesToPin } from '../../model/node-config/pulls.js';
import type { ClusterState } from '../../state/cluster-state.js';
import { DOCKER_SECRET, type DockerSecret, listSecretRegistries } from '../../state/docker-secret.js';
import { readLatestRevision } from '../../state/revisions.js';
import { HUB_TOKEN, listSecrets, readSecret, type SecretFormat } from '../../state/secrets.js';
import { lookUpChecksums } from '../assets/checksums.js';
import type { Connection } from '../connect.js';
import type { ClusterOptions } from '../options.js';
import { getSurgedMax } from '../roll/progress.js';
import { readBundleHashes } from '../versions/installation.js';
import { getGroupArchitecture } from './lookups/machines.js';
import { checkReferences } from './lookups/references.js';
import type { Observed } from './observed.js';
import { pinArtifacts } from './pins/artifacts.js';
import { pinDigests } from './pins/digests.js';
import { pinMachines } from './pins/machine-images.js';
import { getPlanner } from './planners.js';
import { findPublishedContent } from './published-content.js';

/** Reads all that a plan needs from AWS and the network, and checks the manifests against it. A rollback gives its pins. */
export async function observe(
  manifests: ResolvedManifests<AnyCluster>,
  record: ClusterRecord,
  connection: Connection,
  { signal, onEvent, skipChecks = false }: ClusterOptions,
  restored?: Pins,
): Promise<Observed> {
  const { state, cloud, account } = connection;
  const { cluster, groups } = manifests;
  const planner = getPlanner(cluster);
  const [{ dockerSecret, hubToken }, inventory, pinned, network] = await Promise.all([
    readSecrets(state),
    readInventory(listResources(cluster.kind), cloud),
    pinMachines(manifests, record, cloud, restored && { pins: restored.machineImages ?? {}, mayFallBack: skipChecks }),
    planner.lookUpNetwork(cluster, cloud),
  ]);
  const { machines } = pinned;
  const references = await checkReferences(manifests, inventory, cloud);
  const notices = throwOnErrors([...pinned.findings, ...network.findings, ...references.findings]);

  const architectures = groups.map((group) => getGroupArchitecture(group, machines));
  const lookup = await lookUpChecksums(
    new AssetBuilder(manifests, record.checksums).files(),
    architectures,
    cloud.s3,
    cloud,
  );

  const desiredCapacities = new Map(
    inventory.get(autoscalingGroup.kind)?.map(({ name, outputs }) => [name, Number(outputs.desiredCapacity)]),
  );
  const assets = new AssetBuilder(manifests, { ...lookup.found, ...record.checksums });
  const toPin = imagesToPin(groups, assets).map(runtimeName);
  const hasPins = toPin.length > 0 || groups.some(({ warmPool }) => warmPool?.artifacts.length);
  const applied: Pins = (hasPins ? (await readLatestRevision(state)).revision : undefined) ?? {};
  const history = {
    applied: applied.digests ?? {},
    rolledBack: record.rolledBackDigests ?? {},
    restored: restored?.digests,
  };
  const tags = await pinDigests(toPin, history, { state, signal, onEvent, manifests: sourceManifests(manifests) });
  const publishedContent = findPublishedContent(inventory);
  const artifacts = await pinArtifacts(manifests, {
    ...cloud,
    hubEndpoint: process.env.HF_ENDPOINT,
    hubToken,
    publishedContent,
    history: {
      applied: applied.artifacts ?? {},
      rolledBack: record.rolledBackCommits ?? {},
      restored: restored?.artifacts,
    },
    skipChecks,
  });
  const facts: Facts = {
    clusterId: record.id,
    account,
    configBase: cloud.configBase.url,
    stateStore: state.store.location,
    ownBucket: cloud.configBase.bucket === cloud.ownBucket ? cloud.ownBucket : undefined,
    bundles: await readBundleHashes(),
    ...network.facts,
    machineTypes: machines.types,
    image: (reference) => required(machines.images.get(reference), `the image ${reference}`),
    secretRegistries: dockerSecret && listSecretRegistries(dockerSecret),
    hasHubToken: hubToken !== undefined,
    artifacts: artifacts.facts,
    digest: (image) => required(tags.resolved.digests[image], `the digest of ${image}`),
    profileRoles: references.profileRoles,
    surges: getSurgeCapacities(record, desiredCapacities),
    desiredCapacities,
    publishedContent,
    workloads: new Map(),
  };
  const observed = {
    modelContext: { cluster, groups, facts, assets },
    inventory,
    machines,
    resolved: { ...pinned.resolved, ...tags.resolved, ...artifacts.resolved },
    checksums: lookup.found,
    notices: [...notices, ...lookup.notices, ...tags.notices, ...artifacts.notices],
  };
  return planner.observe(observed, connection, record);
}

async function readSecrets(state: ClusterState): Promise<{ dockerSecret?: DockerSecret; hubToken?: string }> {
  const names = await listSecrets(state);
  const read = <T>(format: SecretFormat<T>) => (names.includes(format.name) ? readSecret(state, format) : undefined);
  const [dockerSecret, hubToken] = await Promise.all([read(DOCKER_SECRET), read(HUB_TOKEN)]);
  return { dockerSecret, hubToken };
}

/** A group that has shrunk since its roll stopped no longer needs the room. */
function getSurgeCapacities({ rolls = {} }: ClusterRecord, desired: Map<string, number>): Map<string, number> {
  return new Map(
    Object.entries(rolls).map(([name, { surge }]) => [
      name,
      surge ? Math.min(getSurgedMax(surge), desired.get(name) ?? 0) : 0,
    ]),
  );
}
