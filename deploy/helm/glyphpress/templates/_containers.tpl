{{/* The container of the gateway or a service. */}}
{{- define "glyphpress.server" -}}
{{- $root := first . }}
{{- $part := last . }}
{{- $values := get $root.Values $part }}
{{- $calls := get (include "glyphpress.calls" $root | fromYaml) $part }}
{{- $settings := dict "HOST" "0.0.0.0" "PORT" 50051 "HEALTH_PORT" 50052 "METRICS_PORT" 9090 }}
{{- $settings = merge $settings $values.settings }}
{{- range without $calls "redis" }}
{{- $host := include "glyphpress.host" (list $root (print . "-" (include "glyphpress.build" $root))) }}
{{- $_ := set $settings (eq . "triton" | ternary "TRITON" (print (upper .) "_ADDRESS")) (print "dns:///" $host ":50051") }}
{{- end }}
{{- if eq $part "gateway" }}
{{- $name := include "glyphpress.name" $root }}
{{- $local := print $name "." $root.Release.Namespace }}
{{- $names := concat $root.Values.hostNames (list $name $local (print $local ".svc") (print $local ".svc." $root.Values.clusterDomain)) }}
{{- $settings = merge $settings (dict "HTTP_PORT" 8080 "HOST_NAMES" (join "," $names) "KEYS" "/etc/glyphpress/keys/keys") }}
{{- if $root.Values.existingSecrets.tls }}
{{- $settings = merge $settings (dict "TLS_CERT" "/etc/glyphpress/tls/tls.crt" "TLS_KEY" "/etc/glyphpress/tls/tls.key") }}
{{- end }}
{{- /* New connections keep coming until every node has heard that the pod is going. */ -}}
lifecycle:
  preStop:
    sleep: { seconds: 10 }
{{- end }}
image: {{ $values.faissGpuImage | default $root.Values.image | quote }}
args: [serve, {{ $part }}]
env:
  {{- range $name, $value := $settings }}
  - { name: GLYPHPRESS_{{ $name }}, value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }} }
  {{- end }}
  {{- include "glyphpress.secretEnv" (list $root "GLYPHPRESS_TOKEN" "token" "token") | nindent 2 }}
  {{- if and (has "redis" $calls) $root.Values.existingSecrets.redisUrl }}
  {{- include "glyphpress.secretEnv" (list $root "GLYPHPRESS_REDIS" "redisUrl" "url") | nindent 2 }}
  {{- else if has "redis" $calls }}
  {{- include "glyphpress.secretEnv" (list $root "REDIS_PASSWORD" "redisPassword" "password") | nindent 2 }}
  - name: GLYPHPRESS_REDIS
    value: redis://:$(REDIS_PASSWORD)@{{ include "glyphpress.host" (list $root "redis") }}:6379
  {{- end }}
{{ include "glyphpress.probes" (list "grpc: { port: 50052 }" "grpc: { port: 50052, service: liveness }") }}
{{- end }}

{{- define "glyphpress.triton" -}}
image: {{ .Values.triton.image | quote }}
args:
  - tritonserver
  - --model-repository=/models
  - --http-port=8000
  - --grpc-port=50051
  - --metrics-port=9090
  {{- /* In milliseconds. A caller looks for new replicas only when a connection closes. */}}
  - --grpc-max-connection-age=120000
  - --grpc-max-connection-age-grace=120000
  - --exit-timeout-secs=30
env:
  - { name: HOME, value: /tmp }
  {{- /* PyTorch would take a thread for each core of the node. */}}
  - name: OMP_NUM_THREADS
    valueFrom:
      resourceFieldRef: { resource: requests.cpu, divisor: "1" }
  {{- if not .Values.triton.gpu }}
  {{- /* The image asks NVIDIA's runtime for all the GPUs of the node. */}}
  - { name: NVIDIA_VISIBLE_DEVICES, value: void }
  {{- end }}
{{ include "glyphpress.probes" (list "httpGet: { port: 8000, path: /v2/health/ready }" "httpGet: { port: 8000, path: /v2/health/live }") }}
{{- end }}
