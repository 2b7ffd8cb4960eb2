import { expect, test } from 'vitest';
import { listManifestErrors, manifests } from '../manifests.js';
import { ON, planAddons } from './releases.js';

test('by default it needs nothing, and still verifies kubelets', () => {
  const release = planAddons({ metricsServer: ON }).releases['metrics-server'];
  expect(release.needs).toBeUndefined();
  expect(JSON.stringify(release)).not.toContain('kubelet-insecure-tls');
});

test("the manifest's image follows the mirror, and is checked at its field", () => {
  const spec = (image) => ({ metricsServer: { ...ON, image }, assets: { containerProxy: 'proxy.example.com' } });
  const { values } = planAddons(spec('example.com/metrics:1')).releases['metrics-server'];
  expect(values.image).toEqual({ repository: 'proxy.example.com/metrics', tag: '1' });
  expect(listManifestErrors(manifests(spec('A B')))).toEqual([expect.stringContaining('metricsServer.image: ')]);
});

test("it empties cert-manager's bundle only where the API server is not to verify it", () => {
  const listChanges = (insecure) => {
    const { releases } = planAddons({ certManager: ON, metricsServer: { ...ON, insecure } });
    return releases['metrics-server'].kustomization?.patches.flatMap(({ patch }) => JSON.parse(patch));
  };
  expect(listChanges(true)).toEqual([{ op: 'add', path: '/spec/caBundle', value: '' }]);
  expect(listChanges(false)).toBeUndefined();
});
