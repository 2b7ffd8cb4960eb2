/** What AWS's answers look like, by protocol. The SDK checks none of it, and reads anything else as an empty result. */

export interface Reply {
  status: number;
  /** With names in lower case. */
  headers: Record<string, string | undefined>;
  /** Empty for an object's content, which is left to stream. */
  body: string;
}

/** Says what is wrong with a successful reply to an action, if anything is. */
type ReplyCheck = (action: string, reply: Reply) => string | undefined;

/** By the names that the services have in IAM. */
const SUCCESS_CHECKS = {
  autoscaling: checkQuery,
  ec2: checkEc2Query,
  ecr: checkJson,
  eks: checkRestJson,
  elasticloadbalancing: checkQuery,
  iam: checkQuery,
  kms: checkJson,
  pricing: checkJson,
  s3: checkS3,
  servicequotas: checkJson,
  ssm: checkJson,
  sts: checkQuery,
} satisfies Record<string, ReplyCheck>;

export type Service = keyof typeof SUCCESS_CHECKS;

/** A JSON answer does not name its call, so it is known by a member that it always has. */
const JSON_MEMBERS: Record<string, string> = {
  CreateAccessEntry: 'accessEntry',
  CreateRepository: 'repository',
  DescribeAccessEntry: 'accessEntry',
  DescribeCluster: 'cluster',
  DescribeKey: 'KeyMetadata',
  DescribeRepositories: 'repositories',
  GetAuthorizationToken: 'authorizationData',
  GetAWSDefaultServiceQuota: 'Quota',
  GetParameter: 'Parameter',
  GetProducts: 'PriceList',
  GetServiceQuota: 'Quota',
  ListAccessEntries: 'accessEntries',
};

/** The root elements of S3's answers, which follow no rule. */
const S3_ROOTS: Record<string, string> = {
  CompleteMultipartUpload: 'CompleteMultipartUploadResult',
  CopyObject: 'CopyObjectResult',
  CreateMultipartUpload: 'InitiateMultipartUploadResult',
  DeleteObjects: 'DeleteResult',
  GetBucketTagging: 'Tagging',
  GetPublicAccessBlock: 'PublicAccessBlockConfiguration',
  ListObjectsV2: 'ListBucketResult',
  UploadPartCopy: 'CopyPartResult',
};

/** S3 sends their status before it has done the work, so a 200 may hold an error. The SDK handles that. */
const S3_LATE_ERRORS = ['CompleteMultipartUpload', 'CopyObject', 'UploadPartCopy'];
const S3_WITHOUT_DOCUMENT = /^(Abort|Delete|Put)/;
const S3_WITH_ETAG = ['GetObject', 'HeadObject', 'PutObject', 'UploadPart'];

const READ = /^(Describe|Get|List)/;
const XML_ROOT = /^\s*(?:<\?xml[^>]*>\s*)?<([\w:.-]+)(?:\s[^>]*?)?(\/?)>/;

/** Why a reply cannot be the service's own answer to this action, or undefined if it can. */
export function findMismatch(service: Service, action: string, reply: Reply): string | undefined {
  return reply.status < 300 ? SUCCESS_CHECKS[service](action, reply) : checkError(service, reply);
}

/** The SDK takes any 404 for "not found", and to a deletion that means success. */
function checkError(service: Service, reply: Reply): string | undefined {
  const { status, body, headers } = reply;
  const hasCode = /<Error[\s>].*<Code>/s.test(body) || '__type' in (parseObject(body) ?? {});
  // These are retried whoever sent them, and never read as an answer.
  if (hasCode || 'x-amzn-errortype' in headers || status === 429 || status >= 500) return undefined;
  // The answer to a HEAD has no body, and nor has a 304.
  return service === 's3' && body === '' ? checkAmazonHeaders(reply) : describeBody(body);
}

function checkEc2Query(action: string, { body }: Reply): string | undefined {
  return checkDocument(body, `${action}Response`);
}

function checkQuery(action: string, { body }: Reply): string | undefined {
  const lacksResult = READ.test(action) && !body.includes(`<${action}Result`);
  return checkDocument(body, `${action}Response`) ?? (lacksResult ? 'no result' : undefined);
}

function checkJson(action: string, reply: Reply): string | undefined {
  const [answer, member] = [parseObject(reply.body), JSON_MEMBERS[action]];
  if (!answer) return describeBody(reply.body);
  if (member === undefined) return checkAmazonHeaders(reply);
  return member in answer ? undefined : 'another JSON document';
}

/** A call that has no result may have no body either. */
function checkRestJson(action: string, reply: Reply): string | undefined {
  return reply.body === '' && !(action in JSON_MEMBERS) ? checkAmazonHeaders(reply) : checkJson(action, reply);
}

function checkS3(action: string, reply: Reply): string | undefined {
  const { body, headers } = reply;
  const root = S3_ROOTS[action];
  // The SDK knows such an error by its very last bytes, and takes any other body for success.
  if (S3_LATE_ERRORS.includes(action) && body.endsWith('</Error>')) return undefined;
  if (root !== undefined) return checkDocument(body, root);
  if (S3_WITH_ETAG.includes(action)) return checkAmazonHeaders(reply) ?? (headers.etag ? undefined : 'no ETag');
  const isUnexpected = READ.test(action) ? body === '' : S3_WITHOUT_DOCUMENT.test(action) && XML_ROOT.test(body);
  return isUnexpected ? describeBody(body) : checkAmazonHeaders(reply);
}

/** Every answer of AWS's has a request id, in a header whose name differs between services. */
function checkAmazonHeaders({ headers }: Reply): string | undefined {
  return Object.keys(headers).some((name) => /^x-amzn?-/.test(name)) ? undefined : "none of AWS's headers";
}

function checkDocument(body: string, root: string): string | undefined {
  const [, name, selfClosing] = XML_ROOT.exec(body) ?? [];
  if (name !== root) return describeBody(body);
  return selfClosing || body.trimEnd().endsWith(`</${root}>`) ? undefined : 'a body that is cut short';
}

/** It quotes nothing, since another call's answer may hold a secret. */
function describeBody(body: string): string {
  if (body.trim() === '') return 'an empty body';
  if (/<(!doctype )?html/i.test(body)) return 'an HTML page';
  return XML_ROOT.test(body) ? 'another XML document' : 'a body in another format';
}

function parseObject(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}
