{{/* Takes the root, a key of existingSecrets, and an entry: its value in the cluster, or a new one. */}}
{{- define "glyphpress.kept" -}}
{{- $found := lookup "v1" "Secret" (first .).Release.Namespace (include "glyphpress.secret" (slice . 0 2) | trimAll "\"") -}}
{{ dig "data" (last .) "" $found | b64dec | default (randAlphaNum 43) }}
{{- end }}

{{- $own := .Values.existingSecrets }}
{{- $secrets := dict }}
{{- if not $own.token }}
{{- $_ := set $secrets "token" (dict "token" (include "glyphpress.kept" (list . "token" "token"))) }}
{{- end }}
{{- if not (or $own.redisPassword $own.redisUrl) }}
{{- $_ := set $secrets "redisPassword" (dict "password" (include "glyphpress.kept" (list . "redisPassword" "password"))) }}
{{- end }}
{{- if not $own.keys }}
{{- $entries := dict "keys" "" }}
{{- range $owner, $rate := merge dict .Values.keys (dict "helm-test" 60) }}
{{- $key := include "glyphpress.kept" (list $ "keys" (print $owner ".key")) }}
{{- $_ := set $entries (print $owner ".key") $key }}
{{- $_ := set $entries "keys" (printf "%s%s %s %d\n" $entries.keys $owner (sha256sum $key) (int $rate)) }}
{{- end }}
{{- $_ := set $secrets "keys" $entries }}
{{- end }}

{{- range $name, $entries := $secrets }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "glyphpress.metadata" (list $ (kebabcase $name)) | nindent 2 }}
data:
  {{- range $entry, $value := $entries }}
  {{ quote $entry }}: {{ b64enc $value | quote }}
  {{- end }}
{{- end }}
