import pLimit, { type LimitFunction } from 'p-limit';

/** Lends so many buffers at once, in the order in which they are asked for. */
export class BufferPool {
  private readonly limit: LimitFunction;
  private readonly free: Buffer[] = [];

  constructor(
    count: number,
    private readonly bytes: number,
  ) {
    this.limit = pLimit(count);
  }

  lend<T>(use: (buffer: Buffer) => Promise<T>): Promise<T> {
    return this.limit(() => {
      const buffer = this.free.pop() ?? Buffer.allocUnsafeSlow(this.bytes);
      return use(buffer).finally(() => this.free.push(buffer));
    });
  }
}
