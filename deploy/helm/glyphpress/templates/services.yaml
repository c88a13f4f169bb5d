{{- $gateway := include "glyphpress.labels" (list . "gateway") -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "glyphpress.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- $gateway | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- $gateway | nindent 4 }}
  ports:
    - { name: grpc, port: 50051 }
    - { name: studio, port: 8080 }
---
apiVersion: v1
kind: Service
metadata: {{- include "glyphpress.metadata" (list . "gateway") | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- $gateway | nindent 4 }}
  ports:
    - { name: grpc, port: 50051 }
    - { name: metrics, port: 9090 }

{{- /* An earlier build that still has pods keeps its Services, so it serves on if the upgrade fails. */}}
{{- $builds := list (include "glyphpress.build" .) }}
{{- range (lookup "v1" "Pod" .Release.Namespace "").items }}
{{- $labels := .metadata.labels | default dict }}
{{- if eq (get $labels "app.kubernetes.io/instance") $.Release.Name }}
{{- $builds = append $builds (get $labels "glyphpress/build") }}
{{- end }}
{{- end }}
{{- range $build := $builds | compact | uniq }}
{{- range $part, $_ := omit (include "glyphpress.calls" $ | fromYaml) "gateway" }}
---
apiVersion: v1
kind: Service
metadata: {{- include "glyphpress.metadata" (list $ $part (print $part "-" $build)) | nindent 2 }}
spec:
  clusterIP: None
  {{- /* gRPC waits up to two minutes to try again a name that had no address. */}}
  publishNotReadyAddresses: true
  selector: {{- include "glyphpress.labels" (list $ $part) | nindent 4 }}
    glyphpress/build: {{ quote $build }}
  ports:
    - { name: grpc, port: 50051 }
    - { name: metrics, port: 9090 }
{{- end }}
{{- end }}
