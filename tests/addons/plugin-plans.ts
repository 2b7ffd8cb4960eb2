import { parse } from 'yaml';
import { listAddons } from '../../src/addons/list.js';
import { allows } from '../lab/iam/policy.js';
import { load } from '../manifests.js';
import { buildModelContext } from '../model/plans.js';

export const listReleases = (plan) => parse(plan.fields('ClusterFile/addons.yaml').Contents).releases;
export const findValues = (plan, name) => listReleases(plan).find((release) => release.name === name).values;

export const listNotices = (documents) => load(documents).notices.filter((line) => /networking|CIDR/.test(line));

/** Whether one add-on's own statements allow a role a call on this resource, with these condition keys. */
export function allowedBy(name, documents, role) {
  const context = buildModelContext(documents);
  const addon = listAddons(context.cluster).find((each) => each.name === name);
  const policy = JSON.parse(
    JSON.stringify({ Version: '2012-10-17', Statement: addon.permissions(context)[role] ?? [] }),
  );
  return (action, resource, keys = {}) =>
    allows([policy], {
      action: `ec2:${action}`,
      resource: `arn:aws:ec2:us-east-1:111122223333:${resource}`,
      context: keys,
    });
}
