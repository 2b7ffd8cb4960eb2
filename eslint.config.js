import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

/** Which folders of src/ each folder may import. docs/architecture.md gives the reasons. */
const mayImport = {
  api: [],
  clients: ['api'],
  engine: [],
  pool: ['api'],
  content: ['api', 'clients', 'pool'],
  refresh: ['api', 'clients', 'pool', 'content'],
  addons: ['api', 'engine'],
  assets: ['api', 'clients', 'addons'],
  aws: ['engine', 'clients', 'pool'],
  model: ['api', 'addons', 'assets', 'aws', 'engine', 'pool'],
  state: ['api', 'clients'],
  kube: ['api', 'clients', 'pool'],
  nodeup: ['api', 'clients', 'kube', 'pool', 'content'],
  controller: ['api', 'clients', 'kube', 'pool', 'content', 'refresh'],
  operations: ['api', 'clients', 'assets', 'engine', 'aws', 'model', 'state', 'kube', 'pool', 'content', 'refresh'],
  cli: ['operations', 'api'],
  library: ['operations', 'api'],
};

/** These do no I/O, so they may use only those of Node.js's modules that compute. */
const pure = ['api', 'addons', 'engine', 'model', 'pool'];

/** These never print: they give results and emit events. */
const silent = Object.keys(mayImport).filter((folder) => !['cli', 'nodeup', 'controller'].includes(folder));

/** Each kind of control plane has its code in folders of its name. Only these files, which choose a kind, import it. */
const controlPlanes = ['kubeadm', 'eks'];
const choosers = [
  'src/api/checks/kinds.ts',
  'src/api/resolved/resolve.ts',
  'src/assets/checks/catalog.ts',
  'src/assets/list-contents.ts',
  'src/aws/resources.ts',
  'src/operations/manifests/scaffold.ts',
  'src/operations/update/planners.ts',
  'src/operations/access/api-access.ts',
  'src/operations/delete/delete.ts',
];

const noDerivedRegion = {
  selector: "ImportSpecifier[imported.name='getClusterRegion']",
  message: "Read the resolved cluster's region.",
};

/** The model has each manifest only for `fieldError` to point at. */
const noManifests = [
  String.raw`[type=/^(Import|Export)/][source.value=/api\x2f(manifest|schema\x2f(cluster|instance-group))\.js$/]`,
  "MemberExpression[property.name='manifest']:not(CallExpression[callee.name='fieldError'] > *)",
  "ObjectPattern > Property[key.name='manifest']",
].map((selector) => ({ selector, message: 'src/model reads the resolved cluster and groups, not manifests.' }));

/** The import rules for files that lie `depth` folders below src/, where as many `../` lead back to it. */
function importRules(folder, depth) {
  const allowed = mayImport[folder];
  const bans = [
    {
      source: String.raw`^(\.\.\x2f){${depth}}(?!(${[folder, ...allowed].join('|')})\x2f)[a-z]`,
      message: `src/${folder} may import ${allowed.join(', ') || 'no other folder'}.`,
    },
  ];
  if (pure.includes(folder)) {
    bans.push({ source: '^node:(?!(crypto|net|path|util|zlib)$)', message: `src/${folder} does no I/O.` });
  }
  // Unlike no-restricted-imports, a selector also sees `import()`.
  const selectors = bans.map(({ source, message }) => ({
    selector: `[type=/^(Import|Export)/][source.value=/${source}/]`,
    message,
  }));
  if (folder !== 'api') selectors.push(noDerivedRegion);
  if (folder === 'model') selectors.push(...noManifests);
  if (folder === 'aws') {
    selectors.push({
      selector: 'ImportDeclaration[importKind="value"][source.value=/^@aws-sdk/]',
      message:
        "A preview loads src/aws. Call the client's method, and take only types from the SDK, with `import type`.",
    });
  }
  return {
    files: [`src/${folder}/${'*/'.repeat(depth - 1)}*.ts`],
    rules: { 'no-restricted-syntax': ['error', ...selectors] },
  };
}

function kindRules(importer, kinds) {
  const patterns = kinds.map((kind) => ({
    regex: `/${kind}/`,
    message: `${importer} may not import the ${kind} control plane.`,
  }));
  return { 'no-restricted-imports': ['error', { patterns }] };
}

export default defineConfig(
  { ignores: ['dist', 'coverage', '**/*.generated.js'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    files: ['src/**/*.ts', 'scripts/**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { project: 'tsconfig.source.json', tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true, allowBoolean: true }],
    },
  },
  { rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] } },
  Object.keys(mayImport).flatMap((folder) => [1, 2, 3, 4].map((depth) => importRules(folder, depth))),
  {
    files: ['src/**/*.ts'],
    ignores: [
      ...controlPlanes.map((kind) => `src/**/${kind}/**`),
      ...choosers,
      // These describe what kwarm installs itself, and so read those settings.
      'src/addons/**',
      'src/assets/catalog/*.ts',
    ],
    rules: kindRules('Shared code', controlPlanes),
  },
  controlPlanes.map((kind) => ({
    files: [`src/**/${kind}/**/*.ts`],
    rules: kindRules(
      `The code for ${kind}`,
      controlPlanes.filter((other) => other !== kind),
    ),
  })),
  {
    files: silent.map((folder) => `src/${folder}/**/*.ts`),
    // The log of the agent and the controller.
    ignores: ['src/clients/journal.ts'],
    rules: {
      'no-console': 'error',
      'no-restricted-properties': [
        'error',
        ...['stdout', 'stderr', 'exit'].map((property) => ({ object: 'process', property })),
      ],
    },
  },
);
