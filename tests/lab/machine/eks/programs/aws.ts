/** `aws eks get-token`. */
import { parseArgs } from 'node:util';
import { findCredentials, presign } from './aws-access.js';

async function main() {
  const options = { 'cluster-name': { type: 'string' }, region: { type: 'string' }, output: { type: 'string' } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const { 'cluster-name': name, region = process.env.AWS_REGION } = values;
  if (positionals.join(' ') !== 'eks get-token' || !name || !region)
    throw new Error('The lab has only `aws eks get-token --cluster-name NAME --region REGION`');
  const url = `https://sts.${region}.amazonaws.com/?Action=GetCallerIdentity&Version=2011-06-15`;
  const signed = presign(await findCredentials(), { url, service: 'sts', region, headers: { 'x-k8s-aws-id': name } });
  const { apiVersion = 'client.authentication.k8s.io/v1beta1' } = JSON.parse(process.env.KUBERNETES_EXEC_INFO ?? '{}');
  const status = {
    expirationTimestamp: new Date(Date.now() + 14 * 60_000).toISOString().replace(/\.\d+/, ''),
    token: `k8s-aws-v1.${Buffer.from(signed).toString('base64url')}`,
  };
  console.log(JSON.stringify({ kind: 'ExecCredential', apiVersion, spec: {}, status }));
}

void main();
