/** Whether a system call failed with one of these codes, such as `ENOENT`. */
export function hasErrno(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}

/** The result, or undefined where the call fails with one of these codes. */
export async function ignoreErrno<T>(work: Promise<T>, ...codes: string[]): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (hasErrno(error, ...codes)) return undefined;
    throw error;
  }
}

/** Node.js names no file in the error of a write. */
export async function withDiskFullError<T>(path: string, writing: Promise<T>): Promise<T> {
  try {
    return await writing;
  } catch (error) {
    if (!hasErrno(error, 'ENOSPC', 'EDQUOT')) throw error;
    throw new Error(`${path} cannot be written: its disk is full. Make room, and try again.`, { cause: error });
  }
}
