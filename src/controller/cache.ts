/** Callers share each key's read for a while. A failure, or a read that finds nothing, is forgotten at once. */
export function cached<T>(milliseconds: number, read: (key: string) => Promise<T>): (key: string) => Promise<T> {
  const reads = new Map<string, Promise<T>>();
  return (key) => {
    const known = reads.get(key);
    if (known) return known;
    const forget = () => reads.delete(key);
    const result = read(key);
    reads.set(key, result);
    result.then((value) => (value === undefined ? forget() : setTimeout(forget, milliseconds).unref()), forget);
    return result;
  };
}
