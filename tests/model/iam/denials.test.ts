import { describe, expect, test } from 'vitest';
import { ADDONS_KEY } from '../../../src/api/formats/addon-status.js';
import { ETCD_KEYS } from '../../../src/api/formats/etcd-store.js';
import { AUTHORITIES_KEY, DOCKER_SECRET_KEY, poolKey, SECRET_KEYS } from '../../../src/api/names.js';
import { ISSUER_RECORDS } from '../../../src/aws/s3/issuer-discovery.js';
import { COPY_KEY, KEPT_FOLDER, LOCK_KEY, RECORD_KEY } from '../../../src/state/cluster-state.js';
import { allows } from '../../lab/iam/policy.js';
import { group, manifests } from '../../manifests.js';
import { planManifests } from '../plans.js';

const NAME = 'test.example.com';
const ATTACHED = { Statement: [{ Effect: 'Allow', Action: 's3:*', Resource: '*' }] };
const SNAPSHOT = ETCD_KEYS.snapshot('2026-01-31T12-00-00Z');
const STATE = [
  AUTHORITIES_KEY,
  SECRET_KEYS.encryptionconfig,
  RECORD_KEY,
  LOCK_KEY,
  'revisions/1.json',
  'superseded/a.json',
  `${KEPT_FOLDER}/id.json`,
];
const PRIVATE = [
  ...[SNAPSHOT, ETCD_KEYS.restore, ADDONS_KEY, COPY_KEY, `${KEPT_FOLDER}/id/${SNAPSHOT}`, `${ISSUER_RECORDS}a.json`],
  ...[AUTHORITIES_KEY, ETCD_KEYS.encryption, 'nodeup/control-plane/control/a.yaml'],
];
const WORKERS = ['nodeup/node/nodes/a.yaml', DOCKER_SECRET_KEY, poolKey('content', 'nodes')];

const documents = [
  ...manifests({
    serviceAccountIssuerDiscovery: { discoveryStore: 's3://discovery/a', enableAWSOIDCProvider: true },
    iam: {
      serviceAccountExternalPermissions: [
        { name: 'app', namespace: 'web', aws: { policyARNs: ['arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess'] } },
      ],
    },
  }),
  group({ role: 'Bastion' }, 'bastions'),
];

describe.each([`state/${NAME}`, 'config', 'config/a'])(
  'with configBase at %s, beside a policy that allows all of S3',
  (base) => {
    const { changes } = planManifests(documents, undefined, { configBase: `s3://${base}`, stateStore: 's3://state' });
    const reachable = (role, paths, actions = ['s3:GetObject', 's3:GetObjectVersion', 's3:PutObject']) => {
      const own = changes
        .filter(({ kind, fields }) => kind === 'IAMRolePolicy' && fields.Role.name === `${role}.${NAME}`)
        .map(({ fields }) => JSON.parse(fields.PolicyDocument));
      return paths.filter((path) =>
        actions.some((action) => allows([ATTACHED, ...own], { action, resource: `arn:aws:s3:::${path}`, context: {} })),
      );
    };
    const under = (folder, keys) => keys.map((key) => `${folder}/${key}`);

    test("a worker changes nothing of its pool's", () => {
      const keys = ['content', 'workloads', 'refreshes'].map((folder) => poolKey(folder, 'nodes'));
      expect(reachable('nodes', under(base, keys), ['s3:PutObject', 's3:DeleteObject'])).toEqual([]);
    });

    test.each(['nodes', 'bastions', 'app.web.sa'])(
      '%s reaches no key, snapshot or state, and still all else',
      (role) => {
        const neighbour = under('state/other.example.com', [
          AUTHORITIES_KEY,
          SNAPSHOT,
          ETCD_KEYS.encryption,
          SECRET_KEYS.encryptionconfig,
          `superseded/1/${SECRET_KEYS.encryptionconfig}`,
          RECORD_KEY,
          COPY_KEY,
          'revisions/1.json',
          'state/revisions/1.json',
          'published/addons.yaml',
          'nodeup/control-plane/a/b.yaml',
        ]);
        expect(reachable(role, [...under(base, PRIVATE), ...under(`state/${NAME}`, STATE), ...neighbour])).toEqual([]);
        const others = ['models/weights.bin', `${base}/models/weights.bin`, 'state/models/revisions/1'];
        expect(reachable(role, others)).toEqual(others);
        expect(reachable(role, under(base, WORKERS))).toEqual(role === 'nodes' ? under(base, WORKERS) : []);
      },
    );
  },
);
