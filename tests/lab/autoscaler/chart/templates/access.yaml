{{- $name := .Values.fullnameOverride }}
apiVersion: v1
kind: ServiceAccount
metadata: { name: {{ $name }} }
---
# What release 1.30 needs. The real chart grants all of this, and more.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: {{ $name }} }
rules:
  - apiGroups: ['']
    resources: [configmaps, namespaces, nodes, persistentvolumeclaims, persistentvolumes, pods, replicationcontrollers, services]
    verbs: [get, list, watch]
  - { apiGroups: [apps], resources: [daemonsets, replicasets, statefulsets], verbs: [get, list, watch] }
  - { apiGroups: [batch], resources: [jobs], verbs: [get, list, watch] }
  - { apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch] }
  - apiGroups: [storage.k8s.io]
    resources: [csidrivers, csinodes, csistoragecapacities, storageclasses]
    verbs: [get, list, watch]
  - { apiGroups: [''], resources: [nodes], verbs: [update] }
  - { apiGroups: [''], resources: [configmaps, pods/eviction], verbs: [create] }
  - { apiGroups: [''], resources: [configmaps], resourceNames: [cluster-autoscaler-status], verbs: [update, delete] }
  - { apiGroups: [''], resources: [events], verbs: [create, patch] }
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create] }
  - { apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [cluster-autoscaler], verbs: [get, update] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: {{ $name }} }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }} }
subjects: [{ kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace }} }]
