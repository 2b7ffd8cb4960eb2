import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { manifests } from '../manifests.js';
import { cli, EXAMPLE } from './kwarm.js';

const addPool = `preview -f ${EXAMPLE.after} --from ${EXAMPLE.before}`;

test("adding a pool shows the hook, the pool and the images in kOps's layout, and writes nothing", async () => {
  const { kwarm, home } = cli();
  const { stdout, stderr, exitCode } = await kwarm(addPool);
  const text = stdout.replaceAll(/ +/g, ' ');
  expect(text).toContain(`Will create resources:
 AutoscalingLifecycleHook/kops-warmpool-inference
 ID kops-warmpool-inference
 HookName kops-warmpool
 AutoscalingGroup name:inference.demo.example.com id:inference.demo.example.com
 DefaultResult ABANDON
 HeartbeatTimeout 600
 LifecycleTransition autoscaling:EC2_INSTANCE_LAUNCHING
 Enabled true
 WarmPool/inference.demo.example.com
 MinSize 2
 MaxSize 2
`);
  expect(text).toContain(' ClusterName: demo.example.com\n + EnableLifecycleHook: true\n');
  expect(text).toContain(` + warmPoolImages:
 + - nvcr.io/nvidia/tritonserver:25.12-py3-min
 + - quay.io/cilium/cilium:v1.18.12
 + - registry.k8s.io/coredns/coredns:v1.12.1
 + - registry.k8s.io/kube-proxy:v1.34.3
 + - registry.k8s.io/pause:3.10.1
 + - registry.k8s.io/provider-aws/aws-ebs-csi-driver:v1.47.0
 + - registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.14.0
 + - registry.k8s.io/sig-storage/livenessprobe:v2.16.0`);
  expect(stderr).toMatch(/Plan: 3 to create, \d+ to modify, 0 to delete\.$/);
  expect({ exitCode, stderr, filesInHome: readdirSync(home) }).toEqual({
    exitCode: 0,
    stderr: expect.stringContaining('2 warm instances'),
    filesInHome: [],
  });
});

test("as JSON the plan holds whole documents, and touches nothing of the control plane's", async () => {
  const { stdout, exitCode } = await cli().kwarm(`${addPool} -o json --detailed-exitcode`);
  const { changes } = JSON.parse(stdout);
  const config = changes.find(({ kind }) => kind === 'ManagedFile');
  expect(parse(config.fields.Contents).warmPoolImages).toHaveLength(8);
  expect(parse(config.before.Contents)).not.toHaveProperty('warmPoolImages');
  expect(changes.map(({ kind }) => kind)).toContain('LaunchTemplate');
  expect(changes.filter(({ name }) => /control-plane|masters/.test(name))).toEqual([]);
  expect(exitCode).toBe(2);
});

test('a manifest on standard input, in UTF-16 with CRLF, is no change from the file', async () => {
  const input = Buffer.from(`\uFEFF${readFileSync(EXAMPLE.after, 'utf8').replaceAll('\n', '\r\n')}`, 'utf16le');
  const { stdout, exitCode } = await cli().kwarm(`preview -f - --from ${EXAMPLE.after} --detailed-exitcode`, { input });
  expect({ stdout, exitCode }).toEqual({ stdout: 'No changes need to be applied', exitCode: 0 });
});

test('colour can be forced, and NO_COLOR wins', async () => {
  const { kwarm } = cli();
  expect((await kwarm(addPool, { env: { FORCE_COLOR: '1' } })).stdout).toContain('\x1b[32m+ warmPoolImages:');
  expect((await kwarm(addPool, { env: { FORCE_COLOR: '1', NO_COLOR: '1' } })).stdout).not.toContain('\x1b');
  expect((await kwarm(addPool, { env: { FORCE_COLOR: 'false' } })).stdout).not.toContain('\x1b');
});

test('an error goes to stderr with exit code 1, with a stack only under --verbose, and no raw escape', async () => {
  const { kwarm, file } = cli();
  const path = file(manifests({}, { role: 'Node\x9b2J' }));
  const plain = await kwarm(`preview -f ${path}`);
  expect({ exitCode: plain.exitCode, stdout: plain.stdout }).toEqual({ exitCode: 1, stdout: '' });
  expect(plain.stderr).toMatch(new RegExp(`^${path}:\\d+:3: spec.role: "Node\\\\u009b2J"[^\\n]*$`));
  expect((await kwarm('preview -f nowhere.yaml --verbose')).stderr).toMatch(
    /nowhere.yaml: cannot be read: there is no such file.*\n +at /s,
  );
});

test.each([
  [{ containerRegistry: 'example.com/registry' }, 'example.com/registry/nvcr.io-nvidia-tritonserver:25.12-py3-min'],
  [{ containerProxy: 'proxy.example.com' }, 'proxy.example.com/nvidia/tritonserver:25.12-py3-min'],
])('get assets under %j lists an additional image as %s', async (assets, download) => {
  const { kwarm, file } = cli();
  const canonical = 'nvcr.io/nvidia/tritonserver:25.12-py3-min';
  const path = file(manifests({ assets }, { warmPool: { additionalImages: [canonical] } }));
  const { images, files } = JSON.parse((await kwarm(`get assets -f ${path} -o json`)).stdout);
  expect(images).toContainEqual({ canonical, download });
  expect(Object.keys(files[0])).toEqual(['canonical', 'download', 'sha']);
});

test('a plan that removes a group says that its nodes are not drained', async () => {
  const { kwarm, file } = cli();
  const { stderr } = await kwarm(`preview -f ${file(manifests().slice(0, -1))} --from ${file(manifests())}`);
  expect(stderr).toContain('nodes.test.example.com are drained, and then terminated');
});

test("get assets lists artifacts and a warm-up's image, and neither it nor a preview resolves a source", async () => {
  const { kwarm, file } = cli();
  const artifact = { source: 's3://models/chat/', path: '/models/chat', include: ['*.bin'] };
  const image = 'example.com/serve:1';
  const path = file(manifests({}, { warmPool: { artifacts: [artifact], warmUp: [{ name: 'compile', image }] } }));
  const { images, artifacts } = JSON.parse((await kwarm(`get assets -f ${path} -o json`)).stdout);
  expect(artifacts).toEqual([{ group: 'nodes', ...artifact }]);
  expect(images).toContainEqual({ canonical: image, download: image });
  expect((await kwarm(`get assets -f ${path}`)).stdout).toMatch(/s3:\/\/models\/chat\/ +nodes +\/models\/chat/);
  expect((await kwarm(`preview -f ${path}`)).stdout).toContain('version: (known after apply)');
});
