{{/* What every pod has. Takes the root and the part's values. */}}
{{- define "glyphpress.pod" -}}
automountServiceAccountToken: false
{{- /* Or a Service named glyphpress would set GLYPHPRESS_PORT to a URL. */}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
{{- with (first .).Values.imagePullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- range $name, $value := pick (last .) "nodeSelector" "tolerations" "affinity" "priorityClassName" "runtimeClassName" }}
{{- if $value }}
{{ $name }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end }}

{{- define "glyphpress.confined" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{/* A container that runs one short command from the image. */}}
{{- define "glyphpress.errand" -}}
image: {{ .Values.image | quote }}
{{ include "glyphpress.confined" . }}
resources:
  requests: { cpu: 100m, memory: 128Mi }
  limits: { memory: 512Mi }
{{- end }}

{{/* Takes the readiness check and the liveness check. Starting may take ten minutes. */}}
{{- define "glyphpress.probes" -}}
startupProbe: { {{ last . }}, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 300 }
livenessProbe: { {{ last . }}, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6 }
readinessProbe: { {{ first . }}, periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 3 }
{{- end }}

{{/* Takes the root, a variable's name, a key of existingSecrets, and an entry of that Secret. */}}
{{- define "glyphpress.secretEnv" -}}
- name: {{ index . 1 }}
  valueFrom:
    secretKeyRef: { name: {{ include "glyphpress.secret" (list (first .) (index . 2)) }}, key: {{ last . }} }
{{- end }}
