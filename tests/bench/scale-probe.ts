// Loaded into a program that is measured. When that ends, this writes what it has used to the file BENCH_USAGE.
import { subscribe } from 'node:diagnostics_channel';
import { writeFileSync } from 'node:fs';

const sockets = new Set();
const counts = { awsCalls: 0, kubeCalls: 0, podLists: 0, nodeLists: 0 };

subscribe('http.client.response.finish', ({ request, response }) => {
  sockets.add(response.socket);
  // The lab serves AWS over plain HTTP.
  counts[request.protocol === 'https:' ? 'kubeCalls' : 'awsCalls']++;
  const kind = /^\/api\/v1\/(pod|node)s\?limit=\d+&continue=$/.exec(request.path)?.[1];
  if (kind) counts[`${kind}Lists`]++;
});

process.on('SIGTERM', () => process.exit());
process.on('exit', () => {
  const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage();
  const megabytes = [...sockets].reduce((sum, { bytesRead }) => sum + bytesRead, 0) / 1e6;
  const usage = { ...counts, megabytes, cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, peakMiB: maxRSS / 1024 };
  writeFileSync(process.env.BENCH_USAGE, JSON.stringify(usage));
});
