import { ESLint } from 'eslint';
import tseslint from 'typescript-eslint';
import { expect, test } from 'vitest';

// The files exist only here, so the rules that need a type checker cannot run.
const linter = new ESLint({
  overrideConfig: tseslint.configs.disableTypeChecked,
  ruleFilter: ({ ruleId }) => /^no-(restricted-|console)/.test(ruleId),
});

async function complaintsAbout(filePath, code) {
  const [{ messages }] = await linter.lintText(code, { filePath });
  return messages.map(({ message }) => message);
}

test.each([
  ['src/cli/a.ts', "import '../aws/cloud.js';", 'src/cli may import operations, api.'],
  ['src/cli/commands/a.ts', "await import('../../state/store.js');", 'src/cli may import operations, api.'],
  ['src/api/checks/deep/a.ts', "export * from '../../../engine/plan.js';", 'src/api may import no other folder.'],
  ['src/engine/a.ts', "import type { A } from '../api/names.js';", 'src/engine may import no other folder.'],
  ['src/model/group/a.ts', "import 'node:fs/promises';", 'src/model does no I/O.'],
  ['src/pool/a.ts', "import 'node:timers/promises';", 'src/pool does no I/O.'],
  ['src/pool/a.ts', "import '../clients/clock.js';", 'src/pool may import api.'],
  ['src/model/a.ts', "import type { Cluster } from '../api/manifest.js';", 'not manifests'],
  ['src/model/kubeadm/network/a.ts', 'cluster.manifest.spec.subnets;', 'not manifests'],
  ['src/model/group/a.ts', 'warmPoolOf(cluster, group.manifest);', 'not manifests'],
  ['src/model/group/a.ts', 'const { manifest } = group;', 'not manifests'],
  ['src/model/group/a.ts', "import '../kubeadm/cluster.js';", 'may not import the kubeadm control plane'],
  ['src/nodeup/prepare/a.ts', "import '../kubeadm/programs/upstream.js';", 'may not import the kubeadm control plane'],
  ['src/operations/a.ts', "import type { A } from '../api/resolved/kubeadm/cluster.js';", 'may not import the kubeadm'],
  [
    'src/operations/a.ts',
    "import { getClusterRegion } from '../api/settings/cluster.js';",
    "resolved cluster's region",
  ],
  ['src/api/checks/a.ts', "import './eks/fields.js';", 'Shared code may not import the eks control plane'],
  ['src/model/eks/a.ts', "import '../kubeadm/cluster.js';", 'The code for eks may not import the kubeadm'],
  ['src/nodeup/kubeadm/worker/a.ts', "import '../../eks/role.js';", 'The code for kubeadm may not import the eks'],
  ['src/operations/a.ts', "process.stdout.write('');", "'process.stdout' is restricted"],
  ['src/library/a.ts', 'console.log();', 'Unexpected console statement.'],
])('the linter refuses, in %s, %s', async (path, code, complaint) => {
  expect(await complaintsAbout(path, code)).toEqual([expect.stringContaining(complaint)]);
});

test.each([
  ['src/model/a.ts', "fieldError(group.manifest, 'image', 'is wrong');"],
  ['src/operations/update/planners.ts', "import './kubeadm/planner.js';"],
  ['src/operations/update/kubeadm/a.ts', "import '../../../model/kubeadm/cluster.js';"],
  ['src/model/eks/a.ts', "import '../../api/resolved/eks/cluster.js';"],
])('the linter allows, in %s, %s', async (path, code) => {
  expect(await complaintsAbout(path, code)).toEqual([]);
});

test("a subfolder that shares a layer's name is not taken for that layer", async () => {
  expect(await complaintsAbout('src/clients/registry/a.ts', "import '../aws/ecr.js';")).toEqual([]);
});
