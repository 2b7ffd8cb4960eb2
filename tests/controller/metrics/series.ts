/** What a scrape shows of the metrics whose names match, by each line's name and labels. */
export async function scrape({ registry }, pattern = /./) {
  const lines = (await registry.metrics()).split('\n').filter((line) => /^\w/.test(line) && pattern.test(line));
  return Object.fromEntries(lines.map((line) => [line.replace(/ \S+$/, ''), Number(line.split(' ').at(-1))]));
}

export async function scrapeNonZero(metrics, pattern) {
  return Object.fromEntries(Object.entries(await scrape(metrics, pattern)).filter(([, value]) => value !== 0));
}
