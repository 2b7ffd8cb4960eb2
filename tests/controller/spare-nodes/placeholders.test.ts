import fc from 'fast-check';
import { expect, test } from 'vitest';
import { buildAntiAffinity } from '../../../src/controller/spare-nodes/anti-affinity.js';
import { buildDeployment, PRIORITY_CLASS } from '../../../src/controller/spare-nodes/placeholders.js';

const SPARE = { count: 2, image: 'pause:3', nodeSelector: { group: 'gpu' }, taints: [], staticPods: [] };

const matches = ({ matchExpressions }, labels) =>
  matchExpressions.every(({ key, operator, values }) => {
    const isMet = key in labels && (values?.includes(labels[key]) ?? true);
    return isMet === ['In', 'Exists'].includes(operator);
  });

/** As the scheduler reads the terms. */
const repels = (terms, namespace, labels) =>
  terms.some(
    ({ namespaces, namespaceSelector, labelSelector }) =>
      (namespaces?.includes(namespace) ?? matches(namespaceSelector, { 'kubernetes.io/metadata.name': namespace })) &&
      matches(labelSelector, labels),
  );

const daemonSet = (selector, labels) => ({
  metadata: { name: 'cache', namespace: 'serving' },
  spec: { selector, template: { metadata: { labels } } },
});
const CACHE = { app: 'chat', role: 'cache' };
const template = (spare, daemonSets = []) => buildDeployment('gpu', { ...SPARE, ...spare }, daemonSets).spec.template;
const listTerms = ({ spec }) => spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution;

test.each([
  ['a pod with no label', 'default', {}, true],
  ['a system pod', 'kube-system', { 'k8s-app': 'kube-dns' }, true],
  ["a workload with one of a DaemonSet's labels", 'serving', { app: 'chat', role: 'web' }, true],
  ["a pod with a DaemonSet's labels in another namespace", 'default', CACHE, true],
  ["another group's placeholder", 'kube-system', { 'kwarm/spare-of': 'cpu' }, true],
  ["a DaemonSet's pod, as the autoscaler imagines it", 'serving', CACHE, false],
  ['the kube-proxy that the autoscaler imagines', 'kube-system', { component: 'kube-proxy', tier: 'node' }, false],
  ['a pod of a DaemonSet that is added later', 'logs', { 'pod-template-generation': '1' }, false],
  ['a static pod', 'default', { static: 'yes' }, false],
])('a placeholder tells whether %s makes a node busy', (_what, namespace, labels, isBusy) => {
  const staticPods = [{ namespace: 'default', labels: { static: 'yes' } }];
  const terms = listTerms(template({ staticPods }, [daemonSet({ matchLabels: CACHE }, CACHE)]));
  expect(repels(terms, namespace, labels)).toBe(isBusy);
});

test('no term matches a namespace whose labels the scheduler has not looked up', () => {
  const selectors = buildAntiAffinity([]).flatMap(({ namespaceSelector }) => namespaceSelector ?? []);
  expect(selectors.map((selector) => matches(selector, {}))).toEqual([false]);
});

test('the terms select exactly the pods that do not come with a node', () => {
  const labels = (minKeys) => fc.dictionary(fc.constantFrom('a', 'b', 'c'), fc.constantFrom('1', '2'), { minKeys });
  const pods = (minKeys) => fc.record({ namespace: fc.constantFrom('x', 'kube-system'), labels: labels(minKeys) });
  const property = fc.property(fc.array(pods(1), { maxLength: 5 }), pods(0), (nodePods, pod) => {
    const comesWithNode = nodePods.some(
      (each) =>
        each.namespace === pod.namespace && Object.keys(each.labels).every((k) => each.labels[k] === pod.labels[k]),
    );
    expect(repels(buildAntiAffinity(nodePods), pod.namespace, pod.labels)).toBe(!comesWithNode);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('many DaemonSets with no key in common give a bounded number of terms, and none of them is repelled', () => {
  const nodePods = Array.from({ length: 30 }, (_, n) => ({ namespace: 'x', labels: { [`a${n}`]: '', [`b${n}`]: '' } }));
  const terms = buildAntiAffinity(nodePods);
  expect(terms.length).toBeLessThan(70);
  expect(nodePods.filter(({ labels }) => repels(terms, 'x', labels))).toEqual([]);
  expect(repels(terms, 'x', {})).toBe(true);
});

test("a DaemonSet's new release leaves the placeholders as they are, whatever the form of its selector", () => {
  const expressions = { matchExpressions: Object.keys(CACHE).map((key) => ({ key, operator: 'Exists' })) };
  expect(template({}, [daemonSet(expressions, { ...CACHE, version: '2' })])).toEqual(
    template({}, [daemonSet({ matchLabels: CACHE }, { ...CACHE, version: '1' })]),
  );
});

test('a placeholder yields at once, holds no resource, and keeps its node from the autoscaler', () => {
  const { metadata, spec } = template({});
  expect(PRIORITY_CLASS).toMatchObject({ metadata: { name: spec.priorityClassName }, preemptionPolicy: 'Never' });
  expect({ grace: spec.terminationGracePeriodSeconds, resources: spec.containers[0].resources }).toEqual({ grace: 0 });
  expect(metadata.annotations).toEqual({ 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false' });
});

test("a placeholder tolerates its group's taints, and no other for long", () => {
  const taint = { key: 'team', value: 'a', effect: 'NoExecute' };
  const { tolerations } = template({ taints: [taint] }).spec;
  expect(tolerations.filter(({ tolerationSeconds }) => !tolerationSeconds)).toEqual([{ ...taint, operator: 'Equal' }]);
});
