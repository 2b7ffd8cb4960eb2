{{- if and .Values.expanderPriorities (has "priority" (splitList "," (.Values.extraArgs.expander | default ""))) }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: cluster-autoscaler-priority-expander
  annotations: {{ toJson .Values.priorityConfigMapAnnotations }}
data:
  priorities: |
    {{- range $priority, $patterns := .Values.expanderPriorities }}
    {{ $priority }}: {{ toJson $patterns }}
    {{- end }}
{{- end }}
