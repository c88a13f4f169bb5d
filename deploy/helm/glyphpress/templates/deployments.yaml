{{- range $part, $_ := include "glyphpress.calls" . | fromYaml }}
{{- $values := get $.Values $part | deepCopy }}
{{- $labels := include "glyphpress.labels" (list $ $part) }}
{{- /* A pod of another image still gets its weights from `image`. */}}
{{- $copies := or (eq $part "triton") $values.faissGpuImage }}
{{- $tls := and (eq $part "gateway") $.Values.existingSecrets.tls }}
{{- if or $values.gpu $values.faissGpuImage }}
{{- $_ := merge $values (dict "runtimeClassName" $.Values.gpu.runtimeClassName "resources" (dict "limits" (dict $.Values.gpu.resource 1))) }}
{{- $_ := set $values "tolerations" (concat ($values.tolerations | default list) $.Values.gpu.tolerations) }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "glyphpress.metadata" (list $ $part) | nindent 2 }}
spec:
  {{- if le (int $values.maxReplicas) (int $values.replicas) }}
  replicas: {{ $values.replicas }}
  {{- end }}
  minReadySeconds: {{ $values.minReadySeconds }}
  progressDeadlineSeconds: 1800
  {{- /* Calls move to a new build all at once, so it starts at full size if there is room. */}}
  strategy:
    type: RollingUpdate
    rollingUpdate: {{ $values.rollingUpdate | default (dict "maxSurge" "100%" "maxUnavailable" 0) | toJson }}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
        glyphpress/build: {{ include "glyphpress.build" $ | quote }}
      {{- with $values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec: {{- include "glyphpress.pod" (list $ $values) | nindent 6 }}
      terminationGracePeriodSeconds: 50
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- $labels | nindent 14 }}
      {{- if $copies }}
      initContainers:
        - name: models
          {{- include "glyphpress.errand" $ | nindent 10 }}
          command: [cp, -Rf, /models/., /copy]
          volumeMounts:
            - { name: models, mountPath: /copy }
      {{- end }}
      containers:
        - name: {{ $part }}
          {{- if eq $part "triton" }}
          {{- include "glyphpress.triton" $ | nindent 10 }}
          {{- else }}
          {{- include "glyphpress.server" (list $ $part) | trim | nindent 10 }}
          {{- end }}
          {{- include "glyphpress.confined" $ | nindent 10 }}
          resources: {{ toJson $values.resources }}
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: metrics, containerPort: 9090 }
            {{- if eq $part "gateway" }}
            - { name: studio, containerPort: 8080 }
            {{- end }}
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            {{- if $copies }}
            - { name: models, mountPath: /models, readOnly: true }
            {{- end }}
            {{- if eq $part "gateway" }}
            - { name: keys, mountPath: /etc/glyphpress/keys, readOnly: true }
            {{- end }}
            {{- if $tls }}
            - { name: tls, mountPath: /etc/glyphpress/tls, readOnly: true }
            {{- end }}
      volumes:
        - { name: tmp, emptyDir: { sizeLimit: 2Gi } }
        {{- if $copies }}
        - { name: models, emptyDir: {} }
        {{- end }}
        {{- if eq $part "gateway" }}
        - name: keys
          secret:
            secretName: {{ include "glyphpress.secret" (list $ "keys") }}
            items: [{ key: keys, path: keys }]
        {{- end }}
        {{- if $tls }}
        - name: tls
          secret: { secretName: {{ quote $tls }} }
        {{- end }}
{{- end }}
