import { ProfileError } from './credentials.js';
import { describeFailure } from './failure-text.js';

export type Middleware = <I, O>(
  next: (args: I) => Promise<O>,
  context: { commandName?: string },
) => (args: I) => Promise<O>;

type AddAt<Step> = (middleware: Middleware, options: { step: Step; priority?: 'high' | 'low' }) => void;

/** What every SDK client has in common. */
export interface AwsClient {
  config: { region(): Promise<string> };
  middlewareStack: { add: AddAt<'initialize'> & AddAt<'deserialize'> };
}

const INVALID_ENDPOINT =
  "its endpoint is not a URL, such as https://HOST. Check the AWS_ENDPOINT_URL variables, and the profile's endpoint_url.";

/** Makes each of a client's errors say which call failed, as an IAM action such as `ec2:CreateVpc`. */
export function withCallNames<C extends AwsClient>(service: string, client: C): C {
  const middleware: Middleware = (next, context) => async (args) => {
    try {
      return await next(args);
    } catch (error) {
      if (!(error instanceof Error) || error instanceof ProfileError) throw error;
      const call = `${service}:${getActionName(context)}`;
      // This one is a TypeError, which callers would take for a bug.
      if ('code' in error && error.code === 'ERR_INVALID_URL')
        throw new Error(`${call} failed: ${INVALID_ENDPOINT}`, { cause: error });
      error.message = describeFailure(call, error, await readClientRegion(client));
      throw error;
    }
  };
  client.middlewareStack.add(middleware, { step: 'initialize', priority: 'high' });
  return client;
}

export function getActionName({ commandName = '' }: { commandName?: string }): string {
  return commandName.replace(/Command$/, '');
}

/** The SDK's region provider may throw, and that is then the error being described. */
async function readClientRegion({ config }: AwsClient): Promise<string> {
  return config.region().catch(() => 'the region');
}
