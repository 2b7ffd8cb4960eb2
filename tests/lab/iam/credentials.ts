import { randomBytes } from 'node:crypto';
import { ACCOUNT } from '../front/account.js';
import { AwsError } from '../front/errors.js';
import { verifySignature } from '../front/signature.js';

export const OPERATOR = { name: 'operator', arn: `arn:aws:iam::${ACCOUNT}:user/operator`, userId: 'AIDAOPERATOR' };
const SESSION_LENGTH = 6 * 3600_000;

/** Every key that the lab accepts: the operator's, which may do anything, and those given to instances and pods. */
export class Credentials {
  #keys = new Map();

  constructor({ accessKeyId, secretAccessKey }) {
    this.#keys.set(accessKeyId, { secretAccessKey, caller: OPERATOR });
  }

  /** A session of the role. An instance's is named after it. */
  issue(name, { RoleName, RoleId, Arn }, { isInstance = true } = {}) {
    const session = {
      accessKeyId: `ASIA${randomBytes(8).toString('hex').toUpperCase()}`,
      secretAccessKey: randomBytes(30).toString('base64'),
      sessionToken: randomBytes(200).toString('base64'),
      expiration: new Date(Date.now() + SESSION_LENGTH),
    };
    const arn = `arn:aws:sts::${ACCOUNT}:assumed-role/${RoleName}/${name}`;
    const caller = {
      name,
      instanceId: isInstance ? name : undefined,
      arn,
      userId: `${RoleId}:${name}`,
      role: RoleName,
      roleArn: Arn,
    };
    this.#keys.set(session.accessKeyId, { ...session, caller });
    return session;
  }

  authenticate({ request, signature, service }) {
    if (!signature) return { name: 'anonymous', anonymous: true };
    const key = this.#keys.get(signature.accessKeyId);
    if (!key || key.sessionToken !== signature.token) {
      const code = { s3: 'InvalidAccessKeyId', ec2: 'AuthFailure' }[service] ?? 'InvalidClientTokenId';
      throw new AwsError(code, 'The security token included in the request is invalid.', 403);
    }
    verifySignature(request, signature, key.secretAccessKey, Date.now());
    return key.caller;
  }
}
