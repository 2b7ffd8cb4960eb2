import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import {
  apply,
  KwarmError,
  listAssets,
  loadManifests,
  ManifestError,
  plan,
  preview,
  storeManifests,
} from '../../src/library/index.js';
import { cli, EXAMPLE } from '../cli/kwarm.js';
import { manifests } from '../manifests.js';
import { scratch } from '../scratch.js';

const files = [EXAMPLE.after];

test('a preview and the assets are what the CLI prints as JSON', async () => {
  const printed = async (command) => JSON.parse((await cli().kwarm(`${command} -o json`)).stdout);
  expect(await preview({ files, from: [EXAMPLE.before] })).toStrictEqual(
    await printed(`preview -f ${EXAMPLE.after} --from ${EXAMPLE.before}`),
  );
  expect(await listAssets({ files })).toEqual(await printed(`get assets -f ${EXAMPLE.after}`));
});

test('stored manifests can be stored again, and read by name', async () => {
  const state = scratch();
  await storeManifests({ files: [EXAMPLE.before], state });
  const name = await storeManifests({ files, state });
  expect(name).toBe((await loadManifests({ files })).cluster.metadata.name);
  expect(await listAssets({ name, state })).toEqual(await listAssets({ files }));
});

test('loaded manifests have the documented fields, and no others', async () => {
  expect(Object.keys(await loadManifests({ files }))).toEqual(['cluster', 'groups', 'sshCredential', 'notices']);
});

test('an error in a manifest comes as data', async () => {
  const file = cli().file('kind: Clutser\n');
  const error = await loadManifests({ files: [file] }).catch((each) => each);
  expect(error).toBeInstanceOf(ManifestError);
  expect(error.problems).toMatchObject([{ file, line: 1, path: 'kind' }]);
});

test("the engine's refusal, the SDK's failure and the file system's are KwarmErrors, with their cause", async () => {
  const [before, after] = [{}, { networkCIDR: '10.0.0.0/17' }].map((spec) => cli().file(manifests(spec)));
  const state = scratch();
  await storeManifests({ files: [before], state });
  for (const [attempt, message] of [
    [() => preview({ files: [after], from: [before] }), 'CIDR cannot change'],
    [() => plan({ state }), 'sts:GetCallerIdentity failed'],
    [() => storeManifests({ files, state: before }), 'ENOTDIR'],
  ]) {
    const error = await attempt().catch((each) => each);
    expect(error).toBeInstanceOf(KwarmError);
    expect({ message: error.message, cause: error.cause.message }).toEqual({
      message: expect.stringContaining(message),
      cause: error.message,
    });
  }
  await expect(loadManifests({ files: [] })).rejects.toThrow('The list of files is empty');
  await expect(listAssets({ files: [], state })).rejects.toThrow('The list of files is empty');
});

test('a call whose signal has aborted rejects with its reason, and stores nothing', async () => {
  const options = { state: scratch(), signal: AbortSignal.abort(new Error('enough')) };
  for (const each of [listAssets, storeManifests])
    await expect(each({ ...options, files })).rejects.toBe(options.signal.reason);
  for (const each of [plan, apply]) await expect(each(options)).rejects.toBe(options.signal.reason);
  expect(readdirSync(options.state)).toEqual([]);
});

describe('in another project', () => {
  function project() {
    const cwd = scratch();
    mkdirSync(join(cwd, 'node_modules'));
    symlinkSync(resolve('.'), join(cwd, 'node_modules/kwarm'), 'junction');
    return cwd;
  }
  const run = (program, env) =>
    execa(process.execPath, ['--input-type=module', '-e', `import * as kwarm from 'kwarm'; ${program}`], {
      cwd: project(),
      env,
    });

  test('these names are all that it exports', async () => {
    expect((await run(`console.log(Object.keys(kwarm.default).sort().join(' '), typeof kwarm.apply)`)).stdout).toBe(
      'KwarmError ManifestError apply getCost listAssets listScaleOuts listWarmPools loadManifests plan preview refreshWarmPools storeManifests function',
    );
  });

  test("it prints nothing, and leaves the process's signals to the program", async () => {
    const program = `
      const options = ${JSON.stringify({ files: [resolve(EXAMPLE.after)], state: scratch() })};
      await kwarm.storeManifests(options);
      const error = await kwarm.plan({ state: options.state }).catch((each) => each);
      console.log(error.name, process.listenerCount('SIGINT'));`;
    const env = { AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: undefined };
    expect(await run(program, env)).toMatchObject({ stdout: 'KwarmError 0', stderr: '' });
  });

  test('its types stand alone, for an ES module and for CommonJS', async () => {
    const cwd = project();
    const users = ['use.cts', 'use.mts'];
    const text = `import { apply } from 'kwarm';\nexport const wrong: Promise<string> = apply();`;
    for (const name of users) writeFileSync(join(cwd, name), text);
    const flags = '--noEmit --strict --module node16 --target es2022 --skipDefaultLibCheck'.split(' ');
    const tsc = resolve('node_modules/typescript/bin/tsc');
    const { stdout } = await execa(process.execPath, [tsc, ...flags, ...users], { cwd, reject: false });
    expect(stdout.match(/^\S.*/gm)).toEqual(
      users.map(
        (name) =>
          `${name}(2,14): error TS2322: Type 'Promise<ApplyResult>' is not assignable to type 'Promise<string>'.`,
      ),
    );
  });
});
