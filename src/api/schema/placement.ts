import { Type } from '@sinclair/typebox';
import { choice, integer, list, optional, required, section, stringMap, text } from './field.js';

/** Where a pod may run, in Kubernetes's own fields. */

export const Toleration = section({
  key: optional(text, "The taint's key. Default: every key."),
  operator: optional(choice(['Equal', 'Exists']), 'Default `Equal`.'),
  value: optional(text, 'For `Equal`.'),
  effect: optional(choice(['NoSchedule', 'PreferNoSchedule', 'NoExecute', '']), 'Default: every effect.'),
  tolerationSeconds: optional(integer(0), 'For `NoExecute`: how long the pod stays.'),
});

const SET_OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist'];

const requirements = (operators: string[]) =>
  Type.Optional(list(section({ key: text, operator: choice(operators), values: Type.Optional(list(text)) })));

const NodeTerm = section({
  matchExpressions: requirements([...SET_OPERATORS, 'Gt', 'Lt']),
  matchFields: requirements(['In', 'NotIn']),
});

const Selector = section({
  matchLabels: Type.Optional(stringMap(text)),
  matchExpressions: requirements(SET_OPERATORS),
});

const PodTerm = section({
  topologyKey: required(text, 'A label of nodes.'),
  labelSelector: Type.Optional(Selector),
  namespaceSelector: Type.Optional(Selector),
  namespaces: Type.Optional(list(text)),
  matchLabelKeys: Type.Optional(list(text)),
  mismatchLabelKeys: Type.Optional(list(text)),
});

const PodAffinity = section({
  requiredDuringSchedulingIgnoredDuringExecution: Type.Optional(list(PodTerm)),
  preferredDuringSchedulingIgnoredDuringExecution: Type.Optional(
    list(section({ weight: integer(1, 100), podAffinityTerm: PodTerm })),
  ),
});

export const Affinity = section({
  nodeAffinity: Type.Optional(
    section({
      requiredDuringSchedulingIgnoredDuringExecution: Type.Optional(section({ nodeSelectorTerms: list(NodeTerm, 1) })),
      preferredDuringSchedulingIgnoredDuringExecution: Type.Optional(
        list(section({ weight: integer(1, 100), preference: NodeTerm })),
      ),
    }),
  ),
  podAffinity: Type.Optional(PodAffinity),
  podAntiAffinity: Type.Optional(PodAffinity),
});
