/** kubelet's credential provider for ECR. */
import { json } from 'node:stream/consumers';
import { callAws } from './aws-access.js';

async function main() {
  const { apiVersion, image } = await json(process.stdin);
  const [host] = image.split('/');
  const [, region] = /^\d{12}\.dkr\.ecr\.([\w-]+)\.amazonaws\.com$/.exec(host) ?? [];
  if (!region) throw new Error(`${image} is not in ECR`);
  const headers = { 'x-amz-target': 'AmazonEC2ContainerRegistry_V20150921.GetAuthorizationToken' };
  const { authorizationData } = JSON.parse(
    await callAws({ service: 'ecr', region, method: 'POST', headers, body: '{}' }),
  );
  const [username, password] = atob(authorizationData[0].authorizationToken).split(':');
  const auth = { [host]: { username, password } };
  console.log(
    JSON.stringify({
      apiVersion,
      kind: 'CredentialProviderResponse',
      cacheKeyType: 'Registry',
      cacheDuration: '6h',
      auth,
    }),
  );
}

void main();
