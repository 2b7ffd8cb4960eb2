/** Works on all at once and waits for all, so that one failure holds up no other. Then it throws the first failure. */
export async function forEachSettled<T>(items: T[], work: (item: T) => Promise<unknown>): Promise<void> {
  for (const result of await Promise.allSettled(items.map(work))) if (result.status === 'rejected') throw result.reason;
}

/** Works on so many items at once. After a failure it starts no more, waits for the rest, and throws that failure. */
export async function forEachLimited<T>(
  items: Iterable<T>,
  limit: number,
  work: (item: T) => Promise<unknown>,
): Promise<void> {
  const queue = items[Symbol.iterator]();
  const failures: unknown[] = [];
  async function drain(): Promise<void> {
    for (let next = queue.next(); !next.done && failures.length === 0; next = queue.next()) {
      await work(next.value).catch((error: unknown) => failures.push(error));
    }
  }
  await Promise.all(Array.from({ length: limit }, drain));
  if (failures.length > 0) throw failures[0];
}
