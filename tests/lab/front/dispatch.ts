import * as groupActions from '../autoscaling/group-actions.js';
import * as hookActions from '../autoscaling/hook-actions.js';
import * as memberActions from '../autoscaling/member-actions.js';
import * as poolActions from '../autoscaling/pool-actions.js';
import * as settingActions from '../autoscaling/setting-actions.js';
import * as imageActions from '../ec2/image-actions.js';
import * as instanceActions from '../ec2/instance-actions.js';
import * as networkActions from '../ec2/network-actions.js';
import * as reservationActions from '../ec2/reservation-actions.js';
import * as routeActions from '../ec2/route-actions.js';
import * as tagActions from '../ec2/tag-actions.js';
import * as templateActions from '../ec2/template-actions.js';
import * as volumeActions from '../ec2/volume-actions.js';
import * as accessActions from '../eks/access-actions.js';
import * as clusterActions from '../eks/cluster-actions.js';
import * as targetActions from '../elb/target-actions.js';
import * as iamActions from '../iam/actions.js';
import { authorize, hideMissingKey } from '../iam/authorize.js';
import { AssumeRoleWithWebIdentity } from '../iam/web-identity.js';
import { resultAnswer } from './answers.js';
import { GetAuthorizationToken } from './ecr-actions.js';
import { notModelled } from './errors.js';
import { FORWARD } from './forward.js';
import { GetProducts } from './pricing-actions.js';
import * as quotaActions from './quota-actions.js';
import * as ssmActions from './ssm-actions.js';

/** Each is `Action(cloud, params, call)`, and gives what the SDK would, or FORWARD. Other actions go to moto. */
const ACTIONS = {
  autoscaling: { ...groupActions, ...hookActions, ...memberActions, ...poolActions, ...settingActions },
  ec2: {
    ...imageActions,
    ...instanceActions,
    ...networkActions,
    ...reservationActions,
    ...routeActions,
    ...tagActions,
    ...templateActions,
    ...volumeActions,
  },
  ecr: { GetAuthorizationToken },
  eks: { ...accessActions, ...clusterActions },
  elasticloadbalancing: targetActions,
  iam: iamActions,
  pricing: { GetProducts },
  servicequotas: quotaActions,
  ssm: ssmActions,
  sts: { AssumeRoleWithWebIdentity, GetCallerIdentity: iamActions.GetCallerIdentity },
};

/** Actions on what only the front holds. */
const NOT_FOR_MOTO = {
  autoscaling: /./,
  ec2: /CapacityReservation|LaunchTemplate|Volume|Instance(?!Type)/,
  eks: /./,
  servicequotas: /./,
};

export async function dispatch(cloud, call) {
  const { service, action, region } = call;
  if (service in NOT_FOR_MOTO && region !== cloud.region) throw notModelled(`${service} outside ${cloud.region}`);
  await authorize(cloud, call);
  const handler = ACTIONS[service]?.[action];
  if (!handler && NOT_FOR_MOTO[service]?.test(action)) throw notModelled(`${service}:${action}`);
  const result = handler ? await handler(cloud, call.params, call) : FORWARD;
  if (result !== FORWARD) return resultAnswer(call, result);

  const answer = await cloud.moto.forward(call.request);
  if (!/^(Describe|Get|List|Head)/.test(action)) await noteWrite(cloud, service);
  if (action === 'CreateBucket' && answer.status === 200) await blockPublicAccess(cloud, call.params);
  if (service === 's3' && answer.status === 404) await hideMissingKey(cloud, call);
  return answer;
}

/** S3 does so for every new bucket. */
function blockPublicAccess({ moto }, { Bucket }) {
  const settings = ['BlockPublicAcls', 'IgnorePublicAcls', 'BlockPublicPolicy', 'RestrictPublicBuckets'];
  const PublicAccessBlockConfiguration = Object.fromEntries(settings.map((name) => [name, true]));
  return moto.s3.putPublicAccessBlock({ Bucket, PublicAccessBlockConfiguration });
}

async function noteWrite(cloud, service) {
  if (service === 'iam') cloud.roles.forget();
  if (service === 'ec2') cloud.securityGroups = undefined;
  if (service === 'elasticloadbalancing') await cloud.balancers.reload();
}
