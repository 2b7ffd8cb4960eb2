import { createHash } from 'node:crypto';
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { text } from 'node:stream/consumers';
import { S3Client } from '@aws-sdk/client-s3';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { validateInstanceReport } from '../../../src/api/validators.generated.js';
import { renderUserData, type UserDataInput } from '../../../src/model/user-data/user-data.js';

const sha256 = (body: string | Buffer) => createHash('sha256').update(body).digest('hex');
const REPORTS = '/my.bucket/c.io/reports';
const CONFIG_PATH = '/my.bucket/a%20b%2B%C3%A9/config.yaml';

test('user data installs and starts the unit, and downloads nothing itself', async () => {
  const instance = await launch();
  expect(await instance.read('systemctl.log')).toBe(
    'enable kwarm-agent.service\nstart --no-block kwarm-agent.service\n',
  );
  expect(await instance.read('units/kwarm-agent.service')).toContain('Restart=always');
  expect(instance.requests).toEqual([]);
  expect(Buffer.from(instance.userData).toString('base64').length).toBeLessThan(16_384);
});

test.each(['short/secret+key', 'k'.repeat(80)])('S3 reads are signed as the SDK signs them (%s)', async (secret) => {
  const instance = await launch({ secret });
  expect(await instance.start()).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/the agent,the config$/) });
  const commandLines = await instance.read('curl.log');
  expect(commandLines).toContain(CONFIG_PATH);
  for (const hidden of [secret, 'session/token', 'imds-token']) expect(commandLines).not.toContain(hidden);
});

test('a bucket in another region is followed there', async () => {
  const instance = await launch({ bucketRegion: 'eu-west-2' });
  expect(await instance.start()).toMatchObject({ exitCode: 0 });
});

test('a later boot runs the config it was launched with, with no request', async () => {
  const instance = await launch();
  await instance.start();
  instance.requests.length = 0;
  instance.objects.clear();
  expect(await instance.start()).toMatchObject({ exitCode: 0, stdout: 'the agent,the config' });
  expect(instance.requests).toEqual([]);
});

test('a start that was cut short is finished by the next, which fetches only what is missing', async () => {
  const instance = await launch();
  instance.objects.delete(CONFIG_PATH);
  expect(await instance.start()).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('config.yaml: HTTP 404 NoSuchKey'),
  });
  await writeFile(`${instance.root}/kwarm/config-${sha256('the config')}.yaml.partial`, 'the co');
  instance.objects.set(CONFIG_PATH, 'the config');
  instance.requests.length = 0;
  expect(await instance.start()).toMatchObject({ exitCode: 0 });
  expect(instance.requests.filter((path) => !path.startsWith('/latest/'))).toEqual([CONFIG_PATH]);
});

test('a wrong checksum names the file, keeps nothing of it and is not retried', async () => {
  const instance = await launch();
  instance.objects.set('/my.bucket/agent.mjs', 'something else');
  const { exitCode, stderr } = await instance.start();
  expect(stderr).toContain('Wrong checksum for s3://my.bucket/agent.mjs');
  expect(await instance.read('units/kwarm-agent.service')).toContain(`RestartPreventExitStatus=${exitCode}\n`);
  expect((await readdir(`${instance.root}/kwarm`)).filter((name) => name.startsWith('agent'))).toEqual([]);
});

test.each([
  ['us-west-2', 'plain', 'https://plain.s3.us-west-2.amazonaws.com/agent.mjs'],
  ['us-west-2', 'a.b', 'https://s3.us-west-2.amazonaws.com/a.b/agent.mjs'],
  ['cn-north-1', 'plain', 'https://plain.s3.cn-north-1.amazonaws.com.cn/agent.mjs'],
  ['eusc-de-east-1', 'plain', 'https://plain.s3.eusc-de-east-1.amazonaws.eu/agent.mjs'],
])('in %s the bucket %s is read at %s', async (region, bucket, address) => {
  const instance = await launch({ input: { region, agent: { url: `s3://${bucket}/agent.mjs`, sha256: 'a' } } });
  await instance.start({ AWS_ENDPOINT_URL: '' });
  expect(await instance.read('curl.log')).toContain(`--url ${address}\n`);
});

test.each(['(known after apply)', `it's $(exit 9) \`exit 9\` \\ "\nEND_OF_BOOTSTRAP\nexit 9`])(
  'the value %j stays text',
  async (region) => {
    const instance = await launch({ input: { region } });
    const [setting] = (await instance.read('kwarm/bootstrap.sh')).split('\n');
    expect((await execa('bash', ['-c', `${setting}; printf %s "$REGION"`])).stdout).toBe(region);
  },
);

describe('after a run in which the agent did not start', () => {
  const FAILED = 'curl: (7) Failed to connect\nCannot download https://example.com/node.tar.gz';
  const REASON = `The agent did not start: ${FAILED.replace('\n', ' ')} (exit status 1)`;

  test('the log, the report and the console say why, and the launch goes on', async () => {
    const instance = await launch();
    await instance.stop(`Downloading https://example.com/node.tar.gz\n${FAILED}`);
    const report = instance.report('latest');
    expect(validateInstanceReport(report)).toBe(true);
    expect({ report, console: await instance.read('console'), answers: instance.answers }).toMatchObject({
      report: { group: 'gpu', phase: 'preparing', reason: REASON },
      console: `kwarm: ${REASON}\n`,
      answers: [],
    });
    expect(instance.objects.get(`${REPORTS}/logs/ROLE%3Ai-1.log`)).toMatch(
      /Downloading .*\n.*\(7\).*\n.*Cannot download/,
    );
  });

  test.for([
    ['a wrong checksum', 'Wrong checksum for s3://b/agent.mjs', 65, true],
    ['a missing Node.js', 'curl: (22) The requested URL returned error: 404\nCannot download https://a/b', 1, true],
    ['a missing agent', 'Cannot download s3://b/agent.mjs: HTTP 404 NoSuchKey', 1, true],
    ['a role that is not there yet', 'curl: (22) The requested URL returned error: 404\nCannot read it', 1, false],
    ['a kill', '', 'KILL', false],
  ])('the launch is abandoned at once only if it is hopeless: %s', async ([, journal, status, isHopeless]) => {
    const instance = await launch();
    await instance.stop(journal, status);
    expect({ answers: instance.answers, phase: instance.report(isHopeless ? 'abandoned' : 'latest').phase }).toEqual(
      isHopeless
        ? { answers: ['gpu.c.io i-1 kops-warmpool ABANDON'], phase: 'abandoned' }
        : { answers: [], phase: 'preparing' },
    );
  });

  test('failures of three minutes abandon the launch, and the next report has to wait', async () => {
    const instance = await launch();
    await writeFile(`${instance.root}/run/agent-started.failures`, `${Math.floor(Date.now() / 1000) - 180} 0\n`);
    await instance.stop(FAILED);
    expect(instance.answers).toHaveLength(1);
    instance.requests.length = 0;
    await instance.stop(FAILED);
    expect(instance.requests).toEqual([]);
  });

  test('after a wrong checksum, a hook that is not waiting yet is answered later', async () => {
    const instance = await launch({ refusedAnswers: 2 });
    await instance.stop('Wrong checksum', 65);
    expect(instance.answers).toHaveLength(3);
  });

  test("a crash gives its error, without the bundle's text, a login or an escape", async () => {
    const instance = await launch();
    const error = 'TypeError: "a\\b" \x1b[2J at https://me:pass@example.com/x?X-Amz-Signature=1';
    await instance.stop(['x'.repeat(5000), '   ^', error, '    at main (agent.mjs:1:1)', 'Node.js v24.1.0'].join('\n'));
    expect(instance.report('latest').reason).toBe(
      "The agent did not start: TypeError: 'a/b' [2J at https://example.com/x (exit status 1)",
    );
  });

  test('an instance that reaches no service still writes to its console', async () => {
    const instance = await launch();
    await instance.stop(FAILED, 1, { AWS_ENDPOINT_URL: '' });
    expect(await instance.read('console')).toBe(`kwarm: ${REASON}\n`);
    expect(await instance.read('curl.log')).toContain('--url https://sts.us-east-1.amazonaws.com/?Action=GetCallerId');
  });
});

test('nothing is reported after an orderly stop, or for an agent that had started', async () => {
  const instance = await launch();
  await instance.stop('', 'TERM', { SERVICE_RESULT: 'success' });
  await writeFile(`${instance.root}/run/agent-started`, '');
  await instance.stop('a secret');
  expect({ requests: instance.requests, left: await readdir(`${instance.root}/run`) }).toEqual({
    requests: [],
    left: [],
  });
});

/** Runs user data in a folder of its own, against a loopback metadata service, S3 and file server. */
async function launch(
  options: { secret?: string; bucketRegion?: string; refusedAnswers?: number; input?: Partial<UserDataInput> } = {},
) {
  const { secret = 'secret-key', bucketRegion = 'us-east-1', refusedAnswers = 0 } = options;
  const root = await mkdtemp(`${tmpdir()}/kwarm-user-data-`);
  onTestFinished(() => rm(root, { recursive: true }));
  for (const folder of ['bin', 'run', 'units/multi-user.target.wants', 'node/bin']) {
    await mkdir(`${root}/${folder}`, { recursive: true });
  }
  const program = (path: string, body: string) => writeFile(`${root}/${path}`, `#!/bin/bash\n${body}`, { mode: 0o755 });
  await program('node/bin/node', 'echo "$(<"${@: -2:1}"),$(<"${@: -1}")"');
  await program('bin/systemctl', `echo "$*" >>${root}/systemctl.log`);
  await program('bin/sync', 'for path; do [[ $path == -f || -e $path ]] || exit 1; done');
  await program('bin/sleep', '');
  await program(
    'bin/journalctl',
    `[[ $1 == --sync ]] || sed 's/^/2026-01-01T00:00:00+0000 kwarm-agent[1]: /' ${root}/journal`,
  );
  // Records every address, and lets only loopback ones through.
  await program(
    'bin/curl',
    `echo "$*" >>${root}/curl.log; [[ \${@: -1} == http://127.0.0.1:* ]] && PATH=\${PATH#*:} exec curl "$@"`,
  );
  await execa('tar', ['-czf', 'node.tar.gz', 'node'], { cwd: root });
  const archive = await readFile(`${root}/node.tar.gz`);

  const credentials = { accessKeyId: 'ASIATEST', secretAccessKey: secret, sessionToken: 'session/token==' };
  const role = { AccessKeyId: credentials.accessKeyId, SecretAccessKey: secret, Token: credentials.sessionToken };
  const objects = new Map([
    ['/my.bucket/agent.mjs', 'the agent'],
    [CONFIG_PATH, 'the config'],
  ]);
  const requests: string[] = [];
  const answers: string[] = [];
  const answer = async (request: IncomingMessage): Promise<[number, string | Buffer]> => {
    const { url = '', method, headers } = request;
    requests.push(url);
    if (url === '/node.tar.gz') return [200, archive];
    if (url === '/latest/api/token' && method === 'PUT') return [200, 'imds-token'];
    if (url.startsWith('/latest/')) {
      if (headers['x-aws-ec2-metadata-token'] !== 'imds-token') return [401, ''];
      if (url.endsWith('/instance-id')) return [200, 'i-1'];
      return [200, url.endsWith('/nodes') ? JSON.stringify(role, null, 2) : 'nodes'];
    }
    if (!headers.authorization?.includes(`/${bucketRegion}/`)) return [301, '<Code>PermanentRedirect</Code>'];
    const body = await text(request);
    const expected = await authorization(request, body, new S3Client({ region: bucketRegion, credentials }));
    if (headers.authorization !== expected) return [403, '<Code>SignatureDoesNotMatch</Code>'];
    const query = new URLSearchParams(url.split('?')[1]);
    if (query.get('Action') === 'GetCallerIdentity') return [200, '<Result>\n<UserId>ROLE:i-1</UserId>\n</Result>'];
    if (query.get('Action') === 'CompleteLifecycleAction') {
      const names = ['AutoScalingGroupName', 'InstanceId', 'LifecycleHookName', 'LifecycleActionResult'];
      answers.push(names.map((name) => query.get(name)).join(' '));
      return answers.length > refusedAnswers ? [200, ''] : [400, '<Code>ValidationError</Code>'];
    }
    if (method === 'PUT') objects.set(url, body);
    const object = objects.get(url);
    return object ? [200, object] : [404, '<Code>NoSuchKey</Code>'];
  };
  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request);
    response.writeHead(status, { 'X-Amz-Bucket-Region': bucketRegion }).end(body);
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const node = { url: `${endpoint}/node.tar.gz`, sha256: sha256(archive) };
  const userData = renderUserData({
    region: 'us-east-1',
    configBase: 's3://my.bucket/c.io',
    group: 'gpu',
    autoScalingGroup: 'gpu.c.io',
    node: { amd64: node, arm64: node },
    agent: { url: 's3://my.bucket/agent.mjs', sha256: sha256('the agent') },
    config: { url: 's3://my.bucket/a b+é/config.yaml', sha256: sha256('the config') },
    ...options.input,
  });
  const env = {
    PATH: `${root}/bin:${process.env.PATH}`,
    AWS_ENDPOINT_URL: endpoint,
    AWS_EC2_METADATA_SERVICE_ENDPOINT: `${endpoint}/`,
  };
  const input = userData
    .replaceAll('/opt/kwarm', `${root}/kwarm`)
    .replaceAll('/etc/systemd/system', `${root}/units`)
    .replaceAll('/run/kwarm', `${root}/run`)
    .replaceAll('/dev/console', `${root}/console`);
  await execa('bash', { input, env, extendEnv: false });
  return {
    root,
    userData,
    objects,
    requests,
    answers,
    report: (folder: string) => JSON.parse(objects.get(`${REPORTS}/${folder}/ROLE%3Ai-1.json`)),
    /** Does what systemd does once a run that logged these lines has ended. */
    async stop(journal: string, status: number | string = 1, overrides = {}) {
      await writeFile(`${root}/journal`, `${journal}\n`);
      const ended = { SERVICE_RESULT: 'exit-code', EXIT_STATUS: String(status), INVOCATION_ID: 'a', ...overrides };
      await execa('bash', [`${root}/kwarm/bootstrap.sh`, 'after_stop'], {
        env: { ...env, ...ended },
        extendEnv: false,
      });
    },
    read: (path: string) => readFile(`${root}/${path}`, 'utf8'),
    start: (overrides = {}) =>
      execa('bash', [`${root}/kwarm/bootstrap.sh`], { env: { ...env, ...overrides }, extendEnv: false, reject: false }),
  };
}

async function authorization(
  { url = '', method = '', headers }: IncomingMessage,
  body: string,
  client: S3Client,
): Promise<string | undefined> {
  const signer = await client.config.signer();
  const date = String(headers['x-amz-date']).replace(/(....)(..)(..T..)(..)(..Z)/, '$1-$2-$3:$4:$5');
  const [path = '', search] = url.split('?');
  const query = Object.fromEntries(new URLSearchParams(search));
  const signingService = { GetCallerIdentity: 'sts', CompleteLifecycleAction: 'autoscaling' }[query.Action] ?? 's3';
  const request = { method, protocol: 'http:', hostname: '127.0.0.1', path, query };
  const signed = await signer.sign(
    { ...request, headers: { host: String(headers.host), 'x-amz-content-sha256': sha256(body) } },
    { signingDate: new Date(date), signingService },
  );
  return signed.headers.authorization;
}
