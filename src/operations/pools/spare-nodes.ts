import { errorMessage, rethrowIfFatal } from '../../api/errors.js';
import type { Cloud } from '../../aws/cloud.js';
import { readSpareReport } from '../../content/spare-report.js';
import { isInService } from '../../pool/instance.js';
import type { InspectedGroup } from './inspect.js';

export interface SpareNodeCheck {
  counts: { wanted: number; ready: number };
  /** Too few is no error by itself: they may be on their way, or the group may be full. */
  error?: string;
}

const UNREPORTED =
  'the controller has not reported on them; if that lasts, renew the control plane with `kwarm rolling-update cluster --yes`';

/** Undefined for a pool without spare nodes. */
export async function checkSpareNodes(cloud: Cloud, pool: InspectedGroup): Promise<SpareNodeCheck | undefined> {
  const wanted = pool.survey?.content?.published.spareNodes?.count;
  if (!wanted) return undefined;
  const { ready: reported, error } = await readSpareReport(cloud.configBase).then(
    (groups) => groups?.[pool.name] ?? { ready: [], error: UNREPORTED },
    (cause: unknown) => {
      rethrowIfFatal(cloud, cause);
      return { ready: [], error: errorMessage(cause) };
    },
  );
  // The report stands still while no controller runs.
  const serving = new Set(pool.instances.flatMap((each) => (isInService(each) && each.ec2 ? each.id : [])));
  const ready = reported.filter((id) => serving.has(id)).length;
  return { counts: { wanted, ready }, error };
}
