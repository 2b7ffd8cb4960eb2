import { expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { showLogs } from '../../../src/cli/commands/logs.js';
import * as logs from '../../../src/operations/logs/read.js';

test.for(['table', 'yaml', 'json'])(
  'as %s, a log cannot control the terminal, and its age goes to stderr',
  async (output) => {
    onTestFinished(() => vi.restoreAllMocks());
    const copiedAt = new Date(Date.now() - 3.5 * 60_000).toISOString();
    const lines = ['\x1b]0;title\x07 \x9b2J \r \u202e end'];
    vi.spyOn(logs, 'getInstanceLog').mockResolvedValue({ instance: 'i-1', source: 'upload', copiedAt, lines });
    const [stdout, stderr] = [process.stdout, process.stderr].map((stream) =>
      vi.spyOn(stream, 'write').mockReturnValue(true),
    );
    await showLogs(['i-1'], { output });
    expect(stdout.mock.calls.join('')).toMatch(/^[ -~\n]* end[ -~\n]*$/);
    if (output !== 'table') expect(parse(stdout.mock.calls.join('')).lines).toEqual(lines);
    expect(stderr.mock.calls.join('')).toBe(`i-1 uploaded this 3 min ago, at ${copiedAt}.\n`);
  },
);
