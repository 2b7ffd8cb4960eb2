import { AwsError, notModelled } from './errors.js';
import { page } from './paging.js';
import { findProducts } from './price-list.js';

const ENDPOINTS = ['us-east-1', 'eu-central-1', 'ap-south-1'];

export function GetProducts(cloud, params, { region }) {
  // AWS has no such host, so no client would get this far.
  if (!ENDPOINTS.includes(region)) throw notModelled(`pricing in ${region}`);
  const { ServiceCode, Filters = [], FormatVersion = 'aws_v1' } = params;
  if (!ServiceCode || FormatVersion !== 'aws_v1')
    throw new AwsError('InvalidParameterException', 'Input parameters are invalid.');
  const other = Filters.find(({ Type }) => Type !== 'TERM_MATCH');
  if (other) throw notModelled(`the filter type ${other.Type}`);
  return { FormatVersion, ...page(cloud, 'PriceList', findProducts(params), params, { usual: 100 }) };
}
