import { AwsError } from '../front/errors.js';
import { page } from '../front/paging.js';

export function findCluster(cloud, name) {
  const cluster = cloud.eksClusters.get(name);
  if (!cluster) throw new AwsError('ResourceNotFoundException', `No cluster found for name: ${name}.`, 404);
  return cluster;
}

export function eksPage(cloud, name, items, { nextToken, maxResults = 100 }) {
  if (maxResults < 1 || maxResults > 100) throw invalidParameter('maxResults must be between 1 and 100');
  const { NextToken, ...rest } = page(cloud, name, items, { NextToken: nextToken, MaxResults: maxResults });
  return { ...rest, nextToken: NextToken ?? null };
}

export function invalidParameter(message) {
  return new AwsError('InvalidParameterException', message);
}
