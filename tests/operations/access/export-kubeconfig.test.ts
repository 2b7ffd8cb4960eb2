import { lstat, readdir, readFile, stat, symlink, writeFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { findDefaultKubeconfig, writeKubeconfig } from '../../../src/operations/access/export-kubeconfig.js';
import { temporaryFolder } from '../../nodeup/fakes.js';

const ENTRY = { name: 'prod', server: 'https://new', ca: 'ca' };
const ADMIN = { ...ENTRY, user: { cert: 'cert', key: 'key' } };
const EXISTING = `# Mine.
kind: Config
clusters:
- {name: other, cluster: {server: "https://other"}}
- {name: prod, cluster: {server: "https://old", proxy-url: "socks5://bastion", insecure-skip-tls-verify: true}}
contexts:
- {name: prod, context: {cluster: prod, user: sso, namespace: web}}
users:
- {name: sso, user: {token: secret}}
`;

test('other entries, comments and settings stay, and the file becomes private', async () => {
  const path = await fileWith(EXISTING);
  await writeKubeconfig(path, ENTRY);
  const [before, text] = [parse(EXISTING), await readFile(path, 'utf8')];
  const cluster = { server: 'https://new', 'proxy-url': 'socks5://bastion', 'certificate-authority-data': btoa('ca') };
  const clusters = [before.clusters[0], { name: 'prod', cluster }];
  expect(parse(text)).toEqual({ ...before, clusters, 'current-context': 'prod' });
  expect(text).toContain('# Mine.');
  expect((await stat(path)).mode & 0o777).toBe(0o600);
});

test.each(['', '# Nothing yet.\n', '{}', 'kind: Config\nclusters: null\nusers: []\n', EXISTING])(
  'a credential goes into file %#, once, and a later export without one keeps it',
  async (text) => {
    const path = await fileWith(text);
    for (const entry of [ADMIN, ADMIN, ENTRY]) await writeKubeconfig(path, entry);
    const { users, contexts } = parse(await readFile(path, 'utf8'));
    const user = { 'client-certificate-data': btoa('cert'), 'client-key-data': btoa('key') };
    expect(users.filter(({ name }) => name === 'prod')).toEqual([{ name: 'prod', user }]);
    expect(contexts).toMatchObject([{ context: { cluster: 'prod', user: 'prod' } }]);
  },
);

test('a command takes the place of an earlier certificate', async () => {
  const path = await fileWith('');
  for (const entry of [ADMIN, { ...ENTRY, user: { exec: { command: 'aws' } } }]) await writeKubeconfig(path, entry);
  expect(parse(await readFile(path, 'utf8')).users).toEqual([{ name: 'prod', user: { exec: { command: 'aws' } } }]);
});

test.each(['token: "secret', '- a', 'kind: Pod', 'clusters: 3', 'name: app', 'kind: Config\n---\nkind: Config'])(
  'the file %j is refused without being quoted, and left as it is',
  async (text) => {
    const path = await fileWith(text);
    await expect(writeKubeconfig(path, ADMIN)).rejects.toThrow(/^(?!.*secret).*is not a kubeconfig/s);
    expect(await readFile(path, 'utf8')).toBe(text);
    expect(await readdir(path.replace(/config$/, ''))).toEqual(['config']);
  },
);

test('a symbolic link stays one', async () => {
  const path = await fileWith(EXISTING);
  await symlink(path, `${path}-link`);
  await writeKubeconfig(`${path}-link`, ENTRY);
  expect((await lstat(`${path}-link`)).isSymbolicLink()).toBe(true);
  expect(await readFile(path, 'utf8')).toContain('https://new');
});

test("kubectl's lock is respected", async () => {
  const path = await fileWith(EXISTING);
  await writeFile(`${path}.lock`, '');
  await expect(writeKubeconfig(path, ENTRY)).rejects.toThrow(`remove ${path}.lock`);
  expect(await readFile(path, 'utf8')).toBe(EXISTING);
});

test('of the files in KUBECONFIG, the first that exists is chosen', async () => {
  const path = await fileWith('');
  expect(findDefaultKubeconfig(`:${path}-missing:${path}`)).toBe(path);
  expect(findDefaultKubeconfig(`${path}-missing`)).toBe(`${path}-missing`);
});

async function fileWith(text: string): Promise<string> {
  const path = `${await temporaryFolder()}/config`;
  await writeFile(path, text, { mode: 0o644 });
  return path;
}
