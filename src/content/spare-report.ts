import type { SpareNodeReport } from '../api/formats/spare-nodes.js';
import { rejectLaterFormat, UPGRADE_ADVICE } from '../api/formats/version.js';
import { SPARE_REPORT_KEY } from '../api/names.js';
import { validateSpareNodeReport } from '../api/validators.generated.js';
import { tryParseJson } from '../api/values/json.js';
import { type ListableFolder, readOptionalObject } from './optional-object.js';

/** A damaged report counts as one of no groups, since the controller writes it again. One of a later format throws. */
export async function readSpareReport(configBase: ListableFolder): Promise<SpareNodeReport['groups'] | undefined> {
  const object = await readOptionalObject(configBase, SPARE_REPORT_KEY);
  if (!object) return undefined;
  const value = tryParseJson(object.text);
  rejectLaterFormat(value, SPARE_REPORT_KEY, UPGRADE_ADVICE);
  return validateSpareNodeReport(value) ? value.groups : {};
}
