import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { PORTS } from '../../../src/api/names.js';
import { Metrics } from '../../../src/controller/metrics/metrics.js';
import { scrape } from './series.js';

const read = (name) => parse(readFileSync(`examples/monitoring/${name}`, 'utf8'));
const { panels, templating } = read('dashboard.json');
const queries = [
  ...read('alerts.yaml').groups.flatMap(({ rules }) => rules.map(({ expr }) => expr)),
  ...panels.flatMap(({ targets }) => targets.map(({ expr }) => expr)),
  ...templating.list.flatMap(({ type, query }) => (type === 'query' ? query : [])),
];

const metrics = new Metrics();
metrics.addGroup('gpu');
metrics.setPool('gpu', { wanted: 1, ready: 1, outdated: 0, stale: 0, warming: 0, failed: 0 });
const series = Object.keys(await scrape(metrics));

/** Leaves the names of metrics, and their selectors. */
function stripSyntax(query) {
  return query
    .replaceAll(/\b(by|without|on) \([^)]*\)|\[[^\]]*\]|, group\)$/g, '')
    .replaceAll(/\b(and|or|sum|max)\b|\w+\(/g, '');
}

test.each(queries)('%s asks only for metrics, labels and values that exist', (query) => {
  const selectors = [...stripSyntax(query).matchAll(/\b([a-z_]\w+)(\{[^}]*\})?/g)];
  expect(selectors.length).toBeGreaterThan(0);
  for (const [, name, matchers = ''] of selectors) {
    const own = series.filter((each) => each.split('{')[0] === name).join();
    expect(own).toContain(name);
    for (const [, label, operator, value] of matchers.matchAll(/(\w+)(=~|!?=)("[^"]*")/g))
      expect(own).toContain(operator === '=~' ? `${label}=` : `${label}=${value}`);
  }
});

test("the scrape example has the controller's port", () => {
  expect(read('prometheus.yaml').scrape_configs[0].relabel_configs.at(-1).replacement).toBe(`$1:${PORTS.metrics}`);
});

test('the manual lists every metric, and no other', () => {
  const listed = readFileSync('docs/monitoring.md', 'utf8').match(/(?<=^\| `)kwarm_\w+/gm);
  const served = metrics.registry.getMetricsAsArray().map(({ name }) => name);
  expect(listed.sort()).toEqual(served.sort());
});
