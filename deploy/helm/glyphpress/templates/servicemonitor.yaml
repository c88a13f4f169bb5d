{{- if .Values.serviceMonitor.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "glyphpress.metadata" (list . "metrics") | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels: {{- include "glyphpress.releaseLabels" . | nindent 6 }}
  jobLabel: app.kubernetes.io/component
  endpoints:
    - { port: metrics, interval: {{ .Values.serviceMonitor.interval }} }
{{- end }}
