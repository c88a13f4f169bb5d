{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $external := .Values.existingSecrets.redisUrl }}
{{- $calls := include "glyphpress.calls" . | fromYaml }}
{{- if not $external }}
{{- $_ := set $calls "redis" list }}
{{- end }}
{{- range $part, $callees := $calls }}
{{- $labels := include "glyphpress.labels" (list $ $part) }}
{{- /*
Pods of this build and of earlier ones have a policy each: a caller may still hold the address of
a pod that has gone, and a pod with other weights may have been given it.
*/}}
{{- $shared := has $part (list "gateway" "redis") }}
{{- range $operator := $shared | ternary (list "") (list "In" "NotIn") }}
{{- $builds := $shared | ternary list (list (dict "key" "glyphpress/build" "operator" $operator "values" (list (include "glyphpress.build" $)))) }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "glyphpress.metadata" (list $ $part (eq $operator "NotIn" | ternary (print $part "-earlier") $part)) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- $labels | nindent 6 }}
    {{- with $builds }}
    matchExpressions: {{ toJson . }}
    {{- end }}
  policyTypes: [Ingress, Egress]
  ingress:
    {{- if eq $part "gateway" }}
    - ports: [{ port: 50051 }, { port: 8080 }]
      {{- with $policy.clients }}
      from: {{ append . (dict "podSelector" (dict "matchLabels" (include "glyphpress.labels" (list $ "test") | fromYaml))) | toJson }}
      {{- end }}
    {{- else }}
    - ports: [{ port: {{ eq $part "redis" | ternary 6379 50051 }} }]
      from:
        {{- range $caller, $called := $calls }}
        {{- if has $part $called }}
        - podSelector:
            matchLabels: {{- include "glyphpress.labels" (list $ $caller) | nindent 14 }}
            {{- with $builds }}
            matchExpressions: {{ toJson . }}
            {{- end }}
        {{- end }}
        {{- end }}
    {{- end }}
    {{- if and $policy.scrapers (ne $part "redis") }}
    - ports: [{ port: 9090 }]
      from: {{ toJson $policy.scrapers }}
    {{- end }}
  {{- with $callees }}
  egress:
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    {{- range . }}
    {{- if and (eq . "redis") $external }}
    - {{ toJson $policy.externalRedis }}
    {{- else }}
    - ports: [{ port: {{ eq . "redis" | ternary 6379 50051 }} }]
      to:
        - podSelector:
            matchLabels: {{- include "glyphpress.labels" (list $ .) | nindent 14 }}
    {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
