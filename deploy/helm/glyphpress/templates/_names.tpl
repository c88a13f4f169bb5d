{{/* A helper that takes a list takes the root context first, then a part's name. */}}

{{/* Each part that has a Deployment, and the parts that it calls. */}}
{{- define "glyphpress.calls" -}}
gateway: [glyphs, impression, layout, redis]
glyphs: [triton]
impression: [glyphs, triton]
layout: [redis, triton]
triton: []
{{- end }}

{{/* Short enough for the longest suffix. */}}
{{- define "glyphpress.name" -}}
{{ contains "glyphpress" .Release.Name | ternary .Release.Name (print .Release.Name "-glyphpress") | trunc 40 | trimSuffix "-" }}
{{- end }}

{{/* Stands for the image, and so for the weights. A pod calls only pods of its own build. */}}
{{- define "glyphpress.build" -}}
{{ required "set `image` to your build of Glyphpress: see docs/kubernetes.md" .Values.image | sha256sum | trunc 8 }}
{{- end }}

{{- define "glyphpress.releaseLabels" -}}
app.kubernetes.io/name: glyphpress
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "glyphpress.labels" -}}
{{ include "glyphpress.releaseLabels" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Takes the root, a part, and what follows the release's name if that is not the part's name. */}}
{{- define "glyphpress.metadata" -}}
{{- $root := first . -}}
name: {{ include "glyphpress.name" $root }}-{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels: {{- include "glyphpress.labels" (slice . 0 2) | nindent 2 }}
{{- end }}

{{/* Ends in a dot, so that no search domain can lead to another namespace. */}}
{{- define "glyphpress.host" -}}
{{- $root := first . -}}
{{ include "glyphpress.name" $root }}-{{ last . }}.{{ $root.Release.Namespace }}.svc.{{ $root.Values.clusterDomain }}.
{{- end }}

{{/* The name of the user's Secret for this key of existingSecrets, or else of the generated one. */}}
{{- define "glyphpress.secret" -}}
{{- $root := first . -}}
{{ get $root.Values.existingSecrets (last .) | default (print (include "glyphpress.name" $root) "-" (kebabcase (last .))) | quote }}
{{- end }}
