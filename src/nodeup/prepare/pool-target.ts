import { parseLifecycleState } from '../../pool/lifecycle.js';
import type { PrepareContext } from '../context.js';

/** The state in which the instance is to wait in the pool. Undefined if it is bound elsewhere, or that is not known. */
export async function readPoolTarget({ metadata, signal }: PrepareContext): Promise<string | undefined> {
  const target = await metadata.read('autoscaling/target-lifecycle-state', signal).catch(() => undefined);
  return parseLifecycleState(target).poolState;
}
