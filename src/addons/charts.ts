/** A chart's archive at its upstream address, and the repository's index, which gives its checksum. */
export interface Chart {
  canonical: string;
  published: string;
}

/** A chart whose repository's index is in the same folder. */
export function chartAt(canonical: string): Chart {
  return { canonical, published: canonical.replace(/[^/]*$/, 'index.yaml') };
}

/** A chart that is a GitHub release's file, with its index on the repository's pages. */
export function gitHubChart(repository: string, path: string): Chart {
  return {
    canonical: `https://github.com/${repository}/releases/download/${path}`,
    published: `https://${repository.replace('/', '.github.io/')}/index.yaml`,
  };
}
