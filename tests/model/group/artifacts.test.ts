import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { parseKubeadmNodeConfig } from '../../../src/api/formats/node-config-text.js';
import { formatPlan } from '../../../src/cli/output/plan-text.js';
import { maskChange } from '../../../src/cli/output/sensitive/changes.js';
import { createColours } from '../../../src/cli/output/terminal.js';
import { parsePublishedContent } from '../../../src/content/published.js';
import { planOffline } from '../../../src/engine/offline-plan.js';
import { buildAllContent } from '../../../src/model/group/content.js';
import { listImpactEntries } from '../../../src/operations/update/impact/entries.js';
import { computeImpact } from '../../../src/operations/update/impact/impact.js';
import { group, manifests } from '../../manifests.js';
import { buildModelContext, buildTasks, planManifests } from '../plans.js';

const CHAT = { source: 's3://models/v7/', path: '/models/chat' };
const HUB = { source: 'hf://org/model', path: '/models/hub' };
const COMPILE = { name: 'compile', image: 'example.com/serve:1', hostPaths: [CHAT.path] };
const CONTENT = 'WarmPoolContent/nodes';

const pooled = (warmPool, cluster = {}) => manifests(cluster, { warmPool });
const toText = (changes) => [...formatPlan(changes, createColours({}))].join('');

function listed({ source }, letter, more = {}) {
  const summary = { version: letter.repeat(64), files: 1, bytes: 2 ** 30, ...more };
  return { artifacts: new Map([[source, { kind: 'listed', listing: '{"files":["weights.bin"]}', summary }]]) };
}

test('the node config and the published content hold the same artifacts and warm-ups', () => {
  const plan = planManifests(pooled({ artifacts: [CHAT], warmUp: [COMPILE] }), undefined, listed(CHAT, 'a'));
  const config = parseKubeadmNodeConfig(plan.fields('ManagedFile/nodeupconfig-nodes').Contents);
  const { artifacts, warmUp } = parsePublishedContent(plan.fields(CONTENT).Contents, 'nodes');
  expect({ artifacts, warmUp }).toEqual({
    artifacts: [{ ...CHAT, version: 'a'.repeat(64), files: 1, bytes: 2 ** 30 }],
    warmUp: [{ ...COMPILE, timeoutSeconds: 1200 }],
  });
  expect(config).toMatchObject({ warmPoolArtifacts: artifacts, warmPoolWarmUp: warmUp });
});

test('a listing is written once for all groups, ahead of the content, and its files stay out of the text', () => {
  const documents = [...manifests({ warmPool: { artifacts: [CHAT] } }), group({}, 'more')];
  const plan = planManifests(documents, undefined, { ...listed(CHAT, 'a'), hasHubToken: true });
  const title = `ArtifactListing/${'a'.repeat(16)}`;
  expect(plan.listNeeds(CONTENT)).toEqual(
    expect.arrayContaining([title, 'Secret/huggingface', 'IAMRolePolicy/nodes.test.example.com']),
  );
  expect(plan.listNeeds('WarmPoolContent/more')).toContain(title);
  expect(plan.fields(title).Contents).toContain('weights.bin');
  expect(toText(plan.changes)).not.toContain('weights.bin');
});

test("a warm-up's image is rewritten and pinned, and is an entry of the pool's images", () => {
  const warmPool = {
    pinDigests: true,
    additionalImages: ['docker.io/library/serve:1'],
    warmUp: [{ name: 'a', image: 'serve:1' }, COMPILE],
  };
  const plan = planManifests(pooled(warmPool, { assets: { containerProxy: 'proxy.example.com' } }));
  const { images, warmUp } = parse(plan.fields(CONTENT).Contents);
  const pinned = ['library/serve:1', 'serve:1'].map((name) => `proxy.example.com/${name}@sha256:${'d'.repeat(64)}`);
  expect(warmUp.map(({ image }) => image)).toEqual(pinned);
  expect(images.filter((name) => name.includes('serve'))).toEqual(pinned);
});

test("a warm-up's environment is hidden in both documents, on both sides", () => {
  const withToken = (TOKEN) => pooled({ warmUp: [{ ...COMPILE, environment: { TOKEN } }] });
  const text = toText(planManifests(withToken('CANARY-new'), withToken('CANARY-old')).changes.map(maskChange));
  expect(text).not.toContain('CANARY');
  expect(text.match(/TOKEN: \((old|new) sensitive value of warm-up compile\)/g)).toHaveLength(4);
});

describe('the role', () => {
  function readable(artifacts, facts = {}) {
    const statements = planManifests(pooled({ artifacts }), undefined, facts).statements('nodes');
    return statements
      .filter(({ Effect, Action }) => Effect === 'Allow' && [Action].flat().includes('s3:GetObject'))
      .flatMap(({ Resource }) => Resource)
      .map((arn) => arn.replace(/^arn:aws:s3:::(state\/test.example.com\/)?/, ''))
      .filter((object) => !/^(nodeup|warmpools\/(content|workloads))\//.test(object));
  }

  test('reads the listings and just those prefixes and keys, whose wildcards stay text', () => {
    const key = { source: 's3://models/a*b?${c}', path: '/models/key' };
    expect(readable([CHAT, key])).toEqual(['warmpools/artifacts/*', 'models/a${*}b${?}${$}{c}', 'models/v7/*']);
    expect(readable([])).toEqual([]);
  });

  test('reads the token only where a source is on the Hub', () => {
    expect(readable([HUB], { hasHubToken: true })).toContain('secrets/huggingface-token');
    expect([...readable([HUB]), ...readable([CHAT], { hasHubToken: true })]).not.toContain('secrets/huggingface-token');
  });

  test("keeps a path's previous source until that path changes again or goes", () => {
    let publishedContent = new Map();
    const apply = (...versions) => {
      const artifacts = versions.map((version) => ({ ...CHAT, source: `s3://models/${version}/` }));
      const objects = readable(artifacts, { publishedContent }).filter((object) => object.startsWith('models/'));
      publishedContent = buildAllContent(buildModelContext(pooled({ artifacts }), { publishedContent }));
      return objects.map((object) => object.split('/')[1]).join();
    };
    expect([apply('v7'), apply('v8'), apply('v8'), apply('v9'), apply()]).toEqual([
      'v7',
      'v7,v8',
      'v7,v8',
      'v8,v9',
      '',
    ]);
  });
});

describe('the impact', () => {
  const BEFORE = { artifacts: [CHAT, HUB], warmUp: [COMPILE] };
  const assess = (pool, facts = {}, oldFacts = {}) =>
    listImpactEntries(
      computeImpact(
        planOffline(buildTasks(pooled({ ...BEFORE, ...pool }), facts), buildTasks(pooled(BEFORE), oldFacts)),
      ),
    );
  const entry = (parked, reason) => [{ group: 'nodes', serving: 'none', parked, reasons: [reason] }];

  test.each([
    [
      { artifacts: [{ ...CHAT, source: 's3://models/v8/' }, HUB] },
      'refresh',
      'artifact /models/chat: s3://models/v7/ -> s3://models/v8/',
    ],
    [{ artifacts: [CHAT, HUB, { ...HUB, source: 'hf://org/b' }] }, 'refresh', 'artifact /models/hub: hf://org/b added'],
    [{ artifacts: [CHAT, { ...HUB, exclude: ['*.h5'] }] }, 'refresh', 'artifact /models/hub: hf://org/model exclude'],
    [{ artifacts: [{ ...CHAT, readAhead: true }, HUB] }, 'none', 'artifact /models/chat: s3://models/v7/ readAhead'],
    [{ artifacts: [CHAT] }, 'none', 'artifact /models/hub: hf://org/model removed'],
    // The warm-up could see it, and so must run again.
    [{ artifacts: [HUB] }, 'refresh', 'artifact /models/chat: s3://models/v7/ removed'],
    [{ warmUp: [{ ...COMPILE, environment: { TOKEN: 'secret' } }] }, 'refresh', 'warm-up compile: environment'],
    [{ warmUp: [COMPILE, { ...COMPILE, name: 'convert' }] }, 'refresh', 'warm-up convert added'],
    [{ warmUp: [], additionalImages: [COMPILE.image] }, 'none', 'warm-up compile removed'],
  ])('of %j is %s: %s', (pool, parked, reason) => {
    expect(assess(pool)).toEqual(entry(parked, reason));
  });

  test('of a source that has changed under the same manifests names its versions or commits', () => {
    const change = 'aaaaaaaaaaaa -> bbbbbbbbbbbb, 1.0 GiB';
    expect(assess({}, listed(CHAT, 'b'), listed(CHAT, 'a'))).toEqual(
      entry('refresh', `artifact /models/chat: s3://models/v7/ version: ${change}`),
    );
    expect(
      assess({}, listed(HUB, '2', { commit: 'b'.repeat(40) }), listed(HUB, '1', { commit: 'a'.repeat(40) })),
    ).toEqual(entry('refresh', `artifact /models/hub: hf://org/model commit: ${change}`));
  });
});
