/** The layout of user data that has parts of the user's, which the model writes and a plan takes apart. */

export const BOUNDARY = 'KWARM-BOUNDARY';

/** cloud-init runs scripts in the order of their names, and no user's name sorts before this. */
export const KWARM_PART_NAME = '-kwarm.sh';

/** The settings for nodeadm, on an image that has it. */
export const NODEADM_PART_NAME = '-kwarm-nodeadm.yaml';

export const MULTIPART_HEAD = `Content-Type: multipart/mixed; boundary="${BOUNDARY}"\nMIME-Version: 1.0\n\n`;

export interface UserDataPart {
  name: string;
  headers: string;
  body: string;
}

/** Undefined for anything but kwarm's own multipart layout. No body holds the boundary. */
export function splitUserData(text: string): UserDataPart[] | undefined {
  const end = `--${BOUNDARY}--\n`;
  if (!text.startsWith(`${MULTIPART_HEAD}--${BOUNDARY}\n`) || !text.endsWith(end)) return undefined;
  const entities = text.slice(0, -end.length).split(`--${BOUNDARY}\n`).slice(1);
  const parts = entities.flatMap((entity) => {
    const [, headers, name, body] =
      /^((?:Content-.*\n)*Content-Disposition: .*filename="(.*)")\n\n([^]*)\n$/.exec(entity) ?? [];
    return headers === undefined || name === undefined || body === undefined ? [] : [{ name, headers, body }];
  });
  return parts.length === entities.length ? parts : undefined;
}

export function joinParts(parts: Pick<UserDataPart, 'headers' | 'body'>[]): string {
  const entities = parts.map(({ headers, body }) => `--${BOUNDARY}\n${headers}\n\n${body}\n`);
  return `${MULTIPART_HEAD}${entities.join('')}--${BOUNDARY}--\n`;
}
