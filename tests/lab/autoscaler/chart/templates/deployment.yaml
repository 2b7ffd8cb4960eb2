{{- $command := list "./cluster-autoscaler" "--cloud-provider=aws" (print "--namespace=" .Release.Namespace) }}
{{- $command = append $command (print "--node-group-auto-discovery=asg:tag=" (join "," .Values.autoDiscovery.tags)) }}
{{- range $key, $value := .Values.extraArgs }}
  {{- $flag := print "--" (first (splitList "_" $key)) }}
  {{- $command = append $command (ternary $flag (print $flag "=" $value) (kindIs "invalid" $value)) }}
{{- end }}
{{- $labels := dict "app.kubernetes.io/instance" .Release.Name "app.kubernetes.io/name" "aws-cluster-autoscaler" }}
apiVersion: apps/v1
kind: Deployment
metadata: { name: {{ .Values.fullnameOverride }}, labels: {{ toJson $labels }} }
spec:
  strategy: {{ toJson .Values.updateStrategy }}
  selector: { matchLabels: {{ toJson $labels }} }
  template:
    metadata: { labels: {{ toJson $labels }}, annotations: {{ toJson .Values.podAnnotations }} }
    spec:
      serviceAccountName: {{ .Values.fullnameOverride }}
      priorityClassName: system-cluster-critical
      hostNetwork: {{ .Values.hostNetwork }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      containers:
        - name: aws-cluster-autoscaler
          image: {{ print .Values.image.repository ":" .Values.image.tag | quote }}
          command:
            {{- range concat $command (.Values.customArgs | default list) }}
            - {{ . }}
            {{- end }}
          env: [{ name: AWS_REGION, value: {{ .Values.awsRegion }} }]
          resources: {{ toJson .Values.resources }}
