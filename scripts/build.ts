import { hash } from 'node:crypto';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { build, type BuildOptions, type Metafile, transform } from 'esbuild';
import { writeDeclarations } from './declarations.js';
import { writeNotices } from './notices.js';
import { compileValidators } from './validators.js';

const bundling = {
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  // The AWS SDK's ES modules shake down to the few commands in use.
  mainFields: ['module', 'main'],
  minifySyntax: true,
  minifyWhitespace: true,
  metafile: true,
  logLevel: 'warning',
} satisfies BuildOptions;

const programs = {
  agent: 'src/nodeup/kubeadm/worker/main.ts',
  'control-plane-agent': 'src/nodeup/kubeadm/control-plane/main.ts',
  'eks-agent': 'src/nodeup/eks/main.ts',
  controller: 'src/controller/main.ts',
};

await compileValidators();
await rm('dist', { recursive: true, force: true });
await mkdir('dist');
const [cli, onInstances] = await Promise.all([bundleCli(), bundlePrograms(), writeDeclarations()]);
await writeNotices([cli, ...onInstances], 'dist/THIRD-PARTY-NOTICES.txt');

/**
 * The CLI and the library. Each dynamic import becomes a chunk, so a command loads only its own code. esbuild splits
 * only ES modules, so it then turns each chunk into CommonJS, which starts sooner and which `require` can load.
 */
async function bundleCli(): Promise<Metafile> {
  const { metafile, outputFiles } = await build({
    ...bundling,
    entryPoints: { cli: 'src/cli/main.ts', library: 'src/library/index.ts' },
    outdir: 'dist',
    outExtension: { '.js': '.cjs' },
    splitting: true,
    write: false,
    // This build of yaml is ES modules, which shake down, and does not read the environment at every token.
    alias: { yaml: './node_modules/yaml/browser/index.js' },
    // The SDK warns on every run that its later releases will drop Node.js 20. This one is bundled, so that cannot matter.
    define: { 'process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED': '"true"' },
  });
  for (const { path, text } of outputFiles) {
    const { code } = await transform(text, {
      format: 'cjs',
      // With this, esbuild lists the exports where `import` looks for them.
      platform: 'node',
      target: bundling.target,
      supported: { 'dynamic-import': false },
      banner: `"use strict";const __url=require('node:url').pathToFileURL(__filename).href;`,
      define: { 'import.meta.url': '__url' },
      minifyWhitespace: true,
    });
    await writeFile(path, code);
  }
  return metafile;
}

/** Bundles the programs that run on instances. Their hashes are computed here, since every plan needs them. */
async function bundlePrograms(): Promise<Metafile[]> {
  const banner = { js: "import{createRequire as __req}from'node:module';const require=__req(import.meta.url);" };
  const built = await Promise.all(
    Object.entries(programs).map(async ([name, entry]) => {
      const outfile = `dist/${name}.mjs`;
      const { metafile } = await build({ ...bundling, banner, entryPoints: [entry], outfile });
      return { name, metafile, sha256: hash('sha256', await readFile(outfile)) };
    }),
  );
  const hashes = Object.fromEntries(built.map(({ name, sha256 }) => [name, sha256]));
  await writeFile('dist/bundles.json', JSON.stringify(hashes));
  return built.map(({ metafile }) => metafile);
}
