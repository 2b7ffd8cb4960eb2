import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { encryptionFile, secretFor } from '../encryption-keys.js';
import { manifests } from '../manifests.js';
import { cli } from './kwarm.js';

const CREATE = 'create secret dockerconfig -f -';
const auths = (password) => ({ 'registry.test': { username: 'me', password } });
const given = (config) => ({ input: JSON.stringify(config) });

async function withCluster() {
  const { kwarm, file, home } = cli();
  await kwarm(['create', '-f', file(manifests())]);
  return { kwarm, path: join(home, '.kwarm/state/test.example.com/secrets/dockerconfig.json') };
}

test('the secret is stored privately, is never printed, and is replaced only with --force', async () => {
  const { kwarm, path } = await withCluster();
  const created = await kwarm(CREATE, given({ auths: auths('hunter2'), proxies: {} }));
  expect(created.stdout).toBe('Created Secret/dockerconfig, for registry.test');
  expect(created.stderr).not.toContain('hunter2');
  expect(statSync(path).mode & 0o077).toBe(0);

  expect((await kwarm(CREATE, given({ auths: auths('new') }))).stderr).toContain('Add --force');
  expect(JSON.parse(readFileSync(path, 'utf8'))).toEqual({ formatVersion: 1, auths: auths('hunter2') });
  await kwarm(`${CREATE} --force`, given({ auths: auths('new') }));
  expect(JSON.parse(readFileSync(path, 'utf8')).auths).toEqual(auths('new'));

  await kwarm('delete secret dockerconfig');
  expect(existsSync(path)).toBe(false);
});

test('a config that only names a credential helper is refused', async () => {
  const { kwarm, path } = await withCluster();
  const { exitCode, stderr } = await kwarm(CREATE, given({ auths: { 'registry.test': {} }, credsStore: 'desktop' }));
  expect(stderr).toContain('kept by docker-credential-desktop, which nodes cannot ask');
  expect({ exitCode, stored: existsSync(path) }).toEqual({ exitCode: 1, stored: false });
});

test('tokens for ECR are left out with a notice, however their host is written', async () => {
  const { kwarm, path } = await withCluster();
  const hosts = [
    'https://444455556666.DKR.ECR.eu-west-1.amazonaws.com:443/v2/team',
    '444455556666.dkr-ecr-fips.us-east-1.on.aws',
    '*.dkr.ecr.*.amazonaws.com.cn',
    'public.ecr.aws',
  ];
  const tokens = Object.fromEntries(hosts.map((host) => [host, { username: 'AWS', password: 'token' }]));
  const kept = {
    ...auths('hunter2'),
    '444455556666.dkr.ecr.eu-west-1.example.com': { username: 'me', password: 'own' },
  };
  const { stderr } = await kwarm(CREATE, given({ auths: { ...tokens, ...kept } }));
  expect(JSON.parse(readFileSync(path, 'utf8')).auths).toEqual(kept);
  expect(stderr).toContain(`Left out ${hosts.join(', ')}`);

  expect((await kwarm(`${CREATE} --force`, given({ auths: tokens }))).stdout).toContain('for no registry');
});

test("the Hub's token is stored bare and privately, is never printed, and is replaced only with --force", async () => {
  const { kwarm, path: dockerPath } = await withCluster();
  const [create, path] = ['create secret huggingface -f -', join(dockerPath, '../huggingface-token')];
  const refused = await kwarm(create, { input: 'HF_TOKEN = hf_first\n' });
  expect(refused.stderr).toContain('must hold one token and nothing else');
  const created = await kwarm(create, { input: 'hf_first\r\n' });
  expect(created.stdout).toBe('Created Secret/huggingface');
  expect(refused.stderr + created.stderr).not.toContain('hf_first');
  expect(statSync(path).mode & 0o077).toBe(0);

  expect((await kwarm(create, { input: 'hf_second' })).stderr).toContain('Add --force');
  expect(readFileSync(path, 'utf8')).toBe('hf_first');
  await kwarm(`${create} --force`, { input: 'hf_second' });
  expect(readFileSync(path, 'utf8')).toBe('hf_second');

  await kwarm('delete secret huggingface');
  expect((await kwarm('delete secret huggingface')).stderr).toContain('has no huggingface secret');
});

test('encryption keys are stored privately, are never printed, and are replaced only with --force', async () => {
  const { kwarm, path: dockerPath } = await withCluster();
  const [create, path] = ['create secret encryptionconfig -f -', join(dockerPath, '../../kwarm-encryption.json')];
  const created = await kwarm(create, given(encryptionFile({ secrets: 'one' })));
  expect(created.stdout).toBe('Created Secret/encryptionconfig');
  expect(created.stderr).toContain('no effect until the Cluster has encryptionConfig: true');
  expect(statSync(path).mode & 0o077).toBe(0);

  const other = given(encryptionFile({ configmaps: 'two' }));
  expect((await kwarm(create, other)).stderr).toContain('Add --force');
  const { stderr } = await kwarm(`${create} --force`, other);
  expect(stderr).toContain('This leaves Secrets unencrypted');
  expect(stderr).not.toContain(secretFor('two'));

  await kwarm('delete secret encryptionconfig --abandon-snapshots');
  expect(existsSync(path)).toBe(false);
});
