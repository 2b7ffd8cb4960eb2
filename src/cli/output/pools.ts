import type { WarmPoolStatus } from '../../operations/pools/status.js';
import { formatTable } from './result.js';

export function formatPoolTable(pools: WarmPoolStatus[]): string {
  const spareColumn = (cell: string): string[] => (pools.some(({ spareNodes }) => spareNodes) ? [cell] : []);
  return formatTable(
    ['GROUP', 'WANTED', 'READY', 'OUTDATED', 'STALE', 'WARMING', ...spareColumn('SPARE'), 'LAST-ERROR'],
    pools.map(({ group, wanted, ready, outdated, stale, warming, spareNodes, lastError, failedWakes }) => [
      group,
      wanted,
      ready,
      outdated,
      stale,
      warming,
      ...spareColumn(`${spareNodes?.ready ?? 0}/${spareNodes?.wanted ?? 0}`),
      lastError ?? failedWakes ?? '',
    ]),
  );
}
