{{- range $part, $_ := include "glyphpress.calls" . | fromYaml }}
{{- $values := get $.Values $part }}
{{- if gt (int $values.maxReplicas) (int $values.replicas) }}
{{- if and $values.gpu (not $values.metrics) }}
{{- fail "to autoscale Triton on GPUs, set triton.metrics: its use of CPU does not show its load" }}
{{- end }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "glyphpress.metadata" (list $ $part) | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ include "glyphpress.name" $ }}-{{ $part }} }
  minReplicas: {{ $values.replicas }}
  maxReplicas: {{ $values.maxReplicas }}
  {{- if $values.metrics }}
  metrics: {{ toJson $values.metrics }}
  {{- else }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
  {{- end }}
{{- end }}
{{- if gt (max $values.replicas $values.maxReplicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "glyphpress.metadata" (list $ $part) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "glyphpress.labels" (list $ $part) | nindent 6 }}
{{- end }}
{{- end }}
