import type { WaitContext } from '../clock.js';
import { retryWhile } from '../retry.js';
import { getActionName, type AwsClient, type Middleware } from './call-names.js';
import { isNotFound } from './error.js';

const ID = /\b(?:vpce?|subnet|sg|rtb|igw|nat|eipalloc|lt|vol)-[0-9a-f]{8,}/g;
const ARN = /arn:[\w-]+:(?:elasticloadbalancing:|iam::\d+:(?:oidc-provider|policy\/kwarm)\/)[^"]+/g;
const NAME = /(?<="(?:RoleName|InstanceProfileName|AutoScalingGroupName|KeyName)":")[^"]+/g;
const LAG_SECONDS = 120;

// These do not say which resource they mean, or not in a way that shows it to be missing.
const VAGUE_CODE = /^(LoadBalancerNotFound|TargetGroupNotFound|InvalidSecurityGroup(Exception)?$)/;
const VAGUE_MESSAGES = [
  /AutoScalingGroup name not found|Target Groups may not be valid/i,
  /has no internet gateway|belong to different networks/i,
  // A group waits for its instance profile by itself, and for longer.
  /valid fully-formed launch template(?!.*Instance Profile)/i,
];

/**
 * AWS's reads are eventually consistent, so a new resource may be "not found". This retries only such errors about
 * a resource made through these clients. An id that the user mistyped still fails at once.
 */
export function addEventualConsistencyRetries(clients: AwsClient[], waits: WaitContext): void {
  const fresh = new Set<string>();
  const isLagging = (error: Error, args: unknown): boolean => {
    const isVague = VAGUE_CODE.test(error.name) || VAGUE_MESSAGES.some((pattern) => pattern.test(error.message));
    if (isVague) return listResourceNames(args, 'input').some((name) => fresh.has(name));
    const words = error.message.split(/[\s'",()[\]]+/).map((word) => word.replace(/[.:]$/, ''));
    return isNotFound(error) && [...words, ...(error.message.match(ID) ?? [])].some((word) => fresh.has(word));
  };

  const middleware: Middleware = (next, context) => async (args) => {
    const action = getActionName(context);
    if (/^(Delete|Detach|Disassociate|Release|Remove|Revoke)/.test(action)) return next(args);
    const result = await retryWhile(
      waits,
      LAG_SECONDS,
      (error) => isLagging(error, args),
      () => next(args),
    );
    // A new group's answer is empty. Its request also holds what the user named, so only the name is taken.
    if (action === 'CreateAutoScalingGroup')
      for (const name of stringifyPart(args, 'input').match(NAME) ?? []) fresh.add(name);
    else if (/^(Create|Allocate|Import)/.test(action))
      for (const name of listResourceNames(result, 'output')) fresh.add(name);
    return result;
  };
  for (const client of clients) client.middlewareStack.add(middleware, { step: 'initialize' });
}

function listResourceNames(message: unknown, part: 'input' | 'output'): string[] {
  const text = stringifyPart(message, part);
  return [ID, ARN, NAME].flatMap((pattern) => text.match(pattern) ?? []);
}

function stringifyPart(message: unknown, part: 'input' | 'output'): string {
  return JSON.stringify(Reflect.get(Object(message) as object, part) ?? {});
}
