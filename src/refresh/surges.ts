import type { PoolSettings, Refresh } from '../api/formats/refresh-record.js';
import { POOL_FOLDERS, poolKey, toWorkerAutoScalingGroup } from '../api/names.js';
import { MINUTE } from '../clients/clock.js';
import { addSent, addSurge, fromPoolConfiguration, type PoolSurges, splitSurge } from '../pool/size.js';
import { describeGroup, type PoolClients, type PoolNames } from './observe.js';
import { readRefreshRecord, writeRefreshRecord } from './record.js';

type Clients = Omit<PoolClients, 'ec2'>;

/** A controller would have taken over long before. A surge that nobody has tended for this long is drift. */
const ABANDONED_MS = 15 * MINUTE;

export function createPoolSurges(clients: Clients, cluster: string): PoolSurges {
  const suffix = toWorkerAutoScalingGroup('', cluster);
  const toNames = (pool: string): PoolNames => ({ name: pool.slice(0, -suffix.length), autoScalingGroup: pool });
  return {
    list: (pools) => listRefreshes(clients, pools.map(toNames)),
    restate: (pool, stated) => restate(clients, toNames(pool), stated),
  };
}

/** While no pool has been refreshed lately, this is one request. */
async function listRefreshes(clients: Clients, pools: PoolNames[]): Promise<Map<string, Refresh>> {
  const { configBase } = clients;
  const objects = pools.length > 0 ? await configBase.objects(`${POOL_FOLDERS.refreshes}/`) : [];
  const recent = new Set(objects.filter(({ modified }) => isRecent(clients, modified)).map(({ key }) => key));
  const refreshes = new Map<string, Refresh>();
  const read = async ({ name, autoScalingGroup }: PoolNames): Promise<void> => {
    const refresh = (await readRefreshRecord(configBase, name))?.record.refresh;
    if (refresh && isRecent(clients, refresh.renewedAt)) refreshes.set(autoScalingGroup, refresh);
  };
  await Promise.all(pools.filter(({ name }) => recent.has(poolKey('refreshes', name))).map(read));
  return refreshes;
}

async function restate(clients: Clients, names: PoolNames, stated: PoolSettings): Promise<PoolSettings> {
  const { configBase, autoScaling } = clients;
  for (;;) {
    const { record, etag } = (await readRefreshRecord(configBase, names.name)) ?? {};
    if (!record?.refresh) return stated;
    const { refresh } = record;
    const { WarmPoolConfiguration: pool, MaxSize = 0 } = await describeGroup(autoScaling, names.autoScalingGroup);
    const isTended = pool && isRecent(clients, refresh.renewedAt);
    const surge = isTended ? splitSurge(fromPoolConfiguration(pool), refresh).surge : 0;
    const settings = addSurge(stated, surge, MaxSize);
    const restated = { ...refresh, stated, sent: addSent(refresh.sent, settings, surge) };
    if (await writeRefreshRecord(configBase, names.name, { ...record, refresh: restated }, etag)) return settings;
  }
}

function isRecent({ clock }: Clients, time: number): boolean {
  return clock.date().getTime() - time < ABANDONED_MS;
}
