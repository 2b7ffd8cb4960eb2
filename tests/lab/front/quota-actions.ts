import { AMPLE_VCPUS } from '../ec2/capacity.js';
import { notModelled } from './errors.js';

export function GetServiceQuota(cloud, { ServiceCode, QuotaCode }) {
  if (ServiceCode !== 'ec2') throw notModelled(`the quotas of ${ServiceCode}`);
  return { Quota: { ServiceCode, QuotaCode, Value: cloud.quotas.get(QuotaCode) ?? AMPLE_VCPUS, Adjustable: true } };
}
