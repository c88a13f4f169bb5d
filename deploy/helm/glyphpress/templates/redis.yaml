{{- if not .Values.existingSecrets.redisUrl }}
{{- $labels := include "glyphpress.labels" (list . "redis") }}
{{- /* Not headless: its address outlives the pod, so callers need not wait for DNS after a restart. */ -}}
apiVersion: v1
kind: Service
metadata: {{- include "glyphpress.metadata" (list . "redis") | nindent 2 }}
spec:
  selector: {{- $labels | nindent 4 }}
  ports:
    - { name: redis, port: 6379 }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "glyphpress.metadata" (list . "redis") | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ include "glyphpress.name" . }}-redis
  {{- /* Under the default policy, a rollback does not replace a pod that never became ready. */}}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
      {{- with .Values.redis.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec: {{- include "glyphpress.pod" (list . .Values.redis) | nindent 6 }}
      containers:
        - name: redis
          image: {{ quote .Values.redis.image }}
          command: [redis-server]
          args: [
            --port, "6379",
            --requirepass, $(REDISCLI_AUTH),
            --dir, /data,
            --save, "",
            --appendonly, "yes",
            --appendfsync, always,
            --maxmemory, {{ int .Values.redis.maxMegabytes }}mb,
            --maxmemory-policy, volatile-lru,
          ]
          env: {{- include "glyphpress.secretEnv" (list . "REDISCLI_AUTH" "redisPassword" "password") | nindent 12 }}
          {{- include "glyphpress.probes" (list "exec: { command: [redis-cli, -e, ping] }" "tcpSocket: { port: 6379 }") | nindent 10 }}
          {{- include "glyphpress.confined" . | nindent 10 }}
          resources: {{ toJson .Values.redis.resources }}
          ports:
            - { name: redis, containerPort: 6379 }
          volumeMounts:
            - { name: data, mountPath: /data }
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.redis.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: { storage: {{ .Values.redis.storage }} }
{{- end }}
