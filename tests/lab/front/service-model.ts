import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { folders } from '../hub/settings.js';

const FOLDERS = { ec2: 'ec2', autoscaling: 'autoscaling', elasticloadbalancing: 'elbv2', iam: 'iam', sts: 'sts' };
const models = new Map();

export function speaksQuery(service) {
  return Object.hasOwn(FOLDERS, service);
}

/** AWS's own description of a service's requests and answers, from the botocore that came with moto. */
export function serviceModel(service, version) {
  // Classic load balancers are signed for as the newer ones are.
  const folder = service === 'elasticloadbalancing' && version === '2012-06-01' ? 'elb' : (FOLDERS[service] ?? service);
  if (!models.has(folder)) models.set(folder, load(folder));
  return models.get(folder);
}

function load(name) {
  const lib = join(folders.cache, 'moto/lib');
  const python = readdirSync(lib).find((entry) => /^python3\.\d+$/.test(entry));
  const versions = join(lib, python, 'site-packages/botocore/data', name);
  const file = join(versions, readdirSync(versions).sort().at(-1), 'service-2.json');
  return JSON.parse((existsSync(file) ? readFileSync(file) : gunzipSync(readFileSync(`${file}.gz`))).toString());
}
