import { ADDONS_KEY } from '../../api/formats/addon-status.js';
import { ETCD_KEYS } from '../../api/formats/etcd-store.js';
import { AUTHORITIES_KEY, CONTROL_PLANE_FOLDERS, POOLS_FOLDER, REPORTS_FOLDER, SECRET_KEYS } from '../../api/names.js';
import type { Statement } from '../../api/statements.js';
import type { ModelContext } from '../context.js';
import { nodeConfigFolder } from '../names.js';
import { configArn, s3Arn } from './policy.js';

/**
 * An explicit Deny beats a broad policy that someone attaches, such as AmazonS3ReadOnlyAccess. IAM cannot say "all of
 * this folder except", and the folder may hold the user's files too, so these name what kwarm keeps there.
 */

/** Keys that only the CLI uses: the state, its copy, and a deleted cluster's snapshots. */
const STATE_KEYS = ['kept/*', 'kwarm*.json', 'lock.json', 'revisions/*.json', 'state/*', 'superseded/*'];

const CONTROL_PLANE_KEYS = [
  ...[...Object.values(CONTROL_PLANE_FOLDERS), 'issuers'].map((folder) => `${folder}/*`),
  `${nodeConfigFolder('ControlPlane')}/*`,
];

/** Only an agent needs these. */
const WORKER_KEYS = [`${nodeConfigFolder('Node')}/*`, `${POOLS_FOLDER}/*`, `${REPORTS_FOLDER}/*`, 'secrets/*'];

/** The private keys, Secrets and manifests of any cluster in the same state store. */
const NEIGHBOUR_KEYS = [
  AUTHORITIES_KEY,
  `${ETCD_KEYS.snapshots}*`,
  ETCD_KEYS.encryption,
  SECRET_KEYS.encryptionconfig,
  ADDONS_KEY,
  `${nodeConfigFolder('ControlPlane')}/*`,
  ...['kwarm.json', 'revisions/*.json', 'state/copy.json'],
];

/** Every action, so that old versions of the objects are covered, and so is overwriting them. */
export function denyPrivateObjects(context: ModelContext, holder: 'worker' | 'other'): Statement {
  const { configBase } = context.facts;
  const stores = s3StateStores(context);
  // A policy's size is limited, so what the wildcard for neighbours covers is not named twice.
  const listUncovered = (folder: string, keys: string[]): string[] => {
    const covered = stores.some((store) => folder.startsWith(`${store}/`)) ? NEIGHBOUR_KEYS : [];
    return keys.flatMap((key) => (covered.includes(key) ? [] : `${folder}/${key}`));
  };
  const keys = [...STATE_KEYS, ...CONTROL_PLANE_KEYS, ...(holder === 'worker' ? [] : WORKER_KEYS)];
  const urls = listUncovered(configBase, keys);
  for (const stateStore of stores) {
    const stateFolder = `${stateStore}/${context.cluster.name}`;
    if (stateFolder !== configBase) urls.push(...listUncovered(stateFolder, [...STATE_KEYS, 'pki/*', 'secrets/*']));
    urls.push(...NEIGHBOUR_KEYS.map((key) => `${stateStore}/*/${key}`));
  }
  return { Effect: 'Deny', Action: ['s3:*'], Resource: urls.sort().map((url) => s3Arn(context, url)) };
}

/** No hash vouches for the published content, and whoever writes it chooses what every node's image names stand for. */
export function denyContentWrites(context: ModelContext): Statement {
  return { Effect: 'Deny', Action: ['s3:Delete*', 's3:Put*'], Resource: configArn(context, `${POOLS_FOLDER}/*`) };
}

/** A worker writes its own reports and log, and has no need to read any. */
export function denyReportReads(context: ModelContext): Statement {
  return { Effect: 'Deny', Action: ['s3:Get*'], Resource: configArn(context, `${REPORTS_FOLDER}/*`) };
}

/** A state that was restored elsewhere leaves its `configBase` in the first store, among that store's other clusters. */
function s3StateStores({ cluster, facts: { stateStore, configBase, ownBucket } }: ModelContext): string[] {
  const suffix = `/${cluster.name}`;
  const isImplied = !cluster.hasExplicitConfigBase && !ownBucket && configBase.endsWith(suffix);
  const stores = [stateStore, isImplied ? configBase.slice(0, -suffix.length) : ''];
  return [...new Set(stores)].filter((store) => store.startsWith('s3://'));
}
