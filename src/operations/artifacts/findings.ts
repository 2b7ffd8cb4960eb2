import type { LocatedArtifact } from '../../api/checks/artifacts.js';
import { errorMessage, rethrowIfFatal } from '../../api/errors.js';
import { fieldError, type Finding, fieldNotice } from '../../api/finding.js';

/** Turns a lookup's notices, or its failure, into findings at the artifact's `source`. `advice` ends that of a failure. */
export async function reportLookup<T extends { notices: string[] }>(
  { artifact, manifest, at }: LocatedArtifact,
  lookup: Promise<T>,
  { signal, advice = '' }: { signal?: AbortSignal; advice?: string },
): Promise<{ found?: T; findings: Finding[] }> {
  const toFinding = (report: typeof fieldError, message: string): Finding =>
    report(manifest, [...at, 'source'], `${artifact.source}: ${message}`);
  try {
    const found = await lookup;
    return { found, findings: found.notices.map((notice) => toFinding(fieldNotice, notice)) };
  } catch (error) {
    rethrowIfFatal({ signal }, error);
    return { findings: [toFinding(fieldError, errorMessage(error) + advice)] };
  }
}
