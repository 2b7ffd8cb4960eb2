import { expect, test } from 'vitest';
import { AssetBuilder } from '../../../src/assets/builder.js';
import { SUPPORTED_MINORS } from '../../../src/assets/catalog/versions.js';
import { lookUpChecksum } from '../../../src/assets/checksum-lookup.js';
import { listManifestErrors, load, loadResolved, manifests } from '../../manifests.js';

const chart = { name: 'app', url: 'https://example.com/charts/app-1.0.0.tgz' };
const [A, B] = ['1'.repeat(64), 'b'.repeat(64)];

test.each(SUPPORTED_MINORS)('Kubernetes %s gets a cloud controller and an autoscaler of its own minor', (minor) => {
  const more = { clusterAutoscaler: { enabled: true }, containerd: { nvidiaGPU: { enabled: true } } };
  const assets = new AssetBuilder(loadResolved(manifests({ kubernetesVersion: `${minor}.0`, ...more })));
  const images = assets.images().filter(({ canonical }) => /cloud-controller|autoscaler/.test(canonical));
  expect(images.map(({ canonical }) => canonical.includes(`:v${minor}.`))).toEqual([true, true]);
  const charts = assets.files().filter(({ published }) => published?.endsWith('index.yaml'));
  expect(charts.map(({ sha256 }) => sha256)).toEqual(Array(5).fill(expect.stringMatching(/^[0-9a-f]{64}$/)));
});

test("a chart without a hash gets its own version's digest from the index beside it", async () => {
  const file = new AssetBuilder(loadResolved(manifests({ helmCharts: [chart] })))
    .files()
    .find((each) => each.canonical === chart.url);
  const index = `entries:\n  app:\n  - {digest: ${B}, urls: [app-1.0.1.tgz]}\n  - {digest: ${A}, urls: [app-1.0.0.tgz]}`;
  const serving = (text) => async (url) => (url === 'https://example.com/charts/index.yaml' ? text : undefined);
  expect(await lookUpChecksum(file, serving(index))).toBe(A);
  await expect(lookUpChecksum(file, serving('<html>'))).rejects.toThrow('index.yaml (holds no hash for it)');
});

test.each([
  [{ helmCharts: [chart, { ...chart, namespace: 'default' }] }, 'helmCharts[1].name: another chart'],
  [{ helmCharts: [{ ...chart, name: 'cilium', namespace: 'kube-system' }] }, "helmCharts[0].name: one of kwarm's"],
  [{ helmCharts: [{ ...chart, name: '--help' }] }, 'helmCharts[0].name: must be'],
  [{ helmCharts: [{ ...chart, url: 'oci://example.com/app' }] }, 'helmCharts[0].url: must be an address'],
  [{ helmCharts: [{ ...chart, url: 'app' }], assets: { fileRepository: 's3://m' } }, 'url: must be an address'],
  [{ helmCharts: [{ ...chart, url: 'https://example.com' }] }, 'helmCharts[0].url: names a folder'],
  [{ helmCharts: [{ ...chart, checksum: B }] }, 'sha256'],
  [{ helmCharts: [{ ...chart, sha256: B }], assets: { checksums: { [chart.url]: A } } }, 'a different hash'],
  [{ helmCharts: [{ ...chart, images: ['A B'] }], assets: { containerProxy: 'example.com' } }, 'not an image name'],
  [
    { helmCharts: [{ ...chart, images: ['x.io/pause:3.10.1'] }], assets: { containerProxy: 'example.com' } },
    'would both be pulled',
  ],
  [
    { helmCharts: [{ ...chart, url: 'https://example.com/cilium-1.18.12.tgz' }], assets: { fileRepository: 's3://m' } },
    'would both be downloaded from s3://m/cilium-1.18.12.tgz',
  ],
  [
    { clusterAutoscaler: { enabled: true, image: 'A B' }, assets: { containerProxy: 'example.com' } },
    'not an image name',
  ],
  [{ clusterAutoscaler: { customPriorityExpanderConfig: { high: ['.*'] } } }, 'a whole number'],
  [{ networking: { cilium: { etcdManaged: true } } }, 'cilium.etcdManaged: kOps has this field'],
  [{ networking: { cilium: { enableNodePort: false } }, kubeProxy: { enabled: false } }, 'nothing would serve'],
])('%j is refused', (spec, message) => {
  expect(listManifestErrors(manifests(spec))).toEqual([expect.stringContaining(message)]);
});

test('under an image mirror, a chart that lists no images gets a notice', () => {
  const getNotices = (each) =>
    load(manifests({ helmCharts: [each], assets: { containerProxy: 'example.com' } })).notices;
  expect(getNotices(chart)).toEqual([expect.stringContaining('lists no `images`')]);
  expect(getNotices({ ...chart, images: [] })).toEqual([]);
});
