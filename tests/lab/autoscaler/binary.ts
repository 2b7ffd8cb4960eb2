import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';

/** Runs the real autoscaler until the signal. Two more flags tell it where the hub has the API server and AWS. */
export async function runBinary(path, { args, access, aws, log }, signal) {
  const [kubeconfig, cloudConfig] = ['kubeconfig', 'conf'].map((name) => join(process.env.HOME, `autoscaler.${name}`));
  await writeFile(kubeconfig, formatKubeconfig(access));
  await writeFile(cloudConfig, formatEndpoints(aws.region));
  const env = {
    AWS_REGION: aws.region,
    AWS_ACCESS_KEY_ID: aws.credentials.accessKeyId,
    AWS_SECRET_ACCESS_KEY: aws.credentials.secretAccessKey,
    AWS_SESSION_TOKEN: aws.credentials.sessionToken,
  };
  const options = { env, all: true, buffer: false, reject: false, cancelSignal: signal };
  const child = execa(path, [...args, `--kubeconfig=${kubeconfig}`, `--cloud-config=${cloudConfig}`], options);
  for await (const line of child.iterable({ from: 'all' })) log(line);
  const { shortMessage } = await child;
  if (!signal.aborted) throw new Error(shortMessage);
}

function formatKubeconfig({ server, ca, credential }) {
  return JSON.stringify({
    clusters: [{ name: 'lab', cluster: { server, 'certificate-authority-data': btoa(ca) } }],
    users: [{ name: 'lab', user: credential }],
    contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'lab' } }],
    'current-context': 'lab',
  });
}

/** Its SDK is older than `AWS_ENDPOINT_URL`. */
function formatEndpoints(region) {
  const section = (service) => [
    `[ServiceOverride "${service}"]`,
    `Service=${service}`,
    `Region=${region}`,
    `SigningRegion=${region}`,
    `URL=${process.env.AWS_ENDPOINT_URL}\n`,
  ];
  return ['autoscaling', 'ec2'].flatMap(section).join('\n');
}
