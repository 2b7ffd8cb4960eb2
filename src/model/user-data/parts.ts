import { gzipSync } from 'node:zlib';
import { fieldError } from '../../api/finding.js';
import { BOUNDARY, joinParts, KWARM_PART_NAME } from '../../api/formats/user-data-parts.js';
import { throwOnErrors } from '../../api/reading/document.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import { UNKNOWN } from '../../engine/values.js';

export interface Part {
  name: string;
  /** Its MIME type. */
  type: string;
  content: string;
}

const LIMIT_BYTES = 16_384;
// The most that an unknown value can add once it is resolved. A plan must reject whatever its apply would.
const UNKNOWN_BYTES = 160;

/** kwarm's script, if the group has one, its other parts, then the group's own. Throws if EC2 would refuse the size. */
export function joinUserData(group: ResolvedGroup, script?: string, kwarmParts: Part[] = []): string {
  const others = [...kwarmParts, ...group.additionalUserData];
  const scriptPart: Part[] = script ? [{ name: KWARM_PART_NAME, type: 'text/x-shellscript', content: script }] : [];
  const text = others.length > 0 ? joinParts([...scriptPart, ...others].map(toMimePart)) : (script ?? '');
  rejectOversizedUserData(group, text);
  return text;
}

/** Plain ASCII stays readable. Whatever a MIME parser might change, or take for its own, is encoded. */
function toMimePart({ name, type, content }: Part): { headers: string; body: string } {
  const isPlain = /^[\t\n -~]*$/.test(content) && !content.includes(BOUNDARY);
  const headers = [
    `Content-Type: ${type}; charset="utf-8"`,
    `Content-Transfer-Encoding: ${isPlain ? '7bit' : 'base64'}`,
    `Content-Disposition: attachment; filename="${name}"`,
  ].join('\n');
  return { headers, body: isPlain ? content : Buffer.from(content).toString('base64').replaceAll(/.{76}/g, '$&\n') };
}

function rejectOversizedUserData(group: ResolvedGroup, text: string): void {
  const { compressUserData, additionalUserData } = group;
  const allowance = (text.split(UNKNOWN).length - 1) * UNKNOWN_BYTES;
  const size = allowance + (compressUserData ? gzipSync(text).length : Buffer.byteLength(text));
  if (size <= LIMIT_BYTES) return;
  const [what, advice] = compressUserData
    ? ['compressed user data', 'download the rest from a script']
    : ['user data', 'set compressUserData: true, or shorten it'];
  const message = `with kwarm's own part the ${what} has ${size} bytes, and EC2 takes ${LIMIT_BYTES}; ${advice}`;
  throwOnErrors([
    fieldError(group.manifest, additionalUserData.length > 0 ? 'additionalUserData' : 'compressUserData', message),
  ]);
}
