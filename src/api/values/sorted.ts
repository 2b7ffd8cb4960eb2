/** The order of a manifest's keys must not change a config's hash, which would mark every node stale or upgrade a chart. */
export function sortedByKey<T>(values: Record<string, T>): Record<string, T> {
  return Object.fromEntries(Object.entries(values).sort(([a], [b]) => (a < b ? -1 : 1)));
}

export function deeplySorted<T>(values: T): T {
  const sorted = (_key: string, value: unknown) =>
    value && typeof value === 'object' && !Array.isArray(value) ? sortedByKey({ ...value }) : value;
  return JSON.parse(JSON.stringify(values, sorted)) as T;
}

export function sortedUnlessEmpty<T>(values: Record<string, T>): Record<string, T> | undefined {
  return Object.keys(values).length > 0 ? sortedByKey(values) : undefined;
}
