/** Something other than AWS answered a call, or its answer was damaged. The call may or may not have taken effect. */
export class UnexpectedReplyError extends Error {
  override name = 'UnexpectedReply';
  /** The SDK retries an error that has this, as it does a dropped connection. */
  readonly $retryable = {};
}

/** Whether AWS answered with one of these error codes. */
export function hasCode(error: unknown, ...codes: string[]): error is Error {
  return error instanceof Error && codes.includes(error.name);
}

/** The call's result, or undefined where AWS answers with one of these codes. */
export async function ignoring<T>(codes: string[], call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (hasCode(error, ...codes)) return undefined;
    throw error;
  }
}

/** Whether an error of any AWS service says that something does not exist. */
export function isNotFound(error: unknown): error is Error {
  return (
    isServiceError(error) &&
    /NotFound|NoSuch|not found|does not exist|cannot be found/.test(`${error.name} ${error.message}`)
  );
}

/** Whether AWS refused to make something because it already exists or conflicts with something that does. */
export function isAlreadyExists(error: unknown): error is Error {
  return (
    isServiceError(error) &&
    /Duplicate|AlreadyExists|AlreadyAssociated|ResourceInUseException|\.Conflict/.test(error.name)
  );
}

function isServiceError(error: unknown): error is Error {
  return error instanceof Error && '$metadata' in error;
}
