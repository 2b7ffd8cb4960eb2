/** The little of an AWS SDK that the image's programs need. They start with every boot, so they must load quickly. */
import { createHash, createHmac } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { buffer } from 'node:stream/consumers';

let metadataToken;

export async function readMetadata(path) {
  const origin = setting('AWS_EC2_METADATA_SERVICE_ENDPOINT');
  const ttl = { 'x-aws-ec2-metadata-token-ttl-seconds': '300' };
  metadataToken ??= String(await send(`${origin}/latest/api/token`, { method: 'PUT', headers: ttl }));
  return send(`${origin}/latest/${path}`, { headers: { 'x-aws-ec2-metadata-token': metadataToken } });
}

/** Those of the environment, or else the instance's. */
export async function findCredentials() {
  const { AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN } = process.env;
  if (AWS_ACCESS_KEY_ID)
    return { AccessKeyId: AWS_ACCESS_KEY_ID, SecretAccessKey: AWS_SECRET_ACCESS_KEY, Token: AWS_SESSION_TOKEN };
  const folder = 'meta-data/iam/security-credentials/';
  return JSON.parse(await readMetadata(folder + (await readMetadata(folder))));
}

/** Calls the lab's AWS, and gives the body of its answer. */
export async function callAws({ query = {}, ...call }) {
  const url = `${setting('AWS_ENDPOINT_URL')}/?${new URLSearchParams(query)}`;
  return String(await send(presign(await findCredentials(), { url, ...call }), call));
}

/** The address with a SigV4 signature in its query. The headers' names are in lower case. */
export function presign(credentials, { url, service, region, method = 'GET', headers = {}, body = '', expires = 60 }) {
  const { origin, host, pathname, searchParams } = new URL(url);
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
  const scope = [time.slice(0, 8), region, service, 'aws4_request'];
  const signed = Object.entries({ host, ...headers }).sort();
  const names = signed.map(([name]) => name).join(';');
  const own = {
    'X-Amz-Algorithm': 'AWS4-HMAC-SHA256',
    'X-Amz-Credential': [credentials.AccessKeyId, ...scope].join('/'),
    'X-Amz-Date': time,
    'X-Amz-Expires': expires,
    'X-Amz-SignedHeaders': names,
    ...(credentials.Token && { 'X-Amz-Security-Token': credentials.Token }),
  };
  const query = [...searchParams, ...Object.entries(own)]
    .map((pair) => pair.map(encodeURIComponent).join('='))
    .sort()
    .join('&');
  const canonical = [method, pathname, query, ...signed.map((pair) => pair.join(':')), '', names, sha256(body)];
  const text = ['AWS4-HMAC-SHA256', time, scope.join('/'), sha256(canonical.join('\n'))].join('\n');
  const signature = [...scope, text].reduce(
    (key, part) => createHmac('sha256', key).update(part).digest(),
    `AWS4${credentials.SecretAccessKey}`,
  );
  return `${origin}${pathname}?${query}&X-Amz-Signature=${signature.toString('hex')}`;
}

async function send(url, { method, headers, body }) {
  const [response] = await once(request(url, { method, headers, agent: false }).end(body), 'response');
  const answer = await buffer(response);
  if (response.statusCode !== 200) throw new Error(`${url.split('?')[0]} answered ${response.statusCode}: ${answer}`);
  return answer;
}

/** With no default, so that nothing is ever sent to AWS's own addresses. */
function setting(name) {
  if (!process.env[name]) throw new Error(`${name} is not set`);
  return process.env[name];
}

function sha256(text) {
  return createHash('sha256').update(text).digest('hex');
}
